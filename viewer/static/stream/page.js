// The page around the player.
import { Player } from "../player.js";
import { takeToken } from "../token.js";

const REFUSAL_MS = 5000;
const PHASES = { queued: "Queued", booting: "Starting", initializing: "Starting", awaiting_human: "Needs you", analyzing: "Finishing" };
const ENDINGS = {
  1000: ["stopped", "The view has ended"],
  4401: ["error", "This link does not work"],
  4503: ["error", "The live view is off"],
};
const byId = (id) => document.getElementById(id);

function show(id, text) {
  const node = byId(id);
  if (node.textContent !== (text ?? "")) node.textContent = text;
  (node.closest(".facts > div") ?? node).hidden = !text;
}

function status(text, tone) {
  byId("status").textContent = text;
  byId("status").className = `tag ${tone}`;
}

function showPlaceholder(sign, headline, why) {
  byId("curtain").className = `placeholder ${sign === "error" ? sign : ""}`;
  byId("sign").setAttribute("href", `#icon-${sign}`);
  show("headline", headline);
  show("why", why);
}

function showState(state) {
  const asked = state.phase === "awaiting_human";
  show("device", state.device);
  show("run", state.run_id);
  show("role", { viewer: "Watch and touch", observer: "Watch only" }[state.role]);
  show("note", state.note);
  show("question", state.question);
  if (!state.live) show("format", "");
  byId("secrets").hidden = !state.secrets;
  byId("open").hidden = !state.can_open;
  byId("ask").hidden = !asked;
  byId("hand-back").hidden = state.role !== "viewer";
  byId("keys").hidden = byId("controls").hidden = !state.can_touch;
  for (const button of byId("keys").children) button.hidden = !state.keys?.includes(button.dataset.key);
  document.title = `${asked ? "Needs you · " : ""}Live view · Tapproof`;
}

const token = takeToken();
const player = new Player(byId("player"), () => `stream?${new URLSearchParams({ token })}`);

player.on("state", (state) => {
  showState(state);
  status(PHASES[state.phase] ?? (state.live ? "Live" : "Idle"), state.phase === "awaiting_human" ? "caution" : state.live ? "passed" : "");
  if (state.live) showPlaceholder("timed_out", "Waiting for a picture", "");
  else if (state.phase === "analyzing") showPlaceholder("stopped", "The run is finishing", "It has given up the device.");
  else if (state.run_id) showPlaceholder("timed_out", "Waiting for the device", "The picture appears when the run begins.");
  else showPlaceholder("stopped", "Nothing is running", "The picture appears when a run or an agent takes the device.");
});

player.on("picture", ({ format }) => show("format", { h264: "H.264", jpeg: "JPEG" }[format]));

player.on("closed", ({ code, reason, retrying }) => {
  showState({});
  status(retrying ? "Reconnecting" : "Closed", retrying ? "caution" : code === 1000 ? "" : "failed");
  if (retrying) showPlaceholder("timed_out", "The connection was lost", `${reason} Trying again.`.trim());
  else showPlaceholder(...ENDINGS[code], reason);
});

let refusalTimer = 0;
player.on("refused", ({ message }) => {
  byId("refusal").textContent = message;
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => (byId("refusal").textContent = ""), REFUSAL_MS);
});

for (const button of byId("keys").children) button.addEventListener("click", () => player.send({ type: "key", key: button.dataset.key }));
byId("open").addEventListener("click", () => player.send({ type: "open" }));
byId("hand-back").addEventListener("click", () => player.send({ type: "hand_back" }));
byId("typing").addEventListener("submit", (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("text"));
  if (field.value && player.send({ type: "text", text: field.value })) field.value = "";
});
