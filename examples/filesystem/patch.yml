- insert:
    - id: memory
      name: ./memory.ts
- id: fs-sandbox
  disabled: true
