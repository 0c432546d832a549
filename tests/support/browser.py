"""Helpers for tests that look inside the browser."""

import shutil

from agent_pod.devices.browser.frames import value_of


def full_browser():
    """The path of a browser that is not the headless shell, or None."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


async def evaluate_in_frame(tab, expression):
    """Evaluate in the own world of the tab's only iframe."""
    options = {"expression": expression, "returnByValue": True}
    for target in tab.target.children.values():
        return value_of(await target.session.send("Runtime.evaluate", options)).get("value")
    session = await tab.new_session()
    contexts = []
    session.on("Runtime.executionContextCreated", lambda event: contexts.append(event["context"]))
    await session.send("Runtime.enable")
    (inner,) = (c["id"] for c in contexts if c["auxData"]["isDefault"] and c["auxData"]["frameId"] != tab.target.id)
    return value_of(await session.send("Runtime.evaluate", options | {"contextId": inner})).get("value")
