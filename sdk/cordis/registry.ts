// ctx.registry's view of the TypeScript plugins that are running. Go's are not in it.

import type { Fiber } from './fiber.ts'
import type { Plugin } from './plugin.ts'

const runtimes = new Map<Plugin, { name?: string; callback: Plugin; fibers: Set<Fiber> }>()

/** Lists a fiber until the returned function is called. */
export function enrol(plugin: Plugin, fiber: Fiber) {
  const runtime = runtimes.get(plugin) ?? { name: plugin.name, callback: plugin, fibers: new Set() }
  runtimes.set(plugin, runtime)
  runtime.fibers.add(fiber)
  return () => {
    runtime.fibers.delete(fiber)
    if (!runtime.fibers.size) runtimes.delete(plugin)
  }
}

export const registry = {
  has: (plugin: Plugin) => runtimes.has(plugin),
  keys: () => runtimes.keys(),
  values: () => runtimes.values(),
  entries: () => runtimes.entries(),
  forEach: runtimes.forEach.bind(runtimes),
}
