// Converts values to and from the wire, by their shapes. See internal/bridge/codec.go.

import { callGo } from './calls.ts'
import { decodeError, encodeError } from './errors.ts'
import { handleOf } from './handles.ts'
import type { WireError } from './link.ts'
import { exported, hold, mirror, type Owner, proxyOf, REF, type Remote, retain } from './refs.ts'
import { type CallShape, pullOf, type Shape, shapeOf } from './shapes.ts'
import { consume, Producer } from './streams.ts'

export type Fields = Record<string, unknown>

export const isRecord = (value: unknown): value is Fields => typeof value === 'object' && value !== null && !Array.isArray(value)

interface Reference {
  go?: number
  script?: number
  pinned?: boolean
  shape?: number
  value?: unknown
}

/** The [Owner] of a context, or of an object that is handed to Go. */
export const OWNER = Symbol('owner')

/** What the functions and objects within a value are held for. */
export interface Holding {
  owner?: Owner
  abort?: () => void
}

/** Set by Cordis, which the bridge knows nothing else of. */
export const contexts = {} as {
  wrap(remote: Remote): object
  /** A service as the given context calls it. */
  trace(service: unknown, caller: unknown): unknown
}

export function mapValues<T, U>(record: Record<string, T>, convert: (value: T, key: string) => U) {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value, key)]))
}

export function encode(shape: Shape, value: unknown, holding: Holding, receiver?: unknown): unknown {
  if (value === undefined || value === null) return null
  switch (shape.kind) {
    case 'bool':
      return value === true
    case 'bytes':
      return Buffer.from(value as Uint8Array).toString('base64')
    case 'error':
      return encodeError(value)
    case 'func':
      return encodeFunction(shape.call, value, holding, receiver)
    case 'stream': {
      const { pull, stop } = new Producer(value as AsyncIterable<unknown>)
      return hold({ ...holding, value: pull, call: pullOf(shape), drop: stop })
    }
    case 'signal':
      return { signal: mirror(value as AbortSignal) }
    case 'opaque':
      return hold({ ...holding, value })
    case 'context':
      if (!(value as Remote)[REF]) throw new TypeError('expected a context')
      return { go: (value as Remote)[REF] }
    case 'handle':
      if (typeof value !== 'object' && typeof value !== 'function') throw new TypeError(`expected ${shape.name}, got a ${typeof value}`)
      if (REF in value) return { go: value[REF] }
      if (shape.fields) return { value: encodeFields(shape.fields, value as Fields, holding) }
      return hold({ ...holding, value, members: shape.members })
    case 'struct':
      return typeof value === 'object' ? encodeFields(shape.fields, value as Fields, holding) : value
    case 'list':
      return Array.isArray(value) ? value.map((item) => encode(shapeOf(shape.of), item, holding)) : value
    case 'map':
      return mapValues(value as Fields, (item) => encode(shapeOf(shape.of), item, holding))
    default:
      return value
  }
}

function encodeFunction(call: CallShape, value: unknown, holding: Holding, receiver: unknown) {
  if (typeof value === 'function') return hold({ ...holding, value, receiver, call })
  if (value instanceof Promise) return hold({ ...holding, value: () => value, call })
  return { value: encodeResults(call, value, holding) }
}

function encodeFields(fields: Record<string, number>, value: Fields, outer: Holding) {
  const holding = OWNER in value ? { ...outer, owner: value[OWNER] as Owner } : outer
  // The field without a name takes every other key.
  const wire: Fields = '' in fields ? { ...value } : {}
  for (const name in fields) {
    if (value[name] !== undefined) wire[name] = encode(shapeOf(fields[name]), value[name], holding, value)
  }
  return wire
}

export function encodeResults({ results }: CallShape, value: unknown, holding: Holding) {
  if (results.length > 1) return results.map((id, i) => encode(shapeOf(id), (value as unknown[])[i], holding))
  return results.length ? encode(shapeOf(results[0]), value, holding) : undefined
}

export function decodeResults({ results }: CallShape, wire: unknown) {
  if (results.length > 1) return results.map((id, i) => decode(shapeOf(id), (wire as unknown[])[i]))
  return results.length ? decode(shapeOf(results[0]), wire) : undefined
}

export function decode(shape: Shape, wire: unknown): unknown {
  if (wire === null || wire === undefined) return shape.kind === 'raw' ? wire : undefined
  const reference = wire as Reference
  const id = reference.go as number
  switch (shape.kind) {
    case 'bytes':
      return Buffer.from(wire as string, 'base64')
    case 'error':
      return decodeError(wire as WireError)
    case 'any':
      return decode(shapeOf(reference.shape), reference.value)
    case 'func':
      return functionOf(id, shape.call)
    case 'stream':
      return consume(functionOf(id, pullOf(shape)) as () => Promise<unknown[]>)
    case 'signal': {
      const controller = new AbortController()
      const ended = functionOf(id, pullOf(shape))() as Promise<void>
      ended.then(() => controller.abort())
      return controller.signal
    }
    case 'context':
      return contexts.wrap(proxyOf(id, reference.pinned, () => ({ [REF]: id })))
    case 'opaque':
    case 'handle': {
      if (reference.script || shape.kind !== 'handle') return exported.get(reference.script as number)?.value
      // Fields are decoded even for a known handle, as each reference in them is counted.
      const fields = shape.fields && decodeFields(shape.fields, reference.value as Fields)
      return proxyOf(id, reference.pinned, () => handleOf(shape, id, fields))
    }
    case 'struct':
      return withPromises(decodeFields(shape.fields, wire as Fields), shape.promises)
    case 'list':
      return (wire as unknown[]).map((item) => decode(shapeOf(shape.of), item))
    case 'map':
      return mapValues(wire as Fields, (item) => decode(shapeOf(shape.of), item))
    default:
      return wire
  }
}

function decodeFields(fields: Record<string, number>, wire: Fields) {
  for (const name in fields) {
    if (name in wire) wire[name] = decode(shapeOf(fields[name]), wire[name])
  }
  return wire
}

/** Makes functions read as their result, which is asked for at the first reading. */
function withPromises(struct: Fields, names: string[] = []) {
  for (const name of names) {
    const ask = struct[name] as (() => unknown) | undefined
    let promise: unknown
    Object.defineProperty(struct, name, { get: () => (promise ??= ask?.()), enumerable: true })
  }
  return struct
}

function functionOf(id: number, call: CallShape) {
  let spent = false
  const remote = (...args: unknown[]): unknown => {
    if (spent) return
    if (!call.once) return callGo({ holder: remote, id, call }, args)
    spent = true
    callGo({ holder: remote, id, call }, args)
    letGo()
  }
  const letGo = retain(remote, id)
  return remote
}
