// Answers the questions of the isolated world and of Python, and starts listening.

const ANSWERS = {
  nodes: tellNodes, input: noteInput, pendingWork, checkingValidity: () => checkingValidity > 0,
  sendMessage: () => releaseMessage(true), dropMessage: () => releaseMessage(false),
  hide: () => setHidden(true),
  show() {
    noteInput(); // What the page does on coming back is the work of the action that brought it.
    setHidden(false);
  },
};

function answer(event) {
  const detail = stringify(ANSWERS[event.detail]() ?? null);
  original.dispatchEvent.call(window, new original.CustomEvent("tapproof-answer", { detail }));
}

// A key fires `keydown` and then `beforeinput`. What the page began on the first is still that key's work.
let keyIsDown = false;
function onInput({ isTrusted, type }) {
  if (isTrusted && type !== "keyup" && !(type === "beforeinput" && keyIsDown)) noteInput();
  if (isTrusted) keyIsDown = type === "keydown";
}
const onLoad = () => Object.assign(reaction, { requestsUntil: Infinity, timersUntil: Infinity });

function listen() {
  original.addEventListener.call(window, "tapproof-question", answer);
  original.addEventListener.call(window, "DOMContentLoaded", onLoad, true);
  original.addEventListener.call(window, "message", noteMessage, true);
  for (const type of ["pointerdown", "keydown", "beforeinput", "keyup"]) original.addEventListener.call(window, type, onInput, true);
}

listen();
new MutationObserver(listen).observe(document, { childList: true }); // `document.open` removes all listeners.
