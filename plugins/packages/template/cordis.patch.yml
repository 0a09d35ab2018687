- insert:
    - id: 'my-plugin'
      name: 'my-plugin'
      config:
        greeting: Hello
