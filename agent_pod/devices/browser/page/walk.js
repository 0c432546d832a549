// One pass over the DOM, collecting each piece of text and each control with the window through which it shows.

const SKIPPED = new Set(["script", "style", "template", "noscript", "head", "title", "desc", "defs", "datalist"]);
const LEAVES = new Set(["input", "textarea", "select", "iframe", "img", "canvas", "video", "progress"]);
const PHRASING = new Set(["b", "strong", "em", "i", "mark", "u", "s", "small", "sub", "sup", "code", "span", "time"]);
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
  if (root || style.display === "inline" || overflows.every((overflow) => overflow === "visible")) return window;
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

  function addText(node, at) {
    if (!/\S/.test(node.data)) return void (gap ||= node.data && " ");
    range.selectNodeContents(node);
    const rects = [...range.getClientRects()].map(asRect).filter((rect) => area(rect) > 0);
    if (!rects.length) return;
    const { style } = at;
    const ink = rgba(at.element instanceof SVGElement ? style.fill : style.webkitTextFillColor);
    const inkless = ink[3] * at.opacity < FAINTEST && !at.clipsToText && parseFloat(style.webkitTextStrokeWidth) === 0;
    const tiny = parseFloat(style.fontSize) < 4 || rects.every((rect) => height(rect) <= SLIVER);
    const lost = rects.every((rect) => Math.min(width(clip(rect, at.flow.range)), height(clip(rect, at.flow.range))) < 2);
    const hidden = style.visibility !== "visible" || at.opacity < FAINTEST || inkless || tiny || lost;
    const text = /^(preserve|break)/.test(style.whiteSpaceCollapse) ? node.data : node.data.replace(/\s+/g, " ");
    found.pieces.push({ ...at, node, text, rects, ink, hidden, run, gap, order: order++ });
    gap = "";
  }

  function visit(element, outer, index) {
    if (SKIPPED.has(element.localName)) return;
    if (element.localName === "br") return void (gap = "\n");
    const style = getComputedStyle(element);
    if (style.display === "none" || style.contentVisibility === "hidden") {
      if (element.matches("input[type=checkbox],input[type=radio]")) addThing(element, roleOf(element), outer, null, index);
      return;
    }
    const box = rectOf(element);
    const onTop = style.position !== "static" && element.matches(":modal,:popover-open");
    const windows = onTop ? outermost(view) : outer;
    let own = style.position === "fixed" ? windows.fixed : style.position === "absolute" ? windows.absolute : outer.flow;
    const shape = style.clipPath !== "none" || style.clip !== "auto" ? clipShape(style, box) : null;
    if (shape) own = { view: clip(own.view, shape), range: clip(own.range, shape) };
    const flow = narrowed(own, element, style, box);
    const holdsFixed = shape || style.transform !== "none" || style.filter !== "none" || style.translate !== "none";
    const faded = style.filter === "none" ? 1 : blur(style.filter) >= 4 ? 0 : Number(/opacity\(([\d.]+)/.exec(style.filter)?.[1] ?? 1);
    const at = {
      ...outer, element, style, flow, path: [...outer.path, index],
      absolute: style.position !== "static" || holdsFixed ? flow : outer.absolute,
      fixed: holdsFixed ? flow : outer.fixed,
      opacity: (onTop ? 1 : outer.opacity) * style.opacity * faded,
      clipsToText: outer.clipsToText || style.backgroundClip === "text",
      moving: outer.moving || motion.moving.has(element),
      stale: outer.stale || stale.has(element),
      heading: outer.heading || /^h[1-6]$/.test(element.localName) || element.getAttribute("role") === "heading",
    };
    const inView = area(clip(box, own.view)) > 0 && style.visibility === "visible";
    const role = roleOf(element);
    const thing = addThing(element, role ?? kindOf(element, style, outer), { ...at, flow: own, outerOpacity: outer.opacity }, box);
    if (role) at.control = thing ?? outer.control;
    else if (thing?.role === "touchable" && !outer.control) at.touchable = thing;
    if (inView && at.opacity >= FAINTEST) {
      found.busy ||= motion.spinning.has(element) || element.getAttribute("aria-busy") === "true";
      if (style.pointerEvents === "none" && at.opacity >= OPAQUE && isOpaqueAt(element, spot(box, 0.5, 0.5))) found.ghosts.push(box);
    }
    if (rootOf(element)) found.roots.push(rootOf(element));

    // Flexbox makes blocks of its children, but <b> beside bare text is still markup within a sentence.
    const inSentence = outer.wordy && PHRASING.has(element.localName) && !/absolute|fixed/.test(style.position);
    const inline = role ? style.display === "inline" && role === "link" : inSentence || /^(inline|contents|ruby)/.test(style.display);
    const children = LEAVES.has(element.localName) || role === "field" ? [] : [...childrenOf(element)];
    at.wordy = /flex|grid/.test(style.display) && children.some((node) => node.nodeType === Node.TEXT_NODE && /\S/.test(node.data));
    if (!inline) [at.block, at.blockPath] = [element, at.path];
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

  function kindOf(element, style, outer) {
    const name = element.localName;
    const role = element.getAttribute("role");
    if (name === "iframe") return "frame";
    if (name === "progress" || role === "progressbar") return "progress";
    const isPage = element === document.documentElement || element === document.body;
    if (!isPage && (canScroll(element, style, 0) || canScroll(element, style, 1))) return "list";
    if (!outer.control && invitesTouch(element, style, outer.style?.cursor)) return "touchable";
    const pictured = name === "canvas" || name === "video" || ((name === "img" || name === "svg" || role === "img") && descriptions(element).some(Boolean));
    return pictured && !outer.control ? "image" : null;
  }

  function addThing(element, role, at, box, index) {
    if (!role) return null;
    const shows = (rect, opacity) => rect && opacity >= FAINTEST && area(clip(rect, at.flow.range)) > SLIVER * SLIVER;
    // Styled checkboxes and selects lay the real control, transparent, over a drawing, or hide it behind a label.
    const dressed = element.matches("input[type=checkbox],input[type=radio],input[type=file],select");
    let label = null;
    if (!shows(box, dressed ? at.outerOpacity : at.opacity) || at.style.visibility !== "visible") {
      label = dressed && [...element.labels].find((l) => l.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
      if (!label || !shows((box = rectOf(label)), 1)) return null;
    }
    const path = index === undefined ? at.path : [...at.path, index];
    const thing = { ...at, element, role, box, label, path, order: order++, end: order };
    found.things.push(thing);
    return thing;
  }

  visit(start, { ...outermost(view), path: [], opacity: 1, block: start, blockPath: [] }, 0);
  return found;
}
