// The scripts of this folder run in the page's own world, before its scripts, to learn what the DOM does not show.
// The page is read from an isolated world: see ../page. It may replace any of these functions later.

const original = {
  setTimeout: setTimeout.bind(window), clearTimeout: clearTimeout.bind(window), setInterval: setInterval.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window), CustomEvent, StaticRange, Highlight,
  addEventListener: EventTarget.prototype.addEventListener, dispatchEvent: EventTarget.prototype.dispatchEvent,
};
const { highlights } = CSS;
const { getAnimations } = Document.prototype;
const { stringify } = JSON;
const now = performance.now.bind(performance);

// Puts `around` in place of a method, which this browser or an insecure page may lack.
function wrap(prototype, name, around) {
  const method = prototype?.[name];
  if (!method) return;
  prototype[name] = function (...parts) {
    return around(method.bind(this), parts, this);
  };
}
