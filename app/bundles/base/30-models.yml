- insert:
    - id: llm
      name: '@deepseek-ai/dsh-llm'
    - id: llm-retry
      name: '@deepseek-ai/dsh-llm-retry'
    - id: llm-deepseek
      name: '@deepseek-ai/dsh-llm-deepseek'
    - id: llm-pi-ai
      name: '@deepseek-ai/dsh-llm-pi-ai'
