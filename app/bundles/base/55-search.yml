- insert:
    - id: tool-fs-search
      name: '@deepseek-ai/dsh-tool-fs-search'
