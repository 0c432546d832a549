// The frame as a list of elements, in the shape of protocol/screen.py.

const MOST_ELEMENTS = 20000;
const SAFE_TO_TOUCH = 16;
const SAYS_BUSY = /^(loading|please wait)\W*$|^(loading|please wait|saving|sending|submitting|processing|searching|signing in|logging in)\b.{0,30}(…|\.\.\.)$/i;

const extent = (pieces) => pieces.flatMap((piece) => piece.rects).reduce(join, null);
const styleName = ({ element, style }) => `${element.localName} ${style.fontSize} ${style.fontWeight}`;
const isSpoken = (piece) => area(piece.flow.range) <= SLIVER * SLIVER;
const unique = (names) => [...new Set(names.map(squeeze).filter(Boolean))];

function pointOn(at, element, rects, controls) {
  const roomy = (rect, whole) => [width, height].every((size) => size(rect) >= Math.min(size(whole) / 2, SAFE_TO_TOUCH));
  const parts = rects.map((rect) => [clip(rect, at.flow.view), rect]).filter(([part, rect]) => area(part) && roomy(part, rect));
  return at.moving || !parts.length ? null : touchPoint(element, parts.map(([part]) => part), controls);
}

function sightOf(thing) {
  const part = clip(thing.box, thing.flow.view);
  if (area(part) * 2 < Math.min(area(thing.box), area(thing.flow.view) / 2) || !area(part)) return "offscreen";
  const element = thing.label ?? thing.element;
  const seen = SPOTS.slice(0, 5).some(([across, down]) => !isCoveredAt(element, spot(part, across, down)));
  return seen || (element.labels?.length && CHECKABLE.has(thing.role) && thing.point) ? "visible" : "covered";
}

// What is only partly readable is listed twice under one ref: as it is seen, and whole but out of sight.
function asSeen(entry, groups, frame) {
  const [whole, shown] = [wording(groups, "text"), wording(groups, "shown")];
  const away = groups.flat().some((piece) => piece.covered) ? "covered" : "offscreen";
  if (!shown) return [{ ...entry, text: whole, sight: away }];
  const seen = { ...entry, text: shown, sight: "visible", bounds: clip(entry.bounds, frame.view) };
  const marked = Map.groupBy(groups.flat(), (piece) => piece.element);
  if (marked.size > 1) seen.parts = unique([...marked.values()].map((pieces) => wording([pieces], "shown")));
  return shown === whole ? [seen] : [{ ...seen, labels: [] }, { ...entry, text: whole, sight: away }];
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

function textEntries(group, controls, touchables, listed) {
  const [first] = group;
  const plain = group.filter((piece) => !ownerOf(piece));
  const own = plain.length ? plain : group;
  const sole = group.every((piece) => piece.element === first.element) ? first.element : null;
  const wrapper = own.every((piece) => piece.element === own[0].element) && own[0].element !== first.block;
  const custom = own[0].touchable;
  const isButton = plain.length > 0 && custom && (touchables.get(custom) === 1 || own[0].style.cursor === "pointer");
  const point = own.reduce((found, piece) => found ?? pointOn(piece, piece.element, piece.rects, controls), null);
  const named = isButton && touchables.get(custom) === 1 ? custom.element : (sole ?? first.block);
  const alone = squeeze(named.textContent) === squeeze(group.map((piece) => piece.node.data).join(""));
  // No finger can hover, so a tooltip names only a control.
  const described = !alone ? [] : isButton ? descriptions(named) : [named.getAttribute("aria-label")];
  if (alone) listed.add(named);
  const entry = {
    role: isButton ? "button" : first.heading ? "heading" : "text",
    bounds: extent(group), point, order: first.order, path: sole ? first.path : first.blockPath,
    // In a row such as <span>Milk</span> <a>delete</a>, the link is a control beside the text and not part of it.
    labels: unique([wrapper && own.length < group.length ? wording([own], "text") : "", ...described]),
    ...(alone ? identity(named) : {}), stale: first.stale, ref: refOf(first.node), style: styleName(first),
    clickable: Boolean(isButton),
    ...(isButton ? statesOf(custom.element, "button") : {}),
  };
  marks.set(entry.ref, { elements: own.map((piece) => piece.element), controls });
  return asSeen(entry, [group], first.flow);
}

function thingEntries(thing, pieces, controls, active) {
  const { element } = thing;
  const role = thing.role !== "touchable" ? thing.role : isSlider(element) ? "slider" : "button";
  const clickable = !["image", "progress", "list", "frame"].includes(role);
  const target = thing.label ?? element;
  const rects = thing.style.display === "inline" && !thing.label ? [...element.getClientRects()].map(asRect) : [thing.box];
  thing.point = thing.face ? pointOn(thing, thing.face, [rectOf(thing.face)], controls) : pointOn(thing, target, rects, controls);
  for (const label of CHECKABLE.has(role) && !thing.point ? (element.labels ?? []) : []) {
    thing.point ??= pointOn(thing, label, [rectOf(label)], controls);
  }
  if (element.localName === "select") givePicker(element);
  const sight = sightOf(thing);
  const caption = element.matches("input[type=button],input[type=submit],input[type=reset]") ? element.value || element.type : "";
  const labels = unique([caption, ...labelElements(element).map((label) => ownWords(label, element)), ...descriptions(element)]);
  const broken = element.localName === "img" && element.complete && !element.naturalWidth && element.getAttribute("src");
  const entry = {
    role: broken && role === "image" ? "text" : role, labels, point: thing.point, sight, clickable, order: thing.order, path: thing.path, stale: thing.stale,
    bounds: sight === "visible" ? clip(thing.box, thing.flow.view) : thing.box,
    value: valueOf(element, role), ...identity(element), ref: refOf(element),
    focused: element === active || (role === "slider" && element === active?.parentElement), scrollable: role === "list", ...(clickable ? statesOf(element, role) : {}),
  };
  marks.set(entry.ref, { elements: [element], controls });
  const groups = sentences(pieces);
  if (role === "select" && groups.length) entry.value = wording(groups, "text");
  else if (groups.length) {
    const entries = asSeen({ ...entry, bounds: thing.box }, groups, thing.flow);
    // The control shows though its words do not.
    return entries[0].sight === "covered" && sight === "visible" ? [{ ...entry, text: "", labels: [] }, ...entries] : entries;
  }
  if (clickable && role !== "field" && role !== "select") {
    // Words kept for screen readers name an icon. Words that were meant to show, and do not, name nothing.
    const spoken = pieces.filter(isSpoken).map((piece) => piece.text);
    entry.labels = unique([...labels, ...spoken, ...iconNames(element)]);
  }
  return [{ ...entry, text: entry.labels[0] ?? "", labels: entry.labels.slice(1), hint: hintOf(element, role, entry.labels.length > 0) }];
}

function regionEntries(region, found) {
  const pieces = found.pieces.slice(...region.pieces);
  const groups = sentences(pieces);
  const entry = { role: "text", bounds: region.box, ...identity(region.element), path: region.path, stale: region.stale, ref: `#${refOf(region.element)}` };
  const shows = region.opacity >= FAINTEST && region.style.visibility === "visible" && area(clip(region.box, region.flow.range)) > SLIVER * SLIVER;
  if (!groups.length && (!shows || !pieces.every(isSpoken))) return [];
  const controls = new Set();
  entry.point = pointOn(region, region.element, [region.box], controls);
  marks.set(entry.ref, { elements: [region.element], controls });
  return groups.length ? asSeen(entry, groups, region.flow).slice(0, 1) : [{ ...entry, text: "", sight: sightOf(region) }];
}

function frameEntry(thing) {
  const { element, box, style } = thing;
  const scale = width(box) / element.offsetWidth;
  const origin = [box[0] + (element.clientLeft + parseFloat(style.paddingLeft)) * scale, box[1] + (element.clientTop + parseFloat(style.paddingTop)) * scale];
  return { role: "frame", ref: refOf(element), origin, scale, view: clip(box, thing.flow.view), path: thing.path, order: thing.order };
}

function pickerEntry() {
  const select = state.picker;
  if (!select?.isConnected) return null;
  const options = [...select.options].map((option, index) => ({
    index, text: option.label, selected: option.selected, enabled: !option.matches(":disabled"), hidden: option.hidden,
  }));
  return { ref: refOf(select), options: options.filter((option) => !option.hidden) };
}

function busyReason(found, motion, elements) {
  closeReactionWindows();
  const seen = elements.filter((entry) => entry.sight === "visible");
  const waiting = found.things.some((t) => t.role === "progress" && !t.element.matches("[value],[aria-valuenow]") && sightOf(t) === "visible");
  if (found.busy || waiting) return "a progress indicator is showing";
  const says = seen.find((entry) => entry.role !== "field" && entry.role !== "select" && SAYS_BUSY.test(entry.text));
  if (says) return `the screen says "${says.text}"`;
  if (motion.changing.size) return "an animation is running";
  return timerPending() ? "the page has a timer running" : "";
}

let knownRoots = [document];

function read(view, since) {
  const own = viewport();
  view = view ? clip(view, own) : own;
  byRef.clear();
  marks.clear();
  const toasts = takeToasts();
  // Every document begins with no root. Nor is it drawn before its styles come, which may hide what the DOM holds.
  const unstyled = document.readyState !== "complete" && [...document.querySelectorAll("head > link[rel=stylesheet][href]")]
    .some((link) => !link.sheet && !link.disabled && matchMedia(link.media).matches);
  if (!document.documentElement || unstyled) {
    const loading = document.readyState !== "complete";
    return JSON.stringify({ viewport: own, version: since ?? version(), toasts, picker: null, loading, busy: "", lively: false, elements: [], cut: false, regions: [] });
  }
  const motion = animated(knownRoots);
  const found = survey(document.documentElement, view, motion, staleToasts());
  knownRoots = found.roots;
  lookAtAll(found);

  const groups = sentences(found.pieces).filter((group) => group.some((piece) => !piece.control));
  const touchables = new Map();
  // A container that listens on behalf of what is in it is no control itself.
  found.things.forEach((thing, place) => {
    if (thing.role === "touchable" && found.things[place + 1]?.order < thing.end && found.things[place + 1].role !== "image") touchables.set(thing, Infinity);
  });
  findLinks(groups, touchables);
  for (const group of groups) {
    const touchable = group.find((piece) => !ownerOf(piece))?.touchable;
    if (touchable) touchables.set(touchable, (touchables.get(touchable) ?? 0) + 1);
  }
  const controls = new Set(found.things.filter((thing) => ARIA_ROLES[thing.role] || thing.role === "field" || thing.role === "select").map((thing) => thing.element));
  const listed = new Set();
  const entries = groups.flatMap((group) => textEntries(group, controls, touchables, listed));
  const owned = Map.groupBy(found.pieces, ownerOf);
  const active = deepActive();
  for (const thing of found.things) {
    if (thing.role === "frame") entries.push(frameEntry(thing));
    else if (!touchables.has(thing)) entries.push(...thingEntries(thing, owned.get(thing) ?? [], controls, active));
    if (thing.role !== "frame" && !touchables.has(thing)) listed.add(thing.element);
  }
  entries.sort((one, other) => one.order - other.order);
  const page = document.scrollingElement;
  if (page && page.scrollHeight > innerHeight + 1 && pageScrolls()[1]) {
    entries.unshift({ role: "list", text: "", labels: ["the page"], bounds: view, sight: "visible", scrollable: true, path: [0] });
  }
  // A component may hand its id on to the control inside it, and the two are one thing.
  const taken = new Set([...listed].filter(idOf).flatMap((own) => ancestorsOf(own).filter((box) => idOf(box) === idOf(own))));
  const regions = found.regions.filter((region) => !taken.has(region.element));
  return JSON.stringify({
    viewport: own, version: since ?? version(), toasts, picker: pickerEntry(), busy: busyReason(found, motion, entries),
    loading: document.readyState === "loading",
    lively: document.getAnimations().length > 0 || found.things.some((thing) => thing.element.matches("canvas,video,iframe")),
    elements: entries.slice(0, MOST_ELEMENTS), cut: entries.length > MOST_ELEMENTS,
    regions: regions.flatMap((region) => regionEntries(region, found)),
  });
}

const nextFrame = requestAnimationFrame.bind(window);
const dueReadings = new Set();
const readNow = () => dueReadings.forEach((begin) => begin());

// Reads once the next frame is on its way, so that other threads draw it meanwhile. The version is that of the frame.
async function readDrawn() {
  let since = version();
  let begin;
  await new Promise((resolve) => {
    dueReadings.add((begin = resolve));
    nextFrame(() => {
      since = version();
      later(resolve);
    });
  });
  dueReadings.delete(begin);
  return read(null, since);
}

// For each point in a frame's box: 0 if a touch reaches the frame, 1 if it only shows, 2 if it is covered.
function frameCover(ref, points) {
  const frame = byRef.get(ref);
  return points.map((point) => (topmost(point) === frame ? 0 : isCoveredAt(frame, point) ? 2 : 1));
}

const version = () => `${documentName}.${state.version}`;
