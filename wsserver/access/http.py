"""Access over HTTP: which Host and Origin headers are allowed, and who a request is from.

Any web page can aim a request at localhost, and DNS rebinding can make that page's own name
lead there. So a page's origin must be known, and a name in `Host` counts only if it is known.
"""

import ipaddress
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urlsplit

from aiohttp import HttpVersion11, web

from wsserver.access.identity import ANONYMOUS, LOCAL, Identity, Scope
from wsserver.access.live import Access
from wsserver.access.urls import is_loopback
from wsserver.errors import ProtocolError, SetupError, Unauthorized, Unavailable, WsserverError

ANY = "*"
_DEFAULT_PORTS = {"http": 80, "https": 443}


class HttpError(Exception):
    """A request that is refused before any of its messages is read."""

    def __init__(
        self, status: int, error: WsserverError, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(error.message)
        self.status = status
        self.error = error
        self.headers = headers


class HostPolicy:
    def __init__(
        self,
        bound_to: str,
        hosts: Iterable[str],
        origins: Iterable[str],
        public_url: str | None = None,
    ) -> None:
        self._hosts = {_allowed_host(host) for host in hosts}
        self._origins = {_allowed_origin(origin) for origin in origins}
        # The flag, if any, which shows that others than local users are meant to connect.
        self.opened_by = (
            "--allow-host" if self._hosts else "--allow-origin" if self._origins else None
        )
        self.has_other_names = bool(self._hosts)
        self._is_exposed = not is_loopback(bound_to)
        # Beyond loopback we cannot know our own names, unless we are told them.
        self._takes_any_host = ANY in self._hosts or (self._is_exposed and not self._hosts)
        self._hosts.add(bound_to.lower())
        if public_url and (public := _parse_origin("/".join(public_url.split("/")[:3]))):
            self._hosts.add(public[1])
            # A proxy may rewrite Host, after which the server's own page looks like another's.
            self._origins.add(public)
        self.refusal = lru_cache(maxsize=256)(self._refusal)

    def _refusal(self, host: str | None, origin: str | None) -> str | None:
        """Why a request with these headers is refused, or None if it is not."""
        if host is not None and not (self._takes_any_host or self._is_our_name(host)):
            return f"Host {host!a} is not allowed; start the server with --allow-host to allow it"
        if origin is None or ANY in self._origins or self.is_own_page(host, origin):
            return None
        parsed = _parse_origin(origin)
        if parsed and (parsed in self._origins or is_loopback(parsed[1])):
            return None
        return f"Origin {origin!a} is not allowed; start the server with --allow-origin to allow it"

    def is_own_page(self, host: str | None, origin: str) -> bool:
        """Whether the page came from this server. Equal names prove it only for a known name."""
        return (
            host is not None
            and origin.lower() in (f"http://{host.lower()}", f"https://{host.lower()}")
            and self._is_our_name(host)
        )

    def _is_our_name(self, host: str) -> bool:
        name = _hostname(host)
        if name is None:
            return False
        # An address involves no DNS, so it cannot be rebound.
        return name in self._hosts or is_loopback(name) or (self._is_exposed and _is_address(name))


def _is_address(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False


def _hostname(host: str) -> str | None:
    parsed = _parse_origin(f"http://{host}")
    return parsed[1] if parsed else None


def _parse_origin(origin: str) -> tuple[str, str, int | None] | None:
    if origin == "null":  # a page opened from a file, or a sandboxed frame on any site
        return "", origin, None
    try:
        parts = urlsplit(origin)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return None
    if not parts.scheme or not parts.hostname or "@" in parts.netloc or parts.path.strip("/"):
        return None
    return parts.scheme, parts.hostname, port


def _allowed_host(written: str) -> str:
    name = written if _is_address(written) else _hostname(written.strip())
    if name is None or (ANY in name and name != ANY):
        raise SetupError(f"--allow-host takes a name such as prompts.example.com, not {written!r}")
    return name


def _allowed_origin(written: str) -> tuple[str, str, int | None] | str:
    if written == ANY:
        return ANY
    parsed = _parse_origin(written.strip())
    if parsed is None or ANY in written:
        raise SetupError(
            f"--allow-origin takes an origin such as https://app.example.com, not {written!r}"
        )
    return parsed


# Behind a proxy every request comes from loopback. These headers show that there is a proxy.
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


class Authenticator:
    def __init__(self, access: Access, host_policy: HostPolicy, opened_by: str | None) -> None:
        self._access = access
        self._host_policy = host_policy
        self._opened_by = opened_by

    async def identify(self, request: web.BaseRequest, may_wait: bool = False) -> Identity:
        """With `may_wait` a token may come later, as a browser cannot set a socket's headers."""
        values = request.headers.getall("Authorization", [])
        if len(values) > 1 and self._access.demands_token:
            raise HttpError(400, ProtocolError("Invalid request: send one Authorization header"))
        scheme, _, secret = "".join(values).strip().partition(" ")
        try:
            if scheme.lower() == "bearer" and (identity := await self._access.identify(secret)):
                return identity
        except Unauthorized as error:
            challenge = {"WWW-Authenticate": 'Bearer error="invalid_token"'}
            raise HttpError(401, error, challenge) from None
        except Unavailable as error:
            raise HttpError(503, error, {"Retry-After": "1"}) from None
        if self._access.demands_token:
            if may_wait:
                return ANONYMOUS
            raise HttpError(401, ANONYMOUS.refusal("", Scope.READ), {"WWW-Authenticate": "Bearer"})
        if (reason := self._why_not_local(request)) is None:
            return _local(request.remote)
        why = f"without --tokens only local use may write, while {reason}"
        return Identity(ANONYMOUS.name, Scope.READ, request.remote, why)

    def _why_not_local(self, request: web.BaseRequest) -> str | None:
        if self._opened_by:
            return f"this server was started with {self._opened_by}"
        headers = request.headers
        for name in _FORWARDING_HEADERS:
            if name in headers:
                return f"this request came through a proxy ({name})"
        # By default nginx adds no header, but it speaks HTTP/1.0, unlike browsers and curl.
        if request.version < HttpVersion11:
            return "this request is in HTTP/1.0, as from a proxy"
        origin = headers.get("Origin")
        if origin is not None and not self._host_policy.is_own_page(headers.get("Host"), origin):
            return "this page is not the server's own"
        return None
