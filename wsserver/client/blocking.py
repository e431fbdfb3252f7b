"""The same client for code with no event loop: it runs in a thread, and each call waits for it."""

import asyncio
import functools
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from wsserver.client.client import Client, connect
from wsserver.client.connection import DEFAULT_URL, HEARTBEAT_SECONDS, TIMEOUT_SECONDS
from wsserver.client.watch import Change
from wsserver.errors import Unavailable
from wsserver.prompt.names import PRODUCTION

_Value = TypeVar("_Value")
_Parameters = ParamSpec("_Parameters")


def connect_blocking(
    url: str = DEFAULT_URL,
    *,
    token: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    heartbeat: float = HEARTBEAT_SECONDS,
) -> "BlockingClient":
    """A client that is ready to use. Close it, or use `with`. It does not survive a fork."""
    return BlockingClient(connect(url, token=token, timeout=timeout, heartbeat=heartbeat))


def _blocking(
    method: Callable[Concatenate[Client, _Parameters], Coroutine[Any, Any, _Value]],
) -> Callable[Concatenate["BlockingClient", _Parameters], _Value]:
    @functools.wraps(method)
    def wait(
        self: "BlockingClient", /, *args: _Parameters.args, **kwargs: _Parameters.kwargs
    ) -> _Value:
        return self._wait(method(self._client, *args, **kwargs))

    return wait


class BlockingClient:
    """Made by `connect_blocking`. It has the methods of Client, and any thread may call them."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._closing = asyncio.Event()
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._run(started)], daemon=True)
        self._thread.start()
        self._loop = started.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected

    get = _blocking(Client.get)
    batch = _blocking(Client.batch)
    list = _blocking(Client.list)
    complete = _blocking(Client.complete)
    replica = _blocking(Client.replica)
    status = _blocking(Client.status)
    history = _blocking(Client.history)
    diff = _blocking(Client.diff)
    source = _blocking(Client.source)
    push = _blocking(Client.push)
    pull = _blocking(Client.pull)
    publish = _blocking(Client.publish)
    promote = _blocking(Client.promote)
    promote_all = _blocking(Client.promote_all)
    rollback = _blocking(Client.rollback)
    unlabel = _blocking(Client.unlabel)
    archive = _blocking(Client.archive)

    def changes(self, label: str = PRODUCTION) -> Iterator[Change]:
        changes = self._client.changes(label)
        try:
            while self._thread.is_alive() and (change := self._wait(_next(changes))):
                yield change
        finally:
            with suppress(Unavailable):
                self._wait(_close(changes))

    def close(self) -> None:
        with suppress(RuntimeError):  # already closed
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _run(self, started: Future[asyncio.AbstractEventLoop]) -> None:
        try:
            async with self._client:
                started.set_result(asyncio.get_running_loop())
                await self._closing.wait()
        except Exception as error:
            started.set_exception(error)
        # Calls from other threads end with the client's own error, not with a cancellation.
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=1)

    def _wait(self, work: Coroutine[Any, Any, _Value]) -> _Value:
        if self._closing.is_set():
            work.close()
            raise Unavailable("The client is closed")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C


async def _next(changes: AsyncGenerator[Change, None]) -> Change | None:
    return await anext(changes, None)


async def _close(changes: AsyncGenerator[Change, None]) -> None:
    # After Ctrl-C the generator is still running, and its cancellation closes it.
    with suppress(RuntimeError):
        await changes.aclose()
