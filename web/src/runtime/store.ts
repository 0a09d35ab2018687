// Values that change, in the form that React and outside plugins read.

import { useRef, useSyncExternalStore } from 'react'

export type Dispose = () => void

export interface Observable<T> {
  getSnapshot(): T
  subscribe(listener: () => void): Dispose
}

export interface Store<T> extends Observable<T> {
  set(next: T): void
  /** Replaces some fields of an object. */
  patch(fields: Partial<T>): void
}

/** With a key, the value outlives the page. */
export function createStore<T>(initial: T, key?: string): Store<T> {
  let value = key ? recall(key, initial) : initial
  const listeners = new Set<() => void>()
  const set = (next: T) => {
    if (Object.is(next, value)) return
    value = next
    if (key) remember(key, next)
    for (const listener of [...listeners]) listener()
  }
  return {
    set,
    patch: (fields) => set({ ...value, ...fields }),
    getSnapshot: () => value,
    subscribe(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
  }
}

export function recall<T>(key: string, fallback: T): T {
  try {
    return JSON.parse(localStorage.getItem(`dsh.${key}`) ?? 'null') ?? fallback
  } catch {
    return fallback
  }
}

export function remember(key: string, value: unknown) {
  try {
    if (value === undefined || value === '') localStorage.removeItem(`dsh.${key}`)
    else localStorage.setItem(`dsh.${key}`, JSON.stringify(value))
  } catch {
    // Storage may be full or forbidden, and the page works without it.
  }
}

export type Equal<S> = (a: S, b: S) => boolean
export type SelectorHook<T> = <S = T>(select?: (value: T) => S, equal?: Equal<S>) => S

/** Draws again only when the selected part changes. The selector may build a new object. */
export function useStore<T, S = T>(source: Observable<T>, select?: (value: T) => S, equal: Equal<S> = Object.is): S {
  const last = useRef<{ whole: T; select: typeof select; part: S }>()
  return useSyncExternalStore(source.subscribe, () => {
    const whole = source.getSnapshot()
    const known = last.current
    if (known && Object.is(known.whole, whole) && known.select === select) return known.part
    const fresh = select ? select(whole) : (whole as unknown as S)
    last.current = { whole, select, part: known && equal(known.part, fresh) ? known.part : fresh }
    return last.current.part
  })
}

export function hookOf<T>(source: Observable<T>): SelectorHook<T> {
  // An outside plugin's store may be a class, whose methods need their receiver.
  const bound: Observable<T> = { getSnapshot: () => source.getSnapshot(), subscribe: (l) => source.subscribe(l) }
  // biome-ignore lint/correctness/noComponentHookFactories: slots give plugins their hooks as props
  return function useSelected(select, equal) {
    return useStore(bound, select, equal)
  }
}

export function shallowEqual(a: unknown, b: unknown) {
  if (Object.is(a, b)) return true
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false
  const entries = Object.entries(a)
  return entries.length === Object.keys(b).length && entries.every(([k, v]) => Object.is(v, Reflect.get(b, k)))
}
