"""Parses WARM_POOL, which says how many pods of each kind to keep ready."""

import re
from collections.abc import Sequence

from fleet.provisioners.interface import DeviceKind
from formats.text import one_line
from protocol.errors import BadInput

MAX_WARM_PODS = 10_000
_ENTRY = re.compile(r"(?:(?P<name>[^=]+)=)?\s*(?P<count>[0-9]{1,9})")


def find_kind(name: str, kinds: Sequence[DeviceKind]) -> DeviceKind:
    """Find a kind by its profile. A platform's name gives that platform's default."""
    slug = re.sub(r"[\s_]+", "-", name.strip().lower())
    for kind in (*(one for one in kinds if str(one) == slug), *(one for one in kinds if one.platform == slug)):
        return kind
    remedy = f"Use one of: {', '.join(map(str, kinds))}." if kinds else "It has no PROVISIONER."
    raise BadInput(f"This gateway cannot start a device of the kind {one_line(name.strip(), 40)!r}.", remedy)


def parse_warm_pool(text: str, kinds: Sequence[DeviceKind]) -> dict[DeviceKind, int]:
    """Parse `2`, which is for the first kind, or `web=2,pixel-6=1`. With no `kinds`, only check the syntax."""
    pool: dict[DeviceKind, int] = {}
    for entry in filter(None, map(str.strip, text.split(","))):
        if not (found := _ENTRY.fullmatch(entry)) or int(found["count"]) > MAX_WARM_PODS:
            example = ",".join(f"{kind}=2" for kind in kinds[:2]) or "web=2"
            remedy = f"Write a number up to {MAX_WARM_PODS:,}, or one for each kind, such as {example}."
            raise BadInput(f"The warm pool cannot hold {one_line(entry, 40)!r}.", remedy)
        if kinds:
            if (kind := find_kind(found["name"], kinds) if found["name"] else kinds[0]) in pool:
                raise BadInput(f"The warm pool names {kind} twice.", "Keep one.")
            pool[kind] = int(found["count"])
    return pool
