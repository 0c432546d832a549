"""The studio's sockets, and its page in a real browser."""

import json

import pytest
from playwright.async_api import expect
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from agent_pod.server.http_server import listen, serve_app
from endpoints.viewer_tokens import create_token
from tapproof.studio.server import build_studio_app, studio_token
from tests.fakes.memory.apps import Counter
from tests.support.studio import open_studio


async def reply_to(socket, request):
    await socket.send(request)
    return await anext(message async for text in socket if (message := json.loads(text))["type"] == "reply")


async def test_only_the_token_opens_a_socket_and_a_bad_request_changes_nothing(edit):
    person = await edit(Counter)
    with listen("127.0.0.1", 0) as listener:
        address = f"ws://127.0.0.1:{listener.getsockname()[1]}"
        async with serve_app(build_studio_app(person.editor), listener):
            for path in ("studio", "stream"):
                for token in ("", create_token("x" * 32, "local", "viewer", 60)):
                    async with connect(f"{address}/{path}?token={token}", proxy=None) as socket:
                        with pytest.raises(ConnectionClosed, match="4401"):
                            await socket.recv()
            async with connect(f"{address}/studio?token={studio_token(person.editor)}", proxy=None) as socket:
                for request in ("{", "[]", '{"type": "add"}', '{"number": 1, "type": "run", "start": -1, "stop": 1}'):
                    assert "cannot read this request" in (await reply_to(socket, request))["error"]
                added = await reply_to(socket, json.dumps({"number": 2, "type": "add", "text": 'Tap "More"'}))
    assert (added["answer"], person.steps) == (True, ['Tap "More"'])


@pytest.mark.full
async def test_a_journey_is_mended_inspected_and_added_to_on_the_page(tmp_path, site):
    url = site.page("""<button onclick="out.textContent = '<img src=x> saved'">Save</button><p id="out"></p>""")
    file = tmp_path / "a.journey.yaml"
    file.write_text(f'url: {url}\ntimeout: 1\nsteps:\n  # <b>First</b>\n  - Tap "Saves"\n')
    async with open_studio(tmp_path, file.name) as user:
        page = user.page
        await user.run_all("Step 1 failed")
        await user.press('Tap "Save"')
        await user.check('Verify "<img src=x> saved" is visible')
        await page.fill("#sentence", "tap sa")
        await page.get_by_role("option", name='Tap "Save"').click()
        await expect(page.locator("#steps .text")).to_have_count(3)
        await user.press("Inspect")
        await page.mouse.click(*await user.place_of('button "Save"'))
        await expect(page.locator("#inspector")).to_contain_text('the "Save" button')
        await user.press("More for step 3")
        await page.get_by_role("menuitem", name="Delete").click()
        await user.expect_steps('Tap "Save"', 'Verify "<img src=x> saved" is visible')
        await user.run_all()
        await user.save()
        await page.set_viewport_size({"width": 360, "height": 800})
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await expect(page.locator("main img, main b:text('First')")).to_have_count(0)
    assert file.read_text().endswith('  # <b>First</b>\n  - Tap "Save"\n  - Verify "<img src=x> saved" is visible\n')
