"""From the engine's lists to the pods of a farm, and to why one has died."""

import re
from collections.abc import Sequence
from contextlib import suppress

from docker import DockerClient
from docker.errors import APIError

from fleet.diagnosis import known_fault, telling_line
from fleet.docker.launch import listed
from fleet.docker.parts import FARM, PART, POD, Listed
from fleet.provisioner import Seen

LOG_LINES = 300
# Android's init writes to the kernel's log, and its services to logcat, which waits for ever if logd is down.
_LOGCAT = ["/system/bin/sh", "-c", f'PATH=/system/bin:"$PATH" timeout 10 logcat -d -t {LOG_LINES} "*:E"']
_SECRET_NAME = re.compile("KEY|SECRET|TOKEN|PASSWORD")


def see(client: DockerClient, farm: str, network: str | None) -> list[Seen]:
    ours = {"label": f"{FARM}={farm}"}
    # Networks first: one whose agent is not in the later list has truly lost it.
    pods: dict[str, list[Listed]] = {row["Labels"].get(POD, ""): [] for row in client.api.networks(filters=ours)}
    for container in listed(client, ours):
        pods.setdefault(container.label(POD), []).append(container)
    return [_seen(client, name, containers, network) for name, containers in sorted(pods.items()) if name]


def last_words(client: DockerClient, containers: Sequence[Listed]) -> str:
    """Android's come first, since all that its agent can say is that it waits."""
    agent, redroid = _pair(containers)
    if redroid and (fault := known_fault(_log(client, redroid)[0])):
        return fault
    return telling_line(*_log(client, agent)) if agent else ""


def _pair(containers: Sequence[Listed]) -> tuple[Listed | None, Listed | None]:
    by_kind = {container.label(PART) == "redroid": container for container in containers}
    return by_kind.get(False), by_kind.get(True)


def _seen(client: DockerClient, name: str, containers: Sequence[Listed], network: str | None) -> Seen:
    agent, redroid = _pair(containers)
    if redroid and redroid.dead:
        return Seen(name, "gone", fault=_death(client, redroid, "Android's container", "REDROID_MEMORY"))
    if agent is None:
        return Seen(name, "gone", fault="The pod's container was removed.")
    if agent.dead:
        return Seen(name, "gone", fault=_death(client, agent, "The pod's container", "POD_MEMORY"))
    if agent.begun and agent.label(PART) == "android-agent" and redroid is None:
        return Seen(name, "gone", fault="Android's container was removed.")
    url = agent.url(network) if agent.begun and (redroid is None or redroid.booted) else None
    return Seen(name, "running", url) if url else Seen(name, "starting")


def _death(client: DockerClient, container: Listed, what: str, limit: str) -> str:
    try:
        state = client.api.inspect_container(container.id)["State"]
    except APIError:
        return f"{what} was removed."
    if state["OOMKilled"]:
        return f"{what} ran out of memory. Raise {limit}."
    if state["ExitCode"] == 137:
        return f"{what} was killed."
    return f"{what} exited with {state['ExitCode']}. {telling_line(*_log(client, container))}".strip()


def _log(client: DockerClient, container: Listed) -> tuple[str, list[str]]:
    """With the secrets that it must not show."""
    log, secrets = b"", []
    with suppress(APIError):  # It has been removed, or is frozen.
        settings = client.api.inspect_container(container.id)["Config"]["Env"] or ()
        pairs = (setting.partition("=") for setting in settings)
        secrets = [value for name, _, value in pairs if _SECRET_NAME.search(name) and len(value) >= 8]
        log = client.api.logs(container.id, tail=LOG_LINES)
        if container.label(PART) == "redroid" and not container.dead:
            log += client.api.exec_start(client.api.exec_create(container.id, _LOGCAT)["Id"])
    return log.decode(errors="replace"), secrets
