// Makes the window behave as a phone's does.

for (const name of ["resizeTo", "resizeBy", "moveTo", "moveBy"]) window[name] = () => {};

// Each tab here has a window of its own, so Chromium hides none behind another.
function setHidden(hidden) {
  const values = { hidden, visibilityState: hidden ? "hidden" : "visible" };
  for (const [name, value] of Object.entries(values)) Object.defineProperty(document, name, { value, configurable: true });
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
  original.dispatchEvent.call(window, new FocusEvent(hidden ? "blur" : "focus"));
}
