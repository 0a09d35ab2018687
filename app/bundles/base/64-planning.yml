- insert:
    - id: plan-mode
      name: '@deepseek-ai/dsh-plan-mode'
    - id: tool-todo
      name: '@deepseek-ai/dsh-tool-todo'
    - id: goal
      name: '@deepseek-ai/dsh-goal'
    - id: goal-round-driver
      name: '@deepseek-ai/dsh-goal-round-driver'
    - id: command-goal
      name: '@deepseek-ai/dsh-command-goal'
    - id: tool-goal
      name: '@deepseek-ai/dsh-tool-goal'
    - id: command-loop
      name: 'dsh:command-loop'
