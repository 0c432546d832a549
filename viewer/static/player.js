// A device's live screen inside any element, with player.css. It knows nothing of the page around it.
//
//   const player = new Player(element, () => "wss://…/stream?token=…");
//
// Events, for `player.on(type, handler)`:
//   state    the server's word on the run, the device and the viewer's role
//   picture  {format, width, height}, after each picture is drawn
//   refused  {message}: an input was not carried out
//   recording  the steps that have been recorded, after `player.send({type: "record", do: "start"})`
//   closed   {code, reason, retrying}
import { H264Decoder, JpegDecoder, canDecodeH264, isJpeg } from "./decoders.js";
import { readGestures } from "./gestures.js";

const FINAL_CODES = new Set([1000, 4401, 4503]);
const MAX_RETRY_MS = 8000;
const MAX_DECODER_FAILURES = 3;
const SVG = "http://www.w3.org/2000/svg";

export class Player extends EventTarget {
  state = null;
  readsDoubleClicks = false; // It delays every tap a little, so only a page that records turns it on.
  canvas = document.createElement("canvas");
  #root; #address; #socket = null; #decoder = null; #retry = 0; #drops = 0; #decoderFailures = 0;
  #ended = new AbortController();

  // `address` is asked at each connection, so it can fetch a fresh token. If it fails, it is asked again later.
  constructor(root, address) {
    super();
    this.#root = root;
    this.#address = address;
    const overlay = document.createElementNS(SVG, "svg");
    const line = overlay.appendChild(document.createElementNS(SVG, "line"));
    overlay.setAttribute("aria-hidden", "true");
    this.canvas.setAttribute("role", "application");
    this.canvas.setAttribute("aria-label", "The device’s screen");
    root.classList.add("player");
    root.replaceChildren(this.canvas, overlay);
    readGestures(this.canvas, {
      allowed: () => this.touchable,
      readsDoubleClicks: () => this.readsDoubleClicks,
      send: (message) => this.send(message),
      signal: this.#ended.signal,
      drawGesture(from, to) {
        overlay.classList.toggle("pressed", Boolean(from));
        if (!from) return;
        for (const [index, part] of [...from, ...to].entries()) line.setAttribute(["x1", "y1", "x2", "y2"][index], `${part * 100}%`);
      },
    });
    this.#updateTouchable();
    this.#connect();
  }

  get touchable() {
    return Boolean(this.state?.can_touch);
  }

  /** @type {(type: "state" | "picture" | "refused" | "recording" | "closed", handler: (detail: any) => void) => void} */
  on(type, handler) {
    this.addEventListener(type, (event) => handler(/** @type {CustomEvent} */ (event).detail));
  }

  send(message) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(message));
    return open;
  }

  close() {
    this.#ended.abort();
    clearTimeout(this.#retry);
    this.#socket?.close();
    this.#decoder?.close();
  }

  async #connect() {
    const address = await Promise.resolve().then(this.#address).catch(() => null);
    if (!address) return this.#ended.signal.aborted || this.#closed({ code: 1006, reason: "" });
    const url = new URL(address, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    if (this.#decoderFailures >= MAX_DECODER_FAILURES || !(await canDecodeH264())) url.searchParams.set("format", "jpeg");
    if (this.#ended.signal.aborted) return;
    const socket = new WebSocket(url);
    this.#socket = socket;
    const options = { signal: this.#ended.signal };
    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => (typeof data === "string" ? this.#onMessage(JSON.parse(data)) : this.#decode(new Uint8Array(data))), options);
    socket.addEventListener("close", (event) => this.#closed(event), options);
  }

  #onMessage(message) {
    if (message.type === "state") {
      this.state = message;
      this.#drops = 0;
      if (!message.live) this.#clear();
      this.#updateTouchable();
    }
    this.#emit(message.type, message);
  }

  #decode(bytes) {
    const Decoder = isJpeg(bytes) ? JpegDecoder : H264Decoder;
    if (!(this.#decoder instanceof Decoder)) {
      this.#decoder?.close();
      const format = Decoder === JpegDecoder ? "jpeg" : "h264";
      this.#decoder = new Decoder((...picture) => this.#draw(format, ...picture), (broken) => this.#lost(broken));
    }
    this.#decoder.push(bytes);
  }

  #lost(broken) {
    if (broken && ++this.#decoderFailures >= MAX_DECODER_FAILURES) this.#socket.close(4000, "Switching to JPEG.");
    else this.send({ type: "key_frame" });
  }

  #draw(format, picture, width, height) {
    const { canvas } = this;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d").drawImage(picture, 0, 0, width, height);
    this.#root.style.setProperty("--aspect-ratio", width / height);
    this.#root.dataset.format = format;
    this.#emit("picture", { format, width, height });
  }

  #clear() {
    this.#decoder?.close();
    this.#decoder = null;
    this.canvas.getContext("2d").clearRect(0, 0, this.canvas.width, this.canvas.height);
    delete this.#root.dataset.format;
  }

  #updateTouchable() {
    this.#root.classList.toggle("touchable", this.touchable);
    this.canvas.tabIndex = this.touchable ? 0 : -1;
  }

  #closed({ code, reason }) {
    const retrying = !FINAL_CODES.has(code);
    this.state = null;
    this.#clear(); // An old picture would pass for a live one.
    this.#updateTouchable();
    if (retrying) this.#retry = setTimeout(() => this.#connect(), Math.min(MAX_RETRY_MS, 400 * 2 ** this.#drops++));
    this.#emit("closed", { code, reason, retrying });
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
