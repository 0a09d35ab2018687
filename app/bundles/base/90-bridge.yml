- insert:
    - id: timer
      name: '@deepseek-ai/cordis-plugin-timer'
    - id: workspace-change
      name: dsh:workspace-change
