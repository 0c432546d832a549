// Reads a person's pointer, wheel, keys and paste on a canvas as the stream's messages.

const SLOP_PIXELS = 8;
const HOLD_MS = 500;
const DOUBLE_CLICK_MS = 250;
const WHEEL_INTERVAL_MS = 220;
const KEYS = {
  Enter: "enter", Backspace: "backspace", Delete: "delete", Tab: "tab", Escape: "escape",
  ArrowUp: "dpad_up", ArrowDown: "dpad_down", ArrowLeft: "dpad_left", ArrowRight: "dpad_right",
};

const isNear = (event, other) => Math.hypot(event.clientX - other.clientX, event.clientY - other.clientY) <= SLOP_PIXELS;

// `send` answers whether the message went. `drawGesture(from, to)` gets fractions of the canvas, or nothing at the end.
// While `readsDoubleClicks()`, a tap is held back for a moment, since a second click would make it a double tap.
export function readGestures(canvas, { allowed, readsDoubleClicks, send: sendNow, drawGesture, signal }) {
  const on = (target, type, handler) => target.addEventListener(type, (event) => allowed() && handler(event), { signal, passive: false });
  let press = null, wheeledAt = -Infinity, heldTap = null;

  function sendHeldTap() {
    if (!heldTap) return;
    clearTimeout(heldTap.timer);
    sendNow(heldTap.message);
    heldTap = null;
  }
  function send(message) {
    sendHeldTap();
    return sendNow(message);
  }
  function tap(event, at) {
    if (heldTap && isNear(event, heldTap.event)) {
      heldTap.message.type = "double_tap";
      return sendHeldTap();
    }
    sendHeldTap();
    heldTap = { event, message: { type: "tap", ...at }, timer: setTimeout(sendHeldTap, DOUBLE_CLICK_MS) };
    if (!readsDoubleClicks()) sendHeldTap();
  }

  function fractions(event) {
    const box = canvas.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height].map((part) => Math.min(1, Math.max(0, part)));
  }
  /** @type {(at: number[], size: { width: number, height: number }) => { x: number, y: number, width: number, height: number }} */
  const place = ([across, down], { width, height }) => ({ x: across * width, y: down * height, width, height });

  on(canvas, "pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    clearTimeout(heldTap?.timer); // The end of this press decides.
    // The size is that of the picture under the finger as it lands: the device may turn before it lifts.
    press = { event, from: fractions(event), size: { width: canvas.width, height: canvas.height }, movedAt: null };
    drawGesture(press.from, press.from);
  });
  on(canvas, "pointermove", (event) => {
    if (event.pointerId !== press?.event.pointerId) return;
    if (!isNear(event, press.event)) press.movedAt ??= event.timeStamp;
    drawGesture(press.from, fractions(event));
  });
  on(canvas, "pointerup", (event) => {
    if (event.pointerId !== press?.event.pointerId) return;
    const { from, size, movedAt } = press;
    const held = (movedAt ?? event.timeStamp) - press.event.timeStamp >= HOLD_MS;
    if (movedAt === null) return held ? send({ type: "long_press", ...place(from, size) }) : tap(event, place(from, size));
    const to = place(fractions(event), size);
    const ms = Math.round(Math.min(1500, Math.max(80, event.timeStamp - movedAt)));
    send({ type: held ? "drag" : "swipe", ...place(from, size), to_x: to.x, to_y: to.y, ms });
  });
  function release() {
    press = null;
    drawGesture();
  }
  canvas.addEventListener("lostpointercapture", release, { signal });
  for (const type of ["blur", "pointercancel"]) canvas.addEventListener(type, sendHeldTap, { signal });
  on(canvas, "contextmenu", (event) => event.preventDefault());

  on(canvas, "wheel", (event) => {
    if (event.ctrlKey) return; // The page's own zoom.
    event.preventDefault();
    const { deltaX, deltaY } = event;
    if (event.timeStamp - wheeledAt < WHEEL_INTERVAL_MS || !(deltaX || deltaY)) return;
    wheeledAt = event.timeStamp;
    const direction = Math.abs(deltaX) > Math.abs(deltaY) ? (deltaX > 0 ? "right" : "left") : deltaY > 0 ? "down" : "up";
    send({ type: "scroll", direction, ...place(fractions(event), canvas) });
  });

  on(canvas, "keydown", (event) => {
    const shortcut = event.metaKey || (event.ctrlKey && !event.getModifierState("AltGraph"));
    if (shortcut || (event.key === "Tab" && event.shiftKey)) return; // Shift+Tab is the way out by keyboard.
    if (Object.hasOwn(KEYS, event.key)) send({ type: "key", key: KEYS[event.key] });
    else if ([...event.key].length === 1) send({ type: "text", text: event.key });
    else return;
    event.preventDefault();
  });
  // A canvas is not editable, so the browser aims a paste at the document.
  on(canvas.ownerDocument, "paste", (event) => {
    const text = event.clipboardData.getData("text/plain");
    if (canvas.ownerDocument.activeElement !== canvas || !text) return;
    event.preventDefault();
    send({ type: "text", text });
  });
}
