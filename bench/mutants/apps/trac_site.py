"""Trac, with a few tickets, for a developer who is signed in."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from trac.env import Environment
from trac.ticket.model import Ticket
from trac.web.main import dispatch_request
from trac.wiki.model import WikiPage

from bench.mutants.sites import DatabaseSite

TICKETS = ("The cover is missing", "Search ignores accents", "Loans end a day early")


def create_site(folder: Path) -> DatabaseSite:
    path = folder / "trac"
    options = [("project", "name", "Library"), ("trac", "database", "sqlite:db/trac.db"), ("header_logo", "src", "")]
    environment = Environment(str(path), create=True, options=options)
    for summary in TICKETS:
        ticket = Ticket(environment)
        ticket.populate({"summary": summary, "reporter": "hopper", "status": "new"})
        ticket.insert()
    page = WikiPage(environment, "WikiStart")
    page.text = "= Library =\nThe tickets of the lending desk."
    page.save("hopper", "")

    def application(environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        written: list[bytes] = []  # Trac uses WSGI's old `write`, whose bytes httpx drops.

        def start(*arguments: object) -> Callable[[bytes], None]:
            start_response(*arguments)
            return written.append

        returned = list(dispatch_request(environ | {"trac.env_path": str(path), "REMOTE_USER": "hopper"}, start))
        environment.shutdown()  # Its pooled connections must not outlive the file that they opened.
        return written + returned

    environment.shutdown()
    return DatabaseSite(application, path / "db" / "trac.db", "select id, summary, status from ticket")
