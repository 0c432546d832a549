"""What `tapproof doctor` asks of the engine."""

from collections.abc import AsyncIterator, Mapping
from contextlib import closing

from docker import DockerClient
from docker.errors import ImageNotFound

from fleet.docker.engine import Engine
from fleet.docker.kernel import Need
from fleet.docker.settings import DockerSettings


async def engine_needs(settings: DockerSettings, environ: Mapping[str, str]) -> AsyncIterator[Need]:
    with closing(Engine(environ)) as engine:
        for need in await engine.call(lambda client: _needs(client, settings)):
            yield need


def _needs(client: DockerClient, settings: DockerSettings) -> list[Need]:
    pod, redroid = settings.pod_image, settings.redroid_image
    return [
        Need("Docker", True, f"engine {client.version()['Version']}"),
        _image(client, pod, f"docker build --file Dockerfile.agent --tag {pod} .", vital=True),
        _image(client, redroid, f"docker pull {redroid}", vital=False),
    ]


def _image(client: DockerClient, image: str, command: str, vital: bool) -> Need:
    try:
        client.images.get(image)
    except ImageNotFound:
        return Need("Image", False, f"{image} is not on this host yet.", (command,), vital)
    return Need("Image", True, image)
