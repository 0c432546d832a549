"""How a person finds things on a page."""

from playwright.async_api import expect

EMAIL, PASSWORD = "qa@example.com", "a long test password"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def field(page, label):
    controls = page.locator("input:not([type=radio]), select, textarea")
    return page.get_by_label(label, exact=True).and_(controls).filter(visible=True)


async def choose(page, name):
    await page.get_by_role("radio", name=name, exact=True).check()


async def headed(page, words):
    """Its scripts have run too."""
    await expect(page.locator("h1")).to_contain_text(words)
    await page.wait_for_load_state()


async def blamed(page, label, words):
    """The error is tied to this field, which has the focus."""
    control = field(page, label)
    await expect(control).to_have_attribute("aria-invalid", "true")
    await expect(page.locator(f"#{await control.get_attribute('id')}-problem")).to_contain_text(words)
    await expect(control).to_be_focused()


async def download(page, control):
    async with page.expect_download() as coming:
        await control.click()
    file = await coming.value
    return file.suggested_filename, (await file.path()).read_bytes()
