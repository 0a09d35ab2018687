- insert:
    - id: journal
      name: ./journal.ts
