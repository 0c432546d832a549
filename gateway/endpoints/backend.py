"""Builds the `Backend` through which the endpoints use the fleet."""

import asyncio
import io
import zipfile

from endpoints.backend import Backend
from endpoints.guarded_transport import GuardedTransport
from gateway.api.blobs import safe_file_name, store_blob
from gateway.api.files import file_reader
from gateway.api.reports import MAX_CONCURRENT_REPORTS
from gateway.auth.caller import CURRENT_CALLER
from gateway.auth.member_targets import caller_policy
from gateway.context import GatewayContext
from gateway.endpoints.leases import GatewayLeaseProvider
from gateway.endpoints.runner import GatewayRunner
from gateway.endpoints.shutdown import ShutdownTracker
from gateway.ids import SESSION
from protocol.errors import BadInput
from protocol.result import RunResult
from protocol.spec import Blob
from viewer.reports.run_html import render_run_html


def gateway_backend(ctx: GatewayContext, shutdown: ShutdownTracker) -> Backend:
    settings = ctx.settings
    report_slots = asyncio.Semaphore(MAX_CONCURRENT_REPORTS)

    async def store_apk(name: str, content: bytes) -> Blob:
        if not zipfile.is_zipfile(io.BytesIO(content)):  # The pod reads its manifest.
            raise BadInput(f"{safe_file_name(name)} is not an APK, or was cut short.")
        return await store_blob(ctx, name, content)

    async def report(result: RunResult) -> str:
        async with report_slots:
            return await asyncio.to_thread(render_run_html, result, file_reader(ctx, SESSION.number(result.id)))

    async def check_url(url: str) -> None:
        await (await caller_policy(ctx, CURRENT_CALLER.get())).check(url)

    def session_page(run_id: str) -> str:
        return f"{settings.url}/sessions/{run_id}"

    return Backend(
        name="Tapproof",
        runner=GatewayRunner(ctx, shutdown),
        leases=GatewayLeaseProvider(ctx),
        defaults={},  # With no platform here, a spec shows whether its caller named one.
        store_apk=store_apk,
        report=report,
        report_link=session_page,
        check_url=check_url,
        transport=lambda: GuardedTransport(ctx.policy),
        viewer_link=session_page,
        public_url=settings.url if settings.public_url else None,
    )
