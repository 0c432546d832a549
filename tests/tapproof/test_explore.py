"""`tapproof explore` as a command, in the browser and on the virtual phone."""

import json
import socket
import sys
import threading
from contextlib import suppress
from html import escape
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.fakes.phone.apps import App
from tests.support.site import HEAD, serve_site
from tests.tapproof.command import tapproof

pytestmark = pytest.mark.slow

BROKEN = """<h1>Library</h1><p id=said></p>
<p><a href="/gone">Archive room</a> <a href="/missing">Opening hours</a> <a href="{other}">Partner</a>
<p><button onclick="fetch('/broken', {{method: 'POST'}})">Renew</button>
<button onclick="document.body.replaceChildren()">Map</button>
<button onclick="said.textContent = '<b>Fine</b>: ' + window.fine">Fines</button>
<button onclick="fetch('/books/1', {{method: 'DELETE'}}).then((r) => r.json()).then((book) => book.id.x)">Tidy</button>
<button onclick="confirm('Delete all loans?') && fetch('/loans')">Loans</button>"""


def explore(folder, *arguments, **env):
    done = tapproof(folder, "explore", "--seed", 1, "--max-seconds", 300, "--out", "out", "--json", *arguments, **env)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)["runs"][0]["exploration"]


def test_each_kind_of_bug_is_found_and_nothing_risky_reaches_a_server(tmp_path):
    with serve_site() as site, serve_site() as other:
        site.route(lambda _: (500, "text/plain", "Oops"), "/broken")
        url = site.route(HEAD + BROKEN.format(other=other.page("Partner")), "/")
        code, found = explore(tmp_path, "--url", url, "--max-actions", 16, "--no-suite")
    assert code == 1
    assert {bug["kind"]: bug["journey"]["steps"][:1] for bug in found["bugs"]} == {
        "dead_link": ['Tap "Opening hours"'],
        "server_error": ['Tap "Renew"'],
        "blank_screen": ['Tap "Map"'],
        "leaked_value": ['Tap "Fines"'],
    }
    assert not other.requests
    assert not {path for _, path, *_ in site.requests} & {"/books/1", "/loans", "/gone"}
    assert len(list((tmp_path / "out/bugs").iterdir())) == 4
    report = (tmp_path / "out/index.html").read_text()
    assert "&lt;b&gt;Fine" in report and "<b>Fine" not in report and "data:image/jpeg" in report


@pytest.mark.full
def test_a_suite_that_stores_data_passes_again_and_a_second_exploration_loses_no_journey(tmp_path):
    names = []

    def store(request):
        is_new = request.body not in names
        names.append(request.body)
        return 200, "text/html", f"{HEAD}<h1>{'Created' if is_new else 'That name is taken'}</h1>"

    with serve_site() as site:
        site.route(store, "/groups")
        url = site.page(
            "<form method=post action=/groups><label>Name <input name=n></label><button>Save</button></form>"
        )
        assert explore(tmp_path, "--url", url, "--max-actions", 8)[0] == 0
        texts = [path.read_text() for path in (tmp_path / "out/journeys").iterdir()]
        assert any('Verify "Created" is visible' in text for text in texts)
        assert tapproof(tmp_path, "run", "out/journeys", "--repeat", 2).returncode == 0
        (tmp_path / "out/journeys/mine.journey.yaml").write_text("steps: [Press Back]")
        explore(tmp_path, "--url", url, "--max-actions", 2, "--no-suite")
    assert [path.name for path in (tmp_path / "out/journeys").iterdir()] == ["mine.journey.yaml"]
    assert sorted(path.read_text() for path in (tmp_path / "out/.earlier").rglob("*.yaml")) == sorted(texts)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "no app to explore"),
        (("--url", "http://127.0.0.1:9/", "--allow", "all"), "--allow"),
        (("--url", "http://127.0.0.1:9/", "--always", "It looks right"), "not a plain check"),
        (("--url", "http://127.0.0.1:9/", "--out", "."), "would be overwritten"),
    ],
)
def test_bad_input_is_refused_before_the_walk(tmp_path, arguments, words):
    (tmp_path / "index.html").write_text("My own page")
    done = tapproof(tmp_path, "explore", *arguments)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.full
def test_an_android_app_is_explored(tmp_path, start_phone, adb_server):
    html = """<h1>Notes</h1><p id=said>Empty</p><label><input type=checkbox id=pin>Pinned</label>
        <p><button onclick="pin.checked ? Android.crash() : (said.textContent = 'Stored')">Save</button>"""
    phone = start_phone(apps=[App("com.example.notes", html=html)])
    target = "--app", "com.example.notes", "--device", phone.serial
    code, found = explore(tmp_path, *target, "--max-actions", 8, **adb_server.env)
    assert code == 1
    assert [(bug["kind"], bug["journey"]["steps"]) for bug in found["bugs"]] == [
        ("crash", ['Tick "Pinned"', 'Tap "Save"'])
    ]
    assert any('Verify "Stored" is visible' in journey["steps"] for journey in found["journeys"])
    assert tapproof(tmp_path, "run", "out/bugs", "--device", phone.serial, **adb_server.env).returncode == 1


@pytest.mark.full
def test_a_page_that_hangs_is_a_bug_and_the_walk_goes_on(tmp_path):
    html = (
        """<p id=said></p><button onclick="for (;;);">Spin</button><button onclick="said.append('Hi')">Greet</button>"""
    )
    with serve_site() as site:
        code, found = explore(tmp_path, "--url", site.page(html), "--max-actions", 6, "--no-suite")
    assert code == 1
    assert [(bug["kind"], bug["journey"]["steps"]) for bug in found["bugs"]] == [("hang", ['Tap "Spin"'])]
    assert found["screens"][0]["tried"] == 2


def test_no_form_is_submitted_and_nothing_is_written_on_a_site_that_is_not_local(tmp_path):
    """The page is on loopback, under a name that the explorer does not count as local."""
    html = """<form method=post action=/form><input aria-label=Name><button>Save</button></form>
        <button onclick="fetch('/like', {method: 'POST'})">Like</button>
        <button onclick="this.append('!')">Shout</button>"""
    with serve_site() as site:
        url = site.page(html, host="localhost.")
        limits = "--max-actions", 8, "--max-seconds", 300, "--out", "out"
        done = tapproof(tmp_path, "explore", "--url", url, "--seed", 1, *limits, "--no-suite", "--json")
    found = json.loads(done.stdout)["runs"][0]["exploration"]
    assert done.returncode == 0
    assert {method for method, *_ in site.requests} == {"GET"}
    assert len([note for note in found["skipped"] if "not local" in note["reason"]]) == 3


@pytest.mark.parametrize(("host", "sent"), [("localhost.", {"join"}), ("127.0.0.1", {"join", "like", b"\x01", "bye"})])
def test_a_websocket_carries_the_walk_s_messages_only_to_a_local_site(tmp_path, host, sent):
    messages = set()

    def listen(socket):
        with suppress(ConnectionClosed):
            socket.send("welcome")
            for message in socket:
                messages.add(message)

    with serve_site() as site, serve(listen, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = site.page(f"""<p>Mugs</p><div id=d aria-busy=true>Wait</div><script>
            s = new WebSocket('ws://{host}:{server.socket.getsockname()[1]}'); s.onopen = () => s.send('join');
            go = () => {{ s.send('like'); b = Uint8Array.of(1); s.send(b); b[0] = 2; s.send('bye'); s.close() }};
            s.onmessage = () => {{ if (window.d) d.outerHTML = '<button onclick=go()>Like</button>' }}</script>""")
        code, found = explore(tmp_path, "--url", url, "--max-actions", 2, "--no-suite")
    assert (code, messages) == (0, sent)
    assert [note["reason"] for note in found["skipped"]] == ["it writes to a site that is not local"] * (len(sent) == 1)


def library(site):
    """Serve a list that gains a pager and a filter for each title that is stored. Return its address and titles."""
    titles = ["Odes", "Emma"]

    def listing(request):
        query = parse_qs(urlsplit(request.path).query)
        shown = sorted(titles) if "sort" in query else titles
        rows = "".join(f"<tr><td>{escape(title)}" for title in (shown[2:] if "page" in query else shown[:2]))
        filters = "".join(f'<a href="?by={quote(title)}">By {escape(title[:12])}</a><br>' for title in titles[::-1])
        pager = f'<a href="?all=1">{len(titles)} total</a> ' + '<a href="?page=2">More</a>' * (len(titles) > 2)
        page = f"""{HEAD}<h1>Books</h1><table>{rows}</table><p><a href="?sort=title">Sort</a> {pager}</p>
            <form method=post action=/add><input aria-label=Title name=title><button>Add</button></form>{filters}"""
        return 200, "text/html", page

    def add(request):
        titles.extend(f"A {title}" for title in parse_qs(request.body.decode()).get("title", ()))
        return 200, "text/html", f"{HEAD}<h1>Added</h1>"

    site.route(add, "/add")
    return site.route(listing, "/books"), titles


@pytest.mark.full
def test_a_suite_passes_without_the_data_that_the_walk_stored(tmp_path):
    with serve_site() as site:
        url, titles = library(site)
        code, found = explore(tmp_path, "--url", url, "--max-actions", 25)
        assert code == 0 and len(titles) > 3
        steps = [step for journey in found["journeys"] for step in journey["steps"]]
        assert {'Tap "Sort"', 'Tap "Add"'} <= set(steps) and 'Tap "More"' not in steps
        del titles[2:]
        assert tapproof(tmp_path, "run", "out/journeys").returncode == 0


@pytest.mark.full
def test_what_only_scrolled_into_view_is_no_check(tmp_path):
    page = """<h1>Order</h1><p style="height: 300vh">Terms</p><h2>Extras</h2>
        <label><input type=checkbox>Gift wrap</label>"""
    with serve_site() as site:
        _, found = explore(tmp_path, "--url", site.page(page), "--max-actions", 3)
    assert [journey["steps"] for journey in found["journeys"]] == [
        ['Tick "Gift wrap"', 'Verify "Gift wrap" is checked']
    ]


def test_a_field_that_ignores_enter_while_it_is_empty_is_submitted(tmp_path):
    page = """<h1>Tasks</h1><input aria-label=Task
        onkeydown="event.key === 'Enter' && this.value && (done.hidden = false)">
        <button id=done hidden onclick="window.task.close()">Finish</button>"""
    with serve_site() as site:
        _, found = explore(tmp_path, "--url", site.page(page), "--max-actions", 8, "--no-suite")
    assert [bug["journey"]["steps"] for bug in found["bugs"]] == [
        ['Type "Marigold" into "Task"', "Press Enter", 'Tap "Finish"']
    ]


@pytest.mark.full
def test_a_suite_checks_nothing_that_only_the_walk_s_data_brings_about(tmp_path):
    notes = []

    def listing(request):
        if "stats" in request.path:
            return (
                200,
                "text/html",
                f"{HEAD}<h1>{'Some notes are long' if any(len(n) > 99 for n in notes) else 'All is well'}</h1>",
            )
        form = "<form method=post action=/add><input aria-label=Note name=n><button>Add</button></form>"
        return 200, "text/html", f"{HEAD}<h1>Notes</h1>{form}<a href=/notes/stats>Health</a>"

    with serve_site() as site:
        site.route(lambda request: notes.append(request.body) or (200, "text/html", f"{HEAD}<h1>Added</h1>"), "/add")
        site.route(listing, "/notes/stats")
        _, found = explore(tmp_path, "--url", site.route(listing, "/notes"), "--max-actions", 25)
        assert any(len(note) > 99 for note in notes)
        assert 'Tap "Health"' in [step for journey in found["journeys"] for step in journey["steps"]]
        assert tapproof(tmp_path, "run", "out/journeys").returncode == 0
        notes.clear()
        assert tapproof(tmp_path, "run", "out/journeys").returncode == 0


def test_a_timer_that_throws_only_in_some_states_is_found_though_its_button_seemed_instant(tmp_path):
    page = """<h1>Basket</h1><p id=count>0</p><button onclick="
        const now = ++count.textContent; setTimeout(() => now === 2 && window.basket.close(), 300)">Add</button>"""
    with serve_site() as site:
        _, found = explore(tmp_path, "--url", site.page(page), "--max-actions", 20, "--no-suite")
    assert [bug["journey"]["steps"] for bug in found["bugs"]] == [['Tap "Add"', 'Tap "Add"']]


@pytest.mark.full
def test_written_journeys_start_the_set_up_s_server(tmp_path):
    (tmp_path / "my app").mkdir()
    (tmp_path / "my app/index.html").write_text(f"{HEAD}<h1>Hi</h1><button onclick=\"this.after('Done')\">Go</button>")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = f"{sys.executable} -m http.server {port} --bind 127.0.0.1"
    setup = {"url": f"http://127.0.0.1:{port}/", "server": server, "steps": ['Verify "Hi" is visible']}
    (tmp_path / "my app/open.journey.yaml").write_text(json.dumps(setup))
    assert explore(tmp_path, "--setup", "my app/open.journey.yaml", "--max-actions", 2)[1]["journeys"]
    assert tapproof(tmp_path, "run", "out/journeys").returncode == 0


@pytest.mark.full
def test_a_value_that_no_step_can_spell_costs_no_journey(tmp_path):
    page = """<h1>Note</h1><textarea aria-label=Text id=text></textarea>
        <button onclick="text.value += '```\\n\\n```'; text.focus()">Co\u200bde</button>"""
    with serve_site() as site:
        code, found = explore(tmp_path, "--url", site.page(page), "--max-actions", 6)
        assert code == 0 and tapproof(tmp_path, "run", "out/journeys").returncode == 0
    assert 'Tap "Code"' in [step for journey in found["journeys"] for step in journey["steps"]]


def test_a_control_that_comes_up_while_a_step_fails_is_used(tmp_path):
    page = """<h1>Map</h1><p style="height: 200vh"></p><button>Far</button>
        <button id=late style="position: fixed; top: 50px" hidden>Late</button>
        <script>onscroll = () => { scrollTo(0, 0); late.hidden = false }</script>"""
    with serve_site() as site:
        _, found = explore(tmp_path, "--url", site.page(page), "--max-actions", 1, "--no-suite")
    assert [note["control"] for note in found["dead_controls"]] == ['the "Late" button']


def test_a_bug_is_shrunk_to_the_nearest_screen_that_has_its_control(tmp_path):
    visits = []

    def listing(request):
        visits.append(request.path)
        is_broken = "/members" in visits  # So the walk meets it on the far screen first.
        script = "window.rows.sort()" if is_broken else ""
        return (
            200,
            "text/html",
            f'{HEAD}<h1>List</h1><button onclick="{script}">Sort</button> <a href=/members>Members</a>',
        )

    with serve_site() as site:
        site.route(listing, "/members")
        _, found = explore(tmp_path, "--url", site.route(listing, "/books"), "--max-actions", 4, "--no-suite")
    [bug] = found["bugs"]
    assert bug["walked_actions"] > 1 and bug["journey"]["steps"] == ['Tap "Sort"']


@pytest.mark.full
def test_the_pages_of_many_named_records_count_as_one(tmp_path):
    names = [f"{first}{last}" for first in "abcde" for last in "uvwxyz"]
    with serve_site() as site:
        for name in names:
            site.route(f"{HEAD}<h1>Account {name}</h1><button>Flag</button>", f"/accounts/{name}")
        links = "".join(
            f"{'<div>' * at}<a href=/accounts/{name}>{name}</a>{'</div>' * at}" for at, name in enumerate(names)
        )
        _, found = explore(tmp_path, "--url", site.page(f"<h1>Ledger</h1>{links}"), "--max-actions", 12)
    assert len(found["screens"]) > 2
    assert [note["control"] for note in found["dead_controls"]] == ['the "Flag" button']
    assert sum(step.startswith("Tap") for journey in found["journeys"] for step in journey["steps"]) in (1, 2)


@pytest.mark.full
def test_a_control_that_has_nothing_to_show_is_not_dead(tmp_path):
    page = """<h1>Export</h1><p><select aria-label=Format><option>CSV</select>
        <p><button>Copy to clipboard</button><p><button>Print</button>"""
    with serve_site() as site:
        _, found = explore(tmp_path, "--url", site.page(page), "--max-actions", 8, "--no-suite")
    assert [note["control"] for note in found["dead_controls"]] == ['the "Print" button']
