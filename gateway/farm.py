"""What every part of a gateway works with."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from secrets import token_hex

import httpx
from sqlalchemy import select

from fleet.choice import choose_provisioner
from fleet.pod_client import PodClient
from fleet.pod_pools import PodPools
from fleet.provisioner import Provisioner
from gateway.metrics import Metrics
from gateway.settings import GatewaySettings
from gateway.store.bus import FLEET, WORK, Bus
from gateway.store.database import Database, Tx
from gateway.store.files import Files
from gateway.store.migrate import migrate
from gateway.store.tables.devices import DeviceRow
from gateway.store.tables.farm import FarmRow
from gateway.store.tables.sessions import Request, SessionRow
from gateway.store.vault import Vault, own_secret
from gateway.workspace import Workspace
from protocol.claim import Claim
from protocol.errors import BadInput
from protocol.policy import Policy
from protocol.result import RunResult
from skills.settings import ModelSettings


@dataclass(frozen=True, repr=False)
class Farm:
    id: str  # The same on every replica.
    settings: GatewaySettings
    db: Database
    bus: Bus
    files: Files
    vault: Vault
    http: httpx.AsyncClient  # For pods only.
    policy: Policy
    provisioner: Provisioner | None
    replica: str = field(default_factory=lambda: token_hex(6))
    metrics: Metrics = field(default_factory=Metrics)
    # Parts add to these. They run in order, inside the transaction that accepts a session or ends it, but not
    # for one whose mode is "device". To raise in the first is to refuse the session.
    on_submit: list[Callable[[Tx, SessionRow, Request], Awaitable[None]]] = field(default_factory=list)
    on_finish: list[Callable[[Tx, SessionRow, RunResult], Awaitable[None]]] = field(default_factory=list)

    async def workspace(self, tx: Tx) -> Workspace:
        return Workspace.model_validate_json(self.vault.open((await tx.scalars(select(FarmRow.workspace))).one()))

    async def change_workspace(self, tx: Tx, change: Callable[[Workspace], Workspace]) -> Workspace:
        row = (await tx.scalars(select(FarmRow).with_for_update())).one()
        changed = change(Workspace.model_validate_json(self.vault.open(row.workspace)))
        row.workspace = self.vault.seal(changed.model_dump_json())
        tx.wake(WORK, FLEET)
        return changed

    def most_devices(self, workspace: Workspace) -> int:
        return self.settings.max_devices if workspace.max_devices is None else workspace.max_devices

    def models(self, workspace: Workspace) -> ModelSettings | None:
        return ModelSettings.from_env(workspace.model_environ(self.settings.environ))

    def pod(self, device: DeviceRow, fence: int | None = None) -> PodClient:
        """With the fence of a holder, it speaks for that holder."""
        claim = None if fence is None else Claim(holder=f"{self.id}-{device.id}", fence=fence)
        return PodClient(self.http, device.url or "", self.vault.open(device.key), claim)


@asynccontextmanager
async def open_farm(settings: GatewaySettings) -> AsyncIterator[Farm]:
    home, bus, policy = settings.home, Bus(), Policy(settings.allowed_targets)
    if not (settings.database_url and settings.artifact_url and settings.secret_key):
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"Cannot make {home}: {error.strerror}.", "Set TAPPROOF_HOME.") from None
    vault = Vault(settings.secret_key or own_secret(home))
    files = Files.at(settings.artifact_url, home, settings.environ)
    db = Database(settings.database_url or f"sqlite:///{home / 'tapproof.db'}", bus)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(db.engine.dispose)
        async with db.write() as tx:
            await migrate(tx)
            if (row := await tx.scalar(select(FarmRow))) is None:
                tx.add(row := FarmRow(id=f"f{token_hex(4)}", workspace=vault.seal("{}")))
            workspace = Workspace.model_validate_json(vault.open(row.workspace))
        if settings.redis_url:
            await stack.enter_async_context(bus.through(settings.redis_url, f"tapproof:{row.id}"))
        if provisioner := choose_provisioner(settings.provisioner, row.id, home, settings.environ):
            stack.push_async_callback(provisioner.aclose)
        http = httpx.AsyncClient(trust_env=False, transport=PodPools(keep_seconds=4))
        await stack.enter_async_context(http)
        farm = Farm(row.id, settings, db, bus, files, vault, http, policy, provisioner)
        farm.models(workspace)  # A wrong VLM_ setting is told now, not at the first session.
        yield farm
