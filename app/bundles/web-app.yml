# The browser app.
- insert:
    - id: workspace
      name: '@deepseek-ai/dsh-workspace'
    - id: web-startup
      name: '@deepseek-ai/dsh-web-app/startup'
    - id: webserver
      name: '@deepseek-ai/dsh-host-webserver'
      inject: [webStartup]
    - id: connection
      name: '@deepseek-ai/dsh-client-connection'
    - id: modules
      name: '@deepseek-ai/dsh-client-modules'
    - id: api-gateway
      name: '@deepseek-ai/dsh-host-apiproxy'
    - id: web-runtime
      name: '@deepseek-ai/dsh-web-app'
- insert:
    - id: web-settings
      name: 'dsh:web-settings'
    - id: web-plugins
      name: 'dsh:web-plugins'
    - id: web-trajectory
      name: 'dsh:web-trajectory'
    - id: web-files
      name: 'dsh:web-files'
    # Services for TypeScript plugins, as in the base.
    - id: api-remotes
      name: '@deepseek-ai/dsh-api-remotes'
    - id: session-projection-cache
      name: '@deepseek-ai/dsh-session-projection-cache'
    - id: message-feedback
      name: '@deepseek-ai/dsh-message-feedback'
    - id: cordis-host-runner
      name: '@deepseek-ai/dsh-cordis-host-runner'
    - id: session-reference
      name: '@deepseek-ai/dsh-session-reference'
    - id: file-reference-local
      name: '@deepseek-ai/dsh-file-reference-local'
    - id: directory-picker
      name: '@deepseek-ai/dsh-host-directory-picker-auto'
