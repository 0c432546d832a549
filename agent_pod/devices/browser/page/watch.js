// Runs before the page's own scripts, to learn what cannot be read from the DOM afterwards.

const closedRoots = new WeakMap();
const listening = new WeakSet();
const timers = new Map();
const TOUCH_EVENTS = new Set(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "touchend"]);
// Longer timers hide toasts and end sessions; shorter ones are the page still answering an action.
const LONGEST_REACTION_MS = 1500;
const REACTION_WINDOW_MS = 1000;

const state = { version: 0, inputAt: 0, asksUntil: REACTION_WINDOW_MS, reactsUntil: REACTION_WINDOW_MS, focusedAt: 0, touched: null, picker: null };
const { setTimeout: later, clearTimeout: cancel } = window;
const listen = EventTarget.prototype.addEventListener;
const rootOf = (element) => element.shadowRoot ?? closedRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host ?? null;

function holds(outer, inner) {
  for (let node = inner; node; node = parentOf(node)) if (node === outer) return true;
  return false;
}

const mutations = new MutationObserver((records) => {
  state.version++;
  noteAnswer();
  noteToasts(records);
});
const watch = (root) => mutations.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
watch(document);

const attachShadow = Element.prototype.attachShadow;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  closedRoots.set(this, root);
  watch(root);
  return root;
};

EventTarget.prototype.addEventListener = function (type, ...rest) {
  if (TOUCH_EVENTS.has(type) && this instanceof Element) listening.add(this);
  return listen.call(this ?? window, type, ...rest);
};

window.setTimeout = function (callback, delay, ...rest) {
  const id = later(callback, delay, ...rest);
  if (delay > 0 && delay <= LONGEST_REACTION_MS) {
    timers.set(id, performance.now());
    later(() => timers.delete(id), delay); // On a busy page, a timer that is due may be far from having run.
  }
  return id;
};
window.clearTimeout = function (id) {
  timers.delete(id);
  cancel(id);
};

function noteResponses(entries) {
  if (entries.some(({ startTime }) => startTime >= state.inputAt && startTime < state.asksUntil)) state.reactsUntil = Infinity;
}
const responses = new PerformanceObserver((list) => noteResponses(list.getEntries()));
responses.observe({ type: "resource" });

// A poll or a carousel sets timers for ever, so only those set soon after the action or its answer count.
// "Soon" runs from the next look: until then the page, or the machine, may have been too busy to react.
function closeReactionWindows() {
  noteResponses(responses.takeRecords());
  for (const end of ["asksUntil", "reactsUntil"]) state[end] = Math.min(state[end], performance.now() + REACTION_WINDOW_MS);
}

const timerPending = () => [...timers.values()].some((set) => set >= state.inputAt && set <= state.reactsUntil);

function on(types, handler) {
  for (const type of types) listen.call(window, type, handler, { capture: true, passive: !/mouse|click/.test(type) });
}

function deepActive() {
  let element = document.activeElement;
  while (element && rootOf(element)?.activeElement) element = rootOf(element).activeElement;
  return element;
}

function deepTarget(event) {
  let target = event.composedPath()[0];
  for (let inner; (inner = rootOf(target)?.elementFromPoint(event.clientX, event.clientY)) && inner !== target && holds(target, inner); ) target = inner;
  return target;
}

on(["scroll", "input", "change", "resize", "focusout", "hashchange"], () => state.version++);
on(["focusin"], () => {
  state.version++;
  state.focusedAt = performance.now();
});
on(["DOMContentLoaded"], () => (state.asksUntil = state.reactsUntil = Infinity));
on(["pointerdown", "keydown", "beforeinput"], (event) => {
  if (!event.isTrusted) return;
  state.inputAt = performance.now();
  state.asksUntil = state.reactsUntil = Infinity;
  if (event.type === "pointerdown") state.touched = deepTarget(event);
});

// The browser draws its pickers outside the page, where nothing can see them. We show our own instead.
function openPicker(event) {
  const select = event.type === "touchend" ? event.cancelable && event.currentTarget : deepTarget(event).closest?.("select");
  if (!event.isTrusted || !select || select.disabled) return;
  event.preventDefault();
  select.focus();
  state.picker = select;
  state.version++;
}
on(["mousedown"], openPicker);
// A phone has a picker for a list box too. Desktop Chromium would choose the row under the finger, with no mousedown.
const givePicker = (select) => (select.multiple || select.size > 1) && listen.call(select, "touchend", openPicker, { passive: false });
const PICKED_TYPES = new Set(["date", "time", "month", "week", "datetime-local", "color", "range"]);
on(["click"], (event) => {
  const target = deepTarget(event);
  if (target instanceof HTMLInputElement && PICKED_TYPES.has(target.type)) event.preventDefault();
});

const refs = new WeakMap();
const byRef = new Map();
const documentName = Math.random().toString(36).slice(2, 7);
let refCount = 0;

function refOf(node) {
  if (!refs.has(node)) refs.set(node, `${documentName}.${++refCount}`);
  byRef.set(refs.get(node), node);
  return refs.get(node);
}
