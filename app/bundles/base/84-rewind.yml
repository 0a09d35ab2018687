- insert:
    - id: undo
      name: 'dsh:undo'
    - id: session-text
      name: 'dsh:session-text'
