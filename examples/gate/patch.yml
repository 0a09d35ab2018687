- insert:
    - id: lockfiles
      name: ./lockfiles.ts
