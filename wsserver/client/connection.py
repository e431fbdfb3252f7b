"""A connection to a server, which is made again whenever it is lost."""

import asyncio
import errno
import ipaddress
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Self, TypeVar, cast
from urllib.parse import urlsplit

import orjson
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from wsserver.client.channel import Channel, Connect, Disconnected
from wsserver.errors import SetupError, TimedOut, Unauthorized, Unavailable, WsserverError
from wsserver.prompt.packing import without_none
from wsserver.protocol.spec import Method
from wsserver.results import Json

_Value = TypeVar("_Value")
_Params = TypeVar("_Params", bound=Mapping[str, object])

DEFAULT_URL = "ws://localhost:8080"
# Longer than a server's own limit on a call, so that its explanation arrives first.
TIMEOUT_SECONDS = 35.0
FIRST_RETRY_SECONDS = 0.1
LONGEST_RETRY_SECONDS = 2.0
OPEN_SECONDS = 3.0
HEARTBEAT_SECONDS = 5.0
# Far above any reply that the server's default limits allow.
MAX_REPLY_BYTES = 256 * 1024 * 1024


class Connection:
    """Connects in the background, and again whenever the connection is lost."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None,
        timeout: float,
        heartbeat: float = HEARTBEAT_SECONDS,
        retries: bool = True,
    ) -> None:
        """Without `retries`, a call fails as soon as an attempt to connect does."""
        self.url = _websocket_url(url)
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise SetupError("The token holds a character that no token has")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.timeout = timeout
        self._heartbeat = heartbeat
        # Messages below this size have not been refused.
        self.max_message_bytes = MAX_REPLY_BYTES
        self.is_closed = False
        self._has_connected = False
        self._retries = retries
        self._channel: Channel | None = None
        # Why there is no channel.
        self._failure: WsserverError | None = Unavailable("Enter the client with 'async with'")
        self._has_stopped = True
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self.is_closed = False
        self._set(None, None)
        self._connecting = asyncio.create_task(self._stay_connected())
        try:
            while self._channel is None and self._failure is None:
                await self._changed.wait()
        except BaseException:
            self._connecting.cancel()
            raise
        if isinstance(self._failure, Unauthorized):
            raise self._failure
        return self

    async def __aexit__(self, *_: object) -> None:
        self.is_closed = True
        self._set(None, Unavailable("The client is closed"), stop=True)
        self._connecting.cancel()
        await asyncio.wait([self._connecting])

    @property
    def is_connected(self) -> bool:
        return self._channel is not None and self._channel.is_open

    async def run(
        self, work: Callable[[Channel], Awaitable[_Value]], *, is_repeatable: bool
    ) -> _Value:
        """Do `work` once connected. If it is repeatable and is cut off, it starts again."""

        async def attempts() -> _Value:
            while True:
                try:
                    return await work(await self._open_channel())
                except Disconnected:
                    if not is_repeatable:
                        raise Unavailable(
                            f"The connection to {self.url} was lost during a write; "
                            f"the history will show if it was made"
                        ) from None

        return await self.within_timeout(attempts())

    async def call(
        self, method: Method[_Params, _Value], params: _Params, *, meta: Json | None = None
    ) -> _Value:
        """Keys whose value is None are left out."""
        sent = without_none(**params, _meta=meta)
        result = await self.run(
            lambda channel: channel.call(method.name, sent), is_repeatable=method.is_repeatable
        )
        return cast(_Value, result)

    async def within_timeout(self, work: Awaitable[_Value]) -> _Value:
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                # A server that has never answered is more likely a wrong URL than an outage.
                if self._retries and not self._has_connected and self.timeout > OPEN_SECONDS:
                    asyncio.get_running_loop().call_later(OPEN_SECONDS, self._give_up, deadline)
                return await work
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

    def _give_up(self, deadline: asyncio.Timeout) -> None:
        if not self._has_connected:
            with suppress(RuntimeError):  # the call has ended
                deadline.reschedule(0)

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
        failure: WsserverError
        while True:
            began = loop.time()
            try:
                await self._run_channel()
                failure = Unavailable(f"The connection to {self.url} was lost")
                # A server that hangs up at once gets no faster retries for having answered.
                if loop.time() - began > LONGEST_RETRY_SECONDS:
                    ceiling = FIRST_RETRY_SECONDS
            except Exception as error:
                failure = _failure(self.url, error)
            self._set(None, failure, stop=isinstance(failure, Unauthorized) or not self._retries)
            if self._has_stopped:
                return
            # Jitter, so that the clients of a restarted server do not all return at once.
            await asyncio.sleep(random.uniform(ceiling / 2, ceiling))
            ceiling = min(ceiling * 2, LONGEST_RETRY_SECONDS)

    async def _run_channel(self) -> None:
        websocket = await Connect(
            self.url,
            additional_headers=self._headers,
            compression=None,
            # A proxy named in the environment has a localhost of its own.
            proxy=None if _is_local(self.url) else True,
            open_timeout=OPEN_SECONDS,
            ping_interval=self._heartbeat,
            ping_timeout=self._heartbeat,
            close_timeout=1,
            max_size=MAX_REPLY_BYTES,
        )
        channel = Channel(websocket)
        self._has_connected = True
        self._set(channel, None)
        try:
            await channel.read()
            self.max_message_bytes = min(
                self.max_message_bytes, (channel.refused_bytes or self.max_message_bytes * 2) // 2
            )
            if channel.rejection:
                raise channel.rejection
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


def _failure(url: str, error: Exception) -> WsserverError:
    """The one place that decides whether to try again: only a rejected token is final."""
    if isinstance(error, Unauthorized):
        return error
    if isinstance(error, InvalidStatus) and error.response.status_code == 401:
        return Unauthorized(_cause(error))
    return Unavailable(f"Cannot reach {url}: {_cause(error)}")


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
