"""The baseline of `bench.startup journey`: a Playwright script that imports nothing else, and takes no screenshots."""

import json
import os
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

plan = json.loads(Path(sys.argv[1]).read_text())
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=os.environ["BROWSER_PATH"], args=plan["switches"])
    page = browser.new_page(
        viewport={"width": plan["size"][0], "height": plan["size"][1]},
        device_scale_factor=plan["density"],
        is_mobile=True,
        has_touch=True,
        reduced_motion="reduce",
    )
    page.goto(plan["url"], wait_until="domcontentloaded")
    field = page.get_by_placeholder("What needs to be done?")
    for action, text in plan["steps"]:
        if action == "fill":
            field.fill(text)
        elif action == "enter":
            field.press("Enter")
        elif action == "tick":
            page.get_by_role("listitem").filter(has_text=text).get_by_role("checkbox").tap()
        else:
            expect(page.get_by_text(text, exact=True)).to_be_visible()
    browser.close()
