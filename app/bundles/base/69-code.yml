- insert:
    - id: code-runtime
      name: "@deepseek-ai/dsh-code-runtime-worker-thread"
    - id: tool-run-code
      name: "@deepseek-ai/dsh-tool-run-code"
    - id: workflow-worker-thread
      name: "@deepseek-ai/dsh-workflow-worker-thread"
    - id: tool-workflow
      name: "@deepseek-ai/dsh-tool-workflow"
    - id: tool-ralph
      name: "@deepseek-ai/dsh-tool-ralph"
