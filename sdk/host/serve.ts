// Calls from Go to JavaScript.

import { contexts, decode, encodeResults, type Fields } from './codec.ts'
import { encodeError } from './errors.ts'
import { type Handle, STAGE } from './handles.ts'
import { type Frame, send } from './link.ts'
import { collectGarbage, type Export, exported } from './refs.ts'
import { type CallShape, shapeOf } from './shapes.ts'

// biome-ignore lint/suspicious/noExplicitAny: any function at all
export type Callback = (...args: any[]) => any

const signalless = new WeakSet<Callback>()

/** Marks a callback that takes no signal after its arguments, which saves making one. */
export function withoutSignal<F extends Callback>(callback: F) {
  signalless.add(callback)
  return callback
}

/** An asynchronous call that has not been answered. */
class Invocation {
  readonly started = Date.now()
  promise?: WeakRef<Promise<unknown>>
  private controller?: AbortController

  get signal() {
    this.controller ??= new AbortController()
    return this.controller.signal
  }

  readonly abort = () => {
    this.controller ??= new AbortController()
    this.controller.abort()
  }
}

export const invocations = new Map<number, Invocation>()

function fail(id: number, error: unknown) {
  invocations.delete(id)
  send({ kind: 'reply', id, error: encodeError(error) })
}

/** Serves a call. Report gets the errors that nobody waits for. */
export function serve(frame: Frame, report: (error: unknown, plugin?: string) => void) {
  const { id, member } = frame
  const entry = exported.get(frame.target as number)
  try {
    if (!entry) throw new Error('the plugin has been unloaded')
    const call = (member ? entry.members?.[member] : entry.call) as CallShape
    const invocation = call.async ? new Invocation() : undefined
    const answer = (result: unknown) => {
      invocations.delete(id as number)
      send({ kind: 'reply', id, value: encodeResults(call, result, { owner: entry.owner, abort: invocation?.abort }) })
    }
    const result = invoke(entry, call, frame, invocation)
    if (typeof (result as Promise<unknown> | undefined)?.then !== 'function') {
      if (id) answer(result)
      return
    }
    const promise = Promise.resolve(result)
    if (invocation && id) {
      invocation.promise = new WeakRef(promise)
      invocations.set(id, invocation)
      promise.then(answer).catch((error) => fail(id, error))
      return
    }
    promise.catch((error) => report(error, entry.owner?.name))
    if (call.results.length) throw new Error(`${member ?? ((entry.value as Callback).name || 'this callback')} must not be async`)
    if (id) answer(undefined)
  } catch (error) {
    if (id) fail(id, error)
    else if (entry) report(error, entry.owner?.name)
  }
}

function invoke(entry: Export, call: CallShape, frame: Frame, invocation?: Invocation): unknown {
  const args = call.params.map((param, i) => decode(shapeOf(param), frame.args?.[i]))
  let [callback, receiver] = [entry.value, entry.receiver]
  if (frame.member) {
    receiver = call.caller ? contexts.trace(entry.value, decode({ kind: 'context' }, frame.value)) : entry.value
    callback = (receiver as Fields)[frame.member]
    if (call.property) return callback
    if (typeof callback !== 'function') throw new Error(`the object that the plugin gave has no method ${frame.member}`)
  }
  if (invocation) lendSignal(call, args, invocation)
  if (call.variadic) args.push(...((args.pop() ?? []) as unknown[]))
  if (invocation && !signalless.has(callback as Callback)) args.splice(call.signal ? call.signal - 1 : args.length, 0, invocation.signal)
  return Reflect.apply(callback as Callback, receiver, args)
}

/** Gives each argument that is a struct the call's signal. */
function lendSignal(call: CallShape, args: unknown[], invocation: Invocation) {
  args.forEach((arg, i) => {
    const { kind } = shapeOf(call.params[i])
    if (typeof arg !== 'object' || arg === null) return
    if (kind === 'handle' && STAGE in arg) (arg as Handle)[STAGE] = invocation
    if ((kind === 'record' || kind === 'struct') && !('signal' in arg)) {
      Object.defineProperty(arg, 'signal', { get: () => invocation.signal, enumerable: true, configurable: true })
    }
  })
}

const FIRST_LOOK_MS = 2000
let lastLook = 0

/** Fails the calls whose promise nothing can settle any more, which shows in its being collected. */
export function failLostCalls() {
  const now = Date.now()
  // A collection is due each time that a call's age has doubled.
  const due = ({ started }: Invocation) => now - started > Math.max(FIRST_LOOK_MS, 2 * (lastLook - started))
  if (![...invocations.values()].some(due)) return
  lastLook = now
  collectGarbage()
  for (const [id, { promise }] of invocations) {
    if (!promise?.deref()) fail(id, new Error('the plugin waits for a promise that can never settle'))
  }
}
