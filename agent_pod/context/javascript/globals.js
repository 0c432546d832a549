// What a script finds defined, as in Maestro. The value of this file is the function that runs one script.
// That returns a function for the script's outcome, to be called once its promises have had their turn.
((host) => {
  const { parse, stringify } = JSON;
  const MAX_LOG_LINES = 100;
  let logged = [];

  function callHost(name, ...parameters) {
    const answer = parse(host(stringify([name, ...parameters])));
    if (answer.error) throw Object.assign(new Error(answer.error), { hostCall: name });
    return answer.value;
  }

  function asText(value) {
    if (typeof value === "function") return "[object Function]";
    if (value instanceof Promise) return "[object Promise]";
    const isData = Array.isArray(value) || (value && typeof value === "object" && value.toString === {}.toString);
    return isData ? stringify(value) : String(value);
  }

  function log(...values) {
    if (logged.length < MAX_LOG_LINES) logged.push(values.map(asText).join(" "));
  }

  const send = (method) => (url, options) => callHost("http", method, String(url), options ?? {});
  const byName = (make) => new Proxy({}, { get: (_, name) => (typeof name === "string" ? make(name) : undefined) });
  const provider = (name) => () => byName((method) => (...values) => callHost("faker", name, method, values));
  const builtIn = {
    output: {},
    maestro: {},
    json: (text) => parse(text),
    relativePoint: (x, y) => `${Math.ceil(x * 100)}%,${Math.ceil(y * 100)}%`,
    console: { log, info: log, debug: log, warn: log, error: log },
    http: {
      get: send("GET"),
      post: send("POST"),
      put: send("PUT"),
      delete: send("DELETE"),
      request: (url, options) => send(options?.method ?? "GET")(url, options),
    },
    faker: byName((name) =>
      ["expression", "numerify", "letterify", "bothify"].includes(name) ? provider("faker")()[name] : provider(name)),
  };

  // QuickJS would ignore the locale and the options, and the wrong text would then be blamed on the app.
  /** @returns {never} */
  function withoutIntl() {
    throw new Error("Intl and toLocaleString are not available. Build the text from its parts");
  }
  for (const name of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) Date.prototype[name] = withoutIntl;
  Number.prototype.toLocaleString = withoutIntl;
  Object.defineProperty(globalThis, "Intl", { get: withoutIntl });

  // A name that was never declared is undefined, and no error: flows rely on `NAME || "default"`.
  Object.setPrototypeOf(globalThis, new Proxy(Object.prototype, { has: () => true }));
  // It is made apart from this scope, so that a script sees none of these names. Its declarations end with it.
  const evaluate = new Function('"use strict"; return eval(arguments[0]);');

  return (message) => {
    const { source, variables, maestro, wantsValue } = parse(message);
    for (const name of Object.keys(globalThis)) Reflect.deleteProperty(globalThis, name);
    for (const [name, value] of Object.entries({ ...variables, ...builtIn })) Reflect.set(globalThis, name, value);
    Object.assign(builtIn.maestro, maestro);
    logged = [];
    let outcome;
    const fail = (error) => {
      outcome = { error: asText(error), stack: String(error?.stack), hostCall: error?.hostCall };
    };
    try {
      const value = evaluate(source);
      outcome = { value: wantsValue && value !== undefined ? asText(value) : null };
      if (value instanceof Promise) value.catch(fail);
    } catch (error) {
      fail(error);
    }
    return () => stringify({ logged, ...outcome });
  };
})(globalThis.host);
