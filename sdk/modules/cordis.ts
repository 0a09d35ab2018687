export type { Events } from '../cordis/context.ts'
export { Context } from '../cordis/context.ts'
export type { Dispose as Disposable } from '../cordis/effect.ts'
export { CordisError } from '../cordis/effect.ts'
export { Fiber, FiberState } from '../cordis/fiber.ts'
export { Logger } from '../cordis/logger.ts'
export type { Plugin } from '../cordis/plugin.ts'
export { ValidationError } from '../cordis/plugin.ts'
export { Service, symbols } from '../cordis/service.ts'

/** A class decorator that adds a service to the class's inject. */
export function Inject(name: string) {
  return (target: object) => {
    const { inject = [] } = target as { inject?: object }
    if (typeof target !== 'function') throw new TypeError('@Inject decorates a class; within one, use ctx.inject')
    Object.assign(target, { inject: Array.isArray(inject) ? [...inject, name] : { ...inject, [name]: null } })
  }
}
