"""Renders the studio as one page. It holds nothing of the journey, so it needs no token."""

from viewer.templating import render_page


def render_studio_page() -> str:
    shared = ("decoders.js", "gestures.js", "player.js", "token.js", "step_text.js")
    own = ("connection.js", "dom.js", "device.js", "composer.js", "steps.js", "page.js")
    return render_page(
        "studio/page.html",
        styles=("base.css", "player.css", "step_text.css", "studio/page.css", "studio/journey.css"),
        scripts=(*shared, *(f"studio/{name}" for name in own)),
    )
