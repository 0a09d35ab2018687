import type { Context } from '../cordis/context.ts'
import { Service } from '../cordis/service.ts'

/** A service that has one of these as its typertRemote can be called from the page. */
export interface Binding {
  service: object
  serviceKey: string
  namespace: string
}

interface Mark {
  method: string
  exportName?: string
  invocation: { kind: 'direct' } | { kind: 'context'; context: string }
}

/** A lookup throws it to give the page an error of its own. */
export class TypertLookupFailure extends Error {
  constructor(readonly failure: { code: string; message: string; details: object }) {
    super(failure.message)
  }
}

export const isTypertRemoteSegment = (text: string) => /^(?!\.\.?$)[\w$.-]+$/.test(text)

export function bindTypertRemote(service: object, serviceKey: string, { namespace = serviceKey } = {}): Binding {
  if (!isTypertRemoteSegment(namespace)) throw new TypeError(`"${namespace}" cannot be part of an address: use letters, digits and _$.-`)
  return Object.freeze({ service, serviceKey, namespace })
}

export abstract class TypertRemoteService extends Service {
  readonly typertRemote: Binding

  constructor(ctx: Context, serviceKey: string, options?: { namespace?: string }) {
    super(ctx, serviceKey)
    this.typertRemote = bindTypertRemote(this, serviceKey, options)
  }
}

/** By prototype, as plugins without decorators run the initializer on a stand-in for an instance. */
const marks = new WeakMap<object, Map<string, Mark>>()

export const remoteMethods = (service: object) => [...(marks.get(Object.getPrototypeOf(service))?.values() ?? [])]

const marking = (invocation: Mark['invocation'], exportName?: string) => (_method: unknown, decorated: ClassMethodDecoratorContext) => {
  const method = decorated?.name
  if (typeof method !== 'string' || decorated.static || decorated.private)
    throw new TypeError('@Remote is a standard decorator for public methods; it does not work with experimentalDecorators')
  decorated.addInitializer(function () {
    const prototype = Object.getPrototypeOf(this)
    marks.set(prototype, new Map(marks.get(prototype)).set(method, { method, ...(exportName && { exportName }), invocation }))
  })
}

/** Lets the page call a method, by its own name or by the one given. */
export function Remote(exportName: string): ReturnType<typeof marking>
export function Remote(method: unknown, decorated: ClassMethodDecoratorContext): void
export function Remote(first: unknown, decorated?: ClassMethodDecoratorContext) {
  return typeof first === 'string' ? marking({ kind: 'direct' }, first) : marking({ kind: 'direct' })(first, decorated as never)
}

/** As Remote, with the agent's context as the service's `this.ctx`. */
export const RemoteScope = (context: 'agent', exportName?: string) => marking({ kind: 'context', context }, exportName)
