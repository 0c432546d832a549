// The frame as a list of elements, in the shape of protocol/screen.py.

const MAX_ELEMENTS = 20000;
const MAX_HIDDEN_FRAMES = 20;
const SAFE_TO_TOUCH = 16;
const BUBBLE_SIZE = [220, 56];
const SAYS_BUSY = /^(loading|please wait)\W*$|^(loading|please wait|saving|sending|submitting|processing|searching|signing in|logging in)\b.{0,30}(…|\.\.\.)$/i;

const extent = (pieces) => pieces.flatMap((piece) => piece.rects).reduce(join, null);
const styleName = ({ element, style }) => `${element.localName} ${style.fontSize} ${style.fontWeight}`;
const isForScreenReaders = (piece) => area(piece.flow.range) <= SLIVER * SLIVER;
const isStruck = ({ element, style }) => style.textDecorationLine.includes("line-through") || Boolean(element.closest("s,del,strike"));
const unique = (names) => [...new Set(names.map(collapseSpaces).filter(Boolean))];

function pointOn(at, element, rects, controls) {
  const roomy = (rect, whole) => [width, height].every((size) => size(rect) >= Math.min(size(whole) / 2, SAFE_TO_TOUCH));
  const parts = rects.map((rect) => [clip(rect, at.flow.view), rect]).filter(([part, rect]) => area(part) && roomy(part, rect));
  return at.moving || !parts.length ? null : touchPoint(element, parts.map(([part]) => part), controls);
}

function middleOf(rect, flow) {
  const part = clip(rect, flow.view);
  return area(part) * 2 >= area(rect) && area(part) ? pointIn(part, 0.5, 0.5).map(Math.round) : null;
}

function coverOf(element, rect, flow) {
  const middle = middleOf(rect, flow);
  return middle ? describeCover(element, middle) : "";
}

function sightOf(widget) {
  const part = clip(widget.box, widget.flow.view);
  if (area(part) * 2 < Math.min(area(widget.box), area(widget.flow.view) / 2) || !area(part)) return "offscreen";
  const element = widget.label ?? widget.element;
  const seen = SAMPLE_POINTS.slice(0, 5).some(([across, down]) => !isCoveredAt(element, pointIn(part, across, down)));
  return seen || (element.labels?.length && CHECKABLE.has(widget.role) && widget.point) ? "visible" : "covered";
}

// What is only partly readable is listed twice under one ref: as it is seen, and whole but out of sight.
function asSeen(entry, groups, frame) {
  const [whole, shown] = [textOf(groups, "text"), textOf(groups, "shown")];
  const away = groups.flat().some((piece) => piece.covered) ? "covered" : "offscreen";
  const marked = Map.groupBy(groups.flat(), (piece) => (piece.generated ? piece.node : piece.element));
  const parts = (which) => (marked.size > 1 ? unique([...marked.values()].map((pieces) => textOf([pieces], which))) : []);
  const unseen = () => ({ ...entry, text: whole, sight: away, parts: parts("text") });
  drawnParts.set(entry.ref, { groups });
  if (!shown) return [unseen()];
  const seen = { ...entry, text: shown, sight: "visible", bounds: clip(entry.bounds, frame.view), parts: parts("shown") };
  return shown === whole ? [seen] : [{ ...seen, labels: [] }, unseen()];
}

const ownerOf = (piece) => piece.control ?? (piece.touchable?.role === "link" ? piece.touchable : null);

// Words that take a touch of their own, within a longer text, are a link like any other.
function findLinks(groups, containers) {
  for (const group of groups) {
    if (group.length === 1) continue;
    const free = group.filter((piece) => !piece.control);
    for (const { touchable } of free) {
      if (touchable && !containers.has(touchable) && free.some((piece) => piece.touchable !== touchable)) touchable.role = "link";
    }
  }
}

function textEntries(group, controls, touchables, listed, labels) {
  const [first] = group;
  const plain = group.filter((piece) => !ownerOf(piece));
  const own = plain.length ? plain : group;
  const sole = group.every((piece) => piece.element === first.element) ? first.element : null;
  const wrapper = own.every((piece) => piece.element === own[0].element) && own[0].element !== first.block;
  const custom = own[0].touchable;
  const isLabel = custom && ancestorsOf(own[0].element).some((box) => labels.has(box)); // Its control is the target.
  const isButton = plain.length > 0 && custom && !isLabel && (touchables.get(custom) === 1 || own[0].style.cursor === "pointer");
  const reached = own.reduce((found, piece) => found ?? pointOn(piece, piece.element, piece.rects, controls), null);
  const middle = reached || own[0].moving || own[0].shown === CUT ? null : middleOf(own[0].rects[0], own[0].flow);
  const laidOver = middle && controlLaidOver(own[0].element, middle, controls);
  const point = reached ?? (laidOver ? middle : null);
  const named = isButton && touchables.get(custom) === 1 ? custom.element : (sole ?? first.block);
  const alone = collapseSpaces(named.textContent) === collapseSpaces(group.map((piece) => piece.node.data).join(""));
  // No finger can hover, so a tooltip names only a control.
  const described = !alone ? [] : isButton ? descriptions(named) : [named.getAttribute("aria-label")];
  if (alone) listed.push(named);
  const entry = {
    role: isButton ? "button" : first.heading ? "heading" : "text",
    bounds: extent(group), point, order: first.order, path: sole ? first.path : first.blockPath,
    // In a row such as <span>Milk</span> <a>delete</a>, the link is a control beside the text and not part of it.
    ownText: wrapper && own.length < group.length ? textOf([own], "text") : "", labels: unique(described),
    swipeArea: first.swipeArea, coveredBy: point ? "" : coverOf(own[0].element, own[0].rects[0], own[0].flow),
    ...(alone ? identity(named) : {}), stale: first.stale, ref: refOf(first.node), style: styleName(first),
    clickable: Boolean(isButton), ...(group.every(isStruck) ? { struck: true } : {}),
    ...(isButton ? statesOf(custom.element, "button") : {}),
  };
  hitTargets.set(entry.ref, { elements: [...own.map((piece) => piece.element), ...(laidOver ? [laidOver] : [])], controls });
  return asSeen(entry, [group], first.flow);
}

function widgetEntries(widget, pieces, controls, active) {
  const { element } = widget;
  const role = widget.role !== "touchable" ? widget.role : isSlider(element) ? "slider" : "button";
  const clickable = !["image", "progress", "list", "frame"].includes(role);
  const target = widget.label ?? element;
  const rects = widget.style.display === "inline" && !widget.label ? [...element.getClientRects()].map(asRect) : [widget.box];
  if (element.type === "range" && !widget.label) rects[0] = thumbRect(element, widget.box);
  widget.point = widget.link ? pointOn(widget, widget.link, [rectOf(widget.link)], controls) : pointOn(widget, target, rects, controls);
  for (const label of CHECKABLE.has(role) && !widget.point ? (element.labels ?? []) : []) {
    widget.point ??= pointOn(widget, label, [rectOf(label)], controls);
  }
  const middle = clickable && !widget.point && !widget.moving && middleOf(widget.box, widget.flow);
  const ownPart = middle && partLaidOver(element, middle, controls);
  if (ownPart) widget.point = middle;
  if (element.localName === "select") givePicker(element);
  const sight = sightOf(widget);
  const caption = element.matches("input[type=button],input[type=submit],input[type=reset]") ? element.value || element.type : "";
  const labels = unique([caption, ...labelElements(element).map((label) => ownWords(label, element)), ...descriptions(element)]);
  const broken = element.localName === "img" && element.complete && !element.naturalWidth && element.getAttribute("src");
  const entry = {
    role: broken && role === "image" ? "text" : role, labels, point: widget.point, sight, clickable, order: widget.order, path: widget.path, stale: widget.stale,
    bounds: sight === "visible" ? clip(widget.box, widget.flow.view) : widget.box,
    value: heldValue(element, role), ...identity(element), ref: refOf(element), swipeArea: widget.swipeArea,
    coveredBy: widget.point || !clickable ? "" : coverOf(target, widget.box, widget.flow),
    focused: element === active || (role === "field" && element === codeEditorAround(active)) || (role === "slider" && element === active?.parentElement), scrollable: role === "list", ...(clickable ? statesOf(element, role) : {}),
  };
  hitTargets.set(entry.ref, { elements: [element, role === "slider" && widget.label, ownPart].filter(Boolean), controls });
  const icons = pieces.filter((piece) => isLigatureIcon(piece.text, piece.style));
  const groups = groupPieces(icons.length ? pieces.filter((piece) => !icons.includes(piece)) : pieces);
  const drawsValue = /[\p{L}\p{N}]/u.test(caption || entry.value || "") && element.matches("input:not([type=range],[type=color]),textarea,select");
  if (drawsValue && !widget.label) drawnParts.set(entry.ref, { widget });
  if (role === "select" && groups.length) entry.value = textOf(groups, "text");
  else if (groups.length) {
    const entries = asSeen({ ...entry, bounds: widget.box }, groups, widget.flow);
    // The control shows though its words do not.
    return entries[0].sight === "covered" && sight === "visible" ? [{ ...entry, text: "", labels: [] }, ...entries] : entries;
  }
  if (clickable && role !== "field" && role !== "select") {
    // Words kept for screen readers name an icon. Words that were meant to show, and do not, name nothing.
    const hiddenWords = [...pieces.filter(isForScreenReaders), ...icons].map((piece) => piece.text);
    entry.labels = unique([...labels, ...hiddenWords, ...iconNames(element)]);
  }
  const [text = "", ...others] = entry.labels;
  const hint = hintOf(element, role, entry.labels.length > icons.length);
  const style = element.localName === "canvas" && widget.style.pointerEvents !== "none" ? "canvas" : Number(widget.style.opacity) < MIN_OPACITY ? "restyled" : "";
  return [{ ...entry, text, labels: others, hint, style, described: Boolean(text) && !caption, ownText: drawnLabel(element) }];
}

function regionEntries(region, found) {
  const pieces = found.pieces.slice(...region.pieces);
  const groups = groupPieces(pieces);
  const entry = { role: "text", bounds: region.box, ...identity(region.element), point: null, path: region.path, stale: region.stale, ref: `#${refOf(region.element)}` };
  const shows = region.opacity >= MIN_OPACITY && region.style.visibility === "visible" && area(clip(region.box, region.flow.range)) > SLIVER * SLIVER;
  if (!groups.length && (!shows || !pieces.every(isForScreenReaders))) return [];
  const controls = new Set();
  entry.point = pointOn(region, region.element, [region.box], controls);
  hitTargets.set(entry.ref, { elements: [region.element], controls });
  return groups.length ? asSeen(entry, groups, region.flow).slice(0, 1) : [{ ...entry, text: "", sight: sightOf(region) }];
}

function frameEntry(widget) {
  const { element, box, style } = widget;
  const scale = width(box) / element.offsetWidth;
  const origin = [box[0] + (element.clientLeft + parseFloat(style.paddingLeft)) * scale, box[1] + (element.clientTop + parseFloat(style.paddingTop)) * scale];
  return { role: "frame", ref: refOf(element), origin, scale, lazy: element.loading === "lazy", view: clip(box, widget.flow.view), path: widget.path, order: widget.order };
}

function pickerEntry() {
  const select = state.picker;
  if (!select?.isConnected) return null;
  const options = [...select.options].map((option, index) => ({
    index, text: option.label, selected: option.selected, enabled: !option.matches(":disabled"), hidden: option.hidden,
  }));
  return { ref: refOf(select), options: options.filter((option) => !option.hidden) };
}

function bubbleEntries(view) {
  const bubble = validationBubble();
  if (!bubble) return [];
  const [left, , , bottom] = rectOf(bubble.field);
  const bounds = clip([left, bottom, left + BUBBLE_SIZE[0], bottom + BUBBLE_SIZE[1]], view);
  return [{ role: "text", text: bubble.text, sight: "visible", bounds, path: [1], order: Infinity }];
}

function busyReason(found, motion, elements, work) {
  const seen = elements.filter((entry) => entry.sight === "visible");
  const waiting = found.widgets.find((t) => t.role === "progress" && !t.element.matches("[value],[aria-valuenow]") && sightOf(t) === "visible");
  if (found.busy || waiting) return `a progress indicator is showing, ${tagOf(found.busy ?? waiting.element)}`;
  const says = seen.find((entry) => entry.role !== "field" && entry.role !== "select" && SAYS_BUSY.test(entry.text));
  if (says) return `the screen says "${says.text}"`;
  return motion.changing.size ? "an animation is running" : work.busy;
}

// What the last action has left this frame to do.
function pendingWork() {
  const work = askMainWorld("pendingWork") ?? {};
  const awaited = work.answer ? "the page awaits an answer from a WebSocket, a worker or the browser" : "";
  const busy = awaited || (work.timer ? "the page has a timer running" : "");
  return { busy, timerDue: work.lateTimerDue, reacting: work.reacting, gotMessage: work.gotMessage };
}

function hiddenFrames({ roots, widgets }) {
  const frames = roots.flatMap((root) => [...root.querySelectorAll("iframe")]);
  return frames.filter((frame) => !widgets.some((widget) => widget.element === frame)).slice(0, MAX_HIDDEN_FRAMES).map(refOf);
}

// A list that creates its rows as it scrolls has far more height than the rows that are in it fill.
function markRecycling(list, scroller, entries) {
  const rows = entries.filter((entry) => entry.bounds && entry !== list && list.path.every((step, depth) => entry.path[depth] === step));
  const filled = rows.map((entry) => entry.bounds).reduce(join, null);
  if (filled && scroller.scrollHeight - height(filled) > Math.max(scroller.clientHeight, height(filled) / 2)) list.hint = "recycles its rows";
}

let knownRoots = [document];

// `visiblePart` is how much of a frame the page around it shows. `known` names the last reading that Python has.
// `since` is the version to report, if not the current.
function read(visiblePart, known, since) {
  if (location.protocol === "chrome-error:") return JSON.stringify({ errorPage: true });
  const own = viewport();
  const view = visiblePart ? clip(visiblePart, own) : own;
  for (const map of [byRef, hitTargets, drawnParts]) map.clear();
  endPixelCheck();
  learnNodes();
  const toasts = takeToasts();
  // Every document begins with no root. Nor is it drawn before its styles come, which may hide what the DOM holds.
  const unstyled = document.readyState !== "complete" && [...document.querySelectorAll("head > link[rel=stylesheet][href]")]
    .some((link) => link instanceof HTMLLinkElement && !link.sheet && !link.disabled && matchMedia(link.media).matches);
  if (!document.documentElement || unstyled) {
    const loading = document.readyState !== "complete";
    return JSON.stringify({ viewport: own, version: since ?? version(), toasts, picker: null, loading, busy: "", animated: false, elements: [], cut: false, regions: [] });
  }
  const motion = findAnimations(knownRoots);
  const stale = staleToasts();
  const active = deepActive();
  // Python moves the entries of an inner frame, and any change can alter what a selector matches.
  const mayReuse = window === top && !trackedCss.size;
  const unsettled = [...motion.targets, ...stale, ...(active ? [active] : [])];
  const found = traverse(document.documentElement, view, motion, stale, mayReuse ? unsettled : null);
  knownRoots = found.roots;
  markVisibleText(found);

  const groups = groupPieces(found.pieces).filter((group) => group.some((piece) => !piece.control));
  const touchables = new Map();
  // A container that listens on behalf of what is in it is no control itself.
  found.widgets.forEach((widget, place) => {
    if (widget.role === "touchable" && found.widgets[place + 1]?.order < widget.end && found.widgets[place + 1].role !== "image") touchables.set(widget, Infinity);
  });
  findLinks(groups, touchables);
  for (const group of groups) {
    const touchable = group.find((piece) => !ownerOf(piece))?.touchable;
    if (touchable) touchables.set(touchable, (touchables.get(touchable) ?? 0) + 1);
  }
  const controls = new Set(found.widgets.filter((widget) => ARIA_ROLES[widget.role] || widget.role === "field" || widget.role === "select").map((widget) => widget.element));
  const listed = new Set();
  const formControls = found.widgets.filter(({ role }) => role === "field" || role === "select" || CHECKABLE.has(role));
  const labels = new Set(formControls.flatMap(({ element }) => labelElements(element)));
  const texts = groups.flatMap((group) => {
    // A text that runs on past its block has pieces that are read afresh.
    if (!group.every((piece) => piece.kept)) group[0].built = null;
    return entriesOf(group[0], `${group.length} ${touchables.get(group[0].touchable) === 1}`, listed, (own) => textEntries(group, controls, touchables, own, labels));
  });
  const entries = [...texts, ...bubbleEntries(view)];
  const owned = Map.groupBy(found.pieces, ownerOf);
  for (const widget of found.widgets) {
    if (widget.role === "frame") entries.push(frameEntry(widget));
    else if (!touchables.has(widget)) entries.push(...entriesOf(widget, widget.role, listed, () => widgetEntries(widget, owned.get(widget) ?? [], controls, active)));
    if (widget.role !== "frame" && !touchables.has(widget)) listed.add(widget.element);
  }
  entries.sort((one, other) => one.order - other.order);
  const page = document.scrollingElement;
  if (page && page.scrollHeight > innerHeight + 1 && pageScrolls()[1]) {
    entries.unshift({ role: "list", text: "", labels: ["the page"], bounds: view, sight: "visible", scrollable: true, path: [0] });
  }
  for (const list of entries.filter((entry) => entry.scrollable)) markRecycling(list, list.ref ? byRef.get(list.ref) : page, entries);
  // A component may hand its id on to the control inside it, and the two are one thing.
  const taken = new Set([...listed].filter(idOf).flatMap((own) => ancestorsOf(own).filter((box) => idOf(box) === idOf(own))));
  const regions = found.regions.filter((region) => !taken.has(region.element) || cssOf(region.element).length);
  const work = pendingWork();
  return JSON.stringify({
    viewport: own, version: since ?? version(), toasts, picker: pickerEntry(), ...work, busy: busyReason(found, motion, entries, work),
    hiddenFrames: hiddenFrames(found), title: document.title, landmarks: found.landmarks.slice(0, MAX_ELEMENTS).map(landmarkEntry),
    loading: document.readyState === "loading", changes: { readAt: pageTime(), ...changeTimes },
    animated: document.getAnimations().length > 0 || found.widgets.some((widget) => widget.element.matches("canvas,video,iframe")),
    ...asSent(entries.slice(0, MAX_ELEMENTS), known), cut: entries.length > MAX_ELEMENTS,
    regions: regions.flatMap((region) => regionEntries(region, found)),
  });
}

const nextFrame = () => new Promise((resolve) => requestAnimationFrame(resolve));
const dueReadings = new Set();

function readNow() {
  for (const begin of dueReadings) begin();
}

// Reads once the next frame is on its way, so that other threads draw it meanwhile. The version is that of the frame.
async function readNextFrame(known) {
  let since = version();
  let begin;
  await new Promise((resolve) => {
    begin = resolve;
    dueReadings.add(begin);
    requestAnimationFrame(() => {
      since = version();
      setTimeout(resolve);
    });
  });
  dueReadings.delete(begin);
  return read(null, known, since);
}

// For each point in a frame's box: 0 if a touch reaches the frame, 1 if it only shows, 2 if it is covered.
function frameCover(ref, points) {
  const frame = byRef.get(ref);
  return points.map((point) => (topmost(point) === frame ? 0 : isCoveredAt(frame, point) ? 2 : 1));
}
