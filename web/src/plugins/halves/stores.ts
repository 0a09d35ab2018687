// Stores as outside plugins declare them: changed by writing to a draft.

import { Immer } from 'immer'
import { createStore, remember } from '../../runtime/index.ts'

export const { produce } = new Immer({ autoFreeze: false })

export function createSnapshotStore<T>(initial: T, options?: { persist?: { name: string } }) {
  const key = options?.persist?.name
  const store = createStore(initial, key && `store.${key}`)
  const update = (change: (draft: T) => void) => store.set(produce(store.getSnapshot(), (draft: T) => void change(draft)))
  return { ...store, update }
}

interface StoreSpec<T> {
  init(): T
  persist?: string
  actions: Record<string, (draft: T, ...args: unknown[]) => void>
}

export function defineStore<T>(spec: StoreSpec<T>) {
  return {
    spec,
    create(scope?: string) {
      const name = spec.persist && [spec.persist, scope].filter(Boolean).join('.')
      const store = createSnapshotStore(spec.init(), name ? { persist: { name } } : undefined)
      const bound = Object.entries(spec.actions).map(([key, act]) => [
        key,
        (...args: unknown[]) => store.update((draft) => act(draft, ...args)),
      ])
      const clearPersisted = () => name && remember(`store.${name}`, undefined)
      return { actions: Object.fromEntries(bound), getSnapshot: store.getSnapshot, subscribe: store.subscribe, store, clearPersisted }
    },
  }
}
