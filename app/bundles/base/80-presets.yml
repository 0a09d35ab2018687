- insert:
    - id: agent-presets
      name: '@deepseek-ai/dsh-agent-presets'
