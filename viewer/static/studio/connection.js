// The studio's socket. The server holds the journey, and sends its whole state at each change.
import { takeToken } from "../token.js";

const BAD_TOKEN = 4401;
const RECONNECT_MS = 1500;

class StudioConnection extends EventTarget {
  token = takeToken();
  state = null;
  problem = ""; // Why there is no connection.
  refusal = ""; // Why the last request was not carried out.
  #socket = null;
  #waiting = new Map();
  #requests = 0;

  connect() {
    const url = new URL(`studio?${new URLSearchParams({ token: this.token })}`, location.href);
    url.protocol = "ws";
    this.#socket = new WebSocket(url);
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = ({ code }) => {
      this.problem = code === BAD_TOKEN
        ? "This link does not work. Open the one that tapproof studio printed in your terminal."
        : "The studio has stopped. Start it again in your terminal, and open the new link.";
      for (const resolve of this.#waiting.values()) resolve({ error: this.problem });
      this.#waiting.clear();
      if (code !== BAD_TOKEN) setTimeout(() => this.connect(), RECONNECT_MS);
      this.changed();
    };
  }

  onChange(listener) {
    this.addEventListener("change", listener);
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  refuse(message) {
    this.refusal = message;
    this.changed();
  }

  /** Resolves to {answer} or {error}. */
  ask(type, values = {}) {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.resolve({ error: this.problem || "Not connected yet." });
    const number = ++this.#requests;
    this.#socket.send(JSON.stringify({ type, number, ...values }));
    return new Promise((resolve) => this.#waiting.set(number, resolve));
  }

  /** As `ask`, and the page shows an error. */
  async request(type, values = {}) {
    this.refuse("");
    const reply = await this.ask(type, values);
    if (reply.error && !this.problem) this.refuse(reply.error);
    return reply;
  }

  #receive(message) {
    if (message.type === "state") {
      this.state = message;
      this.problem = "";
      this.changed();
    } else {
      this.#waiting.get(message.number)?.(message);
      this.#waiting.delete(message.number);
    }
  }
}

export const studio = new StudioConnection();
