"""The form for a new session, and review mode."""

import io
import re
import zipfile

import pytest
from playwright.async_api import expect

from tests.fakes.models.endpoint import RawResponse
from tests.gateway.dashboard.people import blamed, button, choose, field, headed, link

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


async def test_each_error_is_at_its_field_and_nothing_typed_is_lost(stage, browse):
    page = await browse(stage, 400)
    await page.goto("/sessions/new")
    start, task = button(page, "Start the session"), 'Type "${PASSWORD}" into "Code"\nVerify "${COUPON}" is visible'
    await start.click()
    await blamed(page, "Task", "fill")
    await field(page, "Task").fill(task)
    await field(page, "Test username").fill("tester")
    await field(page, "Profile").select_option("iphone-15")
    await start.click()
    await blamed(page, "Address", "Give the address")
    await field(page, "Address").fill("ftp://127.0.0.1/")
    await start.click()
    await blamed(page, "Test password", "The test uses ${PASSWORD}")
    await field(page, "Test password").fill("hunter2-hunter2")
    await start.click()
    await blamed(page, "Variables", "The test uses ${COUPON}")
    await field(page, "Variables").fill("COUPON SPRING")
    await start.click()
    await blamed(page, "Variables", "NAME=value")
    await field(page, "Variables").fill('# Pasted from a .env\nexport COUPON="SPRING"\n')
    await start.click()
    await blamed(page, "Address", "http")
    await field(page, "Address").fill(stage.url.removeprefix("http://") + "#/login")
    await field(page, "Context file").set_input_files({"name": "a.pdf", "mimeType": "text/plain", "buffer": b"No PDF"})
    await start.click()
    await blamed(page, "Context file", "a.pdf")
    await field(page, "Context file").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": b"A note"})
    await expect(field(page, "Task")).to_have_value(task)
    await start.click()

    await headed(page, "Passed")
    (run,) = [run for pod in stage.pods for run in pod.runs if run.spec.profile == "iphone-15"]
    assert (run.spec.env, run.secrets) == ({"COUPON": "SPRING", "USERNAME": "tester"}, {"PASSWORD": "hunter2-hunter2"})
    assert (run.spec.context, run.spec.attended) == ("A note", True)
    assert run.spec.url == f"{stage.url}#/login"
    assert "hunter2" not in await page.content()


async def test_an_apk_and_a_journey_are_dropped_anywhere_and_the_upload_shows_its_progress(stage, browse):
    with zipfile.ZipFile(apk := io.BytesIO(), "w") as archive:
        archive.writestr("AndroidManifest.xml", "manifest")
    page = await browse(stage, 400)
    await page.goto("/sessions/new")
    journey = "name: Dropped\r\nsteps: [\r\n".encode("utf-16")
    await page.evaluate(DROP, [["shop.apk", list(b"cut short")], ["a.yaml", list(journey)]])
    await expect(field(page, "Journey")).to_have_value("name: Dropped\nsteps: [\n")
    await button(page, "Start the session").click()
    await blamed(page, "APK", "shop.apk is not an APK")
    await expect(page.locator("progress")).to_have_js_property("value", 1)
    await page.evaluate(DROP, [["shop.apk", list(apk.getvalue())]])
    await button(page, "Start the session").click()
    await blamed(page, "Journey", "Line 2:")
    await field(page, "Journey").fill('name: Dropped\nsteps:\n  - Verify "Home" is visible')
    await choose(page, "Web page")
    await choose(page, "APK")
    await button(page, "Start the session").click()
    await headed(page, "Passed Dropped")
    assert list(stage.pods[2].blobs.values()) == [apk.getvalue()]


async def test_review_asks_plans_goes_back_regenerates_and_runs_what_was_approved(stage, browse):
    page = await browse(stage)
    await page.goto("/sessions/new")
    await field(page, "Address").fill(stage.url)
    await field(page, "Task").fill("Buy a mug")
    await field(page, "Review the plan first").check()
    await field(page, "Task").press("Control+Enter")

    await headed(page, "Has questions")
    answer, plan = field(page, "What should the screen show at the end?"), field(page, "Checkpoints")
    await answer.fill("expect a <i>receipt</i>")
    # News that comes while somebody types takes nothing from them.
    await stage.gateway.http.post(f"/api{page.url.removeprefix(stage.url)}/logs", json={"logs": [{"text": "News"}]})
    await page.evaluate("import('/static/dashboard/live.js').then((live) => live.refresh())")
    await expect(answer).to_be_focused()
    await button(page, "Draft the plan").click()
    await expect(plan).to_have_value("a <i>receipt</i>")
    await button(page, "Back to the questions").click()
    await button(page, "Yes, back to the questions").click()
    await expect(answer).to_have_value("expect a <i>receipt</i>")
    await button(page, "Draft the plan").click()
    await field(page, "Or say what should change").fill("expect an email")
    await button(page, "Regenerate").click()
    await expect(plan).to_have_value("a <i>receipt</i>\nan email")
    await plan.fill("an email\n\nan empty basket")
    await button(page, "Approve and run").click()
    await headed(page, "Passed Buy a mug")
    await expect(page.locator(".trace .row .text bdi")).to_have_text(["Launch the app", "an email", "an empty basket"])


@pytest.mark.parametrize("storage", ["sqlite"], indirect=True)
async def test_a_gateway_whose_pods_cannot_reach_the_shop_says_what_to_do_instead(start_gateway):
    for provisioner, offered in (("none", False), ("process", True)):
        gateway = await start_gateway({"PROVISIONER": provisioner, "WARM_POOL": "0"}, demo=lambda shop: None)
        text = (await gateway.http.get("/")).text
        assert ("Test the demo shop" in text, "tapproof demo" in text) == (offered, not offered)
        assert (await gateway.http.post("/demo/other")).status_code == (400 if offered else 404)
        await gateway.close()


async def test_a_test_is_corrected_and_run_again_with_all_but_its_secrets(stage, browse):
    options = {"env": {"COUPON": "SPRING"}, "secrets": {"CODE": "hunter2-code"}, "context": "Notes", "build": "edit-7"}
    first = await stage.ended('Type "${CODE} ${COUPON}" into "Code"', 'Tap "missing"', profile="iphone-15", **options)
    page = await browse(stage, 400)
    await page.goto(f"/sessions/{first}")
    await link(page, "Edit and run again").click()
    await headed(page, "New session")
    assert "hunter2" not in await page.content()
    journey = field(page, "Journey")
    await journey.fill((await journey.input_value()).replace("missing", "Pay"))
    await button(page, "Start the session").click()
    await blamed(page, "Variables", "${CODE}")
    await field(page, "Variables").fill("COUPON=SPRING\nCODE=hunter2-code")
    await button(page, "Start the session").click()
    await headed(page, "Passed")
    old, new = (run for pod in stage.pods for run in pod.runs if run.spec.build == "edit-7")
    assert old.spec.model_dump(exclude={"journey"}) == new.spec.model_dump(exclude={"journey"})
    assert old.secrets == new.secrets
    await page.go_back()
    await expect(journey).to_have_value(re.compile('Tap "Pay"'))

    task = 'Tap "Go"\nVerify "Done" is visible'
    await page.goto(f"/sessions/new?edit={await stage.ended(task=task, step_timeout=17)}")
    await expect(field(page, "Task")).to_have_value(task)
    await expect(page.locator("#name")).to_have_value("")
    await button(page, "Start the session").click()
    await headed(page, "Passed")
    assert len([run for pod in stage.pods for run in pod.runs if run.spec.step_timeout == 17]) == 2


async def test_a_plan_is_rejected_and_a_models_failure_is_shown(stage, browse):
    page, behaviour = await browse(stage), stage.model.behaviour
    failed = await stage.ended('Tap "missing"')
    stage.model.behaviour = lambda _: RawResponse(401)
    try:
        await page.goto(f"/sessions/{failed}")
        await button(page, "Have the model explain this run").click()
        await expect(page.get_by_role("status").filter(has_text="The model wrote no analysis")).to_be_visible()
        await page.goto(f"/sessions/S{await stage.gateway.submit(task='Buy a mug', mode='review')}")
        await headed(page, "Model failed")
        await button(page, "Draft the plan").click()
        await button(page, "Reject").click()
    finally:
        stage.model.behaviour = behaviour
    await button(page, "Yes, reject").click()
    await headed(page, "Stopped")
    await expect(page.locator("#log")).to_contain_text("it refuses the API key")
    await expect(page.locator("#log")).not_to_contain_text("Preparing the device")
