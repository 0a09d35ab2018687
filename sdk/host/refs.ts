// Who holds what across the bridge, and when it is let go.

import { send } from './link.ts'
import type { CallShape } from './shapes.ts'

/** A run of a plugin. What it has handed to Go is dropped with it, which breaks cycles across the two heaps. */
export class Owner {
  readonly held = new Set<number>()
  closed = false

  constructor(readonly name: string) {}

  close() {
    this.closed = true
    for (const id of this.held) release(id)
  }
}

/** A JavaScript value that Go holds. */
export interface Export {
  value: unknown
  owner?: Owner
  /** The `this` of a function. */
  receiver?: unknown
  call?: CallShape
  members?: Record<string, CallShape>
  /** Aborts the call that returned the value. */
  abort?: () => void
  drop?: () => void
}

export const exported = new Map<number, Export>()
let lastExport = 0

export function hold(entry: Export) {
  const id = ++lastExport
  if (!entry.owner?.closed) {
    exported.set(id, entry)
    entry.owner?.held.add(id)
  }
  return { script: id, owner: entry.owner?.name }
}

export function release(id: number) {
  const entry = exported.get(id)
  exported.delete(id)
  entry?.owner?.held.delete(id)
  entry?.drop?.()
}

/** The id of the Go value that a proxy stands for. */
export const REF = Symbol('ref')

export interface Remote {
  [REF]: number
}

interface Import {
  id: number
  count: number
  proxy?: WeakRef<Remote>
  pinned?: Remote
}

const imports = new Map<number, Import>()

/** Handles whose agent or context has ended, and whose proxy has not been collected yet. */
const ended = new Set<Import>()

const collected = new FinalizationRegistry<Import>((entry) => {
  if (imports.get(entry.id) === entry) imports.delete(entry.id)
  ended.delete(entry)
  if (entry.count) send({ kind: 'release', target: entry.id, count: entry.count })
})

/** Keeps a Go value alive for as long as holder is, or until the returned function is called. */
export function retain(holder: object, id: number) {
  const entry = { id, count: 1 }
  collected.register(holder, entry)
  return () => {
    send({ kind: 'release', target: id, count: entry.count })
    entry.count = 0
  }
}

/** Gives the one proxy of a handle. */
export function proxyOf(id: number, pinned: boolean | undefined, make: () => Remote) {
  let entry = imports.get(id)
  let proxy = entry?.proxy?.deref()
  if (!entry || !proxy) {
    proxy = make()
    entry = { id, count: 0, proxy: new WeakRef(proxy) }
    imports.set(id, entry)
    collected.register(proxy, entry)
  }
  entry.count++
  if (pinned) entry.pinned = proxy
  return proxy
}

export function collectGarbage() {
  require('node:v8').setFlagsFromString('--expose-gc')
  require('node:vm').runInNewContext('gc')()
}

const FIRST_COLLECTION_MS = 1000
/** Longer than Go, when it is idle, goes without a collection. */
const LAST_COLLECTION_MS = 256_000
let collection: { timer: NodeJS.Timeout; after: number } | undefined

/**
 * A proxy is too small to prompt a collection, yet may hold a whole session in Go. One collection
 * is not enough: a listener that holds the proxy is released only after Go has collected too.
 */
function collectEnded(after: number) {
  clearTimeout(collection?.timer)
  const timer = setTimeout(() => {
    collection = undefined
    if (!ended.size) return
    collectGarbage()
    if (after < LAST_COLLECTION_MS) collectEnded(2 * after)
  }, after).unref()
  collection = { timer, after }
}

export function unpin(id: number) {
  const entry = imports.get(id)
  if (!entry) return
  entry.pinned = undefined
  ended.add(entry)
  if (collection?.after !== FIRST_COLLECTION_MS) collectEnded(FIRST_COLLECTION_MS)
}

const signalIds = new WeakMap<AbortSignal, number>()
const signalsCollected = new FinalizationRegistry<number>((signal) => send({ kind: 'forget', signal }))
let lastSignal = 0

/** Has Go mirror a signal, and returns the mirror's id. */
export function mirror(signal: AbortSignal) {
  const known = signalIds.get(signal)
  if (known) return known
  const id = ++lastSignal
  const abort = () => send({ kind: 'abort', signal: id })
  signalIds.set(signal, id)
  signalsCollected.register(signal, id)
  if (signal.aborted) abort()
  else signal.addEventListener('abort', abort, { once: true })
  return id
}
