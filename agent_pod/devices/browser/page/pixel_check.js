// Takes some text out of the next frame, so that Python can see from the difference whether it was drawn.
// It uses CSS highlights and animations, which leave the DOM as it is. See pixel_check.py.

const MAX_GLYPHS_A_PIECE = 2000; // A longer text is checked word by word.
const drawnParts = new Map(); // For each ref of the last reading: its groups of pieces, or its widget.
let highlightStyles;
let hidingAnimations = [];
let rewrites; // Watches the page while its text is taken out.

function adoptHighlightStyles() {
  if (!highlightStyles) {
    highlightStyles = new CSSStyleSheet();
    highlightStyles.replaceSync(`
      :root::highlight(tapproof-hide) { color: transparent }
      :root::highlight(tapproof-fill) { color: #00ff7f; background-color: #7f00ff }`);
  }
  if (!document.adoptedStyleSheets.includes(highlightStyles)) document.adoptedStyleSheets.push(highlightStyles);
}

function hideOwnText(element, pseudoElement) {
  // A fill colour overrides `color` and cannot be animated, so a field's text is also pushed out of its box.
  const hidden = { color: "transparent", ...(!pseudoElement && isEditable(element) ? { textIndent: "9999px" } : {}) };
  hidingAnimations.push(element.animate([hidden, hidden], { duration: 60000, pseudoElement }));
}

// "ink" is judged by the difference alone. Text that is painted by its background, outline or shadow has no ink to
// take away, so its box is filled instead, and must also have contrast. What cannot be altered needs only contrast.
function methodFor(piece) {
  if (getSelection().type === "Range" && getSelection().containsNode(piece.node, true)) return "contrast";
  const painted = piece.clipsToText || piece.style.textShadow !== "none" || parseFloat(piece.style.webkitTextStrokeWidth) > 0;
  if (piece.element instanceof SVGElement || (painted && piece.generated)) return "contrast";
  return painted ? "fill" : "ink";
}

const shownPieces = () => [...drawnParts.values()].flatMap(({ groups }) => groups?.flat() ?? []).filter((piece) => piece.shown !== CUT);

// A highlight does not reach a drop cap.
function hasStyledFirstLetter({ block, style }) {
  const first = getComputedStyle(block, "::first-letter");
  const own = getComputedStyle(block);
  return ["fontSize", "color", "fontWeight", "textTransform"].some((name) => first[name] !== own[name] && first[name] !== style[name]);
}

function rangeOver(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range;
}

// A page that draws itself on a timer writes the same text again and again, in a new node each time.
function followRewrite(piece) {
  if (piece.generated || piece.node.isConnected || !piece.rects.length) return;
  const [left, top, right, bottom] = piece.rects[0];
  const hit = document.caretRangeFromPoint((left + right) / 2, (top + bottom) / 2)?.startContainer;
  const isSame = (node) => {
    const [first] = node?.nodeType === Node.TEXT_NODE && node.data === piece.data ? rangeOver(node).getClientRects() : [];
    return first && Math.abs(first.left - left) < 1 && Math.abs(first.top - top) < 1;
  };
  const node = [...(piece.element.isConnected ? piece.element.childNodes : []), hit].find(isSame);
  if (node?.parentElement) Object.assign(piece, { node, element: node.parentElement, style: getComputedStyle(node.parentElement) });
}

// Writing a text again ends its highlight, even if the text is the same.
function highlight(piece, ranges) {
  ranges.add(rangeOver(piece.node));
  rewrites.highlighted.push([piece, ranges]);
  rewrites.observer.observe(piece.node.getRootNode(), { subtree: true, childList: true, characterData: true });
}

function highlightAgain() {
  for (const [piece, ranges] of rewrites.highlighted) {
    followRewrite(piece);
    if (piece.node.data === piece.data) ranges.add(rangeOver(piece.node));
  }
}

function pieceRuns(piece, highlights, others) {
  const { node, flow } = piece;
  const method = methodFor(piece);
  if (piece.generated) {
    hideOwnText(piece.element, piece.generated);
    return [{ text: piece.text, box: clip(join(piece.rects[0], rectOf(piece.element)), flow.view), method, whole: true }];
  }
  const [start, end] = offsetsInView(piece);
  const range = rangeOver(node);
  if (method !== "contrast") highlight(piece, highlights[method]);
  const spaces = (text) => (piece.text.includes("\n") ? text : text.replace(/\s+/g, " "));
  const units = node.data.length > MAX_GLYPHS_A_PIECE ? /\s+|\S{1,40}/gu : /\s+|\S[\p{M}\p{Cf}]*/gu;
  const dropCap = hasStyledFirstLetter(piece) ? node.data.search(/\S/) : -1;
  const overlaps = (rect) => piece.rects.some((own) => area(clip(own, rect)) > 0);
  const rivals = others.filter((other) => other.text !== piece.text && !other.generated).flatMap((other) => other.rects.filter(overlaps));
  const runs = [...node.data.slice(start, end).matchAll(units)].map(({ 0: text, index }) => {
    if (!/\S/.test(text)) return { text: spaces(text) };
    range.setStart(node, start + index);
    range.setEnd(node, start + index + (text.replace(/\p{Cf}+$/u, "").length || text.length));
    const rect = asRect([...range.getClientRects()].at(-1) ?? new DOMRect());
    if (start + index === dropCap) rect[2] = rect[0];
    const em = Math.min(parseFloat(piece.style.fontSize), height(rect) / 1.15);
    const part = clip(rect, flow.view);
    const inView = mostlyIn(rect, flow.view);
    const overlapped = rivals.some((other) => area(clip(other, rect)) * 2 > area(rect));
    return { text, box: inView || area(part) * 3 > area(rect) ? part : null, cut: !inView, method, em, overlapped };
  });
  const outside = (text) => (text ? [{ text: spaces(text), box: null }] : []);
  return [...outside(node.data.slice(0, start)), ...runs, ...outside(node.data.slice(end))];
}

// Editors and code boxes make the real field transparent, and draw a copy of its text in its place.
function isDrawnByOthers({ element, box }) {
  const there = shownPieces().filter((piece) => piece.rects.some((rect) => area(clip(rect, box)) > 0));
  const bare = (text) => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
  const copy = bare(there.map((piece) => piece.shown).join(""));
  // A select's copy may be a short form, such as a flag, but not another option.
  if (element.localName === "select") return ![...element.options].some((option) => !option.selected && copy && bare(option.label) === copy);
  return copy.includes(bare(element.value).slice(0, 20));
}

// What a field, a select or an <input> button draws has no text node.
function ownTextRun(widget) {
  const { element, box, flow, style } = widget;
  const copied = rgba(style.webkitTextFillColor)[3] * style.opacity < MIN_OPACITY && isDrawnByOthers(widget);
  if (!copied) hideOwnText(element);
  return { text: "", box: clip(box, flow.view), method: copied ? "contrast" : "ink", whole: true };
}

// For each ref, its text in runs of a glyph or more, each with its box, or null where it is out of view.
async function beginPixelCheck(wanted, readVersion) {
  endPixelCheck();
  rewrites = { observer: new MutationObserver(highlightAgain), highlighted: [] };
  const highlights = { ink: new Highlight(), fill: new Highlight() };
  const changed = (piece) =>
    !piece.generated && (!piece.node.isConnected || (version() !== readVersion && piece.node.data !== piece.data));
  const others = shownPieces();
  const runs = {};
  for (const ref of wanted) {
    const { groups, widget } = drawnParts.get(ref) ?? {};
    groups?.flat().forEach(followRewrite);
    if (groups?.flat().some(changed)) runs[ref] = null;
    else if (groups) {
      const lines = groups.map((group) => group.flatMap((piece) => [{ text: piece.joint ?? "" }, ...pieceRuns(piece, highlights, others)]));
      runs[ref] = lines.flatMap((line) => [...line, { text: "\n" }]);
    } else if (widget) runs[ref] = [ownTextRun(widget)];
  }
  adoptHighlightStyles();
  highlights.ink.priority = highlights.fill.priority = 2 ** 30;
  CSS.highlights.set("tapproof-hide", highlights.ink).set("tapproof-fill", highlights.fill);
  // A frame in another process is drawn by itself, and a screenshot does not wait for it.
  if (window !== top) await Promise.race([nextFrame().then(nextFrame), new Promise((done) => setTimeout(done, 200))]);
  return JSON.stringify(runs);
}

function endPixelCheck() {
  rewrites?.observer.disconnect();
  for (const name of ["tapproof-hide", "tapproof-fill"]) CSS.highlights.delete(name);
  for (const animation of hidingAnimations) animation.cancel();
  hidingAnimations = [];
}
