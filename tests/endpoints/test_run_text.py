from datetime import UTC, datetime

from endpoints.run_text import progress_text, verdict_text
from protocol.events import Event, Finished, PhaseChanged, StepFinished
from protocol.result import RunResult, StepResult

FAILED = StepResult(text='Verify "Paid" is visible', status="failed", proof="proved", message="It is\nnot there.")


def result(**fields):
    return RunResult(**{"id": "r", "name": "Pay", "status": "passed", "summary": "All well."} | fields)


def progress(what):
    return progress_text(Event(number=1, at=datetime.now(UTC), what=what))


def test_the_verdict_leads_and_the_answer_follows():
    assert verdict_text(result(answer="Android 14")) == "PASSED: All well.\n\nAnswer: Android 14"
    assert "A person helped" in verdict_text(result(helped=True))


def test_a_long_run_is_cut_at_its_start_so_that_the_failure_shows():
    steps = (*[StepResult(text="Press Enter", status="passed")] * 500, FAILED)
    text = verdict_text(result(status="failed", cause="check_failed", summary="No.", steps=steps))
    assert text.startswith("FAILED (check_failed): No.")
    assert text.endswith('501. Verify "Paid" is visible (failed, checked by code): It is not there.')
    assert len(text.splitlines()) < 50


def test_progress_is_one_line_or_nothing():
    assert progress(StepFinished(step=2, result=FAILED)).endswith("(failed, checked by code): It is not there.")
    assert progress(PhaseChanged(phase="awaiting_human", detail="A CAPTCHA")).endswith("take over. A CAPTCHA")
    assert progress(PhaseChanged(phase="running")) is None
    assert progress(Finished(result=result())) is None
