// One pass over the DOM, collecting each piece of text and each control with the window through which it shows.

const SKIPPED = new Set(["script", "style", "template", "noscript", "head", "title", "desc", "defs", "datalist"]);
const LEAVES = new Set(["input", "textarea", "select", "iframe", "img", "canvas", "video", "progress"]);
const PHRASING = new Set(["b", "strong", "em", "i", "mark", "u", "s", "small", "sub", "sup", "code", "span", "time"]);
const HEADINGS = new Set(["h1", "h2", "h3", "h4", "h5", "h6"]);
const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";

function pageScrolls() {
  const html = getComputedStyle(document.documentElement);
  const source = html.overflowY === "visible" && document.body ? getComputedStyle(document.body) : html;
  return [source.overflowX, source.overflowY].map((overflow) => overflow !== "hidden" && overflow !== "clip");
}

// `view` is where content shows now. `range` is where it must lie to show at all, however one scrolls.
function outermost(view) {
  const [across, down] = pageScrolls();
  const page = document.scrollingElement ?? document.documentElement;
  const own = viewport();
  const whole = [-scrollX - (document.dir === "rtl" ? page.scrollWidth : 0), -scrollY, Infinity, Infinity];
  const range = [across ? whole[0] : own[0], down ? whole[1] : own[1], across ? Infinity : own[2], down ? Infinity : own[3]];
  const fixed = { view, range: join(own, [0, 0, innerWidth, innerHeight]) };
  return { flow: { view, range }, absolute: { view, range }, fixed };
}

function clipShape(style, box) {
  const inset = /^inset\(([^)r]*)/.exec(style.clipPath)?.[1].trim().split(/\s+/);
  if (inset) {
    const [up, right = up, down = up, left = right] = inset;
    const size = (length, whole) => (length.endsWith("%") ? whole / 100 : 1) * parseFloat(length) || 0;
    const [across, high] = [width(box), height(box)];
    return [box[0] + size(left, across), box[1] + size(up, high), box[2] - size(right, across), box[3] - size(down, high)];
  }
  if (/^circle\(0(px|%)/.test(style.clipPath)) return [0, 0, 0, 0];
  const edges = /absolute|fixed/.test(style.position) && style.clip.match(/-?[\d.]+/g)?.map(Number);
  return edges?.length === 4 ? [box[0] + edges[3], box[1] + edges[0], box[0] + edges[1], box[1] + edges[2]] : null;
}

function narrowed(window, element, style, box) {
  const overflows = [style.overflowX, style.overflowY];
  const root = element === document.documentElement || (element === document.body && !bodyScrollsItself());
  if (root) return window;
  const [view, range] = [[...window.view], [...window.range]];
  const reachable = area(clip(box, window.range)) > SLIVER * SLIVER;
  overflows.forEach((overflow, axis) => {
    if (overflow === "visible") return;
    const [start, end] = [axis, axis + 2];
    [view[start], view[end]] = [Math.max(view[start], box[start]), Math.min(view[end], box[end])];
    const free = reachable && scrolls(overflow);
    [range[start], range[end]] = free ? [-Infinity, Infinity] : [Math.max(range[start], box[start]), Math.min(range[end], box[end])];
  });
  return { view, range };
}

const bodyScrollsItself = () => getComputedStyle(document.documentElement).overflowY !== "visible";

function canScroll(element, style, axis) {
  if (axis === 0) return scrolls(style.overflowX) && element.scrollWidth > element.clientWidth + 1;
  return scrolls(style.overflowY) && element.scrollHeight > element.clientHeight + 1;
}

function childrenOf(element) {
  if (element.localName === "details" && !element.open) return [...element.children].filter((c) => c.localName === "summary");
  const slotted = element.localName === "slot" ? element.assignedNodes() : [];
  return slotted.length ? slotted : (rootOf(element) ?? element).childNodes;
}

function survey(start, view, motion, stale = new Set()) {
  const found = { pieces: [], things: [], regions: [], roots: [document], ghosts: [], busy: false };
  const range = document.createRange();
  let [run, order, gap] = [0, 0, ""];
  const breakRun = () => ([run, gap] = [run + 1, ""]);

  // A computed style is slow to read and an object slow to spread, so this runs on as few of each as it can.
  function addText(node, at) {
    if (!/\S/.test(node.data)) return void (gap ||= node.data && " ");
    range.selectNodeContents(node);
    const rects = Array.from(range.getClientRects(), asRect).filter((rect) => area(rect) > 0);
    if (!rects.length) return;
    const { element, style, flow, path, moving, stale, heading, control, touchable, block, blockPath, clipsToText } = at;
    const ink = rgba(element instanceof SVGElement ? style.fill : style.webkitTextFillColor);
    const inkless = ink[3] * at.opacity < FAINTEST && !clipsToText && parseFloat(style.webkitTextStrokeWidth) === 0;
    const tiny = rects.every((rect) => height(rect) <= SLIVER + 1);
    const lost = rects.every((rect) => Math.min(width(clip(rect, flow.range)), height(clip(rect, flow.range))) < 2);
    const hidden = style.visibility !== "visible" || at.opacity < FAINTEST || inkless || tiny || lost;
    const keepsLines = node.data.includes("\n") && /^(preserve|break)/.test(style.whiteSpaceCollapse);
    found.pieces.push({
      element, style, flow, path, moving, stale, heading, control, touchable, block, blockPath, clipsToText,
      node, rects, ink, hidden, run, gap, order: order++, text: keepsLines ? node.data : node.data.replace(/\s+/g, " "),
      shown: "", joint: null, covered: false, suspect: false,
    });
    gap = "";
  }

  function visit(element, outer, index) {
    const name = element.localName;
    if (SKIPPED.has(name)) return;
    if (name === "br") return void (gap = "\n");
    const style = getComputedStyle(element);
    const { display, position, filter } = style;
    const path = [...outer.path, index];
    if (display === "none" || style.contentVisibility === "hidden") {
      if (name === "input" && CHECKABLE.has(element.type)) addThing(element, roleOf(element), outer, outer.flow, null, path, outer);
      return;
    }
    const box = rectOf(element);
    const outOfFlow = position === "absolute" || position === "fixed";
    const onTop = outOfFlow && element.matches(":modal,:popover-open");
    let own = outOfFlow ? (onTop ? outermost(view) : outer)[position] : outer.flow;
    const shape = outOfFlow || style.clipPath !== "none" ? clipShape(style, box) : null;
    if (shape) own = { view: clip(own.view, shape), range: clip(own.range, shape) };
    const clips = (display !== "inline" || name === "svg") && display !== "contents" && style.overflow !== "visible";
    const flow = clips ? narrowed(own, element, style, box) : own;
    const mayMove = flow !== outer.absolute || flow !== outer.fixed;
    const holdsFixed = mayMove && element.firstElementChild && (shape || filter !== "none" || style.transform !== "none");
    const faded = filter === "none" ? 1 : blur(filter) >= 4 ? 0 : Number(/opacity\(([\d.]+)/.exec(filter)?.[1] ?? 1);
    const at = {
      element, style, flow, path, cursor: outer.control ? "" : style.cursor,
      absolute: position !== "static" || holdsFixed ? flow : outer.absolute,
      fixed: holdsFixed ? flow : outer.fixed,
      opacity: (onTop ? 1 : outer.opacity) * style.opacity * faded,
      clipsToText: outer.clipsToText || style.backgroundClip === "text",
      moving: outer.moving || motion.moving.has(element),
      stale: outer.stale || stale.has(element),
      heading: outer.heading || HEADINGS.has(name) || element.getAttribute("role") === "heading",
      control: outer.control, touchable: outer.touchable, block: outer.block, blockPath: outer.blockPath, wordy: false,
    };
    let role = roleOf(element);
    if (role === "link" && isFaceOf(outer.control, element)) [role, outer.control.face] = [null, element];
    const thing = addThing(element, role ?? kindOf(element, at, outer, clips), at, own, box, path, outer);
    if (role) at.control = thing ?? outer.control;
    else if (thing?.role === "touchable") at.touchable = thing;
    if (at.opacity >= FAINTEST && area(clip(box, own.view)) > 0 && style.visibility === "visible") {
      found.busy ||= motion.spinning.has(element) || element.ariaBusy === "true";
      if (style.pointerEvents === "none" && isOpaqueAt(element, spot(box, 0.5, 0.5))) found.ghosts.push(box);
    }
    if (rootOf(element)) found.roots.push(rootOf(element));

    // Flexbox makes blocks of its children, but <b> beside bare text is still markup within a sentence.
    const inSentence = outer.wordy && PHRASING.has(name) && !outOfFlow;
    const inline = role ? display === "inline" && role === "link" : inSentence || /^(inline|contents|ruby)/.test(display);
    const isDrawing = name === "svg" && !element.querySelector("text,foreignObject,a,[role]") && !hasListener(element);
    const children = LEAVES.has(name) || role === "field" || isDrawing ? [] : [...childrenOf(element)];
    at.wordy = /flex|grid/.test(display) && children.some((node) => node.nodeType === Node.TEXT_NODE && /\S/.test(node.data));
    if (!inline) [at.block, at.blockPath] = [element, path];
    if (!inline) breakRun();
    const first = found.pieces.length;
    let place = 0;
    for (const node of children) {
      if (node.nodeType === Node.TEXT_NODE) addText(node, at);
      else if (node.nodeType === Node.ELEMENT_NODE) visit(node, at, place++);
    }
    if (!inline) breakRun();
    if (thing) thing.end = order;
    if (idOf(element)) found.regions.push({ ...at, flow: own, box, pieces: [first, found.pieces.length] });
  }

  function kindOf(element, at, outer, clips) {
    const name = element.localName;
    const role = element.getAttribute("role");
    if (name === "iframe") return "frame";
    if (name === "progress" || role === "progressbar") return "progress";
    if (element === document.documentElement || element === document.body) return null;
    if (clips && (canScroll(element, at.style, 0) || canScroll(element, at.style, 1))) return "list";
    if (outer.control) return null;
    if (invitesTouch(element, at.cursor === "pointer" && outer.cursor !== "pointer")) return "touchable";
    const described = (name === "img" || name === "svg" || role === "img") && descriptions(element).some(Boolean);
    return described || name === "canvas" || name === "video" ? "image" : null;
  }

  function addThing(element, role, at, flow, box, path, outer) {
    if (!role) return null;
    const shows = (rect, opacity) => rect && opacity >= FAINTEST && area(clip(rect, flow.range)) > SLIVER * SLIVER;
    // Styled checkboxes and selects lay the real control, transparent, over a drawing, or hide it behind a label.
    const dressed = element.localName === "select" || (element.localName === "input" && /checkbox|radio|file/.test(element.type));
    let label = null;
    if (!shows(box, dressed ? outer.opacity : at.opacity) || at.style.visibility !== "visible") {
      label = dressed && [...element.labels].find((l) => l.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
      flow = outer.flow; // The control may have clipped itself away, which leaves its label whole.
      if (!label || !shows((box = rectOf(label)), 1)) return null;
    }
    const { style, moving, stale } = at;
    const thing = { element, role, box, label, path, flow, style, moving, stale, point: null, order: order++, end: order };
    found.things.push(thing);
    return thing;
  }

  visit(start, { ...outermost(view), path: [], opacity: 1, block: start, blockPath: [] }, 0);
  return found;
}
