"""A session that has ended, as a file: its four reports, and its journey."""

import asyncio
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from gateway.api.files import file_reader
from gateway.api.finding import Number, finished
from gateway.api.journey import as_journey
from gateway.api.models import Session
from gateway.api.refusals import refusing
from gateway.farm import Farm
from gateway.sessions.asked import unseal
from gateway.store.tables.sessions import LogRow
from viewer.junit import render_junit
from viewer.pdf import render_pdf
from viewer.report import render_report
from viewer.table import steps_csv

AT_ONCE = 2  # A report holds all of its pictures in memory.
PDF_LOG_LINES = 2000


def gives(media_type: str) -> dict[str, Any]:
    """For a route whose answer is a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def download(content: bytes | str, media_type: str, name: str) -> Response:
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def export_routes(farm: Farm) -> APIRouter:
    router = APIRouter(prefix="/api/sessions/{id}", tags=["exports"], responses=refusing(404, 409))
    turn = asyncio.Semaphore(AT_ONCE)

    @router.get("/report.html", summary="The report, as one page that needs no other file", **gives("text/html"))
    async def report_as_html(number: Number) -> Response:
        _, _, result = await finished(farm, number)
        async with turn:
            return HTMLResponse(await asyncio.to_thread(render_report, result, file_reader(farm, number)))

    @router.get("/report.pdf", summary="The report as a PDF", **gives("application/pdf"))
    async def report_as_pdf(number: Number) -> Response:
        row, _, result = await finished(farm, number)
        session = Session.of(row)
        about = {"Started by": row.owner, "Build": row.build, "Suite": session.suite, "Profile": row.profile}
        facts = [(name, value) for name, value in about.items() if value]
        query = select(LogRow).filter_by(session_id=number).where(LogRow.source != "app")
        async with farm.db.read() as tx:
            lines = list(await tx.scalars(query.order_by(LogRow.number.desc()).limit(PDF_LOG_LINES)))
        logs = [f"{line.at:%H:%M:%S} {line.level.upper()} {line.text}" for line in reversed(lines)]
        async with turn:
            content = await asyncio.to_thread(render_pdf, result, file_reader(farm, number), facts=facts, logs=logs)
        return download(content, "application/pdf", f"{session.id}.pdf")

    @router.get("/report.csv", summary="The steps as CSV", **gives("text/csv"))
    async def report_as_csv(number: Number) -> Response:
        _, _, result = await finished(farm, number)
        return download(await asyncio.to_thread(steps_csv, result), "text/csv", f"{result.id}.csv")

    @router.get("/report.xml", summary="The verdict as JUnit XML", **gives("application/xml"))
    async def report_as_junit(number: Number) -> Response:
        _, _, result = await finished(farm, number)
        return download(await asyncio.to_thread(render_junit, [result]), "application/xml", f"{result.id}.xml")

    @router.get("/journey.yaml", summary="Save a session that passed as a journey", **gives("application/yaml"))
    async def save_as_journey(number: Number) -> Response:
        _, body, result = await finished(farm, number)
        text = await asyncio.to_thread(as_journey, unseal(farm, body), result)
        return download(text, "application/yaml", f"{result.id}.journey.yaml")

    return router
