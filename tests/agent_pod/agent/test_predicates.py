from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from agent_pod.agent.quantities import unsupported_quantity
from agent_pod.steps.predicates import evaluate, numbers_in
from protocol.errors import Undecided
from protocol.predicates import Condition, Predicate
from protocol.screen import Element, Landmark, Rect
from tests.agent_pod.agent.screens import BASKET, REMOVE, screen_of

PRICE = {"pattern": r"^\$"}


def predicate(kind, of, **more):
    return Predicate(conditions=[{"kind": kind, "of": of, **more}])


@pytest.mark.parametrize(
    ("kind", "of", "true", "false"),
    [
        ("count", {"text": "Remove"}, {"number": 2}, {"number": 3}),
        ("count", {"text": "Sold out"}, {"number": 0}, {"op": ">", "number": 0}),
        ("compare", PRICE | {"beside": "Blue mug"}, {"op": "<", "number": 50}, {"op": "<", "number": 12}),
        ("compare", PRICE, {"take": "each", "op": "<", "number": 60}, {"take": "each", "op": "<", "number": 50}),
        ("compare", PRICE, {"take": "sum", "other": {"text": "Total"}}, {"take": "max", "other": {"text": "Total"}}),
        ("compare", PRICE, {"take": "min", "number": 12}, {"take": "min", "number": 59}),
        ("compare", {"pattern": r"Total: \$(\d)"}, {"number": 71}, {"number": 7}),
        ("ordered", PRICE, {"op": "<="}, {"op": ">="}),
        ("unordered", PRICE, {"op": ">="}, {"op": "<="}),
    ],
)
def test_code_counts_and_compares(kind, of, true, false):
    assert evaluate(predicate(kind, of, **true), screen_of(*BASKET)).holds
    assert not evaluate(predicate(kind, of, **false), screen_of(*BASKET)).holds


@pytest.mark.parametrize(
    ("of", "there"),
    [
        ({"text": "blue MUG"}, True),
        ({"text": "12"}, False),
        ({"pattern": r"total: \$\d+"}, True),
        ({"text": "$59.00", "beside": "Desk lamp"}, True),
        ({"text": "$59.00", "beside": "Blue mug"}, False),
        ({"text": "Gift wrap", "state": "checked"}, True),
        ({"text": "Gift wrap", "state": "unchecked"}, False),
        ({"text": "Saved"}, True),
        ({"text": "Hidden"}, False),
    ],
)
def test_present_and_absent_are_opposites(of, there):
    screen = screen_of(*BASKET, {"text": "Hidden", "sight": "covered"})
    assert evaluate(predicate("present", of), screen, ["Saved"]).holds is there
    assert evaluate(predicate("absent", of), screen, ["Saved"]).holds is not there


def test_the_stacked_cells_of_a_table_row_are_beside_each_other():
    books = [["title", "Dracula", "year", "1897"], ["title", "Emma", "year", "1815"]]
    stacked = screen_of(*books[0], *books[1])
    cells = tuple(replace(e, path=(0, n // 4, n // 2, n)) for n, e in enumerate(stacked.elements))
    rows = tuple(Landmark("row", (0, r), Rect(0, 0, 0, 0), "") for r in range(2))
    screen = replace(stacked, elements=cells, landmarks=rows)
    assert evaluate(predicate("present", {"text": "1897", "beside": "Dracula"}), screen).holds
    assert not evaluate(predicate("present", {"text": "1815", "beside": "Dracula"}), screen).holds


def test_a_count_takes_in_the_rows_past_the_edge():
    screen = screen_of(*BASKET, REMOVE | {"sight": "offscreen"})
    assert not evaluate(predicate("count", {"text": "Remove"}, number=2), screen).holds


def test_a_list_whose_other_rows_are_not_reported_is_not_counted_or_added_up():
    def in_list(height):
        screen = screen_of(*BASKET[:3])
        area = Element(99, "list", "", Rect(0, 0, 400, height), scrollable=True)
        return replace(screen, elements=(*screen.elements, area))

    two = predicate("count", {"text": "Remove"}, number=2)
    in_order, each = predicate("ordered", PRICE, op="<="), predicate("compare", PRICE, take="each", op="<", number=99)
    assert evaluate(two, in_list(800)).holds
    for needs_all in (two, predicate("compare", PRICE, take="sum", number=99), in_order, each):
        with pytest.raises(Undecided, match="may go on"):
            evaluate(needs_all, in_list(120))
    assert evaluate(predicate("count", {"text": "Remove"}, op=">=", number=2), in_list(120)).holds
    assert not evaluate(predicate("count", {"text": "Remove"}, number=1), in_list(120)).holds


def test_a_row_that_is_not_drawn_is_not_counted():
    screen = screen_of(*BASKET, REMOVE | {"sight": "covered"})
    assert not evaluate(predicate("count", {"text": "Remove"}, number=3), screen).holds


@pytest.mark.parametrize(
    ("element", "of", "there"),
    [
        ({"role": "button", "text": "Retry", "labels": ("Saved",)}, {"text": "Saved"}, False),
        ({"role": "button", "text": "Retry", "labels": ("Saved",)}, {"pattern": "sav", "role": "button"}, False),
        ({"role": "button", "text": "Saved", "described": True}, {"text": "Saved"}, True),
        ({"role": "field", "text": "Email", "described": True, "value": "ada"}, {"text": "Email"}, False),
        (
            {"role": "field", "text": "Email", "described": True, "value": "ada"},
            {"text": "Email", "pattern": "ada"},
            True,
        ),
        (
            {"role": "switch", "text": "On", "labels": ("Wi-Fi",), "checked": True},
            {"text": "Wi-Fi", "state": "checked"},
            True,
        ),
    ],
)
def test_a_name_that_is_not_drawn_shows_only_a_control_with_no_text(element, of, there):
    assert evaluate(predicate("present", of), screen_of("Title", element)).holds is there


def test_a_comparison_with_nothing_to_compare_is_false():
    assert not evaluate(predicate("compare", {"text": "VAT"}, take="each", op="<", number=5), screen_of(*BASKET)).holds


@pytest.mark.slow
def test_what_cannot_be_read_decides_nothing():
    with pytest.raises(Undecided, match="More than one"):
        evaluate(predicate("compare", PRICE, number=12), screen_of(*BASKET))
    with pytest.raises(Undecided, match="exactly one number"):
        evaluate(predicate("compare", {"text": "mugs"}, number=2), screen_of("2 mugs for $20"))
    with pytest.raises(Undecided, match="in full"):
        evaluate(predicate("absent", {"text": "Error"}), screen_of("Hi", unreadable="a canvas"))
    with pytest.raises(Undecided, match="too long"):
        evaluate(predicate("absent", {"pattern": r"^(\w|\w\w)+\1$"}), screen_of("a" * 200 + "!"))


@pytest.mark.parametrize("of", [{}, {"pattern": "("}, {"pattern": "((a{999}){999}){999}"}, {"role": "text", "n": 3}])
def test_a_match_that_is_empty_broken_or_misspelt_is_refused(of):
    with pytest.raises(ValidationError):
        predicate("present", of)


def test_a_predicate_reads_as_words_and_survives_storage():
    cheap = predicate("compare", PRICE | {"beside": "Blue mug"}, op="<", number=50)
    assert str(cheap) == r'the number in element matching /^\$/ beside "Blue mug" < 50'
    assert Predicate.model_validate_json(cheap.model_dump_json(exclude_defaults=True)) == cheap


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", "\u202f,", "'."]))
def test_an_amount_reads_the_same_in_any_locale(cents, marks):
    amount = Decimal(cents) / 100
    text = f"{abs(amount):,.2f}".translate(str.maketrans(",.", marks))
    assert numbers_in(f"Total: {'-' * (cents < 0)}€{text}.") == [amount]


@pytest.mark.parametrize(
    ("claim", "quotes", "constant", "missing"),
    [
        ("The basket lists two items", ["Blue mug"], None, "2"),
        ("The basket lists two items", ["Blue mug"], 3, "2"),
        ("The basket lists two items", ["Blue mug"], 2, ""),
        ("The basket holds one mug", ["Quantity: 1"], None, ""),
        ("The mug costs under $50", ["$50.00"], None, "under $50"),
        ("The mug costs under $50", ["$12.00"], 50, ""),
        ("A banner offers free delivery over $50", ["Free delivery over $50"], None, ""),
        ("The total is the sum of the lines", ["$71.00"], None, "sum of"),
        ("The cheapest mug is the blue one", ["Blue mug", "$12.00"], None, "cheapest"),
        ("The cheapest mug is the blue one", ["Blue mug", "$12.00"], 12, ""),
        ("One of the tabs is the selected one", ["Home"], None, ""),
    ],
)
def test_each_number_in_a_claim_must_be_backed(claim, quotes, constant, missing):
    conditions = [Condition(kind="count", of={"role": "button"}, number=constant)] if constant else []
    assert unsupported_quantity(claim, quotes, conditions, None) == missing


@pytest.mark.parametrize(
    ("task", "verified", "missing"),
    [
        ('Wait 3 seconds, add two mugs and search for "under 50"', [], ""),
        ("Add a mug and a hat, and check that the basket lists two items", [], "2"),
        ("Add a mug and a hat, and check that the basket lists two items", ["The basket has 2 lines"], ""),
        ("Check that the total is under 50", ["The basket has 2 lines"], "under 50"),
    ],
)
def test_a_tasks_numbers_need_backing_only_where_it_counts_or_compares(task, verified, missing):
    assert unsupported_quantity(task, ["Your basket"], [], verified) == missing


@pytest.mark.parametrize(("total", "holds"), [("Total: $83.00", True), ("Total: $71.00", False)])
def test_each_price_is_multiplied_by_the_quantity_in_its_row(total, holds):
    screen = screen_of(("Mug", "$12.00", "Qty 2"), ("Lamp", "$59.00", "Qty 1"), total)
    check = predicate("compare", PRICE, times={"text": "Qty"}, take="sum", other={"text": "Total"})
    assert evaluate(check, screen).holds == holds


def test_one_row_is_not_out_of_order():
    assert not evaluate(predicate("unordered", PRICE, op="<="), screen_of("$5")).holds


def test_a_denied_word_is_not_present_and_not_absent():
    for kind in ("present", "absent"):
        assert not evaluate(predicate(kind, {"text": "paid"}), screen_of("Not paid")).holds
