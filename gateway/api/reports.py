"""The routes that export a finished session as a report or a journey."""

import asyncio
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from gateway.api.error_responses import error_responses
from gateway.api.files import file_reader
from gateway.api.journey_export import as_journey, as_zip
from gateway.api.lookup import SessionNumber, load_finished
from gateway.api.schemas import Session
from gateway.context import GatewayContext
from gateway.db.tables.sessions import LogRow
from gateway.sessions.stored_request import decrypt_request
from viewer.reports.csv_table import render_steps_csv
from viewer.reports.junit import render_junit
from viewer.reports.pdf import render_pdf
from viewer.reports.run_html import render_run_html

MAX_CONCURRENT_REPORTS = 2  # A report holds all of its pictures in memory.
MAX_PDF_LOG_LINES = 2000


def file_route(media_type: str) -> dict[str, Any]:
    """Return the route options for a response that is a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def download(content: bytes | str, media_type: str, name: str) -> Response:
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def report_routes(ctx: GatewayContext) -> APIRouter:
    router = APIRouter(prefix="/api/sessions/{id}", tags=["exports"], responses=error_responses(404, 409))
    report_slots = asyncio.Semaphore(MAX_CONCURRENT_REPORTS)

    @router.get("/report.html", summary="The report, as one page that needs no other file", **file_route("text/html"))
    async def report_as_html(number: SessionNumber) -> Response:
        _, _, result = await load_finished(ctx, number)
        async with report_slots:
            return HTMLResponse(await asyncio.to_thread(render_run_html, result, file_reader(ctx, number)))

    @router.get("/report.pdf", summary="The report as a PDF", **file_route("application/pdf"))
    async def report_as_pdf(number: SessionNumber) -> Response:
        row, _, result = await load_finished(ctx, number)
        session = Session.of(row)
        about = {"Started by": row.owner, "Build": row.build, "Suite": session.suite, "Profile": row.profile}
        facts = [(name, value) for name, value in about.items() if value]
        query = select(LogRow).filter_by(session_id=number).where(LogRow.source != "app")
        async with ctx.db.read() as tx:
            lines = list(await tx.scalars(query.order_by(LogRow.number.desc()).limit(MAX_PDF_LOG_LINES)))
        logs = [f"{line.at:%H:%M:%S} {line.level.upper()} {line.text}" for line in reversed(lines)]
        async with report_slots:
            content = await asyncio.to_thread(render_pdf, result, file_reader(ctx, number), facts=facts, logs=logs)
        return download(content, "application/pdf", f"{session.id}.pdf")

    @router.get("/report.csv", summary="The steps as CSV", **file_route("text/csv"))
    async def report_as_csv(number: SessionNumber) -> Response:
        _, _, result = await load_finished(ctx, number)
        return download(await asyncio.to_thread(render_steps_csv, result), "text/csv", f"{result.id}.csv")

    @router.get("/report.xml", summary="The verdict as JUnit XML", **file_route("application/xml"))
    async def report_as_junit(number: SessionNumber) -> Response:
        _, _, result = await load_finished(ctx, number)
        return download(await asyncio.to_thread(render_junit, [result]), "application/xml", f"{result.id}.xml")

    @router.get("/journey.yaml", summary="Save a session that passed as a journey", **file_route("application/yaml"))
    async def save_as_journey(number: SessionNumber) -> Response:
        _, body, result = await load_finished(ctx, number)
        text, _lock = await asyncio.to_thread(as_journey, decrypt_request(ctx, body), result)
        return download(text, "application/yaml", f"{result.id}.journey.yaml")

    @router.get(
        "/journey.zip", summary="The same with its lock, or an exploration's journeys", **file_route("application/zip")
    )
    async def save_with_lock(number: SessionNumber) -> Response:
        _, body, result = await load_finished(ctx, number)
        content = await asyncio.to_thread(as_zip, decrypt_request(ctx, body), result)
        return download(content, "application/zip", f"{result.id}.journey.zip")

    return router
