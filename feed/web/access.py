"""Who may watch and who may change things.

There are two secrets. The token gives control. The view key only lets its holder watch, from any origin,
so it can stand in an overlay's URL. There are no cookies, so a browser never adds a secret by itself.
"""

import base64
import hashlib
import hmac
import ipaddress
import re
from enum import IntEnum

from aiohttp import web

from ...errors import PitchpulseError

MIN_TOKEN_LENGTH = 16
_TOKEN = re.compile(rf"[!-~]{{{MIN_TOKEN_LENGTH},256}}")
_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::\d+)?")


class Right(IntEnum):
    NONE = 0
    VIEW = 1
    CONTROL = 2


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_token(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise PitchpulseError(
            f"--host {host!r} opens the feed to other machines, so it needs a token: set PITCHPULSE_TOKEN to "
            f"{MIN_TOKEN_LENGTH} or more random characters, such as the output of `openssl rand -hex 16`"
        )
    if token is not None and not _TOKEN.fullmatch(token):
        raise PitchpulseError(f"the token must have {MIN_TOKEN_LENGTH} to 256 ASCII characters and no spaces")


class Access:
    def __init__(self, token: str | None, local_view_key: str) -> None:
        self._token = token
        self.view_key = local_view_key
        if token:
            # Derived, so that every feed with this token takes the same URLs; slowly, so that the key
            # is no short cut to a weak token.
            digest = hashlib.pbkdf2_hmac("sha256", token.encode(), b"pitchpulse view key", 200_000, 18)
            self.view_key = base64.urlsafe_b64encode(digest).decode()

    def knows_host(self, request: web.Request) -> bool:
        """Against DNS rebinding, where another site's name is pointed at this machine."""
        found = _HOST.fullmatch(request.headers.get("Host", "localhost"))
        return self._token is not None or bool(found and is_loopback(found[1] or found[2]))

    def right(self, request: web.Request) -> Right:
        from_other_site = _from_other_site(request)
        if self._token is None and not from_other_site:
            return Right.CONTROL
        if self._token and _shows(request, self._token):
            return Right.VIEW if from_other_site else Right.CONTROL
        return Right.VIEW if _shows(request, self.view_key) else Right.NONE

    def refusal(self, request: web.Request) -> tuple[int, str]:
        if self._token and self.right(request) is Right.NONE:
            return 401, "this feed needs its token, or its view key as ?key="
        if self.right(request) is Right.NONE:
            return 403, "a page from another origin needs the view key as ?key="
        return 403, "only the control room, or a program with the token, may do this"


def _shows(request: web.Request, secret: str) -> bool:
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    offered = (bearer, request.query.get("key", ""), request.query.get("token", ""))
    return any(text.isascii() and hmac.compare_digest(text, secret) for text in offered)


def _from_other_site(request: web.Request) -> bool:
    """Browsers say so, and pages cannot forge it. Programs such as vMix send neither header."""
    if (origin := request.headers.get("Origin")) is not None:
        scheme, _, host = origin.lower().partition("://")
        return scheme not in ("http", "https") or host != request.headers.get("Host", "").lower()
    return request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
