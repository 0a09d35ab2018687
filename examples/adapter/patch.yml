- insert:
    - id: mirror
      name: ./mirror.ts
