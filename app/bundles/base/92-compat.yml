# Services for TypeScript plugins. Their code runs in the Node host, once one is used.
- insert:
    - id: storage
      name: '@deepseek-ai/dsh-storage'
    - id: storage-json
      name: '@deepseek-ai/dsh-storage-json'
    - id: storage-domain
      name: '@deepseek-ai/dsh-storage-domain'
    - id: session-projection
      name: '@deepseek-ai/dsh-session-projection'
    - id: session-query-sqlite
      name: '@deepseek-ai/dsh-session-query-sqlite'
    - id: typert
      name: '@deepseek-ai/dsh-typert-registry'
    - id: typert-gateway
      name: '@deepseek-ai/dsh-api-gateway'
