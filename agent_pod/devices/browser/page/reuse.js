// Spares a large page from being read whole each time. A block that is out of view, and in which nothing has changed,
// moved, appeared or disappeared, keeps what the last reading found in it. Whatever is in view is always read afresh.

let keptBlocks = new Map(); // For each block of the last reading: what was found in it, and how it then stood.
const holdsChange = new Set();
const restylesContents = new Set();

function noteChangeIn(node) {
  for (let at = keptBlocks.size ? node : null; at && !holdsChange.has(at); at = parentOf(at)) holdsChange.add(at);
}

function noteMutations(records) {
  for (const { type, target } of keptBlocks.size ? records : []) {
    noteChangeIn(target);
    const element = target instanceof Text ? target.parentNode : target;
    // A host's children are drawn in its slots.
    if (type === "attributes" || (element && rootOf(element))) restylesContents.add(element);
    if (element?.matches?.("head,style,link")) keptBlocks.clear();
  }
}

const SEEN_BY_STYLE = { opacityProperty: true, visibilityProperty: true };

// What can change with no mutation: by a selector such as `:checked ~ p`, by a property, or by the layout around it.
function standingOf(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const held = element.validity && `${element.value} ${element.checked} ${element.validity.valid}`;
  return [left, top, right, bottom, element.checkVisibility(SEEN_BY_STYLE), held ?? element.naturalWidth];
}

const sameItems = (one, other) => one.length === other.length && one.every((item, at) => item === other[at]);

// All that a block's reading takes from around it.
function contextOf(outer, index) {
  const { path, swipeArea, flow, absolute, fixed, opacity, blur, cursor, clipsToText, heading, hasBareText, touchable } = outer;
  outer.places ??= [path, swipeArea, ...[flow, absolute, fixed].flatMap(({ view, range }) => [view, range])].join(";");
  return [index, outer.places, opacity, blur, cursor, clipsToText, heading, hasBareText, touchable?.element];
}

// Begins a reading. `unsettled` are the elements that are animated, focused or a toast's.
function beginReuse(unsettled) {
  for (const element of unsettled) noteChangeIn(element);
  const earlier = keptBlocks;
  const [changed, restyled] = [new Set(holdsChange), new Set(restylesContents)];
  holdsChange.clear();
  restylesContents.clear();
  keptBlocks = new Map();
  for (const element of unsettled) for (const box of ancestorsOf(element)) holdsChange.add(box); // It may have settled by the next.
  return {
    restyles: (element) => restyled.has(element),

    take(element, outer, index) {
      const block = earlier.get(element);
      if (!block || outer.restyled || outer.control || outer.moving || outer.stale) return null;
      const isSame = (inner, at) => !changed.has(inner) && sameItems(standingOf(inner), block.standings[at]);
      if (!sameItems(contextOf(outer, index), block.context) || !block.elements.every(isSame)) return null;
      keptBlocks.set(element, block);
      return block;
    },

    keep(element, outer, index, block) {
      const needsOthers = (widget) => widget.role === "frame" || labelElements(widget.element).some((label) => !containsNode(element, label));
      if (outer.control || outer.moving || outer.stale || block.widgets.some(needsOthers)) return;
      keptBlocks.set(element, Object.assign(block, { context: contextOf(outer, index), standings: block.elements.map(standingOf) }));
    },
  };
}

// The entries of a text or a widget, built again unless it was kept and `key` is as before.
function entriesOf(owner, key, listed, build) {
  if (owner.built?.key === key) refOf(owner.node ?? owner.element);
  else {
    const own = [];
    owner.built = { key, entries: build(own), listed: own };
  }
  for (const element of owner.built.listed) listed.add(element);
  for (const entry of owner.built.entries) entry.order = owner.order;
  return owner.built.entries;
}

let readings = 0;
let lastSent = { name: "", places: new Map() };

// An entry that Python has from the reading named `known` is sent as its place in that reading.
function asSent(entries, known) {
  const { name, places } = lastSent;
  lastSent = { name: `${documentName}.${++readings}`, places: new Map(keptBlocks.size ? entries.map((entry, at) => [entry, at]) : []) };
  return { name: lastSent.name, elements: known === name ? entries.map((entry) => places.get(entry) ?? entry) : entries };
}
