"""`tapproof init` on an app of the user's own."""

import pytest

from tests.tapproof.command import tapproof

pytestmark = pytest.mark.slow
PAGE = """<h1>Library</h1><p style="color:#fff">Unseen</p><p id="tip"></p><p>Open until 17:30</p><button>Borrow</button>
<script>tip.textContent = "Tip " +
  Array.from("a".repeat(20), () => "xyz"[Math.floor(Math.random() * 3)]).join("")</script>"""


def test_it_checks_only_what_is_drawn_and_steady_and_overwrites_nothing(tmp_path, site):
    (tmp_path / "tapproof.toml").write_text("# Mine")
    (tmp_path / ".gitignore").write_text("/.env")
    url = site.page(PAGE)
    done = tapproof(tmp_path, "init", "--url", url)
    assert done.returncode == 0, done.stdout + done.stderr
    journey = tmp_path / "journeys/first.journey.yaml"
    steps = '  - Verify "Library" is visible\n  - Verify "Borrow" is visible\n'
    assert journey.read_text() == f"name: The app opens\nurl: {url}\nsteps:\n{steps}"
    assert (tmp_path / "tapproof.toml").read_text() == "# Mine"
    assert (tmp_path / ".gitignore").read_text() == "/.env\ntapproof-results/\n"
    journey.write_text("# Mine")
    assert tapproof(tmp_path, "init", "--url", url).returncode == 0
    assert journey.read_text() == "# Mine"
