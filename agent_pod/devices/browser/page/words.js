// From pieces of text to the sentences that a person reads, with what is cut off or covered left out.

const CUT = "\0";
// Pieces further apart than this, in heights of their line, are separate things and not one sentence.
const APART = 1.2;

const mostlyIn = (rect, view) => height(clip(rect, view)) >= height(rect) * 0.6 && width(clip(rect, view)) >= width(rect) - SLIVER;

function isHiddenAt(piece, rect) {
  const points = [0.15, 0.5, 0.85].map((across) => spot(clip(rect, piece.flow.view), across, 0.5));
  return points.filter((point) => isCoveredAt(piece.element, point, true)).length / points.length;
}

function ancestorsOf(element) {
  const chain = [];
  for (let box = element; box; box = parentOf(box)) chain.push(box);
  return chain;
}

function looksBlank(piece) {
  const plain = !piece.clipsToText && piece.style.textShadow === "none" && parseFloat(piece.style.webkitTextStrokeWidth) === 0;
  return plain && blendsIn(piece.ink, ancestorsOf(piece.element));
}

// Sets `shown` to the part of the piece that can be read, with CUT for what cannot.
function look(piece) {
  const { view } = piece.flow;
  piece.shown = CUT;
  if (!piece.rects.some((rect) => area(clip(rect, view)) > 0)) return;
  if (piece.suspect) {
    const stack = stackAt(spot(clip(piece.rects.reduce(join), view), 0.5, 0.5));
    const below = Object.assign(stack.slice(stack.indexOf(piece.element)), { exact: true });
    if (stack.includes(piece.element) ? blendsIn(piece.ink, below) : true) return void (piece.hidden = true);
  }
  if (piece.style.position !== "static" && isMasked(piece.element)) return void (piece.covered = true);
  const hidden = piece.rects.map((rect) => (mostlyIn(rect, view) ? isHiddenAt(piece, rect) : 0.5));
  if (hidden.every((share) => share === 0)) return void (piece.shown = piece.text);
  if (hidden.every((share) => share === 1)) return void (piece.covered = true);
  const range = document.createRange();
  piece.shown = piece.node.data.replace(/\s+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\s\p{sc=Han}]+/gu, (word, start) => {
    if (!/\S/.test(word)) return " ";
    range.setStart(piece.node, start);
    range.setEnd(piece.node, start + word.length);
    const rect = rectOf(range);
    if (!mostlyIn(rect, view)) return CUT;
    if (isHiddenAt(piece, rect) < 0.5) return word;
    piece.covered = true;
    return CUT;
  });
}

function lookAtAll(found) {
  const inView = found.pieces.filter((p) => !p.hidden && p.rects.some((rect) => area(clip(rect, p.flow.view)) > 0));
  for (const piece of inView) piece.suspect = looksBlank(piece);
  const haunted = (p) => p.style.pointerEvents === "none" || found.ghosts.some((box) => p.rects.some((r) => area(clip(r, box))));
  const work = () => found.pieces.forEach((piece) => piece.hidden || look(piece));
  if (inView.some((piece) => piece.suspect || haunted(piece))) withAllTouchable(found.roots, work);
  else work();
}

function between(before, piece) {
  const [left, right] = [before.rects.at(-1), piece.rects[0]];
  const sameLine = height(clip(left, right)) > 0;
  const apart = Math.max(right[0] - left[2], left[0] - right[2]) / height(right);
  if (piece.run !== before.run || (sameLine && apart > APART)) return null;
  return piece.gap || (sameLine && apart > 0.12 ? " " : "");
}

// Groups of pieces that are read as one text.
function sentences(pieces) {
  const groups = [];
  let [last, skipped] = [null, false];
  for (const piece of pieces) {
    if (piece.hidden) {
      skipped = true;
      continue;
    }
    const joint = last && between(last, piece);
    piece.joint = joint === null && skipped && piece.run === last?.run ? " " : joint;
    if (piece.joint === null) groups.push([]);
    groups.at(-1).push(piece);
    [last, skipped] = [piece, false];
  }
  return groups;
}

// A cut is marked, so that what is left of "Not saved" does not read as "saved".
function wording(groups, part) {
  const lines = groups.flatMap((group) => group.map((piece) => (piece.joint ?? "") + piece[part]).join("").split("\n"));
  const tidy = lines.map(squeeze).filter((line) => /[^\0 ]/.test(line));
  return tidy.map((line) => line.replace(/\0(?: ?\0)*/g, "…")).join("\n");
}

function readableText(element) {
  const found = survey(element, viewport(), { moving: new Set(), spinning: new Set() });
  lookAtAll(found);
  return wording(sentences(found.pieces), "shown");
}
