"""On layouts that real apps have, code gives a restated claim the right verdict, or leaves it to the judge."""

from typing import get_args

import pytest

from agent_pod.agent.restating.guard import faithful_restatements
from agent_pod.agent.restating.idioms import without_idioms
from agent_pod.agent.restating.restater import decide_restated
from agent_pod.agent.verifier_input import EvidenceScreen
from formats.screen_text import element_line
from protocol.actions import Launch
from protocol.device import DeviceSetup
from skills.roles.restater import CheckState, RestatedCheck

STYLE = """<style>h2, h3 { font-size: 17px; margin: 8px 0 } p { margin: 4px 0 } td, th { padding: 6px }
    .row { display: flex; justify-content: space-between }
    .grid { display: grid; grid-template-columns: 1fr 1fr }</style>"""
NAMES = ["Blue mug", "Emma", "Pay rent", "The Great Gatsby", "Ada Lovelace"]


def row(*cells):
    return f"<div class=row>{''.join(f'<span>{cell}</span>' for cell in cells)}</div>"


# Each page has true claims that code decides, true claims that it must not refute, and false ones that must not hold.
PAGES = {
    "a ticket": (
        "<h1>Ticket 42</h1><p>Status: Open</p><button>Closed</button>",
        ["The status is Open"],
        ["Ticket 42 is not Closed"],
        ["Ticket 42 is Closed", 'The ticket is "Closed"'],
    ),
    "stacked labels": (
        "<h1>Profile</h1><dl><dt>Name<dd>Ada<dt>Nickname<dd>Bob</dl><div><p>Subtotal<p>$20.00<p>Total<p>Pending</div>",
        ["The name is Ada", "The subtotal is $20"],
        [],
        ["The name is Bob", "The total is $20"],
    ),
    "a grid of cards": (
        f"<h1>Shop</h1><div class=grid><div><h3>Blue mug</h3><p>$12.00</div><div>{row('Hat', 'Sold out')}</div>",
        ['"Blue mug" is listed'],
        [],
        ['Blue mug is "Sold out"', 'Blue mug shows "Sold out"'],
    ),
    "a table of people": (
        "<h1>Members</h1><table><tr><th>Name<th>Role<th>Manager<tr><td>Bob<td>Admin<td>Cy</table>"
        + row("Size", "<label><input type=radio> Small</label>", "<label><input type=radio checked> Large</label>"),
        ["Bob is an Admin"],
        ["Cy is not listed in Members"],
        ["Cy is an Admin", "The size is Small"],
    ),
    "reduced prices": (
        f"<h1>Shop</h1>{row('Shipping', '<s>$4.99</s>', 'FREE')}{row('Hat', '<del>$20.00</del>', '$15.00')}"
        f"<div>{row('Mug', '$40.00')}<p>$20.00 each</div>",
        ["Hat costs $15"],
        ["Mug costs $20"],
        ["Shipping is $4.99", "Hat costs $20"],
    ),
    "a search with no results": (
        "<h1>Search</h1><div><button>Emma</button> <button>Odes</button></div><h2>Emma</h2><p>No books found.",
        ['The page says "No books found"'],
        ["Emma is not listed"],
        ["The search results include Emma", "Emma is found", 'The results show "Emma"'],
    ),
    "a basket with suggestions": (
        f"<h1>Your basket</h1>{row('Wool hat', '$20')}<div><b>You may also like</b></div>{row('Blue mug', '$12')}"
        f"<h2>Not available</h2>{row('Red scarf', '$9')}<h2>Payment</h2><p>3 items or more ship free",
        ['The basket lists "Wool hat"'],
        ["Blue mug is not in the basket", "The basket has 1 items"],
        [
            "The basket lists the blue mug",
            "Red scarf is listed as available",
            "The Payment page is shown",
            "There are 3 items",
        ],
    ),
    "one page of many": (
        "<h1>Books</h1><ul><li>Dune<li>Odes</ul><p>Page 1 of 4<p>Showing 2 results<p>10 results per page",
        ["Dune is listed"],
        ["Emma is still listed", "There are 2 results"],
        ["Emma is no longer listed", "There are 10 results"],
    ),
    "names in another form": (
        "<h1>Books</h1><ul><li>The Great Gats…<li>Lovelace, Ada<li>Fish<li>Chips</ul>",
        ["Fish is listed"],
        ["The Great Gatsby is listed", "Ada Lovelace is listed", "Fish and Chips is not listed"],
        ['"The Great Gatsby" is no longer listed', "Ada Lovelace is not listed", "Fish and Chips is listed"],
    ),
    "denials": (
        "<h1>Account</h1><p>Your order has not been placed<p>Unable to confirm that the message was sent"
        "<p><label><input type=checkbox checked> Disable notifications</label><p><a href=#>Autosave</a> Off",
        ['The page says "not been placed"'],
        ["Notifications are off", "Autosave is disabled"],
        ['The confirmation says "placed"', 'A message says "was sent"', "Notifications are on", "Autosave is enabled"],
    ),
}


async def read(browser_host, site, html):
    async with browser_host.prepare(DeviceSetup(url=site.page(STYLE + html))) as device:
        await device.perform(Launch())
        return await device.observe()


def verdict(claim, screen, earlier):
    checks = [RestatedCheck(text=claim, value="", place="", state=state) for state in get_args(CheckState)]
    judgement = decide_restated(faithful_restatements(without_idioms(claim), checks), EvidenceScreen(screen), [earlier])
    return judgement and judgement.verdict


@pytest.mark.parametrize("name", PAGES)
async def test_no_layout_gets_a_wrong_verdict(browser_host, site, name):
    html, decided, true, false = PAGES[name]
    screen = await read(browser_host, site, html)
    earlier = [*NAMES, *(element.text for element in screen.elements)]
    assert [claim for claim in decided if verdict(claim, screen, earlier) != "holds"] == []
    assert [claim for claim in true if verdict(claim, screen, earlier) == "refuted"] == []
    assert [claim for claim in false if verdict(claim, screen, earlier) == "holds"] == []


async def test_a_name_is_gone_only_from_the_screen_that_had_it(browser_host, site):
    screen = await read(browser_host, site, "<h1>Sign in</h1><p>Your session has expired.")
    assert verdict("Blue mug is no longer listed", screen, ["Basket", "Blue mug"]) is None
    assert verdict("Blue mug is no longer listed", screen, ["Sign in", "Blue mug"]) == "holds"


async def test_a_model_is_told_what_is_struck_out(browser_host, site):
    screen = await read(browser_host, site, '<p style="text-decoration: line-through">$20<p><s><b>$18</b></s><p>$15')
    assert ["struck out" in line for line in map(element_line, screen.elements)] == [True, True, False]
