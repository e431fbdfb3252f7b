"""Opens a WebSocket to a server, and says why when it cannot."""

import errno
import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from wsserver.errors import SetupError, Unauthorized, Unavailable

OPEN_SECONDS = 3.0
# How long closing waits for a server that does not answer.
CLOSE_SECONDS = 1.0
# Far above any reply that the server's default limits allow.
MAX_REPLY_BYTES = 256 * 1024 * 1024


class Socket(ClientConnection):
    """Counts the bytes that arrive, so that any of them shows that the connection is alive.

    The library's keepalive accepts only a pong, which a large update can delay on a slow link.
    """

    bytes_received = 0

    def data_received(self, data: bytes) -> None:
        self.bytes_received += len(data)
        super().data_received(data)


class _Connect(connect):
    """Keeps the token from another origin that we are redirected to.

    websockets does so itself from 16.1, but google-adk, litellm and supabase hold it at 15.
    `process_redirect`, `uri` and `additional_headers` are undocumented, and
    tests/transports/test_undocumented.py checks them.
    """

    def process_redirect(self, exc: Exception) -> Exception | str:
        target = super().process_redirect(exc)
        if isinstance(target, str):
            old, new = parse_uri(self.uri), parse_uri(target)
            if (old.secure, old.host, old.port) != (new.secure, new.host, new.port):
                self.additional_headers = None
        return target


async def dial(url: str, token: str) -> Socket:
    """Raises Unauthorized for a rejected token, and Unavailable for any other failure."""
    try:
        socket = await _Connect(
            url,
            additional_headers={"Authorization": f"Bearer {token}"} if token else {},
            compression=None,
            # Through a proxy, "localhost" would mean the proxy's machine.
            proxy=None if _is_local(url) else True,
            open_timeout=OPEN_SECONDS,
            ping_interval=None,
            close_timeout=CLOSE_SECONDS,
            max_size=MAX_REPLY_BYTES,
            create_connection=Socket,
        )
    except Exception as error:
        if isinstance(error, InvalidStatus) and error.response.status_code == 401:
            raise Unauthorized(_cause(error)) from None
        raise Unavailable(f"Cannot reach {url}: {_cause(error)}") from None
    assert isinstance(socket, Socket)
    return socket


def websocket_urls(written: str | Iterable[str]) -> list[str]:
    """One text can also hold several URLs, with commas between them."""
    listed = re.split(r"\s*,\s*(?=\w+://)", written) if isinstance(written, str) else [*written]
    if not listed:
        raise SetupError("Give at least one server's URL")
    return [_websocket_url(each) for each in listed]


def _websocket_url(written: str) -> str:
    scheme, _, rest = written.strip().rpartition("://")
    scheme = {"": "ws", "http": "ws", "https": "wss"}.get(scheme.lower(), scheme.lower())
    try:
        if parse_uri(url := f"{scheme}://{rest}").user_info is None:
            return url
    except (InvalidURI, ValueError):
        raise SetupError(f"{written!r} is not a server's URL, as ws://localhost:8080 is") from None
    raise SetupError("A server's URL cannot hold a user name or a password")


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _cause(error: Exception) -> str:
    if isinstance(error, InvalidStatus):
        with suppress(ValueError, KeyError, TypeError):
            return str(orjson.loads(error.response.body)["error"]["message"])
        return f"it answered with HTTP {error.response.status_code}"
    if isinstance(error, TimeoutError):
        return "it did not answer"
    refused = f"[Errno {errno.ECONNREFUSED}]"
    # With several addresses to try, asyncio joins their errors into one text.
    if isinstance(error, ConnectionRefusedError) or refused in str(error):
        return "nothing is listening there; start a server with 'wsserver serve'"
    if isinstance(error, OSError | WebSocketException):
        return str(error)
    return "it does not speak wsserver's protocol"
