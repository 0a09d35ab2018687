- insert:
    - id: single
      name: ./single.ts
- id: agent-loop
  disabled: true
