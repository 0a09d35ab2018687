// Plugins set variables, such as a proxy or PATH, for the agent's commands. Those are Go's children, not Node's.

/** Tells of each change to process.env before the statement that made it is over. */
export function watchEnvironment(changed: (name: string, value: string | undefined) => void) {
  const real = process.env
  const watch = (name: string | symbol, change: () => boolean) => {
    if (typeof name === 'symbol') return change()
    const [before, done, after] = [real[name], change(), real[name]]
    if (after !== before) changed(name, after)
    return done
  }
  process.env = new Proxy(real, {
    set: (_, name, value) => watch(name, () => Reflect.set(real, name, value)),
    defineProperty: (_, name, property) => watch(name, () => Reflect.defineProperty(real, name, property)),
    deleteProperty: (_, name) => watch(name, () => Reflect.deleteProperty(real, name)),
  })
}
