- insert:
    - id: llm
      name: '@deepseek-ai/dsh-llm'
    - id: llm-deepseek
      name: '@deepseek-ai/dsh-llm-deepseek'
