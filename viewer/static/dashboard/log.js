// A session's log. The page holds one window of lines; the rest is fetched when it is asked for or searched.
import { call } from "./api.js";
import { byId, on, part, toast, onRender } from "./page.js";

const WINDOW = 200;
const PAGE = 2000;
const LEVELS = ["debug", "info", "warning", "error"];

let lines = [], before = null; // They follow line number `before` without a gap.
let end = null; // The number of the window's last line. Null follows the newest.
let work = Promise.resolve(), tools = null, shown = { matches: [], from: 0, to: 0 };

const enqueue = (job) => (work = work.then(job).catch(({ message }) => toast(message)));
const read = async (since, limit) => (await call(`GET ${byId("log").dataset.log}?since=${since}&limit=${limit}`)).logs;
const filter = () => ({ words: byId("log-tools").querySelector("input").value.trim().toLowerCase(), level: LEVELS.indexOf(byId("log-tools").querySelector("select").value) });

async function readEarlier(most) {
  const since = Math.max(0, before - most);
  if (since < before) lines = [...(await read(since, before - since)), ...lines];
  before = since;
}

function lineOf({ number, at, level, source, text }) {
  const line = Object.assign(document.createElement("li"), { className: `of-${level}` });
  line.dataset.line = number;
  const time = new Date(at).toLocaleTimeString("en-GB");
  for (const words of [time, level === "info" ? source : level, text]) line.appendChild(document.createElement("span")).textContent = words;
  return line;
}

function draw() {
  if (!byId("log")) return;
  const { words, level } = filter(), box = byId("log-lines"), list = box.querySelector("ol");
  const matches = lines.filter((line) => LEVELS.indexOf(line.level) >= level && (!words || line.text.toLowerCase().includes(words)));
  const to = end === null ? matches.length : matches.findLastIndex((line) => line.number <= end) + 1, from = Math.max(0, to - WINDOW);
  shown = { matches, from, to };

  // Lines that stay are not touched, so a selection and the scroll position stay too.
  // The app's lines arrive when the run ends, and are shown at their own times.
  const wanted = matches.slice(from, to).sort((one, other) => Date.parse(one.at) - Date.parse(other.at));
  const numbers = new Set(wanted.map((line) => line.number));
  for (const line of [...list.children]) if (!numbers.has(Number(line.dataset.line))) line.remove();
  for (const [index, line] of wanted.entries()) {
    const there = list.children[index] ?? null;
    if (Number(there?.dataset.line) !== line.number) list.insertBefore(lineOf(line), there);
  }

  part(box, "earlier").hidden = !from && !before;
  part(box, "later").hidden = to === matches.length;
  const total = before + lines.length, all = `${total.toLocaleString("en")} ${total === 1 ? "line" : "lines"}`;
  part(byId("log-tools"), "count").textContent = words || level ? `${matches.length.toLocaleString("en")} of ${all}` : all;
}

function drawFollowing(always) {
  const box = byId("log-lines"), atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 30;
  // Somebody who has scrolled up is reading, so a full window does not slide from under them.
  if (!always && !atEnd && end === null && shown.to - shown.from === WINDOW) end = shown.matches[shown.to - 1].number;
  draw();
  if (always || (atEnd && end === null)) box.scrollTop = box.scrollHeight;
}

async function catchUp() {
  if (!byId("log")) return;
  const total = Number(byId("log").dataset.total), { words, level } = filter();
  if (before === null || (!words && !level && end === null && total - before - lines.length > PAGE)) [before, lines] = [Math.max(0, total - WINDOW), []];
  for (let more = true; more && before + lines.length < total; ) {
    const found = await read(before + lines.length, PAGE).catch(() => []); // The next refresh tries again.
    lines = lines.concat(found);
    more = found.length;
  }
  if (byId("log")) drawFollowing(!byId("log-lines").querySelector("li"));
}

function slide(lineCount) {
  const box = byId("log-lines"), list = box.querySelector("ol");
  const anchor = lineCount < 0 ? list.firstElementChild : list.lastElementChild, top = anchor?.getBoundingClientRect().top;
  draw();
  const to = Math.max(WINDOW, shown.to + lineCount);
  end = to >= shown.matches.length ? null : shown.matches[to - 1].number;
  draw();
  if (anchor?.isConnected) box.scrollTop += anchor.getBoundingClientRect().top - top;
}

on("click", '#log [data-part="earlier"]', () => enqueue(async () => {
  if (shown.from < WINDOW) await readEarlier(PAGE);
  slide(-WINDOW * 0.75);
}));
on("click", '#log [data-part="later"]', () => enqueue(() => slide(WINDOW * 0.75)));
on("input", "#log-tools", () => enqueue(async () => {
  while (before) {
    part(byId("log-tools"), "count").textContent = `Reading ${before.toLocaleString("en")} more lines…`;
    await readEarlier(PAGE);
  }
  end = null;
  drawFollowing(true);
}));
onRender(() => {
  // An ended session has its log elsewhere on the page, and what was typed to search it goes along.
  if (tools && !tools.isConnected) byId("log-tools")?.replaceWith(tools);
  tools = byId("log-tools");
  enqueue(catchUp);
});
