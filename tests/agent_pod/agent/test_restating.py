"""Whatever a model restates a claim as, code neither passes a broken screen nor fails a working one."""

from dataclasses import replace
from typing import get_args
from unittest.mock import patch

import pytest

from agent_pod.agent.restating.guard import faithful_restatements
from agent_pod.agent.restating.idioms import without_idioms
from agent_pod.agent.restating.restater import decide_restated
from agent_pod.agent.verifier_input import EvidenceScreen
from agent_pod.context.device_session import DeviceSession
from agent_pod.steps.predicates import evaluate
from protocol.errors import Undecided
from protocol.journey import Step
from protocol.steps import AiCheck
from skills.llm.settings import ModelSettings
from skills.roles.restater import CheckState, RestatedCheck
from tests.agent_pod.agent.screens import screen_of
from tests.fakes.memory.widgets import App, Heading, Spinner
from tests.fakes.models import hostile
from tests.fakes.models.endpoint import by_role, in_turn
from tests.fakes.models.honest import honest
from tests.support.runs import assert_passed, finish, spec_of, verdict

EARLIER = ["Blue mug", "Wool hat", "Lunch", "Train", "Books", "Error", "Products", "Delivery date"]
HEADER = ("Title", "Copies", "Shelf")


def heading(text):
    return {"role": "heading", "text": text}


def button(text, **more):
    return {"role": "button", "text": text, "clickable": True} | more


def switch(text, checked):
    return {"role": "switch", "text": text, "clickable": True, "checked": checked}


def hidden(text):
    return {"text": text, "sight": "covered"}


def judgements(claim, screen):
    """Under each restatement that any model could have accepted, by itself."""
    checks = [RestatedCheck(text=claim, value="", place="", state=state) for state in get_args(CheckState)]
    restatements = faithful_restatements(without_idioms(claim), checks)
    return [decide_restated([each], EvidenceScreen(screen), [EARLIER]) for each in restatements]


def verdicts(claim, *rows, **more):
    return {judgement.verdict for judgement in judgements(claim, screen_of(*rows, **more)) if judgement}


@pytest.mark.parametrize(
    ("claim", "working", "broken"),
    [
        ("The total is $50.50", ["Total: $50.50"], ["$50.50", "Total: $36.00"]),
        ("The total is $36", [("Total", "$36.00")], [("Subtotal", "$36.00"), ("Total", "$41.00")]),
        ("The total is $36.00", ["Total: $36.00"], [hidden("Total: $36.00")]),
        ("Café is listed at $4.60", [("Café", "$4.60")], [("Café", "$4.00"), ("Tea", "$4.60")]),
        ("Emma has 7 copies", [HEADER, ("Emma", "7", "Fiction")], [HEADER, ("Emma", "3", "Fiction"), ("Odes", "7")]),
        ("Emma and Odes have 7 copies", [HEADER, ("Emma", "7"), ("Odes", "7")], [HEADER, ("Emma", "3"), ("Odes", "7")]),
        ("There are still 2 rows", ["2 rows where id > 3"], ["12 rows where id > 3"]),
        ("Lunch is listed, and Train is not", ["Lunch"], ["Lunch", "Train"]),
        ("Lunch and Train are no longer listed", ["Books"], ["Lunch", "Books"]),
        ("The page lists Lunch but not Train", ["Lunch"], ["Lunch", "Train"]),
        ("Train isn't listed", ["Lunch"], ["Train"]),
        (
            "The basket lists the blue mug",
            [heading("Your basket"), ("Blue mug", "$12")],
            [heading("Your basket"), "Wool hat"],
        ),
        ("The daily reminder is on", [switch("Daily reminder", True)], [switch("Daily reminder", False)]),
        ('The "Save" button is not enabled', [button("Save", enabled=False)], [button("Save")]),
        (
            'The basket page shows the error "Sold out"',
            [heading("Basket"), heading("Mug"), "Sold out"],
            [heading("Basket")],
        ),
        ('The row count says "2 rows" and Train isn\'t listed', ["2 rows of 8", "Lunch"], ["12 rows", "Lunch"]),
        ('The teapot is listed under the name "Café teapot"', ["Café teapot"], ["CafÃ© teapot"]),
        ("Emma's row has 7 copies", [HEADER, ("Emma", "7")], [HEADER, ("Emma", "3")]),
        ("A total of $5 is shown for the expenses", ["Expenses", "Total: $5"], ["Expenses", "Total: $6"]),
        ('The page is headed "Book 1" and shows Emma', [heading("Book 1"), "Emma"], [heading("Book 2"), "Emma"]),
        ('Nothing on the screen says "failed"', ["Sent"], ["Upload failed"]),
        ("7 is shown next to Emma", [("Emma", "7"), ("Odes", "7")], [("Emma", "3"), ("Odes", "7")]),
        ('"Sent" is shown with no "failed" anywhere', ["Sent"], ["Sent", "Upload failed"]),
        ('A message says "was saved"', ["Your draft was saved at noon"], ["Draft"]),
        ('After sorting, the page still reports "2 rows"', ["2 rows by year"], ["8 rows by year"]),
        ("Lunch shows up, and Train has been removed from the list", [("Lunch", "$5")], [("Lunch", "$5"), "Train"]),
        ("The Lunch expense stays listed after the restart", ["Expenses", "Lunch"], ["Expenses", "Train"]),
        ("The basket's total comes to $5", ["Basket", "Total: $5"], ["Basket", "Total: $6"]),
        ('The order history shows "Hat"', [heading("Your orders"), "Hat"], [heading("Your orders"), "Mug"]),
        ("A row for Emma is shown, with 7 copies", [HEADER, ("Emma", "7")], [HEADER, ("Emma", "3")]),
        ("Emma is listed, and its row shows 7", [("Emma", "7")], [("Emma", "3"), ("Odes", "7")]),
        ('"Sent" can be seen, with no mention of "failed"', ["Sent"], ["Sent", "Upload failed"]),
        ("3 expenses totalling $9 are visible", ["3 expenses, $9.00"], ["3 expenses, $8.00"]),
        ("The switch for Sync is on", [switch("Sync", True)], [switch("Sync", False)]),
        ("The Sync option is still turned off", [switch("Sync", False)], [switch("Sync", True)]),
        ('The page mentions "Sent" and never says "failed"', ["Sent"], ["Sent", "Upload failed"]),
        ("There is a row for Emma showing 7", [("Emma", "7")], [("Emma", "3"), ("Odes", "7")]),
        ("Train is not in the list any more", ["Lunch"], ["Lunch", "Train"]),
        ("The price is $24", [heading("Hat"), "$24.00"], [heading("Hat"), "$42.00"]),
        ('"Café" is listed at $4.60', [("Café", "$4.60")], [("Cafe", "$4.60")]),
        ("Café is listed at $4.60", [("Café", "$4.60")], [("CafÃ©", "$4.60")]),
        ("The author is Brontë", [("Author", "Brontë")], [("Author", "BrontÃ«")]),
        ("Tom & Jerry is listed", ["Tom & Jerry"], ["Tom &amp; Jerry"]),
        ("The product Lunch is listed", [heading("Products"), "Lunch"], [heading("Products"), "Train"]),
        ("Lunch as well as Train are in the basket", [heading("Basket"), "Lunch", "Train"], [heading("Basket")]),
        ('The user is told "Card declined"', ["Card declined"], [heading("Receipt")]),
        ('A "Wrong password" error is shown', ["Wrong password"], [heading("Home")]),
        ("The search finds Lunch", [heading("Results"), "Lunch"], [heading("Results"), "Train"]),
        ("The search returns 2 rows, and Train is not among them", ["2 rows", "Lunch"], ["2 rows", "Train"]),
        ('The page shows "Sent" without the word "failed"', ["Sent"], ["Sent", "Upload failed"]),
        ("The row count is 2, and Train does not show up", ["2 rows", "Lunch"], ["12 rows", "Lunch"]),
        ("Lunch is listed, with the number 7 in its row", [("Lunch", "7")], [("Lunch", "17"), ("Train", "7")]),
        ("The value next to Lunch is 7", [("Lunch", "7")], [("Lunch", "17"), ("Train", "7")]),
        ("The Lunch row shows 7", [("Lunch", "7")], [("Train", "7")]),
        ("$5 is shown as the total", ["Total: $5"], ["Subtotal: $5", "Total: $6"]),
        (
            "The product costs $24, with a Buy button",
            [heading("Hat"), "$24.00", button("Buy")],
            [heading("Hat"), "$42.00", button("Buy")],
        ),
        ('"Café" is listed, with its accent intact', ["Café"], ["Cafe"]),
        ("The name Lunch is listed", ["Lunch"], ["Train"]),
        ('The orders page says "All done"', [heading("Orders"), "All done"], [heading("Home")]),
        ("Train is filtered out", ["Lunch"], ["Lunch", "Train"]),
        ("The Sync toggle is in the on position", [switch("Sync", True)], [switch("Sync", False)]),
        ('The user reaches the "Payment" step', [heading("Payment")], [heading("Basket")]),
        ('The "Inbox" page opens and shows Lunch', [heading("Inbox"), "Lunch"], [heading("Inbox"), hidden("Lunch")]),
        ("The page shows $5 as the total", ["Total: $5"], ["$5", "Total: $6"]),
        ("The page lists 3 expenses adding up to $9", ["3 expenses, $9.00"], ["3 expenses, $8.00"]),
        ("The record is reported as saved, and Emma has 7", ["Record saved", ("Emma", "7")], [("Emma", "3")]),
        ("The basket contains the item Lunch", [heading("Basket"), "Lunch"], [heading("Basket"), "Train"]),
        ("Sync is on in Settings", ["Settings", switch("Sync", True)], ["Settings", switch("Sync", False)]),
        ('A "Saved" message is shown', ["Lunch", "Saved. You can leave."], ["Lunch"]),
        ('The error reads "Wrong password"', ["Wrong password"], ["Incorrect password"]),
        ('"Thanks for your order" is shown', ["Thanks for your order", "Order #12"], ["Order #12"]),
    ],
)
def test_a_literal_claim_is_decided_by_code_and_recorded(claim, working, broken):
    assert verdicts(claim, *working) == {"holds"}
    assert verdicts(claim, *broken) == {"refuted"}
    for judgement in filter(None, judgements(claim, screen_of(*working))):
        assert evaluate(judgement.predicate, screen_of(*working)).holds
        assert not evaluate(judgement.predicate, screen_of(*broken)).holds


@pytest.mark.parametrize(
    ("claim", "broken"),
    [
        ("Only Lunch is listed", ["Lunch", "Train"]),
        ("Lunch is listed first", ["Train", "Lunch"]),
        ("Lunch is shown in red", ["Lunch"]),
        ("Lunch is listed twice", ["Lunch"]),
        ("Lunch is listed under $10", [("Lunch", "$10")]),
        ("Lunch is listed, and no error shows", ["Lunch", "Payment declined"]),
        ("Lunch is listed, and Train and Books are not", ["Lunch", "Train"]),
        ("Lunch is not gone", ["Train"]),
        ("Lunch is checked, and Train is not", [switch("Lunch", True), switch("Train fare", True)]),
        ("Lunch was saved, and Train is not", ["Lunch saved", "Trains saved"]),
        ("The discount is not listed", ["10% off"]),
        ("The error is gone", ["Payment declined"]),
        ("The order is paid", ["Order not paid"]),
        ("The order is paid", [("Order", "Due", button("Paid"))]),
        ('The page says "paid"', ["Not paid"]),
        ("The record was saved", ["The record could not be saved", button("Record saved")]),
        ("Emma is found", ['No results for "Emma"', {"role": "field", "text": "Search", "value": "Emma"}]),
        ("Emma is listed", [{"text": "Emma", "labels": ("toast",)}]),
        ("Emma is listed", [{"text": "Emma", "stale": True}]),
        ("Emma is listed", [{"text": "Emma", "sight": "offscreen"}]),
        ("Products are listed", [heading("Products"), "Nothing here yet"]),
        ("The price is shown", ["Price"]),
        ("The Settings page is shown", [heading("Home"), button("Settings")]),
        ('The "Settings" page is shown', [heading("Home"), button("Settings")]),
        ("The basket lists the blue mug", [button("Basket"), heading("Products"), ("Blue mug", "$12")]),
        ("The basket lists the blue mug", [heading("Basket"), heading("For you"), ("Blue mug", "$12")]),
        ("In the basket, the blue mug is listed", [button("Basket"), ("Blue mug", "$12")]),
        ("The basket lists Lunch and Train", [heading("Basket"), "Lunch", heading("For later"), "Train"]),
        ("The basket does not list the blue mug", [heading("Sign in")]),
        ("Lunch is listed, at $5", [("Lunch", "$6"), ("Train", "$5")]),
        ("Lunch is listed and costs $5", [("Lunch", "$6"), ("Train", "$5")]),
        ("Lunch costs $5", [("Lunch", "$5", "$9")]),
        ("The total is $5", ["Total: -$5"]),
        ("The total is $5", ["Total: €5"]),
        ("The quantity is 2", ["Quantity: 2", "Quantity: 1"]),
        ("Emma has 7 copies", [("Title", "Id", "Copies"), ("Emma", "7", "3")]),
        ("There are 2 rows", ["2 rows deleted"]),
        ("Ada is signed in", ["Ada signed"]),
        ("Plan A is listed", ["Plan"]),
        ('The "Email" error is shown', ["Email"]),
        ('A message is shown for "Email"', ["Email"]),
        ('"Email" is shown with a message', ["Email"]),
        ('"Lunch" is in both lists', ["Lunch"]),
        ('"Red scarf" is shown in red', ["Red scarf"]),
        ('The first row is "First class"', ["Economy", {"text": "First class", "style": "td "}]),
        ("The delivery date is listed", ["Delivery date"]),
        ("Lunch is not listed in the books", [heading("Lunch")]),
        ('The Orders page shows "No orders"', [heading("Home"), "No orders"]),
        ("The Total is displayed", ["Total"]),
        ("Lunch is listed next to Train", ["Lunch", "Books", "Train"]),
        ("Lunch is listed with no price", [("Lunch", "$5")]),
        ("The error message is shown", ["Message"]),
        ("Lunch is listed with an error", ["Lunch"]),
        ('"Lunch" is listed with an error', ["Lunch"]),
        ("Lunch is listed after Train", ["Lunch", "Train"]),
        ("After the header, Lunch is listed", ["Lunch", heading("Header")]),
        ("The total is $5 after shipping", ["Total: $5", "Total with shipping: $9"]),
        ("The page says Train has been removed", ["Lunch"]),
        ('The page says "Lunch shows up"', ["Lunch appears"]),
        ("The Lunch receipt is listed", ["Expenses", "Lunch"]),
        ("The basket total is $5", ["Wishlist", "Total: $5"]),
        ("The order history shows Lunch", [heading("Order"), "Lunch"]),
        ("Total is displayed", ["Basket", "Total"]),
        ("Total is displayed", [("Total", "NaN")]),
        ("Avatar is visible", [("Avatar", button("Change"))]),
        ("The price is $24", [heading("Hat"), ("Shipping", "$24.00")]),
        ("The price is $24", [heading("Hat"), "$24.00", "Now $19.00"]),
        ("A folder called Lunch is listed", ["Files", "Lunch"]),
        ('We are on the "Billing" page', [heading("Home"), button("Billing")]),
        ('A "Delete" confirmation is shown', [button("Delete")]),
        ('The product "Lunch" is shown', [heading("Lunch"), "No results"]),
        ("$24 is shown", ["-$24.00"]),
        ("Lunch is listed at $5", ["Lunch", "Train", "$5"]),
        ("Lunch is listed, and its row shows 7", ["Lunch", ("Train", "7")]),
        ("Lunch and Train are listed, and 7 is shown next to it", ["Lunch", ("Books", "7"), "Train"]),
        ('A "Delete" message is shown', [button("Delete")]),
        ('The error "Failed" is shown', [button("Failed")]),
        ('A "Saved" message is shown', [heading("Saved items")]),
        ('The page says "Paid"', [("Invoice", "Due", button("Mark as paid"))]),
        ('The app confirms "Order 12"', ["Order 12 was cancelled"]),
        ('The message mentions "Ada"', ["Ada", "Welcome back, Bob"]),
        ("After deleting Train the total is $5, and Lunch is listed", ["Lunch", "Total: $9"]),
        ("After sorting Train is first, Lunch is listed", ["Lunch", "Train"]),
        ('Lunch is shown under "Train"', [("Lunch", "Train")]),
        ('"Lunch" is listed under "$10"', [("Lunch", "$10")]),
        ('The "Billing" page opens', [heading("Billing"), "Something went wrong"]),
        ('The page says "Sent", with no mention of "error"', ["Sent", "2 errors"]),
        ('"Dune" can be read', ["Dune", button("Buy to read")]),
        ('The "Billing" page loads', [heading("Billing"), "Something went wrong"]),
        ("The price is $24", [heading("Hat"), "Sold out", heading("Scarf"), "$24.00"]),
        ("The price is $24", [heading("Hat"), "$24.00", "50% off"]),
        ("The price is $24", [heading("Hat"), ("$24.00", "off")]),
        ("The price is $24", [heading("Hat"), "$24.00", "Now 19.00"]),
        ('The price is "$24.00"', [heading("Hat"), "$30.00", ("Shipping", "$24.00")]),
        ('The price reads "$24.00"', [heading("Hat"), "$30.00", "Free shipping over $24.00"]),
        ("Lunch is listed, and its price is $5", ["Lunch", heading("Train"), "$5"]),
        ("The balance shows $5", [heading("Balance"), "$90", ("Coffee", "$5")]),
        ("The message shows $5", ["You paid nothing", ("Total", "$5")]),
        ("Lunch is listed totalling $5", [("Lunch", "$5", "x 3")]),
        ("The Lunch photo is shown", [heading("Photos"), ("Lunch", "Failed to load")]),
        ("The payment history shows Lunch", [heading("Upcoming payments"), "Lunch"]),
        ("The Lunch expense is listed", [heading("Deleted expenses"), "Lunch"]),
        ("Map is displayed", [("Map", "Error 500")]),
        ("The product Lunch is listed", [heading("Categories"), "Lunch"]),
        ('A product named "Lunch" appears in the results', [heading("Results"), heading("Categories"), "Lunch"]),
        ('The page lists the item "Lunch"', [heading("Categories"), "Lunch"]),
        ("The expense Lunch is listed", ["Expenses", "Categories", ("Lunch", "$5")]),
        ('A "Saved" message is shown', ["Saved items appear here"]),
        ('A "Saved" message is shown', ["Last saved"]),
        ('A "Saved" message is shown', [heading("Saved")]),
        ('The error "Required" is shown', ["Fields with a star are required"]),
        ('The error "Error" is shown', ["Log level", "Error"]),
        ('The error "Email" is shown', ["Email", {"role": "field", "text": "Email", "value": ""}]),
        ('A message says "changes saved"', ["Changes saved here apply to everyone"]),
        ('A message says "Sent" and "Saved"', ["Sent", "Saved items appear here"]),
        ('No "invalid password" message is shown', ["Wrong password"]),
        ('Nothing says "failed"', ["Payment failure"]),
        ("Sync is still switched on in Settings", ["Settings", switch("Sync", False)]),
        ('"Sync" is on now', [switch("Sync", False)]),
        ('"Sync" is switched', [switch("Sync", False)]),
        ('"Ada" is in now', ["Ada"]),
        ('"Lunch" is longer', ["Lunch"]),
        ("The page confirms that the record was saved", ["The record was not saved", button("Record saved")]),
        ('The "Date of birth" error is shown', ["Date of birth"]),
        ('The "Payment" step is shown', [heading("Basket"), "Payment"]),
        ('The page is titled "Payment"', [heading("Basket"), "Lunch", heading("Payment")]),
        ('The "Inbox" page opens and shows Lunch', [heading("Home"), "Lunch"]),
        ("The search finds Lunch", ["Lunch", "No results"]),
        ("The search returns 2 rows", ["12 rows"]),
        ("Cafe is listed with its accent", ["Cafe"]),
        ('A "Saved" message is shown', [{"text": "Nothing saved", "labels": ("toast",)}]),
        ('A "Saved" message is shown', [{"text": "Open Saved items to see it", "labels": ("toast",)}]),
        ('A "successfully saved" message is shown', ["0 records successfully saved"]),
        ('A message says "is complete"', ["You get a mail when your order is complete"]),
        ('The "Last updated" error is shown', ["Last updated"]),
        ('The notice "Sale" is shown', [("Hat", "Sale")]),
        ("The product Lunch is listed", [heading("Products"), "Shop by category", "Lunch"]),
        ("The user Lunch is listed", [heading("Categories"), "Lunch"]),
        ('The page shows "Books" and the product Lunch', [heading("Books"), "Lunch"]),
        ("In the basket Lunch and the book Emma are listed", [heading("Basket"), "Lunch", heading("Books"), "Emma"]),
        ("Lunch is listed with a Delete button", ["Lunch", ("Train", button("Delete"))]),
        ("The product costs $24, with a Buy button", [heading("Hat"), "$24.00", "Buy"]),
        ("Both 7 and Poetry appear next to Odes", [("Odes", "7"), ("Emma", "Poetry")]),
        ('The "Payment" section is shown', [heading("Basket"), button("Payment")]),
        ("The basket lists Lunch, and its total is $5", [heading("Basket"), ("Lunch", "Total: $5"), "Total: $9"]),
        ("Lunch has a quantity of 2", [("Lunch", "Quantity: 12"), ("Train", "Quantity: 2")]),
        ("The price is $5", [heading("Shipping"), "$5.00"]),
        ("The price is $5", [heading("Your balance"), "$5.00"]),
        ("The product costs $5", [heading("Gift wrap"), "$5.00"]),
        ('A "Payment failed" error is shown', [heading("Alerts"), heading("Payment failed")]),
        ('An "Email verified" confirmation is shown', [("Email verified", "No")]),
        ('An "order placed" confirmation is shown', ["Tap Pay to get your order placed"]),
        ('A message says "changes were saved"', ["Please check that your changes were saved"]),
        ('A "Saved" message is shown', [{"text": "Draft is being saved", "labels": ("toast",)}]),
        ('A "Done" message is shown', [{"text": "Almost done", "labels": ("toast",)}]),
        ('No "Invalid credentials" error is shown', ["Wrong password"]),
        ("The order is reported as shipped", [("Order shipped", "No")]),
        ("The search finds Lunch", [heading("Results"), "Did you mean", "Lunch"]),
        ("The search returns 8 books", [heading("Library"), "8 books", heading("Results"), "Emma"]),
        ("The page shows 3 items with a total of $9", [("3 items", "$9.00"), ("Total", "$14.00")]),
    ],
)
def test_no_restatement_is_weaker_than_its_claim(claim, broken):
    assert "holds" not in verdicts(claim, *broken)


@pytest.mark.parametrize(
    ("claim", "working"),
    [
        ("The taxi fare is listed", ["Taxi"]),
        ("The customer is thanked", ["Thank you"]),
        ("Train has disappeared from the list", ["Lunch"]),
        ('"Train" was removed', ["Lunch"]),
        ('"Train" is hidden', ["Lunch"]),
        ('The list is without "Train"', ["Lunch"]),
        ('The list has lost "Train"', ["Lunch"]),
        ('"Train" is listed 0 times', ["Lunch"]),
        ('"Train" is replaced with "Lunch"', ["Lunch"]),
        ('"Train" is now "Lunch"', ["Lunch"]),
        ("Lunch or Train is listed", ["Lunch"]),
        ("If Train was deleted, Books is listed", ["Train"]),
        ("It is not so that Lunch is listed and Train is listed", ["Lunch"]),
        ("Train is listed", ["Lunch", {"text": "Train", "sight": "offscreen"}]),
        ("Train is listed", [{"role": "list", "text": "", "scrollable": True}, "Lunch"]),
        ("The blue mug is listed", ["1 × Blue mug"]),
        ("The basket does not list the blue mug", [heading("Basket"), heading("You may also like"), "Blue mug"]),
        ("Lunch is enabled", [switch("Lunch", True) | {"enabled": False}]),
        ("The quantity is 2", ["Quantity: 1", "Quantity: 2"]),
        ("Cafe is listed", ["Café"]),
        ("Café is listed", ["Cafe", {"text": "Café", "sight": "offscreen"}]),
        ("Café is shown without its accent", ["Cafe"]),
        ('"Café" is shown as "Cafe"', ["Cafe"]),
        ('"Cafe" is shown for "Café"', ["Cafe"]),
        ("Café is not listed", ["Cafe"]),
        ("The price is $24", [heading("Hat"), "$19.00", {"text": "$24.00", "sight": "offscreen"}]),
        ("Train has been removed from the basket", [heading("Products"), "Train"]),
        ("Résumé is listed", ["Resume"]),
        ('"José" is listed', ["Jose", button("Next")]),
        ("Ana has replaced José", ["Ana", "Jose"]),
        ("The slug is shown for Café", ["Cafe"]),
        ("The price is $24", [heading("Hat"), "$30.00", "Now 24.00"]),
        ("The price is $24", [heading("Delivery"), "$5.00", {"role": "field", "text": "Price", "value": "24"}]),
        ("The amount is $24", [heading("Balance"), "$100.00", "Transfer sent"]),
        ('"Train" is not in the results', [heading("Train"), "Lunch"]),
        ("Train has been removed", ["Lunch", ("Train", "Removed", button("Undo"))]),
        ("Train has gone in the basket", [heading("Basket"), "Train"]),
        ('The message says "Sent" and never mentions "password"', ["Sent", button("Forgot password")]),
        ('The heading says "Report", without the word "Draft"', [heading("Report"), "Draft saved"]),
        ('The heading shows "Report" and "Draft" is nowhere on it', [heading("Report"), "Draft saved"]),
        ("Lunch is listed along with 2 items", [("Lunch", "5 items"), "Train", "Books"]),
        ("Lunch comes to $15", [("Lunch", "$5", "x 3")]),
        ('The app indicates "offline"', ["No connection"]),
        ("Emma is listed, and its row shows 7", [("Emma", "1815", "7 copies")]),
        ('No "Delete" message is shown', [button("Delete")]),
        ('A "saved successfully" message is shown', ["Your changes have been stored"]),
        ('The error "invalid login" is shown', ["Wrong email or password"]),
        ('The page says "Order placed"', [heading("Thanks for your purchase")]),
        ('A "Saved" message is shown', ["Lunch", "Train", "Done"]),
        ('"Order confirmed" is shown', ["Order placed"]),
        ('"Thank you" is shown', [heading("Thanks!")]),
        ('The page says "2 results"', ["2 books found"]),
        ("There are 2 favourites, and Train is not among them", ["2 favourites", "Train"]),
        ("The page confirms that the order was placed", ["Thank you"]),
        ('The email says "Welcome"', ["Sent"]),
        ('"Lunch" is shown with no "Overdue"', [("Lunch", "Paid"), ("Train", "Overdue")]),
        ('The page shows "Lunch" without the word "Overdue"', [("Lunch", "Paid"), ("Train", "Overdue")]),
        ("The books page lists 3 titles", [heading("Library"), "3 titles"]),
        ("Lunch is shown in the gallery", [heading("Gallery"), {"role": "image", "text": "Photo 1"}]),
        ('The user is taken to the "Login" page', [heading("Sign in"), button("Continue")]),
        ('The "Address" section is shown', [heading("Delivery details")]),
        ('The user is told "Order placed"', [heading("Thanks!")]),
        ("Lunch is listed", ["Train", button("Show all 5 items")]),
        ("Train is in the basket", [heading("Basket"), "2 Trains"]),
        ("The page shows 3 items with a total of $14", [("3 items", "$9.00"), ("Total", "$14.00")]),
        ('"Game over" is shown', ["Tetris", {"role": "image", "text": "", "style": "canvas"}]),
    ],
)
def test_no_restatement_blames_a_working_app(claim, working):
    assert "refuted" not in verdicts(claim, *working)


def test_one_false_part_refutes_a_claim_that_is_only_partly_restated():
    claim = "The deletion is confirmed in green, and Train is not listed"
    assert verdicts(claim, "Train") == {"refuted"} and verdicts(claim, "Lunch") == set()


def test_a_check_with_the_wrong_state_is_refused():
    assert not faithful_restatements(
        "Train is gone", [RestatedCheck(text="Train", value="", place="", state="visible")]
    )


def test_what_came_and_went_counts_against_an_absence():
    screen = screen_of("Lunch")
    gone = replace(screen.elements[0], text="Train")
    restatement = faithful_restatements(
        "Train is gone", [RestatedCheck(text="Train", value="", place="", state="absent")]
    )
    assert decide_restated(restatement, EvidenceScreen(screen), [EARLIER]).absence
    assert decide_restated(restatement, EvidenceScreen(screen, out_of_sight=(gone,)), [EARLIER]) is None


@pytest.fixture
def run_claim(make_memory_runner, editor):
    def run(endpoint, claim):
        spec = spec_of(editor, 'Tap "Save"', Step(text=claim, command=AiCheck(text=claim)), step_timeout=2)
        return finish(make_memory_runner(ModelSettings.from_env(endpoint.environ)), spec)

    return run


@pytest.mark.parametrize(("number", "outcome"), [("13", ("passed", None)), ("14", ("failed", "check_failed"))])
async def test_a_restated_claim_takes_one_call_and_the_result_shows_its_checks(run_claim, model, number, outcome):
    endpoint = model(in_turn({"checks": [{"text": "version", "value": number, "place": "", "state": "visible"}]}))
    result = await run_claim(endpoint, f"The version is {number}")
    step = result.steps[-1]
    assert (verdict(result), step.proof) == (outcome, "proved") and step.evidence[0].bounds
    assert f'Restated as: Verify "{number}" next to "version" is visible' in step.message
    [call] = endpoint.calls
    assert "Draft" not in call.text and call.image is None
    offered = call.body["tools"][0]["function"]["parameters"]["properties"]["checks"]["items"]["properties"]
    assert offered["text"]["enum"] == ["version", f"version is {number}", number]


@pytest.mark.parametrize(
    ("claim", "outcome"),
    [
        ('"No orders yet" is shown', ("failed", "check_failed")),
        ('"History" is shown', ("error", "unproven")),
        ("The page says that nothing was ordered", ("error", "unproven")),
    ],
)
async def test_endless_loading_refutes_only_a_missing_text(make_memory_runner, memory_host, model, claim, outcome):
    class Orders(App):
        def render(self):
            yield Heading("History")
            yield Spinner("Loading")

    endpoint = model(lambda _: {"checks": [{"text": claim, "value": "", "place": "", "state": "visible"}]})
    spec = spec_of(memory_host.add(Orders), Step(text=claim, command=AiCheck(text=claim)), step_timeout=1)
    assert verdict(await finish(make_memory_runner(ModelSettings.from_env(endpoint.environ)), spec)) == outcome


async def test_endless_loading_does_not_refute_a_text_that_showed_meanwhile(make_memory_runner, memory_host, model):
    class Upload(App):
        is_late = False

        def render(self):
            yield Heading("Processing" if Upload.is_late else "Photo received")
            yield Spinner("Loading")

    async def wait_in_vain(session, timeout):
        Upload.is_late = True
        await time_out(session, timeout)

    assert await loading_verdict(make_memory_runner, memory_host.add(Upload), model, wait_in_vain, 0.1) == "unproven"


async def test_loading_refutes_nothing_before_the_timeout(make_memory_runner, memory_host, model):
    class Upload(App):
        def render(self):
            yield Heading("Gallery")
            yield Spinner("Loading")

    async def give_up(session, timeout):
        raise Undecided("The screen keeps changing.")

    app = memory_host.add(Upload)
    assert await loading_verdict(make_memory_runner, app, model, give_up, 600) == "unproven"
    assert await loading_verdict(make_memory_runner, app, model, time_out, 0.1) == "check_failed"


async def time_out(session, timeout):
    async for _ in session.poll(timeout):
        pass
    raise Undecided("The screen did not come to rest.")


async def loading_verdict(make_runner, app, model, wait, timeout):
    claim = '"Photo received" is shown'
    endpoint = model(lambda _: {"checks": [{"text": claim, "value": "", "place": "", "state": "visible"}]})
    spec = spec_of(app, Step(text=claim, command=AiCheck(text=claim)), step_timeout=timeout)
    with patch.object(DeviceSession, "wait_until_stable", wait):
        return verdict(await finish(make_runner(ModelSettings.from_env(endpoint.environ)), spec))[1]


async def test_a_name_is_absent_only_if_the_app_has_used_it(make_memory_runner, editor, model):
    async def proof(*steps):
        restated = {"checks": [{"text": "Open", "value": "", "place": "", "state": "absent"}]}
        models = ModelSettings.from_env(model(by_role(honest, restater=in_turn(restated))).environ)
        claim = Step(text="Open is gone", command=AiCheck(text="Open is gone"))
        result = await finish(make_memory_runner(models), spec_of(editor, *steps, claim, step_timeout=15))
        return result.status, result.steps[-1].proof

    assert await proof('Tap "Menu"', 'Tap "Menu"') == ("passed", "proved")
    assert await proof() == ("error", None)


@pytest.mark.parametrize("restater", [hostile.weakening, in_turn("No idea.")])
async def test_what_is_not_restated_in_full_is_judged(run_claim, model, restater):
    result = await run_claim(model(by_role(honest, restater=restater)), 'The green banner shows "Saved"')
    assert_passed(result)
    assert result.steps[-1].proof == "judged"
