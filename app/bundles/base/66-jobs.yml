- insert:
    - id: jobs
      name: '@deepseek-ai/dsh-jobs-local'
    - id: tool-jobs
      name: '@deepseek-ai/dsh-tool-jobs'
