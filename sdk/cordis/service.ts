import type { Callback } from '../host/serve.ts'
import { type Context, SHADOW } from './context.ts'

const init: unique symbol = Symbol.for('cordis.init')
const invoke: unique symbol = Symbol.for('cordis.invoke')
const original: unique symbol = Symbol.for('cordis.original')

/** Keys with a meaning on a service. Under `original` is the instance behind a caller's view of a Service. */
export const symbols = { init, invoke, original } as const

/** A class whose instance is provided under a name. In its methods, `this.ctx` is the caller's context. */
export abstract class Service {
  /** A method that runs after construction, as an effect. */
  static readonly init: typeof init = init
  /** A method that makes the instance callable. */
  static readonly invoke: typeof invoke = invoke
  static provide?: string

  // Declared only: a field would be set on the instance that a callable one replaces.
  declare ctx: Context
  declare name: string

  constructor(ctx: Context, name: string = new.target.provide as string) {
    if (typeof name !== 'string') throw new TypeError("a Service needs a name: call super(ctx, 'myService')")
    const self = invoke in this ? callable(this) : this
    Object.defineProperties(self, { ctx: { value: ctx, writable: true }, name: { value: name, writable: true } })
    ctx.provide(name, self)
    // biome-ignore lint/correctness/noConstructorReturn: only a function can be called
    return self
  }
}

const call = (service: unknown, args: unknown[]) => (service as { [invoke]: Callback })[invoke](...args)

function callable<S extends Service>(instance: S): S {
  const self = (...args: unknown[]) => call(self, args)
  return Object.setPrototypeOf(self, Object.getPrototypeOf(instance))
}

/** A service as a caller sees it: what its methods register belongs to the caller. */
export function trace(service: unknown, caller: Context) {
  if (!(service instanceof Service)) return service
  const ctx = caller.extend({ [SHADOW]: service.ctx })
  const traced: unknown = new Proxy(service, {
    get: (target, key, receiver) => (key === 'ctx' ? ctx : key === original ? target : Reflect.get(target, key, receiver)),
    apply: (_target, _this, args) => call(traced, args),
  })
  return traced
}
