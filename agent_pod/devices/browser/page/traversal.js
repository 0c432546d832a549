// One pass over the DOM, collecting each piece of text and each control with the window through which it shows.

const SKIPPED = new Set(["script", "style", "template", "noscript", "head", "title", "desc", "defs", "datalist"]);
const LEAVES = new Set(["input", "textarea", "select", "iframe", "img", "canvas", "video", "progress"]);
const PHRASING = new Set(["b", "strong", "em", "i", "mark", "u", "s", "small", "sub", "sup", "code", "span", "time"]);
const HEADINGS = new Set(["h1", "h2", "h3", "h4", "h5", "h6"]);
const MAX_PAGE_FOR_GENERATED_TEXT = 800; // In a page of more elements it is read only in view, since that is slow.
const KEPT_LISTS = ["pieces", "widgets", "regions", "landmarks", "roots"];
const MIN_SWIPE_WIDTH = 120;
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

// Whether a swipe on something inside this box should move across the box, as opposed to a larger one around it.
function isSwipeArea(element, style, box, view) {
  if (width(box) < MIN_SWIPE_WIDTH || style.display === "inline") return false;
  return width(box) * 2 > width(view) || swipeListeners.has(element) || style.overflowX !== "visible" || paints(style);
}

// Material's empty field is transparent until it has the focus, and its label is drawn in its place.
function isUnderFloatingLabel(field, box, at) {
  if (at.opacity >= MIN_OPACITY || field.value) return false;
  let around = at;
  while (around.opacity < MIN_OPACITY) around = around.outer;
  if (!around.element || height(rectOf(around.element)) > 4 * height(box)) return false;
  // Ionic's label is around the field, and its words are in a part of their own.
  const parts = [...(field.labels ?? [])].flatMap((label) => [...label.querySelectorAll("div")]).filter((part) => !part.contains(field));
  return [...around.element.querySelectorAll("label,span"), ...parts].some((label) =>
    /\S/.test(label.textContent) && opacityOf(label) >= MIN_OPACITY && height(clip(rectOf(label), box)) * 2 > height(rectOf(label)) && area(clip(rectOf(label), box)) > 0);
}

// With `unsettled`, blocks of a large page are kept and reused: see reuse.js.
function traverse(start, view, motion, stale = new Set(), unsettled = null) {
  const found = { pieces: [], widgets: [], regions: [], landmarks: [], roots: [document], untouchableCovers: [], busy: null };
  const range = document.createRange();
  let [run, order, gap] = [0, 0, ""];
  const smallPage = document.getElementsByTagName("*").length <= MAX_PAGE_FOR_GENERATED_TEXT;
  const reuse = unsettled && !smallPage ? beginReuse(unsettled) : null;
  let keeping = null; // The block that is being read to be kept.

  function breakRun() {
    run++;
    gap = "";
  }

  function addGeneratedText(part, box, at) {
    const generated = generatedText(at.element, part, box);
    if (!generated) return;
    const { node, style, inline, rect } = generated;
    if (!inline) breakRun();
    addPiece(node, [rect], { ...at, style, opacity: at.opacity * Number(style.opacity), generated: part });
    if (!inline) breakRun();
  }

  function addText(node, at) {
    if (/\S/.test(node.data)) {
      range.selectNodeContents(node);
      addPiece(node, Array.from(range.getClientRects(), asRect), at);
    } else if (node.data) gap ||= " ";
  }

  // A computed style is slow to read and an object slow to spread, so this runs on as few of each as it can.
  function addPiece(node, lines, at) {
    const rects = lines.filter((rect) => area(rect) > 0);
    if (!rects.length) {
      // In a ligature such as "fi", the first letter has the whole width.
      const last = found.pieces.at(-1);
      if (last?.run === run && !gap && lines.some(height) && /^f[fil]+$/.test(last.text.at(-1) + node.data)) last.text += node.data;
      return;
    }
    if (keeping && rects.some((rect) => area(clip(rect, view)))) keeping.inView = true;
    const { element, style, flow, path, moving, stale, heading, control, touchable, block, blockPath, clipsToText, generated, swipeArea } = at;
    const ink = rgba(element instanceof SVGElement ? style.fill : style.webkitTextFillColor);
    const inkless = ink[3] * at.opacity < MIN_OPACITY && !clipsToText && parseFloat(style.webkitTextStrokeWidth) === 0;
    const tiny = rects.every((rect) => height(rect) <= SLIVER + 1);
    const lost = rects.every((rect) => Math.min(width(clip(rect, flow.range)), height(clip(rect, flow.range))) < 2);
    const blurred = at.blur > 0 && at.blur * 8 >= parseFloat(style.fontSize);
    const hidden = style.visibility !== "visible" || at.opacity < MIN_OPACITY || inkless || tiny || lost || blurred;
    const keepsLines = node.data.includes("\n") && /^(preserve|break)/.test(style.whiteSpaceCollapse);
    found.pieces.push({
      element, style, flow, path, moving, stale, heading, control, touchable, block, blockPath, clipsToText, generated, swipeArea,
      node, data: node.data, rects, ink, hidden, run, gap, order: order++, text: keepsLines ? node.data : node.data.replace(/\s+/g, " "),
      shown: "", joint: null, covered: false, suspect: false, kept: false, built: null,
    });
    gap = "";
  }

  function addKept(kept, outer) {
    const [runs, orders, pieces] = [run - kept.run, order - kept.order, found.pieces.length - kept.firstPiece];
    for (const piece of kept.pieces) {
      piece.kept = true;
      piece.run += runs;
      piece.order += orders;
      if (piece.touchable === kept.touchable) piece.touchable = outer.touchable;
    }
    for (const widget of kept.widgets) [widget.order, widget.end] = [widget.order + orders, widget.end + orders];
    for (const region of kept.regions) region.pieces = region.pieces.map((place) => place + pieces);
    Object.assign(kept, { run, order, firstPiece: found.pieces.length, touchable: outer.touchable });
    for (const list of KEPT_LISTS) for (const item of kept[list]) found[list].push(item);
    [run, order, gap] = [run + kept.runs, order + kept.orders, ""];
  }

  function visit(element, outer, index) {
    if (SKIPPED.has(element.localName)) return;
    keeping?.elements.push(element);
    const kept = keeping ? null : reuse?.take(element, outer, index);
    if (kept) addKept(kept, outer);
    else if (keeping || !reuse || area(clip(rectOf(element), view))) readElement(element, outer, index);
    else readBlock(element, outer, index);
  }

  function readBlock(element, outer, index) {
    const starts = KEPT_LISTS.map((list) => found[list].length);
    const own = { elements: [element], run, order, firstPiece: found.pieces.length, touchable: outer.touchable, inView: false };
    keeping = own;
    const isBlock = readElement(element, outer, index);
    keeping = null;
    for (const [at, list] of KEPT_LISTS.entries()) own[list] = found[list].slice(starts[at]);
    if (isBlock && !own.inView) reuse.keep(element, outer, index, Object.assign(own, { runs: run - own.run, orders: order - own.order }));
  }

  // Returns whether the element begins and ends a line of its own.
  function readElement(element, outer, index) {
    const name = element.localName;
    if (name === "br") {
      gap = "\n";
      return false;
    }
    const style = getComputedStyle(element);
    const { display, position, filter } = style;
    const path = [...outer.path, index];
    if (display === "none" || style.contentVisibility === "hidden") {
      if (name === "input" && CHECKABLE.has(element.type)) addWidget(element, roleOf(element), outer, outer.flow, null, path, outer);
      return false;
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
    const faded = filter === "none" ? 1 : blurRadius(filter) >= 4 ? 0 : Number(/opacity\(([\d.]+)/.exec(filter)?.[1] ?? 1);
    const inView = area(clip(box, own.view)) > 0;
    if (keeping && area(clip(box, view))) keeping.inView = true;
    const at = {
      element, style, flow, path, outer, cursor: outer.control ? "" : style.cursor,
      absolute: position !== "static" || holdsFixed ? flow : outer.absolute,
      fixed: holdsFixed ? flow : outer.fixed,
      opacity: (onTop ? 1 : outer.opacity) * Number(style.opacity) * faded,
      blur: filter === "none" ? outer.blur : blurRadius(filter) || outer.blur,
      swipeArea: inView && isSwipeArea(element, style, box, view) ? clip(box, own.view) : outer.swipeArea,
      clipsToText: outer.clipsToText || style.backgroundClip === "text",
      moving: outer.moving || motion.moving.has(element),
      stale: outer.stale || stale.has(element),
      restyled: outer.restyled || reuse?.restyles(element),
      heading: outer.heading || HEADINGS.has(name) || element.getAttribute("role") === "heading",
      control: outer.control, touchable: outer.touchable, block: outer.block, blockPath: outer.blockPath, hasBareText: false,
    };
    let role = roleOf(element);
    if (role === "link" && isOnlyLinkOf(outer.control, element)) [role, outer.control.link] = [null, element];
    const widget = addWidget(element, role ?? kindOf(element, at, outer, clips, box), at, own, box, path, outer);
    if (role) at.control = widget ?? outer.control;
    else if (widget?.role === "touchable") at.touchable = widget;
    if (at.opacity >= MIN_OPACITY && inView && style.visibility === "visible") {
      if (motion.spinning.has(element) || element.ariaBusy === "true" || isSkeleton(element)) found.busy ??= element;
      if (style.pointerEvents === "none" && isOpaqueAt(element, pointIn(box, 0.5, 0.5))) found.untouchableCovers.push(box);
    }
    if (rootOf(element)) {
      found.roots.push(rootOf(element));
      watchRoot(rootOf(element));
    }

    // Flexbox makes blocks of its children, but <b> beside bare text is still markup within a sentence.
    const inSentence = outer.hasBareText && PHRASING.has(name) && !outOfFlow;
    const inline = role ? display === "inline" && role === "link" : inSentence || /^(inline|contents|ruby)/.test(display);
    const isDrawing = name === "svg" && !element.querySelector("text,foreignObject,a,[role]") && !hasListener(element);
    const isLeaf = LEAVES.has(name) || role === "field" || isDrawing;
    const children = isLeaf ? [] : [...childrenOf(element)];
    const mayGenerate = !isLeaf && (smallPage || inView);
    at.hasBareText = /flex|grid/.test(display) && children.some((node) => node.nodeType === Node.TEXT_NODE && /\S/.test(node.data));
    if (!inline) [at.block, at.blockPath] = [element, path];
    if (!inline) breakRun();
    const first = found.pieces.length;
    let place = 0;
    if (mayGenerate) addGeneratedText("::before", box, at);
    for (const node of children) {
      if (node.nodeType === Node.TEXT_NODE) addText(node, at);
      else if (node.nodeType === Node.ELEMENT_NODE) visit(node, at, place++);
    }
    if (mayGenerate) addGeneratedText("::after", box, at);
    if (!inline) breakRun();
    if (widget) widget.end = order;
    const kind = landmarkKind(element, position);
    if (kind && at.opacity >= MIN_OPACITY && style.visibility === "visible") found.landmarks.push({ element, kind, path, box });
    if (idOf(element) || cssOf(element).length) found.regions.push({ ...at, flow: own, box, pieces: [first, found.pieces.length] });
    return !inline;
  }

  function kindOf(element, at, outer, clips, box) {
    const name = element.localName;
    const role = element.getAttribute("role");
    if (name === "iframe") return "frame";
    if (name === "progress" || role === "progressbar") return "progress";
    if (element === document.documentElement || element === document.body) return null;
    if (clips && (canScroll(element, at.style, 0) || canScroll(element, at.style, 1))) return "list";
    if (outer.control) return isIconButtonIn(outer.control, element, box) ? "button" : null;
    if (isDragHandle(at.style) && at.cursor !== outer.cursor && !/\p{L}/u.test(element.textContent)) return "touchable";
    if (looksClickable(element, at.cursor === "pointer" && outer.cursor !== "pointer")) return "touchable";
    const described = (name === "img" || name === "svg" || role === "img") && descriptions(element).some(Boolean);
    return described || name === "canvas" || name === "video" ? "image" : null;
  }

  function addWidget(element, role, at, flow, box, path, outer) {
    if (!role) return null;
    const shows = (rect, opacity) => rect && opacity >= MIN_OPACITY && area(clip(rect, flow.range)) > SLIVER * SLIVER;
    // Styled checkboxes and selects lay the real control, transparent, over a drawing, or hide it behind a label.
    const restyled = element.localName === "select" || (element.localName === "input" && /checkbox|radio|file|range/.test(element.type));
    let label = null;
    const opacity = restyled ? outer.opacity : role === "field" && isUnderFloatingLabel(element, box, at) ? 1 : at.opacity;
    if (!shows(box, opacity) || at.style.visibility !== "visible") {
      // A kit may hide the control in a wrapper of one pixel.
      const around = outer.outer && area(clip(rectOf(outer.element), outer.flow.range)) <= SLIVER * SLIVER ? outer.outer : outer;
      const standIns = !restyled ? [] : role === "slider" ? [around.element] : [...element.labels];
      label = standIns.find((other) => other.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
      flow = around.flow; // The control may have clipped itself away, which leaves its label whole.
      if (!label || !shows(rectOf(label), 1)) return null;
      box = rectOf(label);
    }
    const { style, moving, stale, swipeArea } = at;
    const widget = { element, role, box, label, path, flow, style, moving, stale, swipeArea, point: null, order: order++, end: order, built: null };
    found.widgets.push(widget);
    return widget;
  }

  visit(start, { ...outermost(view), path: [], opacity: 1, blur: 0, block: start, blockPath: [] }, 0);
  return found;
}
