"""What the workspace's webhook is told."""

import html
import json
import re
from collections.abc import Mapping
from secrets import token_hex

from gateway.farm import Farm
from gateway.ids import SESSION
from gateway.outbox.deliveries import WEBHOOK, Parcel, put
from gateway.store.columns import now
from gateway.store.database import Tx
from gateway.store.tables.sessions import SessionRow
from protocol.result import RunResult
from protocol.text import one_line

WEBHOOK_FORMAT = 1
LONGEST_NAME = 200
LONGEST_SUMMARY = 1000
# Slack makes mentions and links of bare text too: @here, https://… and example.com.
_LIVE = re.compile(r"@|:(?=//)|(?<=\w)\.(?=[^\W\d])")


def inert(text: str) -> str:
    """Slack shows it as it is. A zero-width space breaks what escaping does not."""
    return html.escape(_LIVE.sub("\\g<0>\u200b", one_line(text)), quote=False)


def message(url: str, kind: str, text: str, data: Mapping[str, object]) -> Parcel:
    id = f"msg_{token_hex(16)}"
    body = {"format": WEBHOOK_FORMAT, "id": id, "type": kind, "timestamp": now().isoformat(), "text": text}
    content = json.dumps(body | {"data": data}).encode()
    return Parcel(url=url, body=content, headers={"Content-Type": "application/json"}, signed_as=id)


async def _announce(
    farm: Farm, tx: Tx, what: str, id: str, name: str, build: str | None, status: str, summary: str, **more: object
) -> None:
    if not (url := (await farm.workspace(tx)).webhook_url):
        return
    link = f"{farm.settings.url}/{what}s/{id}"
    name, summary = one_line(name, LONGEST_NAME), one_line(summary, LONGEST_SUMMARY)
    title = f"{name} (build {build})" if build else name
    text = f"*{status.replace('_', ' ').capitalize()}* <{link}|{id}> {inert(title)}\n{inert(summary)}".strip()
    data = {"id": id, "name": name, "build": build, "status": status, "summary": summary, "link": link} | more
    put(farm, tx, message(url, f"{what}.finished", text, data), WEBHOOK)


async def announce_session(farm: Farm, tx: Tx, row: SessionRow, result: RunResult) -> None:
    """A session in a suite is told of by its suite."""
    if row.suite_id is None:
        more = {"cause": result.cause, "duration_ms": result.duration_ms, "target": row.target, "owner": row.owner}
        await _announce(
            farm, tx, "session", SESSION(row.id), row.name, row.build, result.status, result.summary, **more
        )


async def announce_suite(
    farm: Farm,
    tx: Tx,
    *,
    id: str,
    name: str | None,
    build: str | None,
    status: str,
    counts: Mapping[str, int],
    summary: str,
) -> None:
    await _announce(farm, tx, "suite", id, name or "Suite", build, status, summary, counts=dict(counts))
