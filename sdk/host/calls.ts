// Calls from JavaScript to Go.

import { decodeResults, encode, type Holding, OWNER } from './codec.ts'
import { decodeError } from './errors.ts'
import { exchange, type Frame, send } from './link.ts'
import { mirror, type Owner, REF, type Remote } from './refs.ts'
import { type CallShape, shapeOf } from './shapes.ts'

interface Target {
  /** Keeps Go's value alive during the call. */
  holder: object
  id: number
  member?: string
  call: CallShape
  caller?: Remote
}

interface Waiting {
  target: Target
  signal?: AbortSignal
  resolve(reply: Frame): void
}

const waiting = new Map<number, Waiting>()
let lastCall = 0

/** Whether a plugin waits for a service's answer. */
export const callsAService = () => [...waiting.values()].some(({ target }) => target.caller)

export function callGo(target: Target, args: unknown[]): unknown {
  const { call } = target
  if (!call.async) return conclude(call, exchange({ ...frameFor(target, args), blocking: true }))
  const result = callAsync(target, args)
  return !call.fails && shapeOf(call.results[0])?.kind === 'stream' ? flatten(result) : result
}

async function callAsync(target: Target, args: unknown[]) {
  const signal = takeSignal(target.call, args)
  const frame = { ...frameFor(target, args), signal: signal && mirror(signal) }
  send(frame)
  return conclude(target.call, await new Promise((resolve) => waiting.set(frame.id, { target, signal, resolve })))
}

/** An async iterable that is there at once, for one that is promised. */
export function flatten<T>(promise: Promise<unknown>): AsyncIterable<T> {
  promise.catch(() => {}) // whoever iterates gets the error
  return (async function* () {
    yield* (await promise) as AsyncIterable<T>
  })()
}

export function settle(reply: Frame) {
  waiting.get(reply.id as number)?.resolve(reply)
  waiting.delete(reply.id as number)
}

function conclude(call: CallShape, reply: Frame) {
  if (reply.error) throw decodeError(reply.error)
  return decodeResults(call, reply.value)
}

/** Removes the signal from among the arguments, or finds it in an object that is one of them. */
function takeSignal(call: CallShape, args: unknown[]) {
  if (!args.length) return
  const at = args.findIndex((arg) => arg instanceof AbortSignal)
  if (at >= 0) return args.splice(at, 1)[0] as AbortSignal
  if (call.signal) args.splice(call.signal - 1, 1)
  for (const arg of args) {
    const signal = typeof arg === 'object' && arg !== null && !(OWNER in arg) && (arg as { signal?: unknown }).signal
    if (signal instanceof AbortSignal) return signal
  }
}

function frameFor({ id, member, call, caller }: Target, args: unknown[]): Frame & { id: number } {
  const context = caller ?? args[call.params.findIndex((param) => shapeOf(param).kind === 'context')]
  const holding: Holding = { owner: (context as { [OWNER]?: Owner } | undefined)?.[OWNER] }
  const last = call.params.length - 1
  return {
    kind: 'call',
    id: ++lastCall,
    target: id,
    member,
    caller: caller?.[REF],
    args: call.params.map((param, i) => encode(shapeOf(param), call.variadic && i === last ? args.slice(i) : args[i], holding)),
  }
}
