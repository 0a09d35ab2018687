- insert:
    - id: explorer
      name: ./explorer.ts
