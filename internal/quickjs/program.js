// Runs one program: see program.go. The host's functions are taken off the
// global object first, so the program has only what the prelude gives it.
(prelude, source, input) => {
  const { __begin: begin, __tell: tell, __end: end } = globalThis;
  for (const name of ["__begin", "__tell", "__end"]) delete globalThis[name];
  const { parse, stringify } = JSON;
  const waiting = new Map();
  const encode = (value) => stringify(value) ?? "null";

  const host = {
    tell: (name, value) => tell(name, encode(value)),
    call: (name, value) =>
      new Promise((resolve, reject) => {
        // The error is made here, where its stack names the program's line.
        waiting.set(begin(name, encode(value)), { resolve, reject, error: new Error() });
      }),
  };
  Object.defineProperty(globalThis, "__settle", {
    value: (id, ok, text) => {
      const { resolve, reject, error } = waiting.get(id);
      waiting.delete(id);
      if (ok) resolve(parse(text));
      else reject(Object.assign(error, { message: text }));
    },
  });

  const fail = (kind, thrown) => {
    // With no memory left for an error, the engine throws null.
    const text = thrown instanceof Error ? String(thrown) : `threw ${stringify(thrown) ?? String(thrown)}`;
    end(kind, thrown === null ? "threw null, or ran out of memory" : text, String(thrown?.stack ?? ""));
  };
  const succeed = (value) => {
    try {
      end("", stringify(value) ?? "", "");
    } catch (error) {
      fail("invalid-output", error);
    }
  };
  prelude(host, parse(input));
  // biome-ignore lint/security/noGlobalEval: running the program in this empty realm is the whole job
  const evaluate = globalThis.eval;
  (async () => evaluate(source)())().then(succeed, (thrown) => fail("exception", thrown));
};
