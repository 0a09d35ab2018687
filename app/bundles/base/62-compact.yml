- insert:
    - id: token-meter
      name: '@deepseek-ai/dsh-token-meter'
    - id: tool-result-pruner
      name: '@deepseek-ai/dsh-compaction-tool-result-pruner'
    - id: compaction-basic
      name: '@deepseek-ai/dsh-compaction-basic'
    - id: command-compact
      name: '@deepseek-ai/dsh-command-compact'
    - id: session-title
      name: '@deepseek-ai/dsh-session-title'
    - id: session-title-llm
      name: '@deepseek-ai/dsh-session-title-first-prompt-llm'
    - id: session-usage
      name: dsh:usage
    - id: turn-budget
      name: dsh:budget
    - id: command-model
      name: dsh:command-model
    - id: command-permission
      name: dsh:command-permission
