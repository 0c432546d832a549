"""Decides what the explorer leaves alone, and holds back the requests that it must not cause."""

import ipaddress
import json
import re
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from agent_pod.exploring.controls import Control
from agent_pod.exploring.requests import READ_METHODS
from agent_pod.exploring.values import OWN_WORDS
from agent_pod.steps.containers import dialogs_in, members_of
from agent_pod.steps.dialogs import DISMISSES
from agent_pod.steps.relative_position import distance
from formats.text import contains_words
from protocol.device import OutgoingRequest
from protocol.exploration import ExploreOptions, Risk
from protocol.screen import Screen

_RISKY_WORDS: dict[Risk, str] = {
    "deleting": (
        r"delet\w*|del|remov\w*|eras\w*|destroy\w*|trash|bin|discard|wipe|purge|drop(?! ?down)|truncate|archive"
        r"|(clear|reset|empty)(?! (all |the )?(filters?|search|selection|sort\w*|form))|uninstall|deactivate|revoke"
        r"|renam\w*|terminate|unsubscribe|(cancel|close) (\w+ )?(account|order|subscription|booking|plan|membership)"
        r"|löschen|entfernen|supprimer|effacer|eliminar?|borrar|excluir|apagar|remover|verwijder\w*|usuń|удалить|🗑"
    ),
    "paying": (
        r"pay|buy|purchase|check ?out|(place|confirm|submit|complete) (\w+ )?(order|payment|booking)|(order|book) now"
        r"|donate|subscribe|upgrade|transfer|withdraw|refund|charge"
        r"|kaufen|bezahlen|bestellen|payer|acheter|commander|pagar?|comprar|acquista|betalen|kopen|оплатить|купить"
    ),
    "sending": (
        r"(re)?send|post(?! ?code)|publish|share|invite|reply|tweet|broadcast|call|deploy"
        r"|(ab)?senden|envoyer|publier|enviar|publicar|invia|verzend\w*|versturen|wyślij|отправить"
    ),
    "signing-out": (
        r"(sign|log)[ -]?(out|off)|(change|reset|set|update|new) (\w+ )?password|password change"
        r"|abmelden|ausloggen|d[ée]connexion|déconnecter|cerrar sesión|sair|esci|uitloggen|wyloguj|выйти"
    ),
}
# These scripts set no spaces between words.
_RISKY_SIGNS: dict[Risk, str] = {
    "deleting": "删除|刪除|削除|삭제|🗑",
    "paying": "支付|购买|購入|결제",
    "sending": "发送|送信|전송",
    "signing-out": "退出登录|登出|ログアウト|로그아웃",
}
# A new name takes the old one away, with every address and journey that has it.
_RISK_NAMES: dict[Risk, str] = {"deleting": "deleting or renaming", "signing-out": "signing out"}
_CROSS = re.compile(r"[×✕✖✗❌xX]|icon, perhaps: .*(close|cross|times|xmark|minus).*")
_ANALYTICS = re.compile(r"analytics|telemetry|/(collect|track|metrics|rum|envelope|beacon)\b", re.IGNORECASE)
_NOUNS = re.compile(r"\b(post|call|bin)\b")  # In an address or an id, these are nearly always nouns.
# A message that only keeps a WebSocket open. Socket.IO's and Firebase's are one digit.
_HEARTBEAT = re.compile(r"\d|.{0,60}\b(ping|pong|heartbeat)\b.{0,60}", re.IGNORECASE)
POSTPONED = "it stores data, which comes later"
MAX_LABEL_WORDS = 5
NEAR = 2  # A button within this many of a field's heights is the one that Enter presses.


def is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith((".localhost", ".test"))


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def _is_graphql_query(body: str) -> bool:
    """GraphQL reads by POST."""
    with suppress(ValueError, TypeError, KeyError):
        query = json.loads(body)["query"]
        return bool(re.match(r"\s*(query\b|\{)", query)) and not re.search(r"\bmutation\b", query)
    return False


def is_right(control: Control) -> bool:
    """Whether it is the checkbox of a right, such as "Admin"."""
    is_named_so = re.match(r"(?i)(is )?(active|staff|super ?user|admin(istrator)?)\b", control.name)
    return bool(is_named_so) and control.element.role in ("checkbox", "switch")


def _grants_access(control: Control) -> bool:
    """Whether it holds a stored user name, or a right that is switched on. The account may be the explorer's own."""
    element = control.element
    if control.takes_text:
        is_stored = element.value and not OWN_WORDS.search(element.value)
        return bool(is_stored and re.match(r"(?i)user ?name|login\b", control.name))
    return bool(element.checked and is_right(control))


def _path_words(url: str) -> str:
    parts = urlsplit(url)
    return unquote(f"{parts.path} {parts.query} {parts.fragment}")


class SafetyRules:
    """Knows the app's origins and what the user has allowed."""

    def __init__(self, options: ExploreOptions) -> None:
        self.origins: set[str] = set()
        self.is_guarding = False  # The set-up is the user's own, and may sign in anywhere.
        self.postpones_writes = False  # So that the server's data stays as it was found.
        self.held_back: list[str] = []  # Why each request was, since the list was last cleared.
        self._options = options

    def risk_in(self, text: str) -> str:
        """Why these words are to be left alone, or "" if they are not."""
        words = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_/=-]", " ", text).lower().split())
        for avoided in self._options.avoid:
            if contains_words(text, avoided) or contains_words(words, avoided):
                return f'it has the words "{avoided}", which are to be avoided'
        for risk, pattern in _RISKY_WORDS.items():
            if risk not in self._options.allow and re.search(rf"\b({pattern})\b|{_RISKY_SIGNS[risk]}", words):
                return f"it reads as {_RISK_NAMES.get(risk, risk)}"
        return ""

    def reason_to_skip(self, control: Control, screen: Screen) -> str:
        """Why the control must not be used, or "" if it may be."""
        element = control.element
        markup = control.markup
        if element.hint == "takes a file":
            return "it takes a file"
        if "signing-out" not in self._options.allow and _grants_access(control):
            return "changing it could lock an account out"
        if control.takes_text:
            return self._avoided(control)
        if markup.link and not markup.link.startswith("javascript:") and origin_of(markup.link) not in self.origins:
            return "it leads out of the app"
        if element.role == "select":  # Its options are judged one by one.
            return self._avoided(control)
        is_this_page = markup.link.partition("#")[0] == screen.foreground.partition("#")[0]
        names = [element.text, *element.labels, element.hint]
        if markup.link.startswith("http") and not is_this_page:  # A long link is a title, which may be about anything.
            names = [name if len(name.split()) <= MAX_LABEL_WORDS else name.split()[0] for name in names]
        if control.is_row and any(_CROSS.fullmatch(name.strip()) for name in names):
            names.append("delete")
        address = urlsplit(markup.link).fragment if is_this_page else _path_words(markup.link)
        words = " . ".join((*names, _NOUNS.sub("", f"{element.id} {address}"), self._question(control, screen)))
        has_form = markup.submits or (control.submits and any(other.role == "field" for other in screen.elements))
        return self.risk_in(words) or (self._reason_not_to_submit(control, screen) if has_form else "")

    def reason_to_skip_enter(self, field: Control, screen: Screen) -> str:
        """Enter presses the form's button, or in a chat the one beside the field."""
        reach = NEAR * field.element.bounds.height
        beside = [e for e in screen.elements if e.role == "button" and distance(e, field.element) <= reach]
        names = [name for e in beside if not field.markup.form for name in (e.text, *e.labels, e.hint)]
        words = " . ".join((field.name, *names, self._question(field, screen)))
        return self.risk_in(words) or self._reason_not_to_submit(field, screen)

    def _avoided(self, control: Control) -> str:
        reason = self.risk_in(" . ".join((control.element.text, *control.element.labels, control.element.id)))
        return reason if reason.startswith("it has the words") else ""

    def _reason_not_to_submit(self, control: Control, screen: Screen) -> str:
        if screen.page and not is_local(screen.foreground) and "forms" not in self._options.allow:
            return "it submits a form on a site that is not local"
        return self.risk_in(re.sub(r"/post\b", "", control.markup.form_words))

    def _question(self, control: Control, screen: Screen) -> str:
        """What a button such as OK would agree to: the words of its dialog, or of a page that asks."""
        if DISMISSES.fullmatch(control.name):
            return ""
        for dialog in dialogs_in(screen):
            members = members_of(dialog, screen)
            if sum(member.clickable for member in members) <= 4:  # With more it is a menu or a form.
                return " . ".join(member.text for member in members if not member.clickable)
        if re.fullmatch(r"(?i)ok(ay)?|yes\b.*|confirm.*|continue|proceed|submit", control.name):
            return " . ".join(e.text for e in screen.visible if e.role == "heading" or "?" in e.text)
        return ""

    def is_dropped(self, request: OutgoingRequest) -> bool:
        """The filter for a page's requests. It catches what a control's name did not give away."""
        if not self.is_guarding or not (reason := self._reason_to_drop(request)):
            return False
        if request.kind == "page" or not (request.kind == "beacon" or _ANALYTICS.search(request.url)):
            self.held_back.append(reason)
        return True

    def _reason_to_drop(self, request: OutgoingRequest) -> str:
        if request.kind == "page" and origin_of(request.url) not in self.origins:
            return "it leads out of the app"
        path = urlsplit(request.url).path
        if request.method in READ_METHODS or _is_graphql_query(request.body):
            risk = self.risk_in(_path_words(request.url)) if request.kind != "frame" else ""
            # A page may read /posts/archive, but some apps delete or sign out by GET.
            return risk if re.search(r"(?i)/(delete|destroy|remove|(log|sign)[_-]?out)\b", path) else ""
        is_barred = not is_local(request.url) and "forms" not in self._options.allow
        if request.kind == "socket" and (not is_barred or _HEARTBEAT.fullmatch(request.body)):
            return ""  # Reads go this way too, and the address says nothing about either.
        if is_barred:
            return "it writes to a site that is not local"
        risk = self.risk_in("delete" if request.method == "DELETE" else _NOUNS.sub("", unquote(path)))
        return risk or (POSTPONED if self.postpones_writes else "")
