// Follows the calls that are answered later: by a worker, a database or the browser itself.

const unanswered = new Map(); // When each was asked.

function noteQuestion(key) {
  if (now() <= reaction.requestsUntil && !unanswered.has(key)) unanswered.set(key, now());
  return key;
}

function noteAnswer(key) {
  if (unanswered.delete(key)) reaction.timersUntil = Infinity;
}

const onAnswer = (event) => noteAnswer(event.currentTarget);

function awaitEvent(target, types) {
  for (const type of types) original.addEventListener.call(target, type, onAnswer, true);
  return noteQuestion(target);
}

wrap(Worker.prototype, "postMessage", (post, parts, worker) => {
  post(...parts);
  awaitEvent(worker, ["message", "error"]);
});
wrap(IDBDatabase.prototype, "transaction", (begin, parts) => awaitEvent(begin(...parts), ["complete", "abort"]));
wrap(Geolocation.prototype, "getCurrentPosition", (ask, [onPosition, onError, options]) => {
  const key = noteQuestion({});
  const first = (callback) => (result) => {
    noteAnswer(key);
    callback?.(result);
  };
  ask(first(onPosition), first(onError), options);
});
for (const name of ["encrypt", "decrypt", "sign", "verify", "digest", "generateKey", "deriveKey", "deriveBits", "importKey"]) {
  wrap(window.SubtleCrypto?.prototype, name, (work, parts) => {
    const result = noteQuestion(work(...parts));
    return result.finally(() => noteAnswer(result)); // A new promise, so that an unhandled rejection stays one.
  });
}
