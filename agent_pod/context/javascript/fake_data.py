"""A script's `faker`: the commonly used part of Datafaker, which Maestro has, made with Python's Faker."""

import random
import re
import string
from collections.abc import Callable, Sequence
from typing import Any

from faker import Faker

MAX_LENGTH = 10_000
_DIRECTIVE = re.compile(r"#\{(?:(\w+)\.)?(\w+)((?:[\s,]*'[^']*')*)\s*\}")
_faker = Faker("en_US")


def _length(count: object) -> int:
    if not 0 <= (length := int(str(count))) <= MAX_LENGTH:
        raise ValueError(f"faker takes a length from 0 to {MAX_LENGTH:,}")
    return length


def _characters(alphabet: str, count: object) -> str:
    return "".join(random.choices(alphabet, k=_length(count)))


def _between(low: object, high: object) -> int:
    """As in Datafaker, the upper end is left out."""
    start, end = sorted((int(str(low)), int(str(high))))
    return random.randrange(start, max(end, start + 1))


def _password(shortest: object = 8, longest: object = 16, upper: object = False, special: object = False) -> str:
    wanted = {string.ascii_uppercase: upper, "!@#$%^&*": special, string.digits: True}
    required = "".join(random.choice(kind) for kind, flag in wanted.items() if str(flag).lower() == "true")
    length = random.randint(_length(shortest), _length(longest))
    return _characters(string.ascii_lowercase, max(0, length - len(required))) + required


def _expression(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        return str(fake(found[1] or "faker", found[2], re.findall(r"'([^']*)'", found[3])))

    return _DIRECTIVE.sub(value, text)


_METHODS: dict[str, Callable[..., object]] = {
    "faker.expression": _expression,
    "faker.numerify": lambda text: _faker.numerify(text),
    "faker.letterify": lambda text: _faker.lexify(text, string.ascii_lowercase),
    "faker.bothify": lambda text: _faker.bothify(text, string.ascii_lowercase),
    "address.buildingNumber": _faker.building_number,
    "address.city": _faker.city,
    "address.cityName": _faker.city,
    "address.country": _faker.country,
    "address.countryCode": _faker.country_code,
    "address.fullAddress": lambda: _faker.address().replace("\n", ", "),
    "address.latitude": lambda: str(_faker.latitude()),
    "address.longitude": lambda: str(_faker.longitude()),
    "address.postcode": _faker.postcode,
    "address.secondaryAddress": _faker.secondary_address,
    "address.state": _faker.state,
    "address.stateAbbr": _faker.state_abbr,
    "address.streetAddress": _faker.street_address,
    "address.streetName": _faker.street_name,
    "address.zipCode": _faker.zipcode,
    "bool.bool": _faker.boolean,
    "color.hex": _faker.hex_color,
    "color.name": _faker.safe_color_name,
    "company.catchPhrase": _faker.catch_phrase,
    "company.name": _faker.company,
    "country.name": _faker.country,
    "finance.bic": _faker.swift,
    "finance.creditCard": _faker.credit_card_number,
    "finance.iban": _faker.iban,
    "internet.domainName": _faker.safe_domain_name,
    "internet.emailAddress": lambda name=None: f"{name or _faker.user_name()}@{_faker.safe_domain_name()}",
    "internet.ipV4Address": _faker.ipv4,
    "internet.password": _password,
    "internet.safeEmailAddress": _faker.safe_email,
    "internet.url": _faker.url,
    "internet.username": _faker.user_name,
    "internet.uuid": _faker.uuid4,
    "credentials.password": _password,
    "credentials.username": _faker.user_name,
    "job.title": _faker.job,
    "lorem.characters": lambda count=255: _characters(string.ascii_lowercase + string.digits, count),
    "lorem.paragraph": lambda count=3: _faker.paragraph(_length(count)),
    "lorem.sentence": lambda count=6: _faker.sentence(_length(count)),
    "lorem.word": _faker.word,
    "lorem.words": lambda count=3: _faker.words(_length(count)),
    "name.firstName": _faker.first_name,
    "name.fullName": _faker.name,
    "name.lastName": _faker.last_name,
    "name.name": _faker.name,
    "name.prefix": _faker.prefix,
    "name.username": _faker.user_name,
    "number.digit": lambda: _characters(string.digits, 1),
    "number.digits": lambda count: _characters(string.digits, count),
    "number.numberBetween": _between,
    "number.randomDigit": _faker.random_digit,
    "number.randomDigitNotZero": _faker.random_digit_not_null,
    "number.randomNumber": lambda digits=9: _faker.random_number(min(15, _length(digits))),
    "options.option": lambda *choices: random.choice(choices or [""]),
    "phoneNumber.cellPhone": _faker.basic_phone_number,
    "phoneNumber.phoneNumber": _faker.phone_number,
}


def _spelling(name: str) -> str:
    """An expression may say Name.first_name for name.firstName."""
    return name.replace("_", "").lower()


_BY_SPELLING = {_spelling(name): method for name, method in _METHODS.items()}


def fake(provider: str, method: str, arguments: Sequence[Any]) -> object:
    """The value of `faker.provider().method(…arguments)`."""
    if make := _BY_SPELLING.get(_spelling(f"{provider}.{method}")):
        return make(*arguments)
    raise ValueError(f"Tapproof's faker has no {provider}.{method}")
