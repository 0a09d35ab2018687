// The globals of a program: see runtime.go.
(host, namespaces) => {
  const plain = (_key, value) => {
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    return typeof value === "bigint" || value instanceof Error ? String(value) : value;
  };
  const show = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return JSON.stringify(value, plain);
    } catch {
      return String(value);
    }
  };
  const print = (...values) => void host.tell("log", values.map(show).join(" "));
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };

  const timers = new Set();
  let lastTimer = 0;
  globalThis.setTimeout = (callback, ms, ...args) => {
    const id = ++lastTimer;
    timers.add(id);
    host.call("sleep", Number(ms) || 0).then(() => timers.delete(id) && callback(...args));
    return id;
  };
  globalThis.clearTimeout = (id) => void timers.delete(id);

  namespaces.forEach(({ global, names, errorClass }, index) => {
    const Failure = class extends Error {};
    if (errorClass) {
      Failure.prototype.name = errorClass.name;
      globalThis[errorClass.name] = Failure;
    }
    const bound = (name) => (args) =>
      host.call(`${index}:${name}`, args ?? {}).catch((error) => {
        if (errorClass) Object.setPrototypeOf(error, Failure.prototype)[errorClass.memberNameProperty] = name;
        throw error;
      });
    globalThis[global] = Object.setPrototypeOf(Object.fromEntries(names.map((name) => [name, bound(name)])), null);
  });
};
