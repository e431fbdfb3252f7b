"""A connection to a server that mends itself."""

import asyncio
import errno
import ipaddress
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Self, TypeVar
from urllib.parse import urlsplit

import orjson
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from wsserver.client.channel import Channel, Disconnected
from wsserver.errors import SetupError, TimedOut, Unavailable, WsserverError

_Value = TypeVar("_Value")

FIRST_RETRY_SECONDS = 0.1
LONGEST_RETRY_SECONDS = 2.0
OPEN_SECONDS = 3.0
HEARTBEAT_SECONDS = 10.0
# Far above any reply that the server's default limits allow.
MAX_REPLY_BYTES = 256 * 1024 * 1024


class Link:
    """Connects in the background, and again whenever the connection is lost."""

    def __init__(self, url: str, *, timeout: float, patient: bool = True) -> None:
        """Unless `patient`, a call fails as soon as an attempt to connect does."""
        self.url = _websocket_url(url)
        self.timeout = timeout
        self._is_patient = patient
        self._channel: Channel | None = None
        # Why there is no channel.
        self._failure: WsserverError | None = None
        self._has_stopped = False
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._connecting = asyncio.create_task(self._stay_connected())
        while self._channel is None and self._failure is None:
            await self._changed.wait()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._connecting.cancel()
        await asyncio.wait([self._connecting])
        self._set(None, Unavailable("The client is closed"), stop=True)

    @property
    def is_connected(self) -> bool:
        return self._channel is not None

    async def run(self, work: Callable[[Channel], Awaitable[_Value]], *, is_read: bool) -> _Value:
        """Do `work` once there is a connection. A read that is cut off starts again on the next."""
        try:
            async with asyncio.timeout(self.timeout):
                while True:
                    try:
                        return await work(await self._open_channel())
                    except Disconnected:
                        if not is_read:
                            raise
        except TimeoutError:
            if self._failure:
                raise Unavailable(self._failure.message) from None
            raise TimedOut(f"{self.url} did not answer within {self.timeout:g} s") from None

    async def channels(self) -> AsyncIterator[Channel]:
        """Each connection in turn, once."""
        channel = None
        while True:
            channel = await self._open_channel(other_than=channel)
            yield channel

    async def _open_channel(self, other_than: Channel | None = None) -> Channel:
        while (channel := self._channel) is None or channel is other_than or not channel.is_open:
            if self._has_stopped and self._failure:
                raise self._failure.with_traceback(None)
            await self._changed.wait()
        return channel

    def _set(
        self, channel: Channel | None, failure: WsserverError | None, stop: bool = False
    ) -> None:
        self._channel, self._failure, self._has_stopped = channel, failure, stop
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()

    async def _stay_connected(self) -> None:
        loop = asyncio.get_running_loop()
        ceiling = FIRST_RETRY_SECONDS
        while True:
            began = loop.time()
            try:
                await self._converse()
                failure = Unavailable(f"The connection to {self.url} was lost")
                # A server that hangs up at once gets no faster retries for having answered.
                if loop.time() - began > LONGEST_RETRY_SECONDS:
                    ceiling = FIRST_RETRY_SECONDS
            except Exception as error:
                failure = Unavailable(f"Cannot reach {self.url}: {_cause(error)}")
            self._set(None, failure, stop=not self._is_patient)
            if self._has_stopped:
                return
            # Jitter, so that the clients of a restarted server do not all return at once.
            await asyncio.sleep(random.uniform(ceiling / 2, ceiling))
            ceiling = min(ceiling * 2, LONGEST_RETRY_SECONDS)

    async def _converse(self) -> None:
        websocket = await connect(
            self.url,
            compression=None,
            # A proxy named in the environment has a localhost of its own.
            proxy=None if _is_local(self.url) else True,
            open_timeout=OPEN_SECONDS,
            ping_interval=HEARTBEAT_SECONDS,
            ping_timeout=HEARTBEAT_SECONDS,
            close_timeout=1,
            max_size=MAX_REPLY_BYTES,
        )
        channel = Channel(websocket)
        self._set(channel, None)
        try:
            await channel.read()
        finally:
            # `close` alone waits for as long as the peer does not read.
            with suppress(TimeoutError):
                await asyncio.wait_for(websocket.close(), 1)
            websocket.transport.abort()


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
