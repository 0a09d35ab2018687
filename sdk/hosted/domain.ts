// The service storageDomain: tables of checked records, which are read from
// memory and change there only once the backend has stored the change.

import type { Context } from '../cordis/context.ts'
import { mapValues } from '../host/codec.ts'
import { explain, messageOf } from '../host/errors.ts'
import type { Parser } from './index.ts'
import { checkNames, type KvUnit, type KvUnitDescriptor, Storage, StorageError, Turns } from './storage.ts'

export interface DomainSpec {
  name: string
  version: number
  tables: Record<string, { valueSchema: Parser }>
  global?: { schema: Parser; initial: unknown }
}

export class DomainError extends StorageError {
  detail?: { table: string; key: string }
}

export function descriptorOf({ name, version, tables, global }: DomainSpec): KvUnitDescriptor {
  checkNames(name, ...Object.keys(tables))
  if (!Number.isInteger(version) || version < 0) throw new TypeError(`the version of the domain ${name} must be a whole number, from 0`)
  return { name, version, tables: Object.keys(tables), hasGlobal: global !== undefined }
}

export interface KvTable<T = unknown> {
  readonly size: number
  get(key: string): T | undefined
  keys(): Iterable<string>
  entries(): Iterable<[string, T]>
  put(key: string, value: T): Promise<void>
  update(key: string, change: (value: T) => T): Promise<T>
  delete(key: string): Promise<boolean>
}

const opened = new Set<string>()
const ready = new Map<string, Domain>()

export class Domain {
  readonly name: string
  private readonly turns = new Turns(() => new DomainError('closed', `the domain ${this.name} is closed`))
  private readonly tables: Record<string, KvTable>
  private value: unknown
  private closing?: Promise<void>

  constructor(
    private readonly ctx: Context,
    private readonly spec: DomainSpec,
    private readonly unit: KvUnit,
    stored: Awaited<ReturnType<KvUnit['loadAll']>>,
    private readonly closed: () => void,
  ) {
    this.name = spec.name
    this.tables = mapValues(spec.tables, ({ valueSchema }, table) => {
      const records = Object.entries(stored.tables[table] ?? {})
      return this.tableOf(table, new Map(records.map(([key, value]) => [key, this.checked(valueSchema, value, table, key)])))
    })
    if (spec.global) this.value = stored.global === null ? spec.global.initial : this.checked(spec.global.schema, stored.global, '', '')
  }

  private checked(schema: Parser, value: unknown, table: string, key: string) {
    try {
      return schema.parse(value)
    } catch (cause) {
      const what = table ? `the record ${key} of ${this.name}.${table}` : `the global value of ${this.name}`
      const error = new DomainError('invalid-record', `${what} does not fit its schema: ${messageOf(cause)}`, { cause })
      throw Object.assign(error, { detail: { table, key } })
    }
  }

  private announce(change: { table: string; key: string; operation: 'put' | 'deleted'; value?: unknown }) {
    try {
      this.ctx.emit('domain/changed', { domain: this.name, ...change })
    } catch (error) {
      this.ctx.logger.warn(`a listener of domain/changed failed: ${explain(error)}`)
    }
  }

  private tableOf(table: string, records: Map<string, unknown>): KvTable {
    const store = async (key: string, value: unknown) => {
      await this.unit.putRecord(table, key, value)
      records.set(key, value)
      this.announce({ table, key, operation: 'put', value })
      return value
    }
    return {
      get size() {
        return records.size
      },
      get: (key) => records.get(key),
      keys: () => new Map(records).keys(),
      entries: () => new Map(records).entries(),
      put: async (key, value) => void (await this.turns.take(() => store(key, value))),
      update: (key, change) =>
        this.turns.take(async () => {
          if (!records.has(key)) throw new DomainError('missing-key', `${this.name}.${table} has no record ${key}`)
          return store(key, change(records.get(key)))
        }),
      delete: (key) =>
        this.turns.take(async () => {
          if (!records.has(key)) return false
          await this.unit.deleteRecord(table, key)
          records.delete(key)
          this.announce({ table, key, operation: 'deleted' })
          return true
        }),
    }
  }

  table<T>(name: string) {
    if (!Object.hasOwn(this.tables, name)) throw new Error(`the domain ${this.name} has no table ${name}`)
    return this.tables[name] as KvTable<T>
  }

  get global() {
    if (!this.spec.global) throw new Error(`the domain ${this.name} has no global value`)
    return {
      get: () => this.value,
      set: (value: unknown) =>
        this.turns.take(async () => {
          await this.unit.setGlobal(value)
          this.value = value
          this.announce({ table: '', key: '', operation: 'put', value })
        }),
    }
  }

  /** Waits for the writes that were asked for. */
  close() {
    this.closing ??= this.turns
      .close()
      .then(() => this.unit.close())
      .finally(this.closed)
    return this.closing
  }
}

export class Domains {
  private readonly closers = new Set<() => unknown>()

  constructor(
    private readonly ctx: Context,
    private readonly config: { backend: string; routes?: Record<string, string> },
  ) {}

  private async load(spec: DomainSpec, closed: () => void) {
    const backend = this.config.routes?.[spec.name] ?? this.config.backend
    const { kv } = new Storage(this.ctx).backend.get(backend)
    if (!kv) throw new DomainError('facet-unsupported', `the storage backend ${backend} cannot hold tables`)
    const unit = await kv.open(descriptorOf(spec))
    try {
      const domain = new Domain(this.ctx, spec, unit, await unit.loadAll(), closed)
      ready.set(spec.name, domain)
      return domain
    } catch (error) {
      await unit.close()
      throw error
    }
  }

  /** A domain has one user at a time. It closes when that plugin unloads, if not before. */
  async open(spec: DomainSpec) {
    if (opened.has(spec.name)) throw new DomainError('already-open', `the domain ${spec.name} is open already`)
    const close = () => loading.then((domain) => domain.close(), Boolean)
    const withdraw = this.ctx.effect(() => close, `domain ${spec.name}`)
    const forget = () => {
      opened.delete(spec.name)
      ready.delete(spec.name)
      this.closers.delete(close)
      withdraw() // or the plugin would hold the records of every domain that it has ever opened
    }
    opened.add(spec.name)
    this.closers.add(close)
    const loading: Promise<Domain> = this.load(spec, forget)
    loading.catch(forget)
    return loading
  }

  get(name: string) {
    return ready.get(name)
  }

  /** Closes the domains that were opened through this object. */
  async closeAll() {
    await Promise.all([...this.closers].map((close) => close()))
  }
}
