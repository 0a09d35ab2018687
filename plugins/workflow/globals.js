// The globals of a workflow: see engine.go.
(host, { args, maxItems }) => {
  // Misuse ends the run, so that it is never taken for an item that failed.
  const must = (condition, message) => condition || host.tell("misuse", message);
  const list = (name, items) => {
    must(Array.isArray(items), `${name}() takes an array`);
    must(items.length <= maxItems, `${name}() got ${items.length} items, and the limit is ${maxItems}`);
    return items;
  };
  const isFunction = (value) => typeof value === "function";
  const orNull = async (work) => {
    try {
      return await work();
    } catch (error) {
      host.tell("log", `an item failed: ${error}`);
      return null;
    }
  };
  const log = (...values) =>
    void host.tell("log", values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" "));
  let current;

  Object.assign(globalThis, {
    args,
    log,
    console: { log },
    phase(title) {
      current = String(title);
      host.tell("phase", current);
    },
    agent: (prompt, options) => host.call("agent", { phase: current, ...options, prompt }),
    parallel(thunks) {
      must(list("parallel", thunks).every(isFunction), "parallel() takes functions, such as () => agent(...)");
      return Promise.all(thunks.map(orNull));
    },
    pipeline(items, ...stages) {
      must(stages.length > 0 && stages.every(isFunction), "pipeline() takes items and one or more functions");
      const through = async (item, index) => {
        let value = item;
        for (const stage of stages) value = await stage(value, item, index);
        return value;
      };
      return Promise.all(list("pipeline", items).map((item, index) => orNull(() => through(item, index))));
    },
  });
};
