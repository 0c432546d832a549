import pytest
from hypothesis import given
from hypothesis import strategies as st

from formats.text import affirms, contains_words, is_loading_sign, same_text, stands_alone


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Sign in", "  SIGN\n in "),
        ("Email", "Email:"),
        ("Email", "Email *"),
        ("Total: 5", "Total:5"),
        ("Don't", "Don’t"),
        ("Café", "Cafe\u0301"),
        ("1 000 €", "1\u00a0000\u00a0€"),
        ("Loading...", "Loading…"),
        ("Straße", "STRASSE"),
        ("Checkout", "🛒 Checkout →"),
        ("Add", "+ Add"),
        ("Next", "Next ›"),
        ("Order placed", "Order placed."),
        ("Hello", "\u200eHel\u00adlo"),
    ],
)
def test_texts_that_read_the_same(one, other):
    assert same_text(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Saved", "Not saved"),
        ("Delete", "Delete account"),
        ("15", "1 5"),
        ("5", "-5"),
        ("1,5", "1, 5"),
        ("52", "5²"),
        ("Saved", "Saved?"),
        ("*", ":"),
        ("Rating ***", "Rating *****"),
        ("Cafe", "Café"),
        ("Paid", "❌ Paid"),
        ("✅ Paid", "⏳ Paid"),
        ("Saving", "Saving…"),
        ("5", "< 5"),
        ("★★★", "★★★★★"),
    ],
)
def test_texts_that_differ(one, other):
    assert not same_text(one, other)


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("Total: 5", "5", True),
        ("Total: 5.", "5", True),
        ("Total: $5.99", "5.99", True),
        ("Pages 3-5", "5", True),
        ("Balance: -5", "-5", True),
        ("Order #12 placed", "order #12", True),
        ("已加入购物车", "购物车", True),
        ("Total: 12 500 kr", "12 500 kr", True),
        ("Call 555 123 4567", "123", True),
        ("Card 4242 4242", "4242", True),
        ("In 2026 500 came", "500", True),
        ("Total: 12 500 kr", "500 kr", False),
        ("Total: 1 200 300", "1 200", False),
        ("Total: 5.99", "5", False),
        ("Total: 5.99", "99", False),
        ("Total: 15", "5", False),
        ("Total: .5", "5", False),
        ("Total: 1,005", "1", False),
        ("Total: 1\u202f005", "1", False),
        ("Total: 1\u00a0005", "005", False),
        ("Balance: -5", "5", False),
        ("Balance: −$5.00", "$5.00", False),
        ("Balance: -$5.00", "5.00", False),
        ("At 12:30", "12", False),
        ("Unsaved", "saved", False),
        ("You can't pay", "You can", False),
        ("किताब", "कि", False),
        ("Anything", " ", False),
    ],
)
def test_contains_takes_whole_words_and_whole_numbers(text, words, expected):
    assert contains_words(text, words) is expected


@pytest.mark.parametrize(
    ("part", "text", "expected"),
    [
        ("$20.00", "$35.00 $20.00", True),
        ("Inbox", "Inbox 3", True),
        ("Total:", "Total: due now", True),
        ("Paid", "Status: Paid", True),
        ("Paid", "Not Paid", False),
        ("Paid", "Paid late", False),
        ("paid", "Unpaid", False),
        ("3", "3 items", False),
        ("2 left", "Not 2 left", False),
        ("18", "$18.50", False),
        ("5", "-5", False),
        ("500 kr", "12 500 kr", False),
    ],
)
def test_a_part_stands_alone_unless_words_or_digits_run_on(part, text, expected):
    assert stands_alone(part, text) is expected


@pytest.mark.parametrize(
    "denial", ["not", "not been", "not yet been", "not be successfully", "hasn't been", "no longer"]
)
def test_a_denial_reaches_past_its_helping_words(denial):
    text = f"Your order {denial} placed"
    assert not affirms(text, "placed") and not affirms("It has not yet been placed", "been placed")
    assert affirms("It has been placed, and not been sent", "placed")


def test_signs_of_loading_are_told_from_errors():
    assert all(map(is_loading_sign, ["Loading", "Please wait.", "Saving your order…", "Uploading 40%", "Signing in"]))
    assert not any(map(is_loading_sign, ["Loading failed", "Something is off…", "Shipping", "Saved", "Missing name…"]))


@given(st.integers(0, 10**6), st.integers(-(10**6), 10**6))
def test_a_number_contains_no_other(wanted, shown):
    assert contains_words(f"Total: {shown}", str(wanted)) is (wanted == shown)
