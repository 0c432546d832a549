// The functions that Python calls: see frames.py.

const api = {
  read, readNextFrame, readNow, version, frameCover, pickerEntry, pendingWork,
  beginPixelCheck, endPixelCheck,
  guardNextTouch, endGuard, isUnder,
  reveal, scrollAt, readyField, readyForKey, setPicked, pick, pullReloads, boxOf,
  markupOf: (refs) => Object.fromEntries(refs.map((ref) => [ref, controlMarkup(byRef.get(ref))])),
  node: (ref) => byRef.get(ref),
  blur: () => isEditable(deepActive()) && deepActive().blur(),
  isDraggable: (point) => Boolean(topmost(point)?.closest("[draggable=true]")),
  trackCss: (selector) => trackedCss.add(selector),
  isCss: (selector) => CSS.supports(`selector(:not(${selector}))`),
  closesOnEscape: () => Boolean(document.querySelector("dialog:modal, :popover-open:not([popover=manual])")),
  leaveFullscreen: async () => Boolean(document.fullscreenElement) && document.exitFullscreen().then(() => true),
  noteInput: () => askMainWorld("input"),
  hide: () => askMainWorld("hide"),
  show: () => askMainWorld("show"),
  // Calls a function here, unless the focus is in a frame: then Python must ask that frame.
  inFocus: (name, parameters) =>
    deepActive()?.localName === "iframe" ? { frame: refOf(deepActive()) } : { value: api[name](...parameters) },
};

installGuard(); // Before the other listeners, which must not hear a touch that it stops.
startWatching();
Object.assign(globalThis, { tapproof: api });
