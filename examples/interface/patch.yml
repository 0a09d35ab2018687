- insert:
    - id: chat
      name: ./chat.ts
- id: headless-runner
  disabled: true
