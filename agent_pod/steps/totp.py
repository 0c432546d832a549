"""The codes of an authenticator app (RFC 6238)."""

import base64
import hmac
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from protocol.errors import BadInput


@dataclass(frozen=True)
class Authenticator:
    key: bytes = field(repr=False)
    digits: int
    period: int
    algorithm: str

    @classmethod
    def read(cls, secret: str) -> "Authenticator":
        """From the key as a site shows it, in groups and either case, or from the address in its QR code."""
        options = dict(parse_qsl(urlsplit(secret).query)) if secret.startswith("otpauth:") else {"secret": secret}
        letters = re.sub(r"[\s=-]", "", options.get("secret", ""))
        try:
            key = base64.b32decode(letters + "=" * (-len(letters) % 8), casefold=True)
            read = cls(
                key,
                int(options.get("digits", 6)),
                int(options.get("period", 30)),
                options.get("algorithm", "sha1").lower(),
            )
        except ValueError:
            read = None
        if not (
            read
            and read.key
            and read.period > 0
            and 0 < read.digits <= 10
            and read.algorithm in ("sha1", "sha256", "sha512")
        ):
            raise BadInput("The TOTP secret cannot be read.", "Give the base32 key, or the otpauth:// address.")
        return read

    def code(self, at: float) -> str:
        digest = hmac.digest(self.key, int(at // self.period).to_bytes(8), self.algorithm)
        start = digest[-1] & 0xF
        return f"{(int.from_bytes(digest[start : start + 4]) & 0x7FFFFFFF) % 10**self.digits:0{self.digits}}"
