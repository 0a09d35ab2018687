- insert:
    - id: rules
      name: 'dsh:permission-rules'
