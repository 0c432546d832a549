// Follows the page between readings: its changes, the last input, an open picker and a validation bubble.
// This is an isolated world, which the page's scripts cannot alter. ../main_world tells it what only they can know.

const MAX_REACTION_MS = 1500;
const BUBBLE_MS = 5000;
const PICKED_TYPES = new Set(["date", "time", "month", "week", "datetime-local", "color", "range"]);

const state = { version: 0, inputAt: 0, focusedAt: 0, touched: null, picker: null, bubble: null, pullTaken: false };
const tapListeners = new WeakSet();
const swipeListeners = new WeakSet();
const watchedRoots = new WeakSet();
const windowListeners = [];
let lastAnswer = null;

const version = () => `${documentName}.${state.version}`;

// Null in a frame that may run no script.
function askMainWorld(question) {
  lastAnswer = null;
  dispatchEvent(new CustomEvent("tapproof-question", { detail: question }));
  return JSON.parse(lastAnswer);
}

function on(types, handler, options = {}) {
  for (const type of types) {
    const passive = !/mouse|click|pointer|menu/.test(type);
    const all = { capture: true, passive, ...options };
    windowListeners.push(() => {
      removeEventListener(type, handler, all);
      addEventListener(type, handler, all);
    });
    windowListeners.at(-1)();
  }
}

// When the page's text and its attributes last changed. They time a message, however late it is read.
const MAX_CHANGE_TIMES = 50;
const pageTime = () => (performance.timeOrigin + performance.now()) / 1000;
const changeTimes = { text: [performance.timeOrigin / 1000], attributes: [] };

function noteChangeTime(records) {
  const times = records.every((record) => record.type === "attributes") ? changeTimes.attributes : changeTimes.text;
  if (times.push(pageTime()) > MAX_CHANGE_TIMES) times.shift();
}

const mutations = new MutationObserver((records) => {
  // `document.open` removes all listeners.
  if (records.some((record) => record.target === document)) for (const listen of windowListeners) listen();
  state.version++;
  noteChangeTime(records);
  noteMutations(records);
  noteAnswer();
  learnNodes();
  noteToasts(records);
});

const NODE_NEWS = [
  (root) => {
    if (root.mode === "closed") closedRoots.set(root.host, root);
    watchRoot(root);
  },
  (element) => tapListeners.add(element),
  (element) => swipeListeners.add(element),
];

// Learns of the shadow roots and listeners that the page has made since it was last asked.
function learnNodes() {
  if (!askMainWorld("nodes")) return;
  const carrier = CSS.highlights.get("tapproof-nodes");
  CSS.highlights.delete("tapproof-nodes");
  for (const range of carrier ?? []) {
    NODE_NEWS[range.startOffset](range.startContainer);
    noteChangeIn(range.startContainer);
  }
}

function watchRoot(root) {
  if (!root || watchedRoots.has(root)) return;
  watchedRoots.add(root);
  state.version++;
  mutations.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  if (root === document) return;
  root.addEventListener("invalid", noteInvalid, true);
  noteToasts([{ type: "childList", addedNodes: root.children }]);
}

// The browser shows its bubble on the first invalid field, which it also focuses.
function noteInvalid(event) {
  const field = event.target;
  if (askMainWorld("checkingValidity")) return;
  state.bubble = { events: [...(state.bubble?.events ?? []).filter((e) => e.field !== field), { field, event }], at: performance.now() };
  state.version++;
}

function validationBubble() {
  if (!state.bubble || performance.now() - state.bubble.at > BUBBLE_MS) return null;
  const shown = state.bubble.events.find(({ field, event }) => field === deepActive() && !event.defaultPrevented);
  if (!shown?.field.validationMessage) state.bubble = null;
  return state.bubble && { field: shown.field, text: shown.field.validationMessage };
}

// The browser draws its pickers outside the page, where nothing can see them. We show our own instead.
function openPicker(event) {
  const select = event.type === "touchend" ? event.cancelable && event.currentTarget : deepTarget(event).closest?.("select");
  if (!event.isTrusted || !select || select.disabled) return;
  event.preventDefault();
  select.focus();
  state.picker = select;
  state.version++;
}

// A phone has a picker for a list box too. Desktop Chromium would choose the row under the finger, with no mousedown.
function givePicker(select) {
  if (select.multiple || select.size > 1) select.addEventListener("touchend", openPicker, { passive: false });
}

// A finger moves a slider without focusing it. The focus lets keys move it next.
function focusSlider(event) {
  const SLIDER = "input[type=range],[role=slider]";
  const touched = deepTarget(event);
  const inside = touched.childElementCount <= 3 ? touched.querySelectorAll?.(`:scope > :is(${SLIDER})`) : null;
  const slider = touched.closest?.(SLIDER) ?? (inside?.length === 1 ? inside[0] : null);
  if (event.isTrusted && slider) slider.focus({ preventScroll: true });
}

// A popup or a frame keeps the window of its first, empty document, so no script of ours starts for its real one.
// Its listeners stay, but those that capture hear nothing until they are added again.
function watchNewDocument() {
  if (watchedRoots.has(document)) return;
  for (const listen of windowListeners) listen();
  watchRoot(document);
}

function startWatching() {
  on(["pagereveal", "DOMContentLoaded"], watchNewDocument, { capture: false });
  on(["tapproof-answer"], (event) => {
    lastAnswer = event.detail;
  });
  on(["scroll", "input", "change", "resize", "focusout", "hashchange"], () => state.version++);
  on(["focusin"], () => {
    state.version++;
    state.focusedAt = performance.now();
  });
  on(["pointerdown", "keydown", "beforeinput"], (event) => {
    if (!event.isTrusted) return;
    state.inputAt = performance.now();
    if (event.type === "pointerdown") state.touched = deepTarget(event);
  });
  on(["invalid"], noteInvalid);
  on(["mousedown"], openPicker);
  on(["pointerup"], focusSlider);
  on(["click"], (event) => {
    const target = deepTarget(event);
    if (target instanceof HTMLInputElement && PICKED_TYPES.has(target.type)) event.preventDefault();
  });
  on(["touchmove"], (event) => {
    state.pullTaken = event.defaultPrevented;
  }, { capture: false });
  watchRoot(document);
}
