- insert:
    - id: style
      name: ./style.ts
      config:
        language: French
