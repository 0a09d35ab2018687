- insert:
    - id: hello
      name: ./hello.ts
