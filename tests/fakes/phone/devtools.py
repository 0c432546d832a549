"""The DevTools server of a process whose WebViews are debuggable: a list of pages, and a WebSocket to each."""

import asyncio
import json
import re
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from websockets.frames import Opcode
from websockets.server import ServerProtocol

UNUSED_VIEW = {"attached": False, "never_attached": True, "visible": True, "screenX": 0, "screenY": 0, "empty": True}


def socket_name(task):
    return f"localabstract:webview_devtools_remote_{task.pid}"


async def serve(android, task, stream):
    with suppress(asyncio.IncompleteReadError):
        while True:  # The connection is kept alive.
            head = await stream.reader.readuntil(b"\r\n\r\n")
            path = head.split()[1].decode()
            if not re.search(rb"\r\nHost: (localhost|[\d.]+)(:\d+)?\r\n", head):
                _answer(stream, "500 Internal Server Error", "Host header is not an IP address or localhost.")
            elif path in ("/json", "/json/list"):
                _answer(stream, "200 OK", json.dumps(_targets(android, task), indent=3))
            elif b"\r\nOrigin:" in head:
                _answer(stream, "403 Forbidden", "Rejected an incoming WebSocket connection")
            elif path == f"/devtools/page/{task.id:032X}":
                return await _converse(android, task, stream, head)
            else:
                _answer(stream, "500 Internal Server Error", "No such target id")


def _answer(stream, status, body):
    stream.write(f"HTTP/1.1 {status}\r\nContent-Length:{len(body)}\r\n\r\n{body}".encode())


def _targets(android, task):
    left, top, right, bottom = task.view.bounds
    view = {"attached": True, "never_attached": False, "visible": task is android.activities.front, "empty": False}
    view |= {"screenX": left, "screenY": top, "width": right - left, "height": bottom - top}
    targets = [
        ("F" * 32, "service_worker", ""),
        ("E" * 32, "page", json.dumps(UNUSED_VIEW)),
        ("D" * 32, "page", json.dumps(view | {"visible": False})),
        (f"{task.id:032X}", "page", json.dumps(view)),
    ]
    return [
        {"description": about, "id": name, "type": kind, "webSocketDebuggerUrl": f"ws://localhost/devtools/page/{name}"}
        for name, kind, about in targets
    ]


async def _converse(android, task, stream, head):
    protocol = ServerProtocol(max_size=None)
    protocol.receive_data(head)
    protocol.send_response(protocol.accept(protocol.events_received()[0]))
    stream.write(b"".join(protocol.data_to_send()))
    with suppress(PlaywrightError):
        session = await task.view.new_session()
        while data := await stream.reader.read(65536):
            protocol.receive_data(data)
            for frame in protocol.events_received():
                if frame.opcode is not Opcode.TEXT or android.activities.find(task.app.package) is not task:
                    return
                if "devtools_silent" not in android.faults:
                    for message in ({"method": "Page.frameResized", "params": {}}, await _run(session, frame.data)):
                        protocol.send_text(json.dumps(message).encode())
                    stream.write(b"".join(protocol.data_to_send()))


async def _run(session, text):
    command = json.loads(bytes(text))
    try:
        return {"id": command["id"], "result": await session.send(command["method"], command.get("params"))}
    except PlaywrightError as error:
        return {"id": command["id"], "error": {"code": -32000, "message": error.message}}
