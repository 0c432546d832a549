// Reads and writes one origin's local storage and IndexedDB as JSON. See storage_state.py.

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

const bytesOf = (buffer, start = 0, length = buffer.byteLength) => [...new Uint8Array(buffer, start, length)];

// A value that JSON cannot hold becomes [its kind, its parts]. So does every array, to tell the two apart.
async function encode(value) {
  const all = (values) => Promise.all([...values].map(encode));
  if (value === undefined) return ["undefined"];
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return [typeof value, String(value)];
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return ["Array", await all(value)];
  if (value instanceof Map || value instanceof Set) return [value.constructor.name, await all(value)];
  if (value instanceof Date) return ["Date", value.getTime()];
  if (value instanceof RegExp) return ["RegExp", value.source, value.flags];
  if (value instanceof ArrayBuffer) return ["ArrayBuffer", bytesOf(value)];
  if (ArrayBuffer.isView(value)) return ["View", value.constructor.name, bytesOf(value.buffer, value.byteOffset, value.byteLength)];
  if (value instanceof Blob) return ["Blob", bytesOf(await value.arrayBuffer()), value.type, value instanceof File ? value.name : null];
  if (value.constructor !== Object && !Object.hasOwn(value, "constructor")) throw new Error(`A ${value.constructor.name} cannot be saved.`);
  const values = await all(Object.values(value));
  return Object.fromEntries(Object.keys(value).map((key, at) => [key, values[at]]));
}

const DECODERS = {
  undefined: () => undefined,
  bigint: BigInt,
  number: Number,
  Array: (items) => items.map(decode),
  Map: (pairs) => new Map(pairs.map(decode)),
  Set: (items) => new Set(items.map(decode)),
  Date: (time) => new Date(time ?? NaN),
  RegExp: (source, flags) => new RegExp(source, flags),
  ArrayBuffer: (bytes) => new Uint8Array(bytes).buffer,
  View: (kind, bytes) => new globalThis[kind](new Uint8Array(bytes).buffer),
  Blob: (bytes, type, name) => (name === null ? new Blob([new Uint8Array(bytes)], { type }) : new File([new Uint8Array(bytes)], name, { type })),
};

function decode(value) {
  if (Array.isArray(value)) return DECODERS[value[0]](...value.slice(1));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, decode(part)]));
}

async function readStore(database, name) {
  const store = database.transaction(name).objectStore(name);
  const indexes = [...store.indexNames].map((own) => store.index(own));
  const [keys, values] = await Promise.all([finished(store.getAllKeys()), finished(store.getAll())]);
  return {
    name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, keys: await encode(keys), values: await encode(values),
    indexes: indexes.map(({ name, keyPath, unique, multiEntry }) => ({ name, keyPath, unique, multiEntry })),
  };
}

async function readStorage() {
  const databases = [];
  for (const { name, version } of await indexedDB.databases()) {
    const database = await finished(indexedDB.open(name));
    databases.push({ name, version, stores: await Promise.all([...database.objectStoreNames].map((store) => readStore(database, store))) });
    database.close();
  }
  const local = Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at));
  return { localStorage: local.map((name) => ({ name, value: localStorage.getItem(name) })), databases };
}

function writeStore(database, { name, keyPath, autoIncrement, indexes, keys, values }) {
  const store = database.createObjectStore(name, { keyPath, autoIncrement });
  for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
  const ownKeys = keyPath === null ? decode(keys) : [];
  for (const [at, value] of decode(values).entries()) store.put(value, ownKeys[at]);
}

async function writeStorage(stored) {
  for (const { name, value } of stored.localStorage) localStorage.setItem(name, value);
  for (const { name, version, stores } of stored.databases) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => stores.map((store) => writeStore(opening.result, store));
    (await finished(opening)).close();
  }
}
