// The device's side of the page: the live screen, its three modes, the outlines on it, and the inspector.
import { Player } from "../player.js";
import { stepText } from "../step_text.js";
import { studio } from "./connection.js";
import { button, byId, make, makeSvg, picture, redraw, showText } from "./dom.js";

const player = new Player(byId("player"), () => `stream?${new URLSearchParams({ token: studio.token })}`);
player.readsDoubleClicks = true;
const inspection = { on: false, pinned: false, found: null, wanted: null, asking: false };
let pointedAt = null; // The bounds of the correction or completion that is chosen.

export const isInspecting = () => inspection.on;

export function pointOut(bounds) {
  pointedAt = bounds;
  drawOutlines();
}

function drawOutlines() {
  const { device, failure } = (!studio.problem && studio.state) || {};
  const inspected = inspection.on && inspection.found?.[0];
  const outlines = inspection.on
    ? (inspected ? [[inspected.bounds, inspected.problem ? "caution" : "inspected"]] : [])
    : [
        ...(failure?.evidence ?? []).map((bounds) => [bounds, failure.status]),
        ...(failure?.corrections ?? []).map(({ bounds }) => [bounds, "caution"]),
        ...(pointedAt ? [[pointedAt, "inspected"]] : []),
      ];
  if (device?.size) byId("outlines").setAttribute("viewBox", `0 0 ${device.size.join(" ")}`);
  redraw(byId("outlines"), outlines, () =>
    outlines.map(([[left, top, right, bottom], tone]) => makeSvg("rect", { x: left, y: top, width: right - left, height: bottom - top, rx: 4, class: tone })),
  );
}

// One request is under way at a time, and the next is for wherever the pointer is by then.
async function inspectAt(event) {
  const box = byId("pointer").getBoundingClientRect();
  const within = (part) => Math.min(1, Math.max(0, part));
  inspection.wanted = { x: within((event.clientX - box.left) / box.width), y: within((event.clientY - box.top) / box.height) };
  if (inspection.asking) return;
  inspection.asking = true;
  while (inspection.wanted) {
    const point = inspection.wanted;
    inspection.wanted = null;
    inspection.found = (await studio.ask("inspect", point)).answer ?? [];
    studio.changed();
  }
  inspection.asking = false;
}

function nameChip(name) {
  const use = () => {
    const field = /** @type {HTMLInputElement} */ (byId("sentence"));
    field.value = `${field.value.trim() || "Tap"} ${name}`;
    field.focus();
  };
  return button({ className: "chip name", title: "Put it in a new step", onclick: use }, stepText(name));
}

export const checkChip = (text, onclick) => button({ className: "chip check", onclick }, picture("symbol", "plus"), stepText(text));

function inspectorContent() {
  if (!inspection.found) return [make("p", { className: "muted" }, "Point at anything on the screen. Click to hold it here.")];
  const [top, ...beneath] = inspection.found;
  if (!top) return [make("p", { className: "muted" }, "There is nothing here that a step can name. What is hidden or transparent is no element at all.")];
  const row = (title, ...content) => make("div", {}, make("dt", {}, title), make("dd", { className: "chips" }, ...content));
  const state = make("span", { className: `tag ${top.visible ? "passed" : "caution"}` }, top.visible ? "Visible" : "Not visible");
  const hint = make("span", { className: "muted hint" }, inspection.pinned ? "Held. Click the screen to let go." : "Click to hold it.");
  return [
    make("h2", {}, stepText(top.summary), state, hint),
    top.problem && make("p", { className: "caution status" }, top.problem),
    make("dl", {},
      row("Call it", ...(top.names.length ? top.names.map(nameChip) : ["No words tell it from the others. Give it a label or an id."])),
      top.checks.length > 0 && row("Check it", ...top.checks.map((text) => checkChip(text, () => studio.request("add", { text })))),
      ...beneath.filter(({ problem }) => problem).map(({ summary, problem }) => row("Also here", make("p", {}, stepText(summary), `. ${problem}`))),
    ),
  ];
}

function setMode(mode) {
  Object.assign(inspection, { on: mode === "inspect", pinned: false, found: null });
  if (mode !== "inspect") studio.request("record", { on: mode === "record" });
  studio.changed();
}

for (const mode of ["record", "use", "inspect"]) byId(`mode-${mode}`).onclick = () => setMode(mode);
for (const key of byId("keys").children) key.onclick = () => player.send({ type: "key", key: key.dataset.key });
byId("pointer").onpointermove = (event) => inspection.pinned || inspectAt(event);
byId("pointer").onclick = (event) => {
  inspection.pinned = !inspection.pinned || /** @type {PointerEvent} */ (event).pointerType === "touch";
  inspectAt(event);
};
player.canvas.addEventListener("pointerdown", () => studio.refusal && studio.refuse(""));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !inspection.on) return;
  inspection.on = false;
  studio.changed();
});
player.on("refused", ({ message }) => studio.refuse(message));
player.on("state", () => studio.changed());
player.on("picture", ({ width, height }) => byId("frame").style.setProperty("--shape", `${width / height}`));

studio.onChange(() => {
  const { recording, activity, device } = studio.state ?? {};
  const mode = inspection.on ? "inspect" : recording ? "record" : "use";
  const isIdle = Boolean(device && !activity && !studio.problem);
  for (const name of ["record", "use", "inspect"]) Object.assign(byId(`mode-${name}`), { ariaPressed: `${name === mode}`, disabled: !isIdle });
  for (const key of byId("keys").children) Object.assign(key, { hidden: !player.state?.keys.includes(key.dataset.key), disabled: !isIdle });
  byId("frame").dataset.mode = isIdle ? mode : "busy";
  byId("pointer").hidden = !(inspection.on && isIdle);
  byId("device-name").textContent = device?.name ?? byId("device-name").textContent;
  const waiting = activity ? `${activity}…` : device ? "Waiting for a picture…" : "The app is not open. Restart it.";
  showText("curtain", studio.problem ? "No connection" : studio.state ? waiting : "Connecting…");
  byId("inspector").hidden = !inspection.on;
  redraw(byId("inspector"), [inspection.found, inspection.pinned], inspectorContent);
  drawOutlines();
});
