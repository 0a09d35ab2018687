// ctx.typert: the schemas and remote methods that packages have declared in the page.

import { Service } from '../../runtime/index.ts'
import type { Descriptor } from './remote.ts'

declare module '../../runtime/context.ts' {
  interface Services {
    typert: Typert
  }
}

interface Contribution {
  package: string
  face: string
  schemas?: { name: string }[]
}

export class Typert extends Service {
  private readonly schemas = new Map<string, object>()
  private readonly methods = new Map<string, Descriptor>()

  private keep<T>(table: Map<string, T>, entries: [string, T][]) {
    for (const [key, value] of entries) table.set(key, value)
    return this.ctx.adopt(
      entries.map(
        ([key, value]) =>
          () =>
            table.get(key) === value && table.delete(key),
      ),
    )
  }

  get remotes() {
    return {
      register: ({ descriptors }: { descriptors: Descriptor[] }) =>
        this.keep(
          this.methods,
          descriptors.map((one) => [`${one.namespace}/${one.method}`, one]),
        ),
      get: (endpoint: string) => this.methods.get(endpoint),
      list: () => [...this.methods.values()],
    }
  }

  register({ schemas = [], face, package: owner }: Contribution) {
    const records = schemas.map((schema) => ({ ...schema, face, package: owner, key: `${owner}#${schema.name}` }))
    return this.keep(
      this.schemas,
      records.map((record) => [record.key, record]),
    )
  }

  get = (key: string) => this.schemas.get(key)
  list = () => [...this.schemas.values()]

  resolve(key: string) {
    if (!this.schemas.has(key)) throw new Error(`there is no schema ${key}`)
    return this.get(key)
  }
}
