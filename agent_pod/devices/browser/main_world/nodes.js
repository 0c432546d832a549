// Notes what the isolated world cannot see of a node: its listeners, and its closed shadow root.

const TAP_EVENTS = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "touchend"];
const SWIPE_EVENTS = ["touchmove", "pointermove"];
const [SHADOW_ROOT, TAP_LISTENER, SWIPE_LISTENER] = [0, 1, 2]; // In the order of NODE_NEWS in ../page/page_state.js.

let untold = [];
const noteNode = (node, kind) => untold.push({ node, kind });

// Objects do not cross between worlds, but both see the same highlights, and a highlight's ranges can hold any node.
function tellNodes() {
  const told = untold;
  untold = [];
  if (told.length) {
    const carrier = new original.Highlight();
    for (const { node, kind } of told) {
      carrier.add(new original.StaticRange({ startContainer: node, startOffset: kind, endContainer: node, endOffset: kind }));
    }
    highlights.set("tapproof-nodes", carrier);
  }
  return told.length;
}

wrap(Element.prototype, "attachShadow", (attach, parts) => {
  const root = attach(...parts);
  noteNode(root, SHADOW_ROOT);
  return root;
});

EventTarget.prototype.addEventListener = function (type, listener, options) {
  if (this instanceof Element && TAP_EVENTS.includes(type)) noteNode(this, TAP_LISTENER);
  if (this instanceof Element && SWIPE_EVENTS.includes(type)) noteNode(this, SWIPE_LISTENER);
  return original.addEventListener.call(this ?? window, type, listener, options);
};

for (const { prototype } of [HTMLElement, SVGElement]) {
  for (const name of ["onclick", "onmousedown", "onpointerdown"]) {
    const property = Object.getOwnPropertyDescriptor(prototype, name);
    Object.defineProperty(prototype, name, {
      ...property,
      set(handler) {
        if (handler) noteNode(this, TAP_LISTENER);
        property.set.call(this, handler);
      },
    });
  }
}

// `checkValidity` fires the same event as a refused submit, but shows no bubble.
let checkingValidity = 0;
for (const { prototype } of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
  wrap(prototype, "checkValidity", (check) => {
    checkingValidity++;
    try {
      return check();
    } finally {
      checkingValidity--;
    }
  });
}
