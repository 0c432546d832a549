// The list of steps: their statuses, the failure, and editing, moving and running them.
import { stepText } from "../step_text.js";
import { addStep } from "./composer.js";
import { studio } from "./connection.js";
import { pointOut } from "./device.js";
import { button, byId, make, picture, redraw } from "./dom.js";

const STATUS_NAMES = { "": "Not run", recorded: "Recorded", running: "Running", timed_out: "Timed out" };
const rows = new Map(); // By the step's id.
const marker = make("li", { className: "marker" }, make("span"));
let editing = null; // The id of the step whose text is a field.
let dragged = null;
let lastPlace = "";

export const runSteps = (start, stop, restart = false) => studio.request("run", { start, stop, restart });
const indexOf = (id) => studio.state.steps.findIndex((step) => step.id === id);

function setEditing(id) {
  const ended = editing;
  editing = id;
  studio.changed();
  rows.get(id ?? ended)?.querySelector(id ? "textarea" : ".text")?.focus();
}

async function moveStep(id, to) {
  if (to < 0 || to >= studio.state.steps.length) return;
  await studio.request("move", { step: id, to });
  rows.get(id)?.querySelector(".text")?.focus();
}

function openMenu(id, anchor) {
  const { steps, position } = studio.state;
  const index = indexOf(id);
  /** @type {[string, () => void, boolean?][]} */
  const items = [
    ["Run this step", () => runSteps(index, index + 1)],
    ["Run to here", () => (index >= position ? runSteps(position, index + 1) : runSteps(0, index + 1, true))],
    ["Run from here", () => runSteps(index, steps.length)],
    ["Edit", () => setEditing(id)],
    ["Add steps below", () => studio.request("place", { position: index + 1 })],
    ["Move up", () => moveStep(id, index - 1), index === 0],
    ["Move down", () => moveStep(id, index + 1), index === steps.length - 1],
    ["Delete", () => studio.request("delete", { step: id })],
  ];
  const menu = byId("menu");
  const choose = (act) => () => {
    menu.hidePopover();
    act();
  };
  menu.replaceChildren(...items.map(([text, act, disabled = false]) => button({ role: "menuitem", onclick: choose(act), disabled }, text)));
  menu.showPopover();
  const box = anchor.getBoundingClientRect();
  menu.style.left = `${Math.max(8, box.right - menu.offsetWidth)}px`;
  menu.style.top = `${Math.max(8, Math.min(box.bottom + 4, innerHeight - menu.offsetHeight - 8))}px`;
  menu.firstElementChild.focus();
}

byId("menu").onkeydown = (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!move) return;
  event.preventDefault();
  const items = [...byId("menu").querySelectorAll("button:enabled")];
  items.at((items.indexOf(/** @type {HTMLElement} */ (event.target)) + move) % items.length).focus();
};

function stepField(step) {
  const field = make("textarea", { value: step.text, rows: step.text.split("\n").length, spellcheck: false, ariaLabel: "The step" });
  field.setSelectionRange(step.text.length, step.text.length);
  async function keep() {
    if (editing !== step.id) return;
    const { error } = field.value === step.text ? { error: "" } : await studio.request("edit", { step: step.id, text: field.value });
    if (!error && editing === step.id) setEditing(null);
  }
  field.onblur = keep;
  field.onkeydown = (event) => {
    if (event.key === "Escape") {
      studio.refusal = "";
      setEditing(null);
    } else if (event.key === "Enter" && (step.kind === "block" ? event.ctrlKey || event.metaKey : !event.shiftKey)) {
      event.preventDefault();
      keep();
    }
  };
  return field;
}

function failureCard(failure) {
  const isTyped = failure.step === null;
  async function correct(text) {
    pointOut(null);
    if (isTyped) return addStep(text);
    const { error } = await studio.request("edit", { step: failure.step, text });
    if (!error) runSteps(indexOf(failure.step), studio.state.steps.length);
  }
  const chip = ({ text, bounds }) =>
    button({ className: "chip", onclick: () => correct(text), onpointerenter: () => pointOut(bounds), onpointerleave: () => pointOut(null) }, stepText(text));
  const actions = isTyped
    ? [button({ onclick: () => addStep(failure.text, "insert") }, "Add it anyway")]
    : [
        button({ onclick: () => setEditing(failure.step) }, "Edit"),
        button({ onclick: () => runSteps(indexOf(failure.step), studio.state.steps.length) }, "Try again"),
      ];
  return make("div", { className: `failure ${failure.status}`, role: "alert" },
    isTyped && make("p", { className: "title" }, "Not added: ", stepText(failure.text)),
    make("p", { className: "prose" }, failure.message),
    failure.corrections.length > 0 && make("div", { className: "chips" }, make("span", { className: "muted" }, "Did you mean"), ...failure.corrections.map(chip)),
    make("div", { className: "chips" }, ...actions),
  );
}

function rowContent(step, number, failure) {
  const statusName = STATUS_NAMES[step.status] ?? step.status[0].toUpperCase() + step.status.slice(1);
  const isDrawn = step.status in STATUS_NAMES && step.status !== "timed_out";
  const status = make("span", { className: "state", role: "img", ariaLabel: statusName, title: statusName }, isDrawn ? make("i") : picture("icon", step.status));
  const text = editing === step.id
    ? stepField(step)
    : button({ className: "text", title: "Edit", onclick: () => setEditing(step.id) }, step.kind === "block" ? make("code", {}, step.text) : stepText(step.text));
  const run = () => runSteps(indexOf(step.id), indexOf(step.id) + 1);
  const line = make("div", { className: "line" },
    make("span", { className: "count", draggable: true, title: "Drag to move" }, make("span", {}, `${number}`), picture("symbol", "grip")),
    status,
    text,
    step.kind === "check" && make("span", { className: "tag" }, "check"),
    step.kind === "free" && make("span", { className: "tag judged", title: "It is not a plain step, so it needs a model, a recording or a phrase of yours" }, "free-form"),
    make("span", { className: "time" }, step.time),
    button({ className: "quiet tool run", ariaLabel: `Run step ${number}`, title: "Run this step", onclick: run }, picture("symbol", "play")),
    button({ className: "quiet tool", ariaLabel: `More for step ${number}`, ariaHasPopup: "menu", onclick: (event) => openMenu(step.id, event.currentTarget) }, picture("symbol", "more")),
  );
  return [step.comment && make("p", { className: "comment" }, step.comment), line, failure && failureCard(failure)];
}

function newRow(id) {
  const row = make("li");
  row.ondragstart = (event) => {
    dragged = id;
    event.dataTransfer.setDragImage(row, 16, 16);
  };
  row.ondragend = () => (dragged = null);
  row.ondragover = (event) => {
    if (dragged === null || dragged === id) return;
    event.preventDefault();
    row.dataset.drop = indexOf(dragged) < indexOf(id) ? "below" : "above";
  };
  row.ondragleave = () => delete row.dataset.drop;
  row.ondrop = () => {
    delete row.dataset.drop;
    moveStep(dragged, indexOf(id));
  };
  row.onkeydown = (event) => {
    const move = event.altKey && { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (editing === id || !(move || event.key === "Delete")) return;
    event.preventDefault();
    if (move) moveStep(id, indexOf(id) + move);
    else studio.request("delete", { step: id });
  };
  return row;
}

// The list scrolls by itself. The page must not, since on a small screen that would move the device from under a finger.
function bringIntoView(element) {
  const scroller = byId("scroller");
  const [inner, outer] = [element, scroller].map((one) => one.getBoundingClientRect());
  const margin = 44;
  scroller.scrollTop += Math.min(inner.top - margin - outer.top, Math.max(0, inner.bottom + margin - outer.bottom));
}

studio.onChange(() => {
  if (!studio.state) return;
  const { steps, position, failure, activity, recording, checks } = studio.state;
  const list = byId("steps");
  const wanted = steps.map((step, index) => {
    const row = rows.get(step.id) ?? newRow(step.id);
    const own = failure?.step === step.id ? failure : null;
    rows.set(step.id, row);
    row.className = `step ${step.kind} ${step.status}`;
    redraw(row, editing === step.id ? "editing" : [step, index, own], () => rowContent(step, index + 1, own));
    return row;
  });
  const failedRow = rows.get(failure?.step);
  marker.classList.toggle("recording", recording);
  marker.firstElementChild.textContent = recording ? "Recording here" : position < steps.length ? "Next to run. New steps go here" : "New steps go here";
  if (steps.length && !activity && !failedRow) wanted.splice(position, 0, marker);
  for (const child of [...list.children]) if (!wanted.includes(child)) child.remove();
  for (const [index, row] of wanted.entries()) if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  for (const [id, row] of rows) if (!row.isConnected) rows.delete(id);
  list.inert = Boolean(activity || studio.problem);
  byId("empty").hidden = steps.length > 0;

  const typed = failure?.step === null ? failure : null;
  byId("typed-failure").hidden = !typed;
  redraw(byId("typed-failure"), typed, () => [typed && failureCard(typed)]);

  const place = JSON.stringify([position, steps.length, failure?.message, activity, checks.length]);
  const current = failedRow ?? (marker.isConnected ? marker : wanted[position]);
  if (place !== lastPlace && current) requestAnimationFrame(() => bringIntoView(current));
  lastPlace = place;
});
