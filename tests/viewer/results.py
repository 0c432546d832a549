"""Results to render."""

import io

from PIL import Image

from protocol.result import (
    Analysis,
    Checkpoint,
    Evidence,
    Finding,
    Heal,
    Move,
    Origin,
    Picture,
    RunResult,
    StepResult,
    Usage,
)
from protocol.screen import Point, Rect

PHONE = Picture(file="phone.png", width=400, height=900)


def png(size=(40, 90), patch=None):
    """White, with a blue patch."""
    image = Image.new("RGB", size, "white")
    if patch:
        image.paste("blue", patch)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def step(text="Tap", status="passed", **fields):
    return StepResult(text=text, status=status, **fields)


def run(status="passed", **fields):
    return RunResult(**{"id": "r1", "name": "Checkout", "summary": "A summary.", "status": status} | fields)


def run_saying(say):
    """A run with every part that a report can show. `say(field)` gives the text of each field."""
    failing = step(
        say("step"),
        "failed",
        resolved_by="model",
        proof="judged",
        message=say("message"),
        origin=Origin(file=say("origin"), line=7),
        screenshot=PHONE,
        evidence=[Evidence(text=say("evidence"), bounds=Rect(10, 20, 110, 60))],
        moves=[Move(text=say("move"), reason=say("reason"), screenshot=PHONE, touch=[Point(5, 5)])],
        healed=True,
        heals=[Heal(before=say("before"), after=say("after"))],
    )
    return run(
        "failed",
        cause="check_failed",
        **{field: say(field) for field in ("id", "name", "summary", "answer", "source", "target", "device")},
        steps=[failing],
        findings=[Finding(kind="exception", text=say("finding"), detail=say("stack"), step=1)],
        usage=Usage(model_calls=3, input_tokens=12345, output_tokens=67),
        analysis=Analysis(
            summary=say("analysis"),
            checkpoints=[Checkpoint(text=say("checkpoint"), status="unproven", reason=say("why"))],
            explanation=say("explanation"),
            severity="high",
            recommendations=[say("advice")],
        ),
        log="app.log",
    )


def markup(field):
    return f"{field}\"'></title></pre></svg></script><img src=x onerror=ran=1><script>ran=1</script>{{{{7*7}}}}&amp;"
