from protocol.actions import Launch, Tap
from protocol.device import DeviceSetup
from protocol.screen import Point


async def test_the_console_and_the_requests_are_logged_in_order(browser_host, site):
    script = "console.warn('Asking'); fetch('/nowhere?token=1').then(() => document.body.append('Answered'))"
    url = site.page(f'<button onclick="{script}" style="width:100%;height:300px">Ask</button>')
    async with browser_host.prepare(DeviceSetup(url=url)) as device:
        await device.perform(Launch())
        await device.observe()
        await device.perform(Tap(Point(200, 100)))
        while "Answered" not in str((await device.observe()).elements):
            pass
        entries = (await device.drain()).entries
    assert [(entry.severity, entry.text) for entry in entries[:3]] == [
        ("info", f"GET {url} was answered 200"),
        ("warning", "Asking"),
        ("error", f"GET {url.rpartition('/')[0]}/nowhere was answered 404"),
    ]
