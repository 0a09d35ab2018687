# The rows of the shell that this system lacks do nothing.
- insert:
    - id: subprocess
      name: '@deepseek-ai/dsh-subprocess-local'
    - id: sandbox
      name: '@deepseek-ai/dsh-sandbox-local'
    - id: sandbox-policy
      name: '@deepseek-ai/dsh-sandbox-policy'
    - id: bash-sandbox
      name: '@deepseek-ai/dsh-bash-sandbox'
    - id: pwsh-sandbox
      name: '@deepseek-ai/dsh-pwsh-sandbox'
    - id: permission
      name: '@deepseek-ai/dsh-permission-presets'
    - id: shell-env
      name: '@deepseek-ai/dsh-shell-env'
    - id: tool-bash
      name: '@deepseek-ai/dsh-tool-bash'
    - id: tool-pwsh
      name: '@deepseek-ai/dsh-tool-pwsh'
