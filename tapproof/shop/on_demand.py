"""The shop for a gateway's dashboard: started at the first click, and kept until the gateway ends."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from fronts.intake import Asked, read_request
from tapproof.shop.server import JOURNEYS, PASSWORD, serve_shop

_DEFECTS = {"sound": (), "broken": ("wrong-total",)}


@contextmanager
def shops_on_demand() -> Iterator[Callable[[str], Asked]]:
    urls: dict[str, str] = {}
    turn = threading.Lock()

    def checkout(shop: str) -> Asked:
        with turn:
            if shop not in urls:
                urls[shop] = running.enter_context(serve_shop(_DEFECTS[shop]))
        values = {"env": {"SHOP_URL": urls[shop]}, "secrets": {"PASSWORD": PASSWORD}}
        return read_request(
            SimpleNamespace(defaults={"platform": "web"}),
            journey=(JOURNEYS / "checkout.journey.yaml").read_text(encoding="utf-8"),
            options={"name": f"Checkout, on the {shop} shop", **values},
        )

    with ExitStack() as running:
        yield checkout
