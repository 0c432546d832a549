"""Records three journeys in the studio, repeats each saved file, and runs it on a broken twin of its app.

python -m bench.studio [shop] [ionic] [phone] [--repeat N]
"""

import argparse
import asyncio
import json
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.mutants.install import node_modules
from tapproof.demo.server import serve_shop
from tests.fakes.phone.adb_server import AdbServer
from tests.fakes.phone.apps import shop_app
from tests.fakes.phone.chromium import Chromium
from tests.fakes.phone.phone import Phone
from tests.support.live_frames import scrcpy_settings
from tests.support.studio import StudioUser, fill_the_basket, open_studio
from tests.tapproof.command import tapproof

FILE = "recorded.journey.yaml"
IONIC = "@ionic/core@9.1.0"


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def _serve_ionic(folder: Path) -> Iterator[str]:
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("ionic.html"), folder / "index.html")
    (folder / "ionic").symlink_to(node_modules([IONIC]) / "@ionic/core")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


async def _check_out(user: StudioUser) -> None:
    await fill_the_basket(user)
    await user.click('button "Checkout"')
    await user.fill('field "Full name"', "Ada Lovelace")
    await user.fill('field "Address"', "12 Analytical Row")
    await user.click('select "Country"')
    await user.click('option "United Kingdom"')
    await user.fill('field "Card number"', "4242424242424242")
    await user.click("checkbox")
    await user.click('button "Place order"')
    await user.check('Verify "Thank you for your order" is visible')


async def _book_a_table(user: StudioUser) -> None:
    await user.fill('field "Name"', "Ada")
    await user.fill('field "Booking password"', "analytical-engine")
    for summary in ('button "Guests"', 'radio "Four"', 'button "OK"', 'radio "Terrace"', 'switch "Remind me"'):
        await user.click(summary)
    await user.fill('field "Wishes"', "A quiet corner")
    await user.scroll_down(times=3)
    await user.click("checkbox")
    await user.click('button "Book"')
    await user.check('Verify "Four guests on the terrace, for Ada" is visible')


def _record(folder: Path, use, *target: str, **env: str) -> None:
    async def record() -> None:
        async with open_studio(folder, FILE, *target, **env) as user:
            await use(user)
            await user.press("Keep in .env")
            await user.save()

    asyncio.run(record())
    print((folder / FILE).read_text(), flush=True)


def _run(folder: Path, label: str, *arguments: object, **env: str) -> None:
    runs = json.loads(tapproof(folder, "run", FILE, "--json", *arguments, **env).stdout)["runs"]
    others = {f"{run['status']}: {run['summary']}" for run in runs if run["status"] != "passed"}
    passed = sum(run["status"] == "passed" for run in runs)
    print(f"{label}: {passed} of {len(runs)} passed.", *others, flush=True)


def shop(folder: Path, repeat: int) -> None:
    with serve_shop() as url, serve_shop(["wrong-total"]) as broken:
        _record(folder, _check_out, "--url", url)
        _run(folder, "The shop", "--repeat", repeat)
        _run(folder, "Its broken twin", "--url", broken)


def ionic(folder: Path, repeat: int) -> None:
    with _serve_ionic(folder / "site") as url:
        _record(folder, _book_a_table, "--url", url)
        _run(folder, "The Ionic form", "--repeat", repeat)
        _run(folder, "Its broken twin", "--url", f"{url}?broken")


def phone(folder: Path, repeat: int) -> None:
    with serve_shop() as url, serve_shop(["wrong-total"]) as broken, AdbServer() as adb, Chromium() as chromium:
        with Phone(adb, chromium, apps=[shop_app(url)]) as device:
            env = adb.env | scrcpy_settings(folder) | {"ADB_SERIAL": device.serial}
            _record(folder, fill_the_basket, "--app", shop_app(url).package, **env)
            _run(folder, "The virtual phone", "--repeat", repeat, **env)
        with Phone(adb, chromium, apps=[shop_app(broken)]) as device:
            _run(folder, "Its broken twin", ADB_SERIAL=device.serial, **adb.env)


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (shop, ionic, phone)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", default=list(trials))
    parser.add_argument("--repeat", type=int, default=20)
    options = parser.parse_args()
    for name in options.trials:
        with tempfile.TemporaryDirectory() as scratch:
            trials[name](Path(scratch), options.repeat)
