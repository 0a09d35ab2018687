# The terminal interface: what dsh opens when nothing else is named.
- insert:
    - id: tui-schedule
      name: '@deepseek-ai/dsh-schedule'
    - id: tui
      name: 'dsh:tui'
