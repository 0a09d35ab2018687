- insert:
    - id: session
      name: '@deepseek-ai/dsh-session'
