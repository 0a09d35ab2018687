- insert:
    - id: agent
      name: '@deepseek-ai/dsh-agent'
    - id: approval
      name: '@deepseek-ai/dsh-user-approval'
    - id: system-prompt
      name: '@deepseek-ai/dsh-system-prompt'
    - id: tools
      name: '@deepseek-ai/dsh-tools'
    - id: agent-loop
      name: '@deepseek-ai/dsh-agent-loop'
    - id: timeout-policy
      name: '@deepseek-ai/dsh-tool-call-timeout-policy'
    - id: spill-local
      name: '@deepseek-ai/dsh-spill-local'
    - id: spill-policy
      name: '@deepseek-ai/dsh-spill-policy'
    - id: repeat-tool-reminder
      name: '@deepseek-ai/dsh-repeat-tool-reminder'
    - id: commands
      name: '@deepseek-ai/dsh-commands'
    - id: user-questions
      name: '@deepseek-ai/dsh-user-questions'
    - id: tool-ask-user
      name: '@deepseek-ai/dsh-tool-ask-user'
    - id: project-trust
      name: 'dsh:project-trust'
