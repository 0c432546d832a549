"""The fleet, as the fronts see it."""

import asyncio
import io
import zipfile

from fronts.backend import Backend
from gateway.api.blobs import keep_blob, plain_name
from gateway.api.exports import AT_ONCE
from gateway.api.files import file_reader
from gateway.calls.departure import Departure
from gateway.calls.leases import FleetLessor
from gateway.calls.runner import FleetRunner
from gateway.farm import Farm
from gateway.ids import SESSION
from protocol.errors import BadInput
from protocol.result import RunResult
from protocol.spec import Blob
from viewer.report import render_report


def fleet_backend(farm: Farm, departure: Departure) -> Backend:
    settings, turn = farm.settings, asyncio.Semaphore(AT_ONCE)

    async def keep_apk(name: str, content: bytes) -> Blob:
        if not zipfile.is_zipfile(io.BytesIO(content)):  # The pod reads its manifest.
            raise BadInput(f"{plain_name(name)} is not an APK, or was cut short.")
        return await keep_blob(farm, name, content)

    async def report(result: RunResult) -> str:
        async with turn:
            return await asyncio.to_thread(render_report, result, file_reader(farm, SESSION.number(result.id)))

    return Backend(
        name="Tapproof",
        runner=FleetRunner(farm, departure),
        lessor=FleetLessor(farm),
        defaults={"platform": "web"},
        keep_apk=keep_apk,
        report=report,
        check_url=farm.policy.check,
        viewer_link=lambda run_id: f"{settings.url}/sessions/{run_id}",
        public_url=settings.url if settings.public_url else None,
    )
