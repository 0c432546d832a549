from datetime import UTC, datetime

from gateway.scheduler.app_log import app_log_entries
from gateway.sessions.event_log import SessionLogEntry
from tests.gateway.api_client import one_database, read, run

ENDED = datetime(2026, 12, 31, 23, 50, tzinfo=UTC)


def test_logcat_in_another_zone_and_year_gets_its_times_in_utc():
    log = "--- beginning of main\n01-01 05:17:00.000 7 7 W Shop: slow\n01-01 05:19:58.500 7 7 E Shop: boom\n\tat Pay"
    assert [(f"{line.at:%d %H:%M:%S}", line.level) for line in app_log_entries(log, ENDED)] == [
        ("31 23:50:00", "debug"),
        ("31 23:47:00", "warning"),
        ("31 23:49:58", "error"),
        ("31 23:49:58", "debug"),
    ]


def test_a_line_whose_time_cannot_be_read_is_kept_whole():
    line = "2026-99-01T00:00:00.000+00:00 error: x"
    assert app_log_entries(line, ENDED) == [SessionLogEntry(ENDED, "debug", "app", line)]


@one_database
async def test_a_console_line_has_the_time_at_which_it_was_logged(start_gateway, start_pod, site):
    gateway = await start_gateway()
    await gateway.add_pod(await start_pod())
    page = site.page("<p>Shop</p><script>console.warn('early')</script>")
    id = await run(gateway, 'Verify "Shop" is visible', "Wait 1 second", url=page)
    lines = {line["text"]: line for line in (await read(gateway, f"sessions/{id}/logs"))["logs"]}
    early, check = lines["warning: early"], next(line for text, line in lines.items() if text.startswith("2. "))
    assert early["level"] == "warning"
    assert datetime.fromisoformat(early["at"]) < datetime.fromisoformat(check["at"])
