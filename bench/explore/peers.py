"""Runs gremlins.js and Bombadil with their default actions, in the Chromium and at the size that Tapproof uses."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from time import monotonic
from urllib.parse import urlsplit

from playwright.async_api import Error, async_playwright

from agent_pod.devices.browser.profiles import find_profile
from bench.mutants.install import node_modules

PACKAGES = ["@antithesishq/bombadil@0.7.0", "gremlins.js@2.2.0"]
# Its gizmo would end the attack after ten errors, so only the mogwai that answers dialogs is kept.
# A gremlin that throws ends the attack too, and a new one then begins.
_UNLEASH = """
addEventListener("load", async () => {
  const logger = { log() {}, info() {}, warn() {}, error() {} };
  for (;;) await gremlins.createHorde({ mogwais: [gremlins.mogwais.alert()], logger }).unleash().catch(() => {});
});
"""


async def run_gremlins(url: str, seconds: float, _: Path) -> None:
    """It lives in one page, so it is let loose again in each. Whenever it has left the app, it is brought back."""
    library = (node_modules(PACKAGES) / "gremlins.js/dist/gremlins.min.js").read_text()
    width, height = find_profile(None).size
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=os.environ["BROWSER_PATH"])
        page = await browser.new_page(viewport={"width": width, "height": height}, is_mobile=True, has_touch=True)
        await page.add_init_script(f"{library}\n;{_UNLEASH}")
        deadline = monotonic() + seconds
        while monotonic() < deadline:
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(5):
                    is_in_app = urlsplit(page.url).netloc == urlsplit(url).netloc
                    if not (is_in_app and await page.evaluate("Boolean(document.querySelector('a, button, input'))")):
                        await page.goto(url)
            await asyncio.sleep(0.5)
        await browser.close()


async def run_bombadil(url: str, seconds: float, folder: Path) -> None:
    """If it ends before its time is up, it is started again."""
    program = node_modules(PACKAGES) / ".bin/bombadil"
    width, height = find_profile(None).size
    flags = f"--headless --no-sandbox --width {width} --height {height} --output-path-overwrite".split()
    environ = os.environ | {"CHROME": os.environ["BROWSER_PATH"], "HOME": str(folder)}
    deadline = monotonic() + seconds
    with (folder / "bombadil.log").open("w") as log:
        while (left := round(deadline - monotonic())) > 2:
            arguments = "browser", "test", url, *flags, "--time-limit", f"{left}s", "--output-path", folder / "trace"
            process = await asyncio.create_subprocess_exec(program, *arguments, env=environ, stdout=log, stderr=log)
            await process.wait()
