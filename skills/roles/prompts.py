"""Builds prompts. A role's system prompt is the same for a whole run, so that providers can cache it."""

import json
from importlib.resources import files

from skills.llm.settings import ModelSettings

PLAYBOOK = ("loop.md", "elements.md", "scenarios.md", "recovery.md")
_FORMAT = "## Answer\n"


def system_prompt(role: str, settings: ModelSettings) -> str:
    """The role's system prompt. A user's prompt replaces its guidance, but never the answer format."""
    guidance, answer = built_in_prompt(role)
    own = {str(name): prompt for name, prompt in settings.prompts.items()}
    parts = [own.get(role, guidance)]
    if role == "executor":
        parts += ({name: _page("playbook", name) for name in PLAYBOOK} | dict(settings.playbook)).values()
    elif role in ("planner", "reviewer"):
        parts += settings.playbook.values()
    parts.append(_FORMAT + answer)
    if role == "executor":
        parts.append(_page("playbook", "actions.md"))
    return "\n\n".join(part.strip() for part in parts if part.strip())


def built_in_prompt(name: str) -> tuple[str, str]:
    """A built-in page's guidance, and its answer format."""
    guidance, _, answer = _page("roles", f"{name}.md").partition(_FORMAT)
    return guidance.strip(), answer.strip()


def sections(*parts: tuple[str, str]) -> str:
    """Headed sections; an empty one is left out."""
    return "\n\n".join(f"## {heading}\n{body}" for heading, body in parts if body)


def quote_for_prompt(text: str) -> str:
    """The text on one line and in quotes, so that it cannot pose as a part of the prompt."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


def _page(folder: str, name: str) -> str:
    return files("skills").joinpath(folder, name).read_text(encoding="utf-8")
