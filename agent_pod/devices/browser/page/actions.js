// The few things that are done from inside the page, because a finger would be slow or a picker unseen.

const MAX_CODE_BOX_WIDTH = 72;
const NEXT_BOX_MS = 300;

function reveal(ref) {
  const node = byRef.get(ref.replace("#", ""));
  (node instanceof Text ? parentOf(node) : node)?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
}

// Whether transforms turn the element over along that axis, as chat lists do to begin at the bottom.
function isFlipped(element, axis) {
  const flips = ancestorsOf(element).flatMap((box) => {
    const { transform, scale, rotate } = getComputedStyle(box);
    const scales = scale.split(" ");
    return [new DOMMatrix(transform)[axis ? "d" : "a"] < 0, parseFloat(scales[axis] ?? scales[0]) < 0, rotate === "180deg"];
  });
  return flips.filter(Boolean).length % 2 === 1;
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
    const sign = isFlipped(scroller, axis) ? -1 : 1;
    scroller.scrollBy({ left: by[0] * sign, top: by[1] * sign, behavior: "instant" });
    if (scroller.scrollLeft + scroller.scrollTop !== before) break;
  }
  return scrollers.length > 0;
}

// Readies the focused field for keys, and says what kind it is. Null if this frame has none.
function readyField(replace, afterTap) {
  const editor = codeEditorAround(deepActive());
  const field = editor ?? deepActive();
  if (!(editor || isEditable(field)) || (window !== top && !document.hasFocus())) return null;
  if (afterTap && state.focusedAt < state.inputAt && !containsNode(field, state.touched)) return null;
  if (editor) return "code";
  if (PICKED_TYPES.has(field.type)) return "picked";
  if (replace && field.select) field.select();
  else if (replace) getSelection().selectAllChildren(field);
  else getSelection().modify("move", "forward", "documentboundary");
  return (field.maxLength > 0 && field.maxLength < 6) || isCodeBox(field) ? "split" : "text";
}

// One of a row of narrow boxes, each for a character.
function isCodeBox(field) {
  if (field.localName !== "input" || field.offsetWidth > MAX_CODE_BOX_WIDTH) return false;
  const row = ancestorsOf(field).slice(1, 4).find((box) => box.querySelectorAll("input").length >= 3);
  return Boolean(row) && height(rectOf(row)) < 2 * height(rectOf(field));
}

// A full box hands the focus on, perhaps after a render or a timer. A person's next key would come later than that.
async function readyForKey() {
  const field = deepActive();
  const isFull = () => (field.maxLength > 0 ? field.value.length >= field.maxLength : field.value && isCodeBox(field));
  const deadline = performance.now() + NEXT_BOX_MS;
  while (isEditable(field) && deepActive() === field && isFull() && performance.now() < deadline) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

function noteOwnInput() {
  state.inputAt = performance.now();
  askMainWorld("input");
}

function announce(control) {
  for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

function setPicked(text) {
  const field = deepActive();
  noteOwnInput();
  field.value = text;
  announce(field);
}

function pick(index) {
  const select = state.picker;
  state.picker = null;
  noteOwnInput();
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

// A text's bounds are those of its words, and all bounds end at the screen's edge. This is the whole box that has the id.
function boxOf(ref, id) {
  const node = byRef.get(ref.replace(/^#/, ""));
  const element = node instanceof Text ? id && ancestorsOf(parentOf(node)).find((box) => idOf(box) === id || box.id === id) : node;
  const [left, top] = viewport();
  return element?.isConnected ? rectOf(element).map((edge, at) => edge - (at % 2 ? top : left)) : null;
}
