# First, so that later rows find their settings when they start.
- insert:
    - id: settings
      name: "@deepseek-ai/dsh-settings-file"
    - id: credentials
      name: "@deepseek-ai/dsh-credentials-local"
    - id: agent-default-model
      name: "@deepseek-ai/dsh-agent-default-model"
      config:
        provider: deepseek-official
        model: deepseek-flash
