// ctx.settingsScope: one namespace of the host's settings, kept up to date.

import { type Context, call, createStore, Service } from '../../runtime/index.ts'
import { report } from '../../ui/index.ts'

interface Section {
  ns: string
  value: unknown
  base?: unknown
  user?: unknown
  revision: number
}

type Described = { writable: boolean; namespaces: Section[] }
type Snapshot = Partial<Section> & { status: 'loading' | 'ready' | 'unavailable'; writable: boolean; mode: 'host' }

/** Runs a read now and after changes. Reads and writes take turns, so an old answer never hides a new one. */
function follow(ctx: Context, take: (described: Described | undefined) => void) {
  let last = Promise.resolve()
  const load = (write?: () => Promise<unknown>) => {
    last = last
      .then(async () => {
        await write?.().catch(report)
        take(await call<Described>('settings.describe').catch(() => undefined))
      })
      .catch(report)
    return last
  }
  for (const event of ['settings/document-updated', 'connection/reset']) ctx.on(event, () => load())
  load()
  return load
}

export class SettingsScopes extends Service {
  /** All namespaces at once. */
  describe() {
    const state = createStore<{ status: string; view?: Described; error: null }>({ status: 'loading', error: null })
    const load = follow(this.ctx, (view) => state.patch(view ? { status: 'ready', view } : { status: 'unavailable' }))
    return { getSnapshot: state.getSnapshot, subscribe: state.subscribe, ensure: () => load(), acceptView: () => void load() }
  }

  bind({ namespace: ns, decode = (value) => value }: { namespace: string; decode?(section: unknown): unknown }) {
    const state = createStore<Snapshot>({ status: 'loading', writable: false, mode: 'host' })
    let seen: string | undefined
    const load = follow(this.ctx, (described) => {
      const section = described?.namespaces.find((other) => other.ns === ns)
      const text = JSON.stringify(section ?? null)
      if (text === seen || (!described && seen)) return
      seen = text
      const value = section && decode(section.value)
      const { base, user, revision } = section ?? {}
      state.set({
        status: value === undefined ? 'unavailable' : 'ready',
        value,
        base,
        user,
        revision,
        writable: Boolean(section && described?.writable),
        mode: 'host',
      })
    })
    const write = (op: object) => load(() => call('settings.mutate', { ns, ops: [op] }))
    return {
      getSnapshot: state.getSnapshot,
      subscribe: state.subscribe,
      load: () => load(),
      set: (field: string, value: unknown) => write({ op: 'set', path: [field], value }),
      unset: (field: string) => write({ op: 'unset', path: [field] }),
    }
  }
}
