// The few things that are done from inside the page, because a finger would be slow or a picker unseen.

function reveal(ref) {
  const node = byRef.get(ref.replace("#", ""));
  (node instanceof Element ? node : node?.parentElement)?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
}

// Scrolls what a finger at that point would scroll. False if nothing there scrolls natively along that axis.
function scrollAt(point, by) {
  const axis = by[0] ? 0 : 1;
  const hit = topmost(point);
  if (hit?.localName === "iframe") return false;
  const page = pageScrolls()[axis] && document.scrollingElement;
  const scrollers = ancestorsOf(hit).filter((element) => canScroll(element, getComputedStyle(element), axis));
  if (page && (axis ? page.scrollHeight > innerHeight : page.scrollWidth > innerWidth)) scrollers.push(page);
  for (const scroller of scrollers) {
    const before = scroller.scrollLeft + scroller.scrollTop;
    scroller.scrollBy({ left: by[0], top: by[1], behavior: "instant" });
    if (scroller.scrollLeft + scroller.scrollTop !== before) break;
  }
  return scrollers.length > 0;
}

// Readies the focused field for keys, and says what kind it is. Null if this frame has none.
function readyField(replace, afterTap) {
  const field = deepActive();
  if (!isEditable(field) || (window !== top && !document.hasFocus())) return null;
  if (afterTap && state.focusedAt < state.inputAt && !holds(field, state.touched)) return null;
  if (PICKED_TYPES.has(field.type)) return "picked";
  if (replace && field.select) field.select();
  else if (replace) getSelection().selectAllChildren(field);
  else getSelection().modify("move", "forward", "documentboundary");
  return field.maxLength > 0 && field.maxLength < 6 ? "split" : "text";
}

function announce(control) {
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

function setPicked(text) {
  const field = deepActive();
  // Frameworks shadow `value` on the element, and would not notice a change made through it.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, text);
  announce(field);
}

function pick(index) {
  const select = state.picker;
  state.picker = null;
  state.inputAt = performance.now();
  const option = index === null ? null : select?.options[index];
  if (!option || (option.selected && !select.multiple)) return;
  option.selected = !option.selected;
  announce(select);
}

// The browser reloads on a pull unless the page has taken the gesture for itself.
function pullReloads() {
  const free = [document.documentElement, document.body].every((e) => getComputedStyle(e).overscrollBehaviorY === "auto");
  return free && scrollY === 0 && pageScrolls()[1] && !state.pullTaken;
}

listen.call(window, "touchmove", (event) => (state.pullTaken = event.defaultPrevented), { passive: true });

// A text's bounds are those of its words, and all bounds end at the screen's edge. This is the whole box that has the id.
function boxOf(ref, id) {
  const node = byRef.get(ref.replace(/^#/, ""));
  const element = node instanceof Text ? id && ancestorsOf(parentOf(node)).find((box) => idOf(box) === id || box.id === id) : node;
  const [left, top] = viewport();
  return element?.isConnected ? rectOf(element).map((edge, at) => edge - (at % 2 ? top : left)) : null;
}

Object.defineProperty(window, "__tapproof", {
  value: {
    read, readDrawn, readNow, version, frameCover, refOf, reveal, scrollAt, readyField, setPicked, pick, pickerEntry, pullReloads,
    aim, endAim, isUnder, boxOf,
    blur: () => isEditable(deepActive()) && deepActive().blur(),
    isDraggable: (point) => Boolean(topmost(point)?.closest("[draggable=true]")),
    hasModal: () => Boolean(document.querySelector("dialog:modal")),
  },
});
