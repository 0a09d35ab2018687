- insert:
    - id: agent-instructions
      name: '@deepseek-ai/dsh-agent-instructions'
    - id: skill
      name: '@deepseek-ai/dsh-skill'
    - id: skill-filesystem
      name: '@deepseek-ai/dsh-skill-filesystem'
    - id: tool-skill
      name: '@deepseek-ai/dsh-tool-skill'
    - id: prompt-templates
      name: 'dsh:prompt-templates'
    - id: workspace-summary
      name: 'dsh:workspace-summary'
    - id: command-feedback
      name: '@deepseek-ai/dsh-command-feedback'
