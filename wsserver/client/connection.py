"""A connection to a server, which is made again whenever it is lost."""

import asyncio
import logging
import os
import random
import secrets
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import Protocol, Self, TypeVar, cast

from wsserver.client import introduction
from wsserver.client.channel import Channel, Disconnected
from wsserver.client.dialing import MAX_REPLY_BYTES, OPEN_SECONDS, dial, websocket_urls
from wsserver.errors import (
    LimitExceeded,
    ProtocolError,
    SetupError,
    TimedOut,
    Unauthorized,
    Unavailable,
    WsserverError,
    in_doubt,
    is_in_doubt,
)
from wsserver.prompt.packing import without_none
from wsserver.protocol.spec import LIST_PROMPTS, ListParams, Method
from wsserver.results import Json, Receipt
from wsserver.tasks import Signal, restarting

_Value = TypeVar("_Value")
_Params = TypeVar("_Params", bound=Mapping[str, object])
_Page = TypeVar("_Page", bound=Mapping[str, object])

logger = logging.getLogger("wsserver")

FORKED_MESSAGE = (
    "This process was forked from the one that opened the client; "
    "connect after the fork, or use connect_blocking"
)
DEFAULT_URL = "ws://localhost:8080"
# Longer than a server's own limit on a call, so that its explanation arrives first.
TIMEOUT_SECONDS = 35.0
FIRST_RETRY_SECONDS = 0.1
LONGEST_RETRY_SECONDS = 2.0
# After a rejection, which lasts until someone mends the token file or upgrades the server.
REJECTED_RETRY_SECONDS = 10.0
HEARTBEAT_SECONDS = 5.0
# While every node has a problem, the pause between searches for a healthy one grows to this.
LONGEST_SEARCH_SECONDS = 20.0
# How long a write whose reply was lost goes on asking, if the client's timeout is longer.
RESEND_SECONDS = 35.0


class Credentials(Protocol):
    """In place of one token, for a caller whose token depends on the URL and the time."""

    async def token_for(self, url: str) -> str: ...

    async def explain(self, url: str, refusal: Unauthorized) -> Unauthorized: ...


class Connection:
    """Connects in the background: again when it is lost, and elsewhere if its node falls behind."""

    def __init__(
        self,
        urls: str | Iterable[str],
        *,
        token: str | None,
        timeout: float,
        heartbeat: float = HEARTBEAT_SECONDS,
        retries: bool = True,
        name: str | None = None,
        credentials: Credentials | None = None,
        enter_seconds: float | None = None,
    ) -> None:
        """Without `retries`, a call fails as soon as each URL has failed once, unless it writes.

        Entering waits for the first try at connecting, or for at most `enter_seconds`.
        """
        self._urls = websocket_urls(urls)
        # The URL in use, or last used.
        self.url = self._urls[0]
        self._token = (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise SetupError("The token holds a character that no token has")
        self._credentials = None if self._token else credentials
        # When a token expires on an open socket, the next dial may get a newer one.
        self._may_renew = bool(self._credentials) and retries
        if not heartbeat > 0:
            raise SetupError("The heartbeat must be more than 0 seconds")
        self.name = introduction.checked_name(name)
        self.timeout = timeout
        self._heartbeat = heartbeat
        # Lowered when the server refuses a message for its size.
        self.max_message_bytes = MAX_REPLY_BYTES
        self.is_closed = False
        # Why there is no channel.
        self.failure: WsserverError | None = Unavailable("Enter the client with 'async with'")
        self._has_connected = False
        self._avoided_revision: int | None = None
        self._unrepeatable_calls = 0
        self._writes_sent = 0
        self._retries = retries
        self._enter_seconds = enter_seconds
        self._has_heard_first_try = False
        self._channel: Channel | None = None
        # Whether calls fail at once with `failure`, in place of waiting for a channel.
        self._fails_calls = True
        self._is_childs_copy = False
        self._changed = Signal()
        self._process_id = os.getpid()

    def for_child_process(self) -> "Connection":
        copy = Connection(
            self._urls,
            token=self._token,
            timeout=self.timeout,
            heartbeat=self._heartbeat,
            name=self.name,
        )
        copy._has_connected, copy._is_childs_copy = self._has_connected, True
        return copy

    async def __aenter__(self) -> Self:
        self.is_closed, self._process_id = False, os.getpid()
        self._has_heard_first_try = False
        self._set(None, None)
        self._connecting = asyncio.create_task(restarting("Connecting", self._stay_connected))
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._enter_seconds):
                    await self.first_try()
        except BaseException:
            self._connecting.cancel()
            raise
        return self

    async def first_try(self) -> None:
        """Wait for the first try at connecting. The first to hear of a rejection raises it."""
        if self._has_heard_first_try:
            return
        await self._changed.wait_until(lambda: self._channel or self.failure)
        self._has_heard_first_try = True
        # With no token, entering succeeds and the first call is refused.
        fatal = (ProtocolError, Unauthorized) if self._token else ProtocolError
        if isinstance(self.failure, fatal) and not self._is_childs_copy:
            raise self.failure

    async def __aexit__(self, *_: object) -> None:
        self.is_closed = True
        self._set(None, Unavailable("The client is closed"), fails_calls=True)
        self._connecting.cancel()
        await asyncio.wait([self._connecting])

    @property
    def is_connected(self) -> bool:
        return self._channel is not None and self._channel.is_open

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a fork of the one that runs the connection's tasks."""
        return os.getpid() != self._process_id

    def avoid_revision(self, revision: int | None) -> None:
        """Look for another node while this one serves that revision, which a watch refused."""
        self._avoided_revision = revision
        if self._channel:
            self._channel.changed.notify()

    async def run(
        self, work: Callable[[Channel], Awaitable[_Value]], *, is_repeatable: bool
    ) -> _Value:
        """Do `work` once connected. If it is repeatable and is cut off, it starts again."""

        async def attempts() -> _Value:
            while True:
                channel = await self._open_channel()
                try:
                    return await work(channel)
                except Unauthorized:
                    if not (is_repeatable and channel.rejection and self._may_renew):
                        raise
                except Disconnected:
                    if not is_repeatable:
                        raise Unavailable(f"The connection to {self.url} was lost") from None

        self._unrepeatable_calls += not is_repeatable
        try:
            return await self.within_timeout(attempts())
        finally:
            self._unrepeatable_calls -= not is_repeatable

    async def call(
        self, method: Method[_Params, _Value], params: _Params, *, meta: Json | None = None
    ) -> _Value:
        """Keys whose value is None are left out."""
        sent = without_none(**params, _meta=meta)
        if method.result is Receipt and not sent.get("dryRun"):
            return cast(_Value, await self._write(method.name, sent))
        sending = self.run(
            lambda channel: channel.call(method.name, sent), is_repeatable=method.is_repeatable
        )
        return cast(_Value, await sending)

    async def _write(self, method: str, params: Json) -> object:
        """After a lost reply it is sent again, and its id keeps it from being made twice."""
        params = {"writeId": secrets.token_hex(16), **params}
        channel = await self.within_timeout(self._open_channel())
        doubt: WsserverError | None = None
        self._writes_sent += 1
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                while True:
                    try:
                        return await channel.call(method, params)
                    except Unavailable as error:
                        if not (doubt or isinstance(error, Disconnected) or is_in_doubt(error)):
                            raise
                        if doubt is None:
                            logger.warning("No reply to a write; asking %s again", self.url)
                            soon = asyncio.get_running_loop().time() + RESEND_SECONDS
                            deadline.reschedule(min(deadline.when() or soon, soon))
                        doubt = error
                    await asyncio.sleep(
                        random.uniform(FIRST_RETRY_SECONDS, 3 * FIRST_RETRY_SECONDS)
                    )
                    channel = await self._open_channel()
        except TimeoutError:
            late = TimedOut(f"{self.url} did not answer within {self.timeout:g} s")
            raise in_doubt(self.failure or doubt or late) from None
        except (Unavailable, Unauthorized, LimitExceeded) as error:
            # These come before the server looks for the first try.
            raise (in_doubt(error) if doubt else error) from None
        finally:
            self._writes_sent -= 1

    async def stream(
        self,
        method: Method[_Params, _Value],
        params: _Params,
        on_progress: Callable[[Json], object],
    ) -> _Value:
        """For a call that takes as long as the server allows. It is sent once."""
        channel = await self.within_timeout(self._open_channel())
        raised: list[Exception] = []

        def listener(_: str, progress: Json) -> None:
            try:
                if not raised:
                    on_progress(progress)
            except Exception as error:
                # The callback's error goes to the caller, and must not end the channel's reading.
                raised.append(error)
                calling.cancel()

        calling = asyncio.create_task(channel.call(method.name, without_none(**params), listener))
        self._unrepeatable_calls += 1
        try:
            return cast(_Value, await calling)
        except Disconnected:
            raise Unavailable(
                f"The connection to {self.url} was lost, which ended the run"
            ) from None
        finally:
            self._unrepeatable_calls -= 1
            if raised:
                raise raised[0] from None

    async def call_paged(
        self, method: Method[_Params, _Page], params: _Params, *keys: str
    ) -> _Page:
        """The last page of a method that takes a `cursor`, with all pages' items under `keys`.

        If the params have a `limit`, it stops when it has that many items.
        """
        asked: Json = {**params}
        joined: dict[str, list[object]] = {key: [] for key in keys}
        while True:
            page = cast(Json, await self.call(method, cast(_Params, asked)))
            for key in keys:
                joined[key] += page[key]
            asked["cursor"] = page.get("nextCursor")
            if "limit" in asked:
                asked["limit"] -= len(page[keys[0]])
            if not asked["cursor"] or asked.get("limit") == 0:
                return cast(_Page, {**page, **joined})

    async def list_prompts(self) -> list[Json]:
        """Every entry of `prompts/list`, as the server sent it."""
        listed = await self.call_paged(LIST_PROMPTS, ListParams(), "prompts")
        return [*listed["prompts"]]

    async def within_timeout(self, work: Awaitable[_Value]) -> _Value:
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                # A server that has never answered is more likely a wrong URL than an outage.
                if self._retries and not self._has_connected and self.timeout > OPEN_SECONDS:
                    asyncio.get_running_loop().call_later(
                        OPEN_SECONDS, self._expire_if_never_connected, deadline
                    )
                return await work
        except TimeoutError:
            if self.failure:
                raise Unavailable(self.failure.message) from None
            raise TimedOut(f"{self.url} did not answer within {self.timeout:g} s") from None

    async def next_channel(self, last: Channel | None, *, outlasts_rejection: bool) -> Channel:
        """For a subscription, which is made once on each connection."""
        if outlasts_rejection:
            await self._changed.wait_until(
                lambda: self.is_closed or (self.is_connected and self._channel is not last)
            )
        return await self._open_channel(other_than=last)

    def _expire_if_never_connected(self, deadline: asyncio.Timeout) -> None:
        if self._has_connected:
            return
        if self.failure is None:
            # The first try has yet to reach the last URL.
            loop = asyncio.get_running_loop()
            loop.call_later(FIRST_RETRY_SECONDS, self._expire_if_never_connected, deadline)
            return
        with suppress(RuntimeError):  # the call has ended
            deadline.reschedule(0)

    async def _open_channel(self, other_than: Channel | None = None) -> Channel:
        def is_ready() -> bool:
            return self.is_connected and self._channel is not other_than

        if not is_ready():
            if self.is_inherited:
                raise Unavailable(FORKED_MESSAGE)
            await self._changed.wait_until(lambda: is_ready() or self._fails_calls)
        if self._channel is None:
            assert self.failure
            raise self.failure.with_traceback(None)
        return self._channel

    def _set(
        self, channel: Channel | None, failure: WsserverError | None, fails_calls: bool = False
    ) -> None:
        self._channel, self.failure, self._fails_calls = channel, failure, fails_calls
        self._changed.notify()

    async def _stay_connected(self) -> None:
        """The one place that decides whether to try again, and how soon."""
        loop = asyncio.get_running_loop()
        ceiling, urls = FIRST_RETRY_SECONDS, self._urls
        failure: WsserverError
        while True:
            began = loop.time()
            try:
                await self._use(await self._open_best(urls))
                failure = Unavailable(f"The connection to {self.url} was lost")
                urls = self._others_first()
                # A server that hangs up at once gets no faster retries for having answered.
                if loop.time() - began > LONGEST_RETRY_SECONDS:
                    ceiling = FIRST_RETRY_SECONDS
            except WsserverError as error:
                failure = error
            is_rejected = not isinstance(failure, Unavailable)
            goes_on = self._retries or (self._writes_sent and not is_rejected)
            if is_rejected and goes_on and self._has_connected and not self._fails_calls:
                logger.warning("%s. The client will keep trying.", failure.message)
            self._set(None, failure, fails_calls=is_rejected or not goes_on)
            if not goes_on:
                return
            pause = REJECTED_RETRY_SECONDS if is_rejected else ceiling
            # Jitter, so that the clients of a restarted server do not all return at once.
            await asyncio.sleep(random.uniform(pause / 2, pause))
            ceiling = min(ceiling * 2, LONGEST_RETRY_SECONDS)

    def _others_first(self) -> list[str]:
        after = self._urls.index(self.url) + 1
        return self._urls[after:] + self._urls[:after]

    async def _open_best(self, urls: list[str]) -> Channel:
        """The first healthy node, or else the first that answers."""
        failures: list[WsserverError] = []
        fallback = None
        try:
            for url in urls:
                try:
                    channel = await self._open(url)
                except WsserverError as error:
                    failures.append(error)
                    continue
                if channel.beat and self._is_healthy(channel):
                    return channel
                if fallback and fallback.is_open:
                    await channel.close()
                else:
                    fallback, closed = channel, fallback
                    if closed:
                        await closed.close()
            if fallback:
                channel, fallback = fallback, None
                return channel
        finally:
            if fallback:
                await fallback.close()
        # A rejection counts only if every node gives one: a node may have an old copy of the
        # tokens, or may not have been upgraded yet.
        if not any(isinstance(each, Unavailable) for each in failures):
            raise failures[0]
        raise Unavailable("; ".join(each.message for each in failures))

    async def _open(self, url: str) -> Channel:
        if not self._credentials:
            return await self._open_with(url, self._token)
        try:
            return await self._open_with(url, await self._credentials.token_for(url))
        except Unauthorized as refusal:
            raise await self._credentials.explain(url, refusal) from None

    async def _open_with(self, url: str, token: str) -> Channel:
        """Waits a short time for the first heartbeat, which says whether the node is healthy."""
        channel = Channel(url, await dial(url, token), self._heartbeat)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(OPEN_SECONDS):
                    await channel.wait_for_first_heartbeat()
            if channel.rejection:
                raise channel.rejection
        except BaseException:
            await channel.close()
            raise
        return channel

    async def _use(self, channel: Channel) -> None:
        """Returns when the connection is lost. Leaves a node with a problem for a healthy one."""
        self._has_connected = True
        try:
            self.url = channel.url
            self._set(channel, None)
            while better := await self._replacement_for(channel):
                worse, channel, self.url = channel, better, better.url
                self._set(channel, None)
                await worse.close()
        finally:
            await channel.close()
        if channel.refused_bytes:
            self.max_message_bytes = min(self.max_message_bytes, channel.refused_bytes // 2)
        if channel.rejection and not self._may_renew:
            raise channel.rejection

    async def _replacement_for(self, channel: Channel) -> Channel | None:
        """A channel to a healthy node once this one's has a problem, or None once it closes."""
        pause = LONGEST_RETRY_SECONDS
        while True:
            if self._is_healthy(channel):
                pause = LONGEST_RETRY_SECONDS
            await channel.changed.wait_until(lambda: not self._is_healthy(channel))
            if not channel.is_open:
                return None
            if channel.beat and "problem" in channel.beat and pause == LONGEST_RETRY_SECONDS:
                logger.warning("%s may serve old prompts: %s", channel.url, channel.beat["problem"])
            # The current URL is tried too, since a load balancer may choose another node.
            with suppress(WsserverError):
                other = await self._open_best(self._others_first())
                # Moving now would cut off a call that cannot be sent again.
                if other.beat and self._is_healthy(other) and not self._unrepeatable_calls:
                    return other
                await other.close()
            await channel.wait_closed(random.uniform(pause / 2, pause))
            pause = min(pause * 1.5, LONGEST_SEARCH_SECONDS)

    def _is_healthy(self, channel: Channel) -> bool:
        beat = channel.beat
        if beat and ("problem" in beat or beat["revision"] == self._avoided_revision):
            return False
        return channel.is_open
