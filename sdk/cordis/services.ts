// Providing and finding services. The kernel keeps the registry; a value that one
// TypeScript plugin gives another never leaves Node.

import { SERVICE_NAME } from '../adapt/classes.ts'
import { adaptService } from '../adapt/index.ts'
import { go } from '../host/go.ts'
import { CALLER } from '../host/handles.ts'
import { REF } from '../host/refs.ts'
import { hostedView } from '../hosted/index.ts'
import { type Context, SHADOW, STATE } from './context.ts'
import { isHeard } from './events.ts'
import { trace } from './service.ts'

/** Holds a service that Go has no type for. */
export class Box {
  constructor(public value: unknown) {}
}

/** The plain data of a service, which `!!js` expressions read. */
function snapshot(value: unknown) {
  if (typeof value !== 'object' || value === null) return value
  const copyable = ([, field]: [string, unknown]) => {
    try {
      return JSON.stringify(field) !== undefined
    } catch {
      return false
    }
  }
  return Array.isArray(value) ? value : Object.fromEntries(Object.entries(value).filter(copyable))
}

export function provide(context: Context, name: string, value: unknown) {
  const { namesake, ...ours } = go.provider(name)
  const { typed, provide } = namesake ? go.provider(namesake) : ours
  const box = new Box(value)
  // In the place of a row that is off, it serves Go too.
  const standsIn = namesake && go.service(context, name, false) === undefined
  const withdraw = provide(context, typed ? value : { object: box, snapshot: () => snapshot(box.value) })
  const stepDown = standsIn ? ours.provide(context, value) : undefined
  const { provided } = context[STATE]
  provided.set(name, typed ? undefined : box)
  const announce = () => context.emit('internal/service', name, context.get(name))
  // Others can get it once its plugin has started.
  if (isHeard('internal/service')) context.fiber.await().then(announce, () => {})
  // A constructor binds its service to the page after it has provided it.
  queueMicrotask(() => {
    const binding = Object.getOwnPropertyDescriptor(Object(value), 'typertRemote')?.value
    if (binding && provided.get(name) === box) require('../hosted/typert.ts').serveRemote(context, binding)
  })
  return () => {
    if (provided.get(name) === box || typed) provided.delete(name)
    stepDown?.()
    withdraw()
    if (isHeard('internal/service')) announce()
  }
}

export function replace(context: Context, name: string, value: unknown) {
  const box = context[STATE].provided.get(name)
  if (!box) throw new Error(`cannot set "${name}": only the plugin that provides it may, and only if it is not one of dsh's own`)
  box.value = value
}

/** Each context keeps one view of each service, so that it can be compared and used as a key. */
const views = new WeakMap<Context, WeakMap<object, unknown>>()

function viewOf(context: Context, name: string, found: unknown) {
  const service = found instanceof Box ? found.value : found
  if (Object(service) !== service) return service
  const hosted = hostedView(context, name, service as object)
  if (hosted) return hosted
  let known = views.get(context)
  if (!known) {
    known = new WeakMap()
    views.set(context, known)
  }
  if (!known.has(service as object)) {
    const remote = REF in (service as object)
    const view = remote
      ? adaptService(name, Object.create(service as object, { [CALLER]: { value: context }, [SERVICE_NAME]: { value: name } }), context)
      : trace(service, context)
    known.set(service as object, view)
  }
  return known.get(service as object)
}

/** A service that is provided right now, or by this plugin. */
export function lookup(context: Context, name: string) {
  return viewOf(context, name, context[STATE].provided.get(name) ?? go.service(context, name, false))
}

/** A service that is read as a property, and so must have been declared. */
export function declared(context: Context, name: string): unknown {
  // Within a Service's method, its own plugin's declarations count.
  const declarer = context[SHADOW] ?? context
  const state = declarer[STATE]
  let found = state.provided.get(name) ?? state.bound.get(name)
  if (found === undefined) {
    found = go.service(declarer, name, true)
    if (found !== undefined && !state.provided.has(name)) state.bound.set(name, found)
  }
  if (found !== undefined) return viewOf(context, name, found)
  if (declarer !== context) return declared(context.extend({ [SHADOW]: undefined }), name)
  if (state.unrestricted) return lookup(context, name)
  throw new ReferenceError(
    `ctx.${name} is used without being injected: add '${name}' to the plugin's inject, as in export const inject = ['${name}']`,
  )
}
