// Follows what the page sends over WebSockets. While requests are filtered, so is each message after a touch or key.

const FILTER_BINDING = "tapproofFilterMessage"; // See ../mocks.py.
const held = []; // Until the filter answers, which it does in order.

wrap(WebSocket.prototype, "send", (send, [data], socket) => {
  const askFilter = window[FILTER_BINDING];
  if (askFilter && reaction.inputAt && socket.readyState === WebSocket.OPEN) {
    const copy = data instanceof ArrayBuffer || ArrayBuffer.isView(data) ? structuredClone(data) : data;
    held.push({ socket, send: () => send(copy) });
    askFilter(`${socket.url} ${typeof data === "string" ? data : ""}`);
  } else send(data);
  awaitEvent(socket, ["message", "close"]);
});

wrap(WebSocket.prototype, "close", (close, parts, socket) => {
  const last = held.findLast((message) => message.socket === socket);
  if (last) last.close = () => close(...parts);
  else close(...parts);
});

function releaseMessage(isSent) {
  const message = held.shift();
  if (isSent) message?.send();
  else noteAnswer(message?.socket);
  message?.close?.();
}
