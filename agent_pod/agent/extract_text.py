"""Asks the model for the text on the screen that answers a query."""

from random import SystemRandom

from agent_pod.agent.agent_context import AgentContext
from agent_pod.agent.controls import control_error
from agent_pod.agent.reading_test import colour_test
from agent_pod.context.trace import StepTrace
from formats.screen_text import render_screen
from formats.text import contains_words
from protocol.errors import Undecided
from protocol.result import Evidence
from protocol.screen import Element, Screen
from skills.llm.answers import InvalidAnswer
from skills.llm.images import ModelImage
from skills.roles.extractor import ExtractorAnswer, ask_extractor
from skills.roles.reader import passes_reading_test


def _showing(text: str, screen: Screen) -> Element | None:
    return next((e for e in screen.visible if contains_words(f"{e.text}\n{e.value or ''}", text)), None)


async def extract_text(context: AgentContext, query: str, trace: StepTrace, timeout: float) -> str:
    """A text that the screen's list lacks counts only from a model that is shown to see pictures."""
    trace.resolved_by = "model"
    observation = await context.observer.settled(timeout)
    trace.screen = observation.screen
    shown = observation.evidence.screen
    image = ModelImage.from_screenshot(shown.image) if shown.image else None
    context.start_turn(f"Extract: {query}", shown)

    def accept(answer: ExtractorAnswer) -> ExtractorAnswer:
        saw_image = image is not None and context.client.connection("verifier").saw_image
        if answer.extracted_text and not saw_image and not _showing(answer.extracted_text, shown):
            raise InvalidAnswer("the screen does not have that text, so copy it exactly")
        return answer

    answer = await ask_extractor(context.client, context.for_model(query), render_screen(shown), image, accept)
    text = (answer.extracted_text or "").strip()
    if not text:
        raise Undecided(f"The model found no such text: {answer.reason}", cause="target_missing")
    if element := _showing(text, shown):
        trace.evidence = (Evidence(text=element.role, bounds=element.bounds),)
    elif await passes_reading_test(context.client, colour_test(SystemRandom())):
        trace.evidence = (Evidence(text="The model read it from the screenshot, so code could not confirm it"),)
    else:
        raise control_error("it gave a text that is not on the screen's list, and misread a test picture")
    return text
