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
    "named columns": (
        "<h1>Books</h1><table><tr><th>Title<th>Copies<th>Shelf<th>Sequel<tr><td>Emma<td>3<td>Fiction<td>Dune"
        "<tr><td>Odes<td>17<td>Poetry<td>None<tr><td>Psalms<td>7<td><td>Odes<tr><td>Avatar<td>NaN<td>Poetry room<td>"
        "<tr><td colspan=2>Iliad<td>Epic<td>Fiction</table>",
        ["Emma is on the Fiction shelf", "Emma has 3 copies, and its shelf is Fiction", "Emma is visible"],
        ["Psalms is on the Poetry shelf", "Emma is on the Novels shelf", "Iliad is on the Epic shelf"],
        [
            "Emma is on the Poetry shelf",
            "Dune is on the Fiction shelf",
            "Odes has 7 copies, and its shelf is Poetry",
            "Odes has the sequel Odes",
            "Avatar is on the Poetry shelf",
            "Avatar is visible",
            "Iliad is on the Fiction shelf",
            "The sequel Emma is listed",
            "The page lists Emma, and its shelf is Fiction",
        ],
    ),
    "a cell that two rows share": (
        "<h1>Users</h1><table><tr><th>Name<th>Role<tr><td rowspan=2>Ada<td>Admin<tr><td>Editor"
        "<tr><td>Cy<td>Editor</table>",
        ["Cy has the Editor role"],
        ["Ada has the Editor role", "Ada shows Editor"],
        ["Cy has the Admin role"],
    ),
    "a heading that two columns share": (
        "<h1>Stock</h1><table><tr><th rowspan=2>Item<th colspan=2>Copies<tr><th>Shop<th>Depot"
        "<tr><td>Emma<td>3<td>9<tr><td>Odes<td>4<td>8</table>",
        ["Emma is listed"],
        ["Emma has 12 copies", "Emma has 9 copies"],
        ["Emma has 3 copies"],
    ),
    "names from different rows": (
        "<h1>Team</h1><table><tr><th>Name<th>Role<tr><td>Ada<td>Admin<tr><td>Bob<td>Editor"
        "<tr><td>Cy<td>Edi…<tr><td>Di<td>✎</table>",
        ["Ada has the role Admin"],
        [
            "The table shows Ada and Editor",
            "The name Ada and the role Editor are shown",
            "Cy has the role Editor",
            "Di has the role Editor",
        ],
        ["Ada has the role Editor"],
    ),
    "cards with a note": (
        "<h1>Shop</h1><p>2 products<ul class=grid><li><p>Mug<p>Kitchen<li><p>Hat<p>Clothes</ul>"
        "<div class=grid><div><h3>Cap</h3><p>$5</div><div><h3>Pen</h3><p>$7<p>Sold out</div></div>",
        ["The product Mug is listed"],
        ["The product Kitchen is not listed", '"Cap" is shown without any "Sold out" message'],
        ["The product Kitchen is listed"],
    ),
    "labels that read as statements": (
        "<h1>Order</h1><dl><dt>Order shipped<dd>No</dl><p><label><input type=checkbox> Parcel delivered</label>"
        "<table><tr><th>Id<th>Invoice paid<tr><td>12<td></table><ul><li>Card declined<li>Refund issued</ul>",
        [],
        [],
        [
            "The order is reported as shipped",
            "The page confirms that the parcel was delivered",
            "The invoice was paid",
            'A "Card declined" error is shown',
        ],
    ),
    "a table that is stacked": (
        "<style>td { display: block } td::before { content: attr(data-name); display: block; font-size: 12px }</style>"
        "<h1>Books</h1><table><tr><td data-name=Title>Emma<td data-name=Author>Jane Austen<td data-name=Year>1815"
        "<tr><td data-name=Title>Dune<td data-name=Editor><td data-name=Year>1965</table>",
        [
            "Emma and Jane Austen are visible",
            "The title Emma and the author Jane Austen are shown",
            "Emma has the author Jane Austen",
        ],
        ["Dune has the author Frank Herbert"],
        ["Editor is visible", "The author Emma is shown", "Dune has the author Jane Austen", "Emma has the year 1965"],
    ),
    "a count of products": (
        "<h1>Welcome</h1><p>2 products<ul><li><p>Blue mug<p>Quantity: 12<li><p>Hat<p>Quantity: 2</ul>"
        "<h2>Categories</h2><ul><li>Lunch<li>Tea</ul>",
        ["The product Hat is listed", "Hat has a quantity of 2", "Blue mug's quantity is 12"],
        ["The product Lunch is not listed"],
        ["The product Lunch is listed", "Blue mug has a quantity of 2", "The category Hat is listed"],
    ),
    "words that are no message": (
        "<nav><span>Payment failed</span></nav><h1>Orders</h1><table><tr><th>Order<th>State<tr><td>12<td>Saved</table>"
        "<p>Orders placed today ship tomorrow<p>Address updated. Have a good day.",
        ['An "Address updated" confirmation is shown'],
        ['A message says "address changed"'],
        ['A "Payment failed" error is shown', 'A "Saved" message is shown', 'The user is told "orders placed"'],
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


async def test_a_table_refutes_another_value_and_an_empty_cell(browser_host, site):
    rows = "<tr><td>Emma<td>Fiction<tr><td>Odes<td><tr><td>Psalms<td>Poetry"
    screen = await read(browser_host, site, f"<h1>Books</h1><table><tr><th>Title<th>Shelf{rows}</table>")
    claims = ["Emma is on the Poetry shelf", "Odes is on the Poetry shelf", "The row for Emma shows Poetry"]
    assert [verdict(claim, screen, []) for claim in claims] == ["refuted"] * 3
    assert verdict("Emma is Poetry", screen, []) is None


async def test_a_known_name_is_missing_from_a_section_that_lists_others(browser_host, site):
    screen = await read(browser_host, site, "<h1>Basket</h1><ul><li>Hat<li>Scarf</ul>")
    assert verdict("Blue mug appears in the basket", screen, ["Blue mug"]) == "refuted"
    assert verdict("Blue mug appears in the basket", screen, []) is None


async def test_a_name_is_gone_only_from_the_screen_that_had_it(browser_host, site):
    screen = await read(browser_host, site, "<h1>Sign in</h1><p>Your session has expired.")
    assert verdict("Blue mug is no longer listed", screen, ["Basket", "Blue mug"]) is None
    assert verdict("Blue mug is no longer listed", screen, ["Sign in", "Blue mug"]) == "holds"


async def test_a_model_is_told_what_is_struck_out(browser_host, site):
    screen = await read(browser_host, site, '<p style="text-decoration: line-through">$20<p><s><b>$18</b></s><p>$15')
    assert ["struck out" in line for line in map(element_line, screen.elements)] == [True, True, False]
