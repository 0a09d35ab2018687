// Work that a plugin's apply began and did not await, such as an import or the reading of a file.
// DeepSeek Harness takes so long to its first request that what such work registers is there in time.

import { callsAService } from './calls.ts'

/** After the last start: how long timers, child processes and calls of services count. They may never end. */
const BRIEF_MS = 100
/** The same for files and child plugins. */
const LIMIT_MS = 1000

const { setTimeout, setImmediate } = globalThis
let started = Number.NEGATIVE_INFINITY
/** Whether Go has asked to wait since the last start. */
let asked = true
let watching = false
/** Counts the timers and child plugins that are waited for. */
let awaited = 0
const done = () => awaited--

const now = () => process.uptime() * 1000

// Node tells that there are timers, but not when they are due.
globalThis.setTimeout = new Proxy(setTimeout, {
  apply(target, receiver, args) {
    const timer = Reflect.apply(target, receiver, args)
    if (asked && !watching) return timer
    const delay = Number(args[1]) || 1
    const elapsed = now() - started
    // Any brief timer counts while the rows start. Once Go waits, or long after, only one that is due soon after the last start.
    const due = asked || elapsed > LIMIT_MS ? elapsed + delay : delay
    if (due <= BRIEF_MS) {
      awaited++
      setTimeout(done, delay)
    }
    return timer
  },
})

export function noteStart() {
  started = now()
  asked = false
}

export function noteMount(fiber: { await(): Promise<unknown> }) {
  if (!watching) return // Go waits for those that came before
  awaited++
  fiber.await().then(done, done)
}

function busy() {
  const elapsed = now() - started
  const has = (kinds: RegExp) => process.getActiveResourcesInfo().some((kind) => kinds.test(kind))
  if (elapsed <= BRIEF_MS && (callsAService() || has(/^(Immediate|ProcessWrap)$/))) return true
  return elapsed <= LIMIT_MS && (awaited > 0 || has(/^(FSReq|CloseReq|FileHandleCloseReq)/))
}

export async function awaitStragglers() {
  asked = watching = true
  // Looked at between two turns of the event loop, as one piece of work hands over to the next within a turn.
  while (busy()) await new Promise((resolve) => setTimeout(() => setImmediate(resolve), 1))
  watching = false
}
