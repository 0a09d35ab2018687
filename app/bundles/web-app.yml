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
