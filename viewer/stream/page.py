"""Renders the live view as one page. It holds nothing of any run, so it needs no key."""

from viewer.templating import render_page

HEADERS = {"Referrer-Policy": "no-referrer", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def render_stream_page() -> str:
    """Render the page, which connects to `stream` beside its own address."""
    return render_page(
        "stream/page.html",
        styles=("base.css", "player.css", "stream/page.css"),
        scripts=("decoders.js", "gestures.js", "player.js", "token.js", "stream/page.js"),
    )
