// The live screen. It only shows until somebody takes over, so that a stray click cannot touch a run.
import { Player } from "../player.js";
import { ACCESS_CHANGED } from "./live.js";
import { byId, part, toast, onRender } from "./page.js";
import { openRecorder } from "./recorder.js";

let shown = null;

function mount(root) {
  const viewport = root.querySelector(".player"), player = new Player(viewport, () => root.dataset.stream);
  let taken = false, state = {}, recorder = null;

  function draw() {
    const touching = taken && Boolean(state.can_touch);
    viewport.inert = !touching;
    player.readsDoubleClicks = Boolean(recorder?.isOn);
    root.classList.toggle("taken-over", touching);
    part(root, "take").hidden = touching || !state.can_touch;
    part(root, "leave").hidden = part(root, "controls").hidden = !touching;
    part(root, "record").hidden = !touching || Boolean(recorder?.isOn);
    part(root, "open").hidden = !state.can_open;
    for (const button of part(root, "keys").children) button.hidden = !state.keys?.includes(button.dataset.key);
    part(root, "note").textContent = (state.live && state.note) || (state.secrets ? "The live picture does not hide this run’s secrets." : "");
  }

  player.on("state", (detail) => {
    // A new run, or one that has been handed back, is not theirs any more.
    if (detail.run_id !== state.run_id || (state.phase === "awaiting_human" && detail.phase !== state.phase)) taken = false;
    state = detail;
    if (!state.live) recorder?.end();
    part(root, "why").textContent = state.live ? "Waiting for a picture…" : state.note || (state.run_id ? "Waiting for the device…" : "Nothing is running.");
    draw();
  });
  player.on("closed", ({ code, reason, retrying }) => {
    if (code === ACCESS_CHANGED) shown.root = undefined; // If they are still signed in, the next refresh opens it again.
    state = {};
    recorder?.end();
    part(root, "why").textContent = retrying ? "The picture was lost. Trying again…" : reason || "The view has ended.";
    draw();
  });
  player.on("refused", ({ message }) => toast(message));
  player.on("recording", (message) => {
    recorder?.show(message);
    draw();
  });

  part(root, "record").onclick = () => {
    const send = (fields) => player.send({ type: "record", ...fields });
    if (send({ do: "start" })) recorder = openRecorder(part(root, "recorder"), send);
    draw();
    player.canvas.focus();
  };
  part(root, "open").onclick = () => player.send({ type: "open" });
  part(root, "take").onclick = () => {
    taken = true;
    draw();
    player.canvas.focus();
  };
  part(root, "leave").onclick = () => {
    if (recorder?.isOn) player.send({ type: "record", do: "stop" });
    // Over the socket, it comes after the touches that are still on their way. A note needs the API.
    const note = /** @type {HTMLInputElement} */ (byId("note"));
    if (note?.value.trim()) /** @type {HTMLFormElement} */ (byId("hand-back")).requestSubmit();
    else if (state.phase === "awaiting_human") player.send({ type: "hand_back" });
    taken = false;
    draw();
    part(root, "take").focus();
  };
  part(root, "keys").onclick = ({ target }) => target.dataset.key && player.send({ type: "key", key: target.dataset.key });
  part(root, "typing").onsubmit = (event) => {
    event.preventDefault();
    const [field] = event.target.elements;
    if (field.value && player.send({ type: "text", text: field.value })) field.value = "";
  };
  function close() {
    player.close();
    recorder?.end();
  }
  return { root, close };
}

onRender(() => {
  const root = document.querySelector("[data-stream]");
  if (root === (shown ? shown.root : null)) return;
  shown?.close();
  shown = root && mount(root);
});
