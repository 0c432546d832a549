"""What the gateway keeps in a browser, and how it tells its own pages from other sites'."""

from secrets import token_hex

from starlette.requests import HTTPConnection
from starlette.responses import Response

from gateway.accounts.credentials import same
from gateway.farm import Farm

SIGN_IN_SECONDS = 30 * 86_400
KNOWN_SECONDS = 365 * 86_400


def _secure(farm: Farm, request: HTTPConnection) -> bool:
    return request.scope["scheme"] in ("https", "wss") or farm.settings.url.startswith("https:")


def _name(farm: Farm, request: HTTPConnection, what: str) -> str:
    """Gateways on one host share a jar, whatever their ports. The prefix keeps a sibling domain from planting one."""
    return f"{'__Host-' if _secure(farm, request) else ''}tapproof_{what}_{farm.id}"


def _set(farm: Farm, request: HTTPConnection, response: Response, what: str, value: str, seconds: int) -> None:
    # Lax, so that a link from a chat opens signed in.
    name, secure = _name(farm, request, what), _secure(farm, request)
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")


def sign_in_token(farm: Farm, request: HTTPConnection) -> str | None:
    return request.cookies.get(_name(farm, request, "session"))


def remember(farm: Farm, request: HTTPConnection, response: Response, token: str, email: str) -> None:
    _set(farm, request, response, "session", token, SIGN_IN_SECONDS)
    _set(farm, request, response, "known", _mark(farm, token_hex(8), email), KNOWN_SECONDS)


def forget(farm: Farm, request: HTTPConnection, response: Response) -> None:
    _set(farm, request, response, "session", "", 0)


def _mark(farm: Farm, nonce: str, email: str) -> str:
    return f"{nonce}.{farm.vault.digest('known', f'{nonce} {email}')}"


def known_browser(farm: Farm, request: HTTPConnection, email: str) -> str | None:
    """A name for this browser, if it is where this person last signed in."""
    mark = request.cookies.get(_name(farm, request, "known"), "")
    return mark if same(mark, _mark(farm, mark.partition(".")[0], email)) else None


def _origin(text: str) -> str:
    text = text.lower()
    return text.removesuffix(":443" if text.startswith("https:") else ":80")


def from_own_page(farm: Farm, request: HTTPConnection) -> bool:
    host = request.headers.get("host", "")
    own = [f"https://{host}"]  # A proxy may end TLS and not say so.
    own += [] if _secure(farm, request) else [f"http://{host}"]
    own += [farm.settings.url] if farm.settings.public_url else []
    return _origin(request.headers.get("origin", "")) in map(_origin, own)
