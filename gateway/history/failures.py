"""Groups the sessions that went wrong in the same way."""

import re
from collections import defaultdict
from collections.abc import Iterable

from gateway.db.tables.sessions import SessionRow

_ORIGIN = re.compile(r"^[^\"`:]{1,200}:\d+: ")  # The file and line differ between journeys that meet the same bug.
_HINT = re.compile(r" (Nearest on screen|Nothing like it is on the screen|Did you mean)\b.*")
# A quotation is the app's or the test's own words. Outside of one, a long number or a duration differs between runs.
_QUOTED_OR_VARYING = re.compile(r"""("(?:[^"\\]|\\.)*")|[0-9a-f-]{16,}|\d{4,}|(?<=/)\d+|[\d.]+ m?s\b""")


def failure_message(summary: str) -> str:
    """Return what went wrong, without where the step was written and without hints."""
    return _HINT.sub("", _ORIGIN.sub("", summary, count=1))


def group_failures(rows: Iterable[SessionRow]) -> list[list[SessionRow]]:
    """Group by status, cause and message. The group that hits the most journeys comes first."""
    groups = defaultdict(list)
    for row in rows:
        pattern = _QUOTED_OR_VARYING.sub(lambda found: found[1] or "#", failure_message(row.detail))
        groups[row.status, row.cause, pattern].append(row)
    return sorted(groups.values(), key=lambda group: (-len({row.journey for row in group}), -len(group)))
