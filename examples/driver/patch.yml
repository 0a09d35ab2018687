- insert:
    - id: lines
      name: ./lines.ts
- id: headless-runner
  disabled: true
