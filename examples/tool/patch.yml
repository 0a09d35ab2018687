- insert:
    - id: words
      name: ./words.ts
