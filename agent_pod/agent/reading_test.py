"""Makes up the tests that show whether a model reads. A coin decides each answer, so none can be guessed."""

from random import Random

from skills.llm.images import ModelImage
from skills.roles.reader import ReadingTest

TEXT_STATEMENTS = 10
SQUARE_SIZE = 96
_PLACES = [f"{row} {column}" for row in ("top", "middle", "bottom") for column in ("left", "centre", "right")]
_COLOURS = ("red", "blue")


def text_test(random: Random) -> ReadingTest:
    """A test of which codes a made-up screen shows. Some statements are denials, which weak models overlook."""
    codes = [f"Code {number}" for number in random.sample(range(100, 1000), TEXT_STATEMENTS)]
    shown = [code for code in codes if random.getrandbits(1)]
    denied = random.sample(codes, TEXT_STATEMENTS // 3)
    lines = ["Your codes", *sorted(shown)]
    screen = "\n".join(f'{number} text "{line}"' for number, line in enumerate(lines, 1))
    statements = [f'The screen {"does not show" if code in denied else "shows"} "{code}"' for code in codes]
    truths = tuple((code in shown) != (code in denied) for code in codes)
    return ReadingTest(screen, dict(zip(statements, truths, strict=True)))


def colour_test(random: Random) -> ReadingTest:
    """A test of which squares of a made-up picture are red."""
    colours = [random.choice(_COLOURS) for _ in _PLACES]
    statements = [f"The {place} square is red" for place in _PLACES]
    truths = tuple(colour == "red" for colour in colours)
    return ReadingTest(ModelImage.with_grid(colours, 3, SQUARE_SIZE), dict(zip(statements, truths, strict=True)))
