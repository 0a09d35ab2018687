// The classes of DeepSeek Harness's services. Here the services are Go, behind proxies.

import type { Context } from '../cordis/context.ts'
import { Service } from '../cordis/service.ts'

/** On a view of one of dsh's services: its name. */
export const SERVICE_NAME = Symbol('service name')

/** The base of a plugin that provides a service. dsh's own counts as an instance. */
export function providerOf(name: string) {
  class Provider extends Service {
    constructor(ctx: Context) {
      super(ctx, name)
    }

    static [Symbol.hasInstance](this: { prototype: object }, value: unknown) {
      // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this test
      const { prototype } = this
      const ours = prototype === Provider.prototype && Object(value)[SERVICE_NAME] === name
      return ours || Object.prototype.isPrototypeOf.call(prototype, value as object)
    }
  }
  return Provider
}

/** A class whose code is dsh's own, so it serves for types and instanceof alone. */
export function implementationOf(name: string, className: string) {
  const Provider = providerOf(name)
  Object.defineProperty(Provider, 'name', { value: className })
  return new Proxy(Provider, {
    construct() {
      throw new Error(`dsh does not supply a ${className} to construct or extend: inject the service ${name}`)
    },
  })
}
