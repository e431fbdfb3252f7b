"""Decides who an HTTP request, or the WebSocket that it opens, is from."""

from functools import lru_cache

from aiohttp import web

from wsserver.access.identity import LOCAL, STRANGER, Identity, Scope
from wsserver.access.keyring import Keyring
from wsserver.errors import ProtocolError, Unauthorized
from wsserver.transports.guard import Guard
from wsserver.transports.responses import Refusal

# A proxy makes the whole world look like loopback. These give it away.
_FORWARDING_HEADERS = (
    "Forwarded",
    "Via",
    "X-Forwarded-For",
    "X-Forwarded-Host",
    "X-Forwarded-Proto",
    "X-Real-IP",
)


@lru_cache(maxsize=64)
def _local(address: str | None) -> Identity:
    return Identity(LOCAL.name, LOCAL.scope, address)


class Door:
    def __init__(self, keyring: Keyring | None, guard: Guard, opened_by: str | None) -> None:
        self._keyring = keyring
        self._guard = guard
        self._opened_by = opened_by

    def identify(self, request: web.BaseRequest, may_wait: bool = False) -> Identity:
        """With `may_wait`, no token is no refusal yet: a browser cannot set a socket's headers."""
        if self._keyring is None:
            if (reason := self._why_not_local(request)) is None:
                return _local(request.remote)
            why = f"without --tokens only local use may write, while {reason}"
            return Identity(STRANGER.name, Scope.READ, request.remote, why)
        values = request.headers.getall("Authorization", [])
        if len(values) > 1:
            raise Refusal(400, ProtocolError("Invalid request: send one Authorization header"))
        scheme, _, secret = "".join(values).strip().partition(" ")
        if scheme.lower() != "bearer":
            if may_wait:
                return STRANGER
            raise Refusal(401, STRANGER.refusal("", Scope.READ), {"WWW-Authenticate": "Bearer"})
        try:
            return self._keyring.identify(secret)
        except Unauthorized as error:
            challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
            raise Refusal(401, error, challenge) from None

    def _why_not_local(self, request: web.BaseRequest) -> str | None:
        if self._opened_by:
            return f"this server was started with {self._opened_by}"
        headers = request.headers
        for name in _FORWARDING_HEADERS:
            if name in headers:
                return f"this request came through a proxy ({name})"
        origin = headers.get("Origin")
        if origin is not None and not self._guard.is_own_page(headers.get("Host"), origin):
            return "this page is not the server's own"
        return None
