- insert:
    - id: mcp
      name: 'dsh:mcp'
