- insert:
    - id: project-hooks
      name: 'dsh:project-hooks'
