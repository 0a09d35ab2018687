- insert:
    - id: counter
      name: ./counter.ts
    - id: tally
      name: ./tally.ts
