- insert:
    - id: subagent
      name: "@deepseek-ai/dsh-subagent"
    - id: subagent-spawn-in-process
      name: "@deepseek-ai/dsh-subagent-spawn-in-process"
    - id: subagent-fork-in-process
      name: "@deepseek-ai/dsh-subagent-fork-in-process"
    - id: tool-subagent-control
      name: "@deepseek-ai/dsh-tool-subagent-control"
    - id: tool-subagent-list-agents
      name: "@deepseek-ai/dsh-tool-subagent-control/list-agents"
    - id: tool-subagent
      name: "@deepseek-ai/dsh-tool-subagent"
      config:
        provider: spawn
        toolName: subagent
        backgroundMode: continuable
    - id: tool-subagent-fork
      name: "@deepseek-ai/dsh-tool-subagent"
      config:
        provider: fork
        toolName: subagent_fork
        backgroundMode: one-shot
    - id: tool-subagent-report
      name: "@deepseek-ai/dsh-tool-subagent-report"
