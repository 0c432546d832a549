import asyncio
import os
from pathlib import Path

import psutil
import pytest

from fleet.provisioners.interface import DeviceKind, PodSpec
from fleet.provisioners.process.pod_folder import MAX_LOG_BYTES, PodFolder, PodProcessRecord
from fleet.provisioners.process.provisioner import ProcessProvisioner
from protocol.errors import DeviceError
from tests.fleet.provisioners.contract import KEY, ProvisionerContract, is_over, order, sighting
from tests.support.waiting import until

SECRETS = {name: f"secret-of-{name}" for name in ("API_KEY", "SECRET_KEY", "DATABASE_URL", "AWS_SECRET_ACCESS_KEY")}


def dead(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class TestProcesses(ProvisionerContract):
    @pytest.fixture(autouse=True)
    def _folder(self, tmp_path):
        self.folder = tmp_path / "pods"

    def make(self, deployment_id):
        return ProcessProvisioner(deployment_id, self.folder, dict(os.environ) | SECRETS)

    def process(self, deployment_id, name):
        pid = PodFolder(self.folder / deployment_id / name).read().pid
        assert pid  # With none, psutil would give the test's own process.
        return psutil.Process(pid)

    async def kill(self, deployment_id, name):
        self.process(deployment_id, name).kill()

    async def freeze(self, deployment_id, name):
        self.process(deployment_id, name).suspend()

    async def test_a_pod_knows_no_secret_of_its_gateway_and_leaves_nothing_even_if_orphaned_and_frozen(
        self, provision, deployment_id
    ):
        provisioner = provision(deployment_id)
        pod = await self.running(provisioner, deployment_id)
        process, folder = self.process(deployment_id, pod.name), PodFolder(self.folder / deployment_id / pod.name)
        assert not set(SECRETS.values()) & set(process.environ().values())
        assert Path(process.cwd()) == folder.path.resolve()
        assert KEY not in " ".join(process.cmdline()) + "".join(file.read_text() for file in folder.path.iterdir())

        with folder.log.open("a") as log:
            log.write("chatter\n" * (MAX_LOG_BYTES // 4))
        assert list(await provisioner.pods()) == [pod]
        assert folder.log.stat().st_size < MAX_LOG_BYTES
        assert list(await provision(deployment_id).pods()) == [pod]

        tree, scratch = process.children(recursive=True), Path(folder.read().scratch)
        assert any("chrom" in child.name().lower() or "headless" in child.name() for child in tree)
        for child in tree:  # The browser would otherwise exit by itself, when its pipe closes.
            child.suspend()
        process.kill()
        await provision(deployment_id).end(pod.name)
        await until(lambda: all(map(dead, tree)) and not process.is_running())
        assert not await asyncio.to_thread(scratch.exists)

    async def test_a_pid_that_another_process_has_now_is_neither_adopted_nor_killed(
        self, provision, deployment_id, tmp_path
    ):
        other = await asyncio.create_subprocess_exec("sleep", "300")
        try:
            (folder := PodFolder(self.folder / deployment_id / "old")).path.mkdir(parents=True)
            folder.write(PodProcessRecord(scratch=str(tmp_path / "scratch"), phone=True, pid=other.pid))
            provisioner = provision(deployment_id)
            assert [pod.phase for pod in await provisioner.pods()] == ["gone"]
            await provisioner.end("old")
            assert not dead(psutil.Process(other.pid))
        finally:
            other.kill()
            await other.wait()

    async def test_a_pod_that_cannot_start_says_why(self, provision, deployment_id):
        provisioner = provision(deployment_id)
        await provisioner.start(broken := order(BROWSER_PATH="/no/such/browser"))
        assert "/no/such/browser" in (await sighting(provisioner, broken.name, is_over)).fault
        with pytest.raises(DeviceError, match="PROVISIONER=docker"):
            await provisioner.start(PodSpec("phone", DeviceKind("android", "pixel-6"), {}))
