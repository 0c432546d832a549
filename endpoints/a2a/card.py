"""Builds the A2A agent card."""

from importlib.metadata import version

from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from starlette.requests import Request

from endpoints.a2a.message import APK_TYPE, JOURNEY_TYPE
from endpoints.a2a.output_modes import OUTPUT_MODES

ADDRESS_HEADERS = ("Host", "X-Forwarded-Proto", "X-Forwarded-Host", "X-Forwarded-Prefix")


def public_address(request: Request) -> str:
    """Return the URL by which the caller reached this server.

    A caller who forges the forwarding headers misleads only itself, because no shared cache may keep the card.
    """

    def forwarded(name: str) -> str:  # Each proxy on the way appends its own value.
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()

    scheme = forwarded("proto") if forwarded("proto") in ("http", "https") else request.url.scheme
    prefix = (forwarded("prefix") or request.scope.get("root_path", "")).strip("/")
    return f"{scheme}://{forwarded('host') or request.url.netloc}/{prefix}{'/' if prefix else ''}"


def agent_card(name: str, address: str, *, legacy: bool) -> AgentCard:
    """Build the card. With `legacy` it lists A2A 0.3 too, which adds fields that the schema of 1.0 forbids."""
    base = address.removesuffix("/")  # Clients append a path that begins with a slash.
    interfaces = [(address, "JSONRPC", "1.0"), (base, "HTTP+JSON", "1.0")]
    if legacy:
        interfaces.insert(1, (address, "JSONRPC", "0.3"))
    bearer = HTTPAuthSecurityScheme(scheme="bearer", description="The server's API key.")
    return AgentCard(
        name=name,
        description=(
            "Tests Android apps and mobile web pages, and returns a verdict with proof. A completed task is not "
            "always a pass: its `verdict` artifact says whether the test passed or failed."
        ),
        version=version("tapproof"),
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding=binding, protocol_version=dialect)
            for url, binding, dialect in interfaces
        ],
        capabilities=AgentCapabilities(streaming=True, push_notifications=True),
        security_schemes={"bearer": SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[SecurityRequirement(schemes={"bearer": StringList()})],
        default_input_modes=["text/plain", "application/json", JOURNEY_TYPE, APK_TYPE],
        default_output_modes=OUTPUT_MODES,
        skills=[
            AgentSkill(
                id="test",
                name="Test an app",
                description=(
                    "Carries out a test described in plain words. Attach an APK, or name the target in a data part "
                    'such as {"url": "https://shop.example"} or {"app": "com.example.shop"}.'
                ),
                tags=["qa", "testing", "android", "mobile-web"],
                examples=["Add a mug to the basket and check that the total is right"],
            ),
            AgentSkill(
                id="journey",
                name="Run a journey",
                description="Runs a journey file, or plain steps written one to a line. Plain steps need no model.",
                tags=["qa", "regression", "journey"],
                examples=['Tap "Sign in"\nVerify "Welcome back" is visible'],
            ),
            AgentSkill(
                id="operate",
                name="Operate the device",
                description=(
                    "Carries out a request or answers a question about the screen. A follow-up in the same context "
                    "continues on the screen that the last task left."
                ),
                tags=["android", "device", "screenshot"],
                examples=["Turn on dark mode", "Which items are in the basket?"],
            ),
        ],
    )
