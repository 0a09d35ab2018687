// The service storage: backends by name, and the forms that are built on them.

import type { Context } from '../cordis/context.ts'
import type { Fields } from '../host/codec.ts'
import { HarnessError } from '../host/errors.ts'
import { occupy } from './index.ts'

export class StorageError extends HarnessError {
  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, code, options)
  }
}

export interface KvUnitDescriptor {
  name: string
  version: number
  tables: readonly string[]
  hasGlobal: boolean
}

/** Named tables of JSON records, and one value beside them that is null until it is set. */
export interface KvUnit {
  loadAll(): Promise<{ tables: Record<string, Fields | undefined>; global: unknown }>
  putRecord(table: string, key: string, value: unknown): Promise<void>
  deleteRecord(table: string, key: string): Promise<void>
  setGlobal(value: unknown): Promise<void>
  close(): Promise<void>
}

export interface StorageBackend {
  kv?: { open(descriptor: KvUnitDescriptor): Promise<KvUnit> }
  close(): Promise<void>
}

export const UNIT_NAME_RE = /^[a-z][a-z0-9_]*$/

export function checkNames(...names: string[]) {
  const bad = names.find((name) => !UNIT_NAME_RE.test(name))
  if (bad !== undefined) throw new StorageError('malformed-medium', `"${bad}" is no name for storage: use a-z, 0-9 and _, a letter first`)
}

export const storageBackendServiceKey = (name: string) => `storage.backend.${name}`

/** Runs jobs one at a time, in order, until it is closed. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve()
  private closed = false

  constructor(private readonly refusal = () => new Error('it is closed')) {}

  async take<T>(job: () => Promise<T>) {
    if (this.closed) throw this.refusal()
    const outcome = this.last.then(job)
    this.last = outcome.catch(() => {})
    return outcome
  }

  /** Resolves when the jobs that were accepted have ended. */
  async close() {
    this.closed = true
    await this.last
  }
}

const backends = new Map<string, StorageBackend>()
const forms = new Map<string, unknown>()

export class Storage {
  constructor(private readonly ctx: Context) {}

  readonly backend = {
    register: (name: string, backend: StorageBackend) => occupy(this.ctx, backends, 'storage backend', name, backend),
    get: (name: string): StorageBackend => {
      const backend = backends.get(name) ?? this.ctx.get(storageBackendServiceKey(name))
      if (!backend) throw new StorageError('backend-not-found', `there is no storage backend ${name}`)
      return backend
    },
    names: () => [...new Set([...(this.ctx.get('storage.backend.json') ? ['json'] : []), ...backends.keys()])],
  }

  mount(form: string, facility: unknown) {
    return occupy(this.ctx, forms, 'storage form', form, facility)
  }

  form(form: string) {
    const facility = forms.get(form) ?? (form === 'domain' ? this.ctx.get('storageDomain') : undefined)
    if (!facility) throw new StorageError('form-not-mounted', `there is no storage form ${form}`)
    return facility
  }

  get domain() {
    return this.form('domain')
  }
}
