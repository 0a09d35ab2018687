// The scope of !!js expressions: the row's context and the parts of Node that configurations use.
(() => {
  const host = globalThis.__host;
  const bound =
    (operation) =>
    (...args) =>
      host(operation, ...args);
  const facts = host("facts");
  let path = []; // the row's name, then the keys that lead to the running expression

  class URL {
    constructor(ref, base = "") {
      Object.freeze(Object.assign(this, host("url", String(ref), String(base))));
    }
    toString() {
      return this.href;
    }
    toJSON() {
      return this.href;
    }
  }

  const pathOf = (file) => (file instanceof URL ? host("toPath", file.href) : file);
  const pathFunctions = ["join", "resolve", "dirname", "basename", "isAbsolute"].map((name) => [name, bound(name)]);
  const modules = {
    path: { sep: facts.sep, ...Object.fromEntries(pathFunctions) },
    os: { homedir: bound("homedir"), tmpdir: () => facts.tmpdir, platform: () => facts.platform, arch: () => facts.arch },
    url: { URL, fileURLToPath: (url) => host("toPath", String(url)), pathToFileURL: (path) => new URL(host("toURL", path)) },
    module: { createRequire: (from) => ({ resolve: (name) => host("findFile", String(from), name) }) },
    fs: { existsSync: (file) => host("exists", pathOf(file)), readFileSync: (file) => host("read", pathOf(file)) },
  };

  globalThis.URL = URL;
  globalThis.process = {
    get env() {
      const env = host("env", ...path);
      return new Proxy(env, {
        get: (_, name) => (env[name] === null ? host("withheld", name, path.join(" ")) : env[name]),
      });
    },
    platform: facts.platform,
    arch: facts.arch,
    pid: facts.pid,
    cwd: bound("cwd"),
    get execPath() {
      return host("node");
    },
    getBuiltinModule(name) {
      const module = modules[name.replace(/^node:/, "")];
      if (!module) throw new Error(`only ${Object.keys(modules).join(", ")} are available here, not ${name}`);
      return module;
    },
  };

  const members = {
    __proto__: null,
    baseUrl: facts.baseUrl,
    dshHomePath: (...parts) => host("join", facts.home, ...parts),
    cmdlineArgs: { get: () => [...facts.args] },
    loader: { entries: bound("entries") },
    get: (name) => members[name] ?? host("service", name),
  };
  const ctx = new Proxy(members, {
    has: (_, name) => !(name in globalThis) && members.get(name) !== undefined,
    get(_, name) {
      if (typeof name !== "string") return undefined;
      const member = members.get(name);
      if (member === undefined) throw new Error(`ctx.${name} is not available; add ${name} to the row's inject`);
      return member;
    },
  });
  members.ctx = ctx;

  const run = new Function("ctx", "__source", "with (ctx) return eval(__source)");
  function evaluate(source) {
    try {
      const value = run(ctx, source);
      if (value instanceof Promise) throw new Error("expressions can't be asynchronous");
      return value;
    } catch (error) {
      throw Object.assign(new Error(String(error)), { name: `!!js ${source.trim().split("\n")[0].slice(0, 80)}` });
    }
  }

  function walk(value, keys) {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => walk(item, keys));
    if (typeof value.__jsExpr !== "string") {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, walk(item, [...keys, key])]));
    }
    path = keys;
    return evaluate(value.__jsExpr);
  }

  globalThis.__evaluate = (json, row) => walk(JSON.parse(json), [row]);
})();
