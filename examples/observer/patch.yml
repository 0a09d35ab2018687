- insert:
    - id: failures
      name: ./failures.ts
