"""`tapproof demo`."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from contextlib import chdir, suppress
from pathlib import Path

from rich.console import Console

from tapproof.shop.defects import DEFECTS
from tapproof.shop.server import EMAIL, JOURNEYS, PASSWORD, serve_shop
from tapproof.suite import outputs
from tapproof.suite.jobs import Flags, Job, Planner
from tapproof.suite.loading import load
from tapproof.suite.session import Session
from tapproof.terminal import say, words

JOURNEY = Path("checkout.journey.yaml")
DEFECT = "wrong-total"


def _job(url: str, name: str) -> Job:
    flags = Flags({"name": name, "platform": "web"}, variables={"SHOP_URL": url, "PASSWORD": PASSWORD})
    with chdir(JOURNEYS):  # A failure then names the file, and not all of where Tapproof is installed.
        (job,) = Planner(flags, {}).jobs(load(JOURNEY).file, None)
    return job


def demo(defects: Sequence[str], out: Path, settings: Mapping[str, str]) -> int:
    console, defects = Console(highlight=False), defects or [DEFECT]
    with serve_shop() as sound, serve_shop(defects) as broken:
        jobs = [_job(sound, "Checkout, on the sound shop"), _job(broken, f"Checkout, with {', '.join(defects)}")]
        session = Session(out, settings, None, lambda blob: Path(blob.name), console)
        (first,), (second,) = asyncio.run(session.run(jobs))
    index = outputs.write_index(out, [first, second])
    if right := (first.status, second.status) == ("passed", "failed"):
        seeded = "; ".join(DEFECTS[defect].rstrip(".") for defect in defects)
        say(console, words(("\nBoth verdicts are right.", "bold green"), f" The seeded defect: {seeded}."))
    else:
        say(
            console, words(("\nExpected a pass and then a failure.", "bold red"), " `tapproof doctor` may say why not.")
        )
    say(console, words(f"Report: {index}"))
    return outputs.PASSED if right else outputs.OTHER


def serve(defects: Sequence[str], port: int) -> int:
    with serve_shop(defects, port) as url, suppress(KeyboardInterrupt):
        print(f"The shop is at {url}\nSign in as {EMAIL} with {PASSWORD}. Ctrl-C stops it.", flush=True)
        threading.Event().wait()
    return outputs.PASSED
