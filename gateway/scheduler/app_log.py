"""Turns a run's console or logcat into lines of its session's log, each with its own time and level."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from gateway.db.tables.sessions import Level
from gateway.sessions.event_log import MAX_LOG_LINES, SessionLogEntry

MAX_APP_LINES = MAX_LOG_LINES * 3 // 4
ZONE_STEP = timedelta(minutes=15)  # Every time zone is a multiple of this from UTC.
CLOCK_SKEW = timedelta(minutes=1)
_CONSOLE_TIME = re.compile(r"(\d{4}-\d\d-\d\dT[\d:.]+\+00:00) ")
_LOGCAT_TIME = re.compile(r"\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}")
# Logcat's priority letter, or the browser console's type.
_LEVELS: tuple[tuple[Level, re.Pattern[str]], ...] = (
    ("error", re.compile(r"^\W*(error|exception)\b|^[\d :.-]+ [EF] ", re.IGNORECASE)),
    ("warning", re.compile(r"^\W*warn(ing)?\b|^[\d :.-]+ W ", re.IGNORECASE)),
)


def _phone_time(line: str, ended: datetime) -> datetime | None:
    """Read logcat's time as if it were UTC. It has no year, so take the one that is nearest to the run."""
    times = []
    if found := _LOGCAT_TIME.match(line):
        for year in (ended.year - 1, ended.year, ended.year + 1):
            with suppress(ValueError):
                times.append(datetime.fromisoformat(f"{year}-{found[0]}").replace(tzinfo=UTC))
    return min(times, key=lambda time: abs(time - ended), default=None)


def app_log_entries(log: str, ended: datetime) -> list[SessionLogEntry]:
    """A line with no time has that of the line before it or, failing that, of the run's end."""
    lines = log.splitlines()[-MAX_APP_LINES:]
    # Logcat names no time zone. The phone's is the one that puts the last line just before the run's end.
    last = next(filter(None, (_phone_time(line, ended) for line in reversed(lines))), ended)
    to_utc = (ended + CLOCK_SKEW - last) // ZONE_STEP * ZONE_STEP
    entries = []
    at = ended
    for line in lines:
        text = line
        if found := _CONSOLE_TIME.match(line):
            with suppress(ValueError):
                at = datetime.fromisoformat(found[1])
                text = line[found.end() :]
        elif on_phone := _phone_time(line, ended):
            at = on_phone + to_utc
        level: Level = next((name for name, marks in _LEVELS if marks.search(text)), "debug")
        entries.append(SessionLogEntry(at, level, "app", text))
    return entries
