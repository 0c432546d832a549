"""Which one thing on the screen an unquoted target means."""

from agent_pod.agent.intents import by_name, target_for
from agent_pod.agent.kit import Kit
from agent_pod.steps.trace import Trace
from protocol.targets import Target
from protocol.view import render
from skills.answers import Unusable
from skills.images import Shot
from skills.roles.finder import Pick, pick
from skills.roles.locator import locate


async def find_target(kit: Kit, target: Target, command: str, trace: Trace) -> Target | None:
    trace.screen = screen = await kit.pilot.screen()
    shown, words = kit.pilot.redact(screen), kit.spelled(str(target))
    kit.turn(f"Find: {target}", shown)
    image = Shot.of(shown.image) if shown.image else None

    def accept(answer: Pick) -> Target | None:
        if answer.element is not None:
            for element in screen.visible:
                if element.index == answer.element:
                    secrets = kit.pilot.secrets
                    return by_name(target_for(element, screen, secrets), secrets, kit.named(str(target)))
            raise Unusable(f"this screen has no element {answer.element}")
        if answer.point is None:
            return None
        if image and kit.client.line("executor").saw_image and (place := image.fractions(*answer.point)):
            return Target(at=place)
        raise Unusable("that point is not on a screenshot that you were shown")

    found = await pick(kit.client, words, kit.spelled(command), render(shown), image, accept)
    # A locator points at something even if the thing is absent, so it is asked only where the list falls short.
    unlisted = found.at is not None if found else bool(screen.unreadable) or not screen.visible
    if unlisted and image and kit.client.settings.locator:
        place = await locate(kit.client, words, image)
        found = Target(at=place) if place else None
    if found:
        trace.resolved_by = "model"
    return found
