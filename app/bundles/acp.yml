# An editor at the other end of standard input and output.
- insert:
    - id: acp
      name: '@deepseek-ai/dsh-acp'
