"""Runs `tapproof studio`, and uses its page as a person does: by pointer and keyboard alone."""

import asyncio
import os
import re
import signal
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from agent_pod.devices.browser.discovery import find_browser
from tests.tapproof.command import TAPPROOF, environment

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)

# Where an element is, by the studio's own completions. A person sees that in the picture.
_FIND = """async ([summary, nth]) => {
  const socket = new WebSocket(`ws://${location.host}/studio?token=${sessionStorage.getItem("/")}`);
  await new Promise((resolve) => (socket.onopen = resolve));
  socket.send(JSON.stringify({ type: "complete", number: 1 }));
  let size;
  const answer = await new Promise((resolve, reject) => (socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "reply") message.error ? reject(new Error(message.error)) : resolve(message.answer);
    else size = message.device.size;
  }));
  socket.close();
  const [left, top, right, bottom] = answer.filter((one) => one.summary.startsWith(summary))[nth]?.bounds ?? [];
  if (left === undefined) return answer.map((one) => one.summary).join("; ");
  return [(left + right) / 2 / size[0], (top + bottom) / 2 / size[1]];
}"""


class StudioUser:
    def __init__(self, page):
        self.page = page

    async def place_of(self, summary, nth=0):
        """Wait until the element is in view and has stopped moving, and return its place on the page."""
        earlier = None
        for _ in range(PATIENCE_MS // 1000):
            place = await self.page.evaluate(_FIND, [summary, nth])
            if place == earlier and isinstance(place, list):
                box = await self.page.locator("canvas").bounding_box()
                return box["x"] + place[0] * box["width"], box["y"] + place[1] * box["height"]
            earlier = place
            await asyncio.sleep(0.15)
        raise AssertionError(f"{summary} is not among: {place}")

    async def click(self, summary, nth=0):
        await expect(self.page.locator(".player[data-format].touchable")).to_be_visible()
        await self.page.mouse.click(*await self.place_of(summary, nth))

    async def fill(self, summary, text):
        await self.click(summary)
        await self.page.keyboard.type(text)

    async def scroll_down(self, times):
        for _ in range(times):
            await self.page.mouse.wheel(0, 120)
            await asyncio.sleep(0.5)

    async def press(self, name):
        await self.page.get_by_role("button", name=name, exact=True).click()

    async def check(self, text):
        """Click a check that is on offer."""
        await self.page.locator("#checks").get_by_role("button", name=text, exact=True).click()
        await expect(self.page.locator("#steps .text").last).to_have_text(text)

    async def expect_steps(self, *texts):
        await expect(self.page.locator("#steps .text")).to_have_text(list(texts))

    async def run_all(self, summary="Passed"):
        await self.press("Run all")
        await expect(self.page.locator("#summary")).to_contain_text(summary)

    async def save(self):
        await self.press("Save")
        await expect(self.page.locator("#saved")).to_have_text("Saved")


async def fill_the_basket(user):
    """Sign in to the demo shop, add two things, and check the total. It suits the browser and the virtual phone."""
    await user.fill('field "Email"', "ada@example.com")
    await user.fill('field "Password"', "correct-horse-42")
    await user.click('button "Sign in"')
    await user.check('Verify "Welcome back" is visible')
    await user.click('button "Add"')
    await user.check('Verify the toast says "Added to basket"')
    await user.click('button "Add"', 1)
    await user.click('button "Basket')
    await user.check('Verify "Total: $36.00" is visible')


@asynccontextmanager
async def open_studio(folder, *arguments, **env):
    """Yield a user of the page. Leaving fails if the page threw an error, or if the command does not exit with 0."""
    process = await asyncio.create_subprocess_exec(
        *TAPPROOF, "studio", *map(str, arguments), cwd=folder, env=environment(**env), stdout=asyncio.subprocess.PIPE
    )
    try:
        link = await anext(
            found[0] async for line in process.stdout if (found := re.search(rb"http\S+#token=\S+", line))
        )
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=find_browser(os.environ))
            page = await browser.new_page(viewport={"width": 1280, "height": 860})
            page.set_default_timeout(PATIENCE_MS)
            errors = []
            page.on("pageerror", errors.append)
            await page.goto(link.decode())
            try:
                yield StudioUser(page)
            except Exception as error:
                error.add_note(await page.locator(".journey").inner_text())
                raise
            assert errors == []
    finally:
        if process.returncode is None:
            process.send_signal(signal.SIGINT)
        await process.communicate()
    assert process.returncode == 0
