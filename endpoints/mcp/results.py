"""Formats tool results. The first word is the outcome, and anything but a pass is also marked as a tool error."""

import asyncio
import base64
import io
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from formats.screen_text import element_line, render_screen
from formats.text import one_line
from protocol.lease import LeaseSummary
from protocol.result import Finding, RunResult, StepResult
from protocol.screen import Screen

# The official client drops an event of over 1 MiB. These leave room for base64 and for JSON's escapes.
MAX_IMAGE_BYTES = 300_000
MAX_RESULT_BYTES = 300_000
MAX_TEXT_CHARS = 40_000
MAX_IMAGE_SIDE = 1280
MAX_STEP_LINES = 50
FOCUS_NEIGHBOURS = 3

ScreenFilter = Literal["focus", "content", "all"]


def shrink_screenshot(screenshot: bytes) -> bytes:
    from PIL import Image

    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    side = MAX_IMAGE_SIDE
    while True:
        image.thumbnail((side, side))
        image.save(buffer := io.BytesIO(), "JPEG", quality=80)
        if buffer.tell() <= MAX_IMAGE_BYTES:
            return buffer.getvalue()
        side = side * 3 // 4


async def image_content(screenshot: bytes | None) -> ContentBlock:
    if screenshot is None:
        return TextContent(text="(There is no image: the window is protected.)")
    jpeg = await asyncio.to_thread(shrink_screenshot, screenshot)
    return ImageContent(data=base64.b64encode(jpeg).decode(), mime_type="image/jpeg")


def tool_result(
    text: str, *more: ContentBlock, failed: bool = False, data: dict[str, Any] | None = None
) -> CallToolResult:
    if len(text) > MAX_TEXT_CHARS:
        text = f"{text[:MAX_TEXT_CHARS]}\n(cut short: {len(text) - MAX_TEXT_CHARS:,} more characters)"
    return CallToolResult(content=[TextContent(text=text), *more], is_error=failed, structured_content=data)


def screen_text(screen: Screen, shown: ScreenFilter = "content") -> str:
    head = f"Screen {one_line(screen.foreground, 300)}".strip()
    if shown == "content":
        return f"{head}\n{render_screen(screen)}"
    if shown == "focus":
        visible = screen.visible
        at = next((at for at, element in enumerate(visible) if element.focused), None)
        near = () if at is None else visible[max(0, at - FOCUS_NEIGHBOURS) : at + FOCUS_NEIGHBOURS + 1]
        return "\n".join([head, *map(element_line, near)] if near else [head, "(nothing has the focus)"])
    lines = [f"{head} ({screen.width}x{screen.height}; bounds are left, top, right, bottom)"]
    for element in screen.elements:
        details = [f"id:{one_line(element.id, 80)}"] * bool(element.id) + [str(list(element.bounds))]
        details += [element.sight] * (element.sight != "visible") + ["system"] * element.chrome
        lines.append(" ".join([element_line(element), *details]))
    return "\n".join(lines)


def _step_line(result: StepResult) -> str:
    evidence = "; ".join(one_line(evidence.text, 200) for evidence in result.evidence)
    why = one_line(result.message, 2000) or (evidence and f"Seen: {evidence}")
    return f"{result.status.upper()}: {one_line(result.text, 300)}" + f"\n  {why}" * bool(why)


def unsuccessful_steps(results: Iterable[StepResult]) -> list[StepResult]:
    return [result for result in results if result.status not in ("passed", "skipped")]


def steps_text(results: Sequence[StepResult], toasts: Iterable[str], findings: Iterable[Finding]) -> str:
    """List the steps' results. A failure comes first, so that no line before it can be read as a pass."""
    wrong = unsuccessful_steps(results)[:1]
    rest = [result for result in results if not any(result is fault for fault in wrong)]
    lines = [*map(_step_line, wrong), *["The other steps, in order:"] * bool(wrong and rest)]
    if len(rest) > MAX_STEP_LINES:
        lines.append(f"({len(rest) - MAX_STEP_LINES} earlier steps are not listed)")
    lines += map(_step_line, rest[-MAX_STEP_LINES:])
    lines += [f"Toast: {one_line(toast, 300)}" for toast in toasts]
    return "\n".join(lines + [f"Finding ({found.label}): {one_line(found.text, 300)}" for found in findings])


def leases_text(leases: Iterable[LeaseSummary]) -> str:
    """Say who holds which device, one to a line."""
    lines = []
    for lease in leases:
        holder = f"Your session {lease.id}" if lease.id else f"A session of {one_line(lease.owner, 80)}"
        target = f", on {one_line(lease.target, 200)}" if lease.target else ""
        lines.append(f"{holder} has {lease.device}{target}. It ends in {lease.seconds_left:.0f} s if it is not used.")
    return "\n".join(lines)


def result_data(result: RunResult) -> dict[str, Any]:
    """Return the result as JSON. If it is too large for the client, keep the verdict and the steps that went wrong."""
    if len(result.model_dump_json().encode()) <= MAX_RESULT_BYTES:
        return result.model_dump(mode="json")
    steps = tuple(step.model_copy(update={"moves": ()}) for step in unsuccessful_steps(result.steps)[:5])
    findings = tuple(
        Finding(kind=f.kind, text=one_line(f.text, 300), step=f.step, known=f.known) for f in result.findings
    )
    brief = result.model_copy(update={"steps": steps, "findings": findings, "recordings": (), "script": None})
    return brief.model_dump(mode="json") | {"steps_left_out": len(result.steps) - len(steps)}
