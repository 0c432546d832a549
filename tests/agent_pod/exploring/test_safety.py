import pytest

from agent_pod.exploring.controls import place_of
from agent_pod.exploring.problems import leak_in, leaked_values
from agent_pod.exploring.safety import SafetyRules
from agent_pod.exploring.stored_data import OwnData
from protocol.device import OutgoingRequest
from protocol.exploration import ExploreOptions
from protocol.screen import Element, Rect, Screen

LOCAL = "http://localhost:3000"
REMOTE = "https://shop.example.com"


@pytest.mark.parametrize(
    ("method", "url", "kind", "body", "allow", "is_dropped"),
    [
        ("POST", f"{LOCAL}/api/posts", "fetch", "", (), False),
        ("DELETE", f"{LOCAL}/api/posts/1", "fetch", "", (), True),
        ("DELETE", f"{LOCAL}/api/posts/1", "fetch", "", ("deleting",), False),
        ("POST", f"{LOCAL}/api/sendMessage", "fetch", "", ("forms",), True),
        ("GET", f"{LOCAL}/items/1/delete", "page", "", (), True),
        ("GET", "https://elsewhere.example.com/", "page", "", ("forms",), True),
        ("GET", f"{REMOTE}/api/items", "fetch", "", (), False),
        ("POST", f"{REMOTE}/api/items", "fetch", "", (), True),
        ("POST", "http://localhost.example.com/items", "fetch", "", (), True),
        ("POST", f"{REMOTE}/api/items", "fetch", "", ("forms",), False),
        ("POST", f"{REMOTE}/graphql", "fetch", '{"query": "query { items }"}', (), False),
        ("POST", f"{REMOTE}/graphql", "fetch", '{"query": "mutation { add }"}', (), True),
        ("SEND", "wss://shop.example.com/live", "socket", '42["like",7]', (), True),
        ("SEND", "wss://shop.example.com/live", "socket", "", (), True),
        ("SEND", "wss://shop.example.com/live", "socket", '42["like",7]', ("forms",), False),
        ("SEND", "wss://shop.example.com/live", "socket", "3", (), False),
        ("SEND", "wss://shop.example.com/live", "socket", '[null,"4","phoenix","heartbeat",{}]', (), False),
        ("SEND", "ws://localhost:3000/publish", "socket", '42["like",7]', (), False),
    ],
)
def test_which_requests_are_held_back(method, url, kind, body, allow, is_dropped):
    rules = SafetyRules(ExploreOptions(allow=allow))
    rules.origins.add(LOCAL)
    rules.is_guarding = True
    assert rules.is_dropped(OutgoingRequest(method, url, kind, body)) == is_dropped


@pytest.mark.parametrize(
    "words", ["Clear completed", "Place your order", "btnDeleteRow", "Sign-out", "删除", "Cancel my order"]
)
def test_risky_words(words):
    assert SafetyRules(ExploreOptions()).risk_in(words)


@pytest.mark.parametrize("words", ["Clear all filters", "Delivery", "Dropdown", "Post code", "Payments", "Cancel"])
def test_harmless_words(words):
    assert not SafetyRules(ExploreOptions()).risk_in(words)


@pytest.mark.parametrize(
    ("text", "tag", "leak"),
    [
        ("Total: $NaN", "p", "NaN"),
        ("Hello, undefined!", "h1", "undefined"),
        ("[object Object]", "td", "[object Object]"),
        ("Signed in as null", "p", "null"),
        ("Nan's recipes are annulled", "p", ""),
        ("title is not null", "p", ""),
        ("null", "td", ""),
        ("(string | null)", "span", ""),
        ('[\n{\n"tag": null\n}\n]', "span", ""),
        ("Home | undefined", "span", "undefined"),
        ("undefined", "code", ""),
        ("A variable that was never given a value holds undefined, as the manual says", "p", ""),
    ],
)
def test_a_leaked_value_is_told_from_words_that_are_meant(text, tag, leak):
    assert leak_in(Element(1, "text", text, Rect(0, 0, 9, 9), style=f"{tag} 16px")) == leak


def test_null_is_meant_on_a_screen_about_types_and_one_leak_on_two_pages_is_one_bug():
    def leaks(address, *texts):
        elements = tuple(Element(at, "text", text, Rect(0, 0, 9, 9)) for at, text in enumerate(texts))
        return list(leaked_values(Screen(99, 99, elements, None, f"{LOCAL}{address}"), ()))

    assert not leaks("/", "Any of", "string", "integer", "null")
    assert leaks("/", "Any of", "A string quartet", "null")
    assert leaks("/", "string", "integer", "Total: NaN")
    assert leaks("/a", "Hi, null")[0].is_same_bug(leaks("/b", "Hi, null")[0])
    assert not leaks("/a", "NaN")[0].is_same_bug(leaks("/b", "NaN")[0])


def test_pages_that_differ_in_an_id_or_a_query_are_one_place():
    assert place_of(f"{LOCAL}/users/7/edit?tab=2#top") == place_of(f"{LOCAL}/users/a1b2-c3/edit") == "/users/*/edit"
    assert place_of(f"{LOCAL}/#/active") != place_of(f"{LOCAL}/#/") == "/"


def test_a_name_that_the_walk_stored_is_told_from_one_that_this_journey_stored():
    own = OwnData("a1b2c3")
    own.typed.append("Marigold")
    assert own.names_earlier_data('Tap "Marigold"')
    assert not own.names_earlier_data('Verify "Marigolda1b2c3" is visible')
    assert not own.names_earlier_data('Type "Marigold${UNIQUE}" into "Name"')
