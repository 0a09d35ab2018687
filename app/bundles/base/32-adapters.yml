- insert:
    - id: llm-setup
      name: 'dsh:llm-setup'
    - id: attachment-local
      name: '@deepseek-ai/dsh-attachment-local'
