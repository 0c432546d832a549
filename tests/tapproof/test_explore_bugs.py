"""The journeys that `tapproof explore` writes for the bugs of a server that stores data."""

from html import escape
from urllib.parse import parse_qs

import pytest

from tests.support.site import HEAD, serve_site
from tests.tapproof.command import tapproof
from tests.tapproof.test_explore import explore

pytestmark = [pytest.mark.slow, pytest.mark.full]

BROKEN = 500, "text/plain", "Oops"


def page(body):
    return 200, "text/html", HEAD + body


def sent(request):
    return {name: values[0] for name, values in parse_qs(request.body.decode()).items()}


def only_bug(folder, url, actions):
    code, found = explore(folder, "--url", url, "--max-actions", actions, "--no-suite")
    assert code == 1
    [bug] = found["bugs"]
    return bug


def run_bugs(folder):
    done = tapproof(folder, "run", "out/bugs")
    return done.returncode, "answered 500" in done.stdout


@pytest.mark.parametrize(
    ("field", "is_bad"),
    [
        (lambda value: f'<input aria-label=Title name=it value="{escape(value)}">', lambda value: "<" in value),
        (lambda value: f"<label><input type=checkbox name=it {'checked' * bool(value)}>Lent</label>", bool),
    ],
    ids=["text", "checkbox"],
)
def test_a_journey_enters_the_stored_value_that_its_bug_needs(tmp_path, field, is_bad):
    book = {"it": ""}

    def save(request):
        book["it"] = sent(request).get("it", "")
        return BROKEN if is_bad(book["it"]) else page("<h1>Saved</h1>")

    with serve_site() as site:
        site.route(save, "/save")
        form = "<h1>Book</h1><form method=post action=/save>{}<button>Save</button></form>"
        bug = only_bug(tmp_path, site.route(lambda _: page(form.format(field(book["it"]))), "/"), 14)
        assert bug["outcome"] == "confirmed" and len(bug["journey"]["steps"]) == 2
        book["it"] = ""
        assert run_bugs(tmp_path) == (1, True)


def test_a_journey_stores_a_name_twice_if_its_bug_needs_the_name_to_be_taken(tmp_path):
    names = set()
    state = {"is_mended": False}

    def add(request):
        name = sent(request).get("name", "")
        is_taken = name in names and name.isalpha()
        names.add(name)
        return BROKEN if is_taken and not state["is_mended"] else page("<h1>Thanks</h1>")

    with serve_site() as site:
        site.route(add, "/add")
        url = site.page("<form method=post action=/add><input aria-label=Name name=name><button>Add</button></form>")
        assert only_bug(tmp_path, url, 25)["outcome"] == "confirmed"
        names.clear()
        assert run_bugs(tmp_path) == (1, True)
        state["is_mended"] = True
        assert run_bugs(tmp_path) == (0, False)


def test_a_page_that_a_stored_record_breaks_gets_a_journey_that_stores_the_record(tmp_path):
    notes = []

    def listing(_):
        return BROKEN if any("<" in note for note in notes) else page("<h1>All notes</h1>")

    def add(request):
        notes.append(sent(request).get("note", ""))
        return page("<h1>Added</h1><a href=/all>All</a>")

    with serve_site() as site:
        site.route(listing, "/all")
        site.route(add, "/add")
        form = "<form method=post action=/add><input aria-label=Note name=note><button>Add</button></form>"
        bug = only_bug(tmp_path, site.page(f"<a href=/all>All</a>{form}"), 30)
        assert bug["outcome"] == "needs_data"
        assert "needs data that the walk stored" in next((tmp_path / "out/bugs").iterdir()).read_text()
        notes.clear()
        assert run_bugs(tmp_path) == (1, True)


def test_one_fault_at_several_addresses_is_one_bug_that_lists_them(tmp_path):
    with serve_site() as site:
        for path in ("/books/1", "/books/2", "/members/1"):
            site.route(lambda _: BROKEN, path)
        url = site.page("<a href=/books/1>Newest</a><h2><a href=/books/2>Oldest</a></h2><a href=/members/1>Me</a>")
        _, found = explore(tmp_path, "--url", url, "--max-actions", 12, "--no-suite")
    books, members = sorted(f"{bug['text']} {bug['detail']}" for bug in found["bugs"])
    assert "/books/1" in books and "/books/2" in books and "/members/1" in members


def test_a_journey_that_renames_a_row_does_not_find_it_by_its_name(tmp_path):
    titles = ["Emma", "Odes"]

    def listing(_):
        rows = (f"<tr><td><a href=/edit?id={at}>Edit</a><td>{escape(title)}" for at, title in enumerate(titles))
        return page(f"<h1>Books</h1><table>{''.join(rows)}</table>")

    def edit(request):
        at = int(request.path[-1])
        if request.command == "POST":
            titles[at] = sent(request).get("title", "")
            return BROKEN if "<" in titles[at] else page("<h1>Saved</h1>")
        field = f'<input aria-label=Title name=title value="{escape(titles[at])}">'
        return page(f"<h1>Book</h1><form method=post>{field}<button>Save</button></form>")

    with serve_site() as site:
        site.route(edit, "/edit")
        bug = only_bug(tmp_path, site.route(listing, "/"), 20)
        assert bug["outcome"] == "confirmed" and len(bug["journey"]["steps"]) == 3
        titles[:] = "Emma", "Odes"
        assert [run_bugs(tmp_path), run_bugs(tmp_path)] == [(1, True)] * 2
