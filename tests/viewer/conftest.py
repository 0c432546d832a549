import pytest


@pytest.fixture
async def view(plain_chromium, tmp_path):
    """Opens HTML from a file, as a user does. A page that errs, breaks its policy or asks for anything fails."""
    pages, trouble = [], []

    async def view(html, fragment="", width=1280, **options):
        file = tmp_path / f"{len(pages)}.html"
        file.write_text(html, encoding="utf-8")
        page = await plain_chromium.new_page(viewport={"width": width, "height": 900}, **options)
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.startswith((file.as_uri(), "data:")) or trouble.append(request))
        await page.goto(file.as_uri() + fragment)
        return page

    yield view
    for page in pages:
        await page.close()
    assert trouble == []
