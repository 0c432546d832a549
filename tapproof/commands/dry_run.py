"""`tapproof run --dry-run`: how each step would be carried out. No device or model is touched."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console

from protocol.admission import needs_model
from protocol.journey import Step
from protocol.secrets import Secrets
from protocol.spec import RunSpec
from protocol.targets import Target
from tapproof.suite import outputs
from tapproof.suite.discovery import Refused
from tapproof.suite.jobs import Job
from tapproof.terminal import say, words

_COLOURS = {"plain": "green", "recording": "cyan", "model": "magenta"}


def _foresee(step: Step, spec: RunSpec) -> tuple[str, str]:
    """The way that is tried first, and a remark."""
    if needs_model(step, spec):
        return "model", ""
    loose = any(isinstance(part, Target) and not part.literal for _, part in step.command)
    return "plain", "if these very words are on screen" if loose else ""


def _rows(steps: Sequence[Step], spec: RunSpec, depth: int = 0) -> Iterator[dict[str, Any]]:
    for step in steps:
        way, remark = _foresee(step, spec)
        origin = step.origin and step.origin.model_dump()
        yield {"text": step.text, "resolved_by": way, "remark": remark, "origin": origin, "depth": depth}
        yield from _rows(step.inner, spec, depth + 1)


def _plan(job: Job | Refused) -> dict[str, Any]:
    if isinstance(job, Refused):
        return {"name": job.name, "source": job.source, "problem": str(job.error), "steps": []}
    spec, journey = job.spec, job.spec.journey
    task = {"text": spec.task, "resolved_by": "model", "remark": "", "origin": None, "depth": 0}
    rows = list(_rows((*journey.setup, *journey.steps, *journey.teardown), spec)) if journey else [task]
    steps = Secrets(job.secrets).mask_all(rows, frozenset({"resolved_by"}))
    return {
        "name": spec.name,
        "source": job.source,
        "platform": spec.platform,
        "problem": None,
        "steps": steps,
    }


def dry_run(jobs: Sequence[Job | Refused], console: Console, *, has_model: bool, as_json: bool) -> int:
    plans = list(map(_plan, jobs))
    for plan in plans:
        say(console, words((plan["name"], "bold"), (f"  {plan['source'] or ''}", "dim")))
        for line in (plan["problem"] or "").splitlines():
            say(console, words((line, "yellow")), 2)
        for step in plan["steps"]:
            way = step["resolved_by"]
            remark = (f"  {step['remark']}" if step["remark"] else "", "dim")
            say(console, words((f"{way:10}", _COLOURS[way]), "  " * step["depth"], step["text"], remark), 2)
    for_model = [step for plan in plans for step in plan["steps"] if step["resolved_by"] == "model"]
    refused = sum(bool(plan["problem"]) for plan in plans)
    unset = ", and none is set" if for_model and not has_model else ""
    say(
        console,
        words(f"\nJourneys: {len(plans)}. Refused: {refused}. Steps that need a model: {len(for_model)}{unset}."),
    )
    if as_json:
        print(json.dumps({"format": 1, "runs": [], "plans": plans}))
    return outputs.BAD_INPUT if refused else outputs.PASSED
