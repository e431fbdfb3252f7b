"""The same client for code with no event loop: it runs in a thread, and each call waits for it."""

import asyncio
import atexit
import functools
import os
import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from threading import RLock, Thread
from types import EllipsisType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from weakref import WeakSet

from wsserver.client.client import Client, connect, for_child_process, send_last_messages
from wsserver.client.connection import HEARTBEAT_SECONDS, TIMEOUT_SECONDS
from wsserver.client.outcomes import Metrics
from wsserver.client.state import Change
from wsserver.errors import Unavailable
from wsserver.prompt.canary import Key
from wsserver.prompt.model import Result

_Value = TypeVar("_Value")
_Parameters = ParamSpec("_Parameters")

# How long closing waits for the calls of other threads to end.
LAST_CALLS_SECONDS = 1.0


def connect_blocking(
    url: str | Iterable[str] | None = None,
    *,
    token: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    heartbeat: float = HEARTBEAT_SECONDS,
    name: str | None = None,
) -> "BlockingClient":
    """A client that is ready to use. Close it, or use `with`.

    In a forked child it connects again by itself, and so do its replicas.
    """
    return BlockingClient(
        connect(url, token=token, timeout=timeout, heartbeat=heartbeat, name=name)
    )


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
        # Puts each call either before the close, or after it. Otherwise a call could be left
        # waiting for a loop that has stopped. Reentrant, since a signal handler may call.
        self._lock = RLock()
        self._is_closed = False
        self._start(client).result()
        _CLIENTS.add(self)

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
    archived = _blocking(Client.archived)
    revisions = _blocking(Client.revisions)
    compare = _blocking(Client.compare)
    clients = _blocking(Client.clients)
    stats = _blocking(Client.stats)
    wait = _blocking(Client.wait)
    run = _blocking(Client.run)
    test = _blocking(Client.test)
    diff = _blocking(Client.diff)
    source = _blocking(Client.source)
    push = _blocking(Client.push)
    pull = _blocking(Client.pull)
    publish = _blocking(Client.publish)
    promote = _blocking(Client.promote)
    promote_all = _blocking(Client.promote_all)
    pause = _blocking(Client.pause)
    rollback = _blocking(Client.rollback)
    revert = _blocking(Client.revert)
    unlabel = _blocking(Client.unlabel)
    archive = _blocking(Client.archive)
    proposals = _blocking(Client.proposals)
    proposal = _blocking(Client.proposal)
    approve = _blocking(Client.approve)
    reject = _blocking(Client.reject)

    def report(
        self,
        result: Result | str,
        *,
        ok: bool | EllipsisType = ...,
        key: Key | None = None,
        metrics: Metrics | None = None,
        response: object = None,
    ) -> None:
        """Tell how a result worked out. It neither waits nor fails in an outage."""
        self._client.report(result, ok=ok, key=key, metrics=metrics, response=response)

    def changes(self, label: str | None = None) -> Iterator[Change]:
        client = self._client
        changes = client.changes(label)
        try:
            while not self._is_closed and (change := self._wait(_next(changes))):
                yield change
                if self._client is not client:
                    raise Unavailable("These changes began before a fork; call changes() again")
        finally:
            if self._client is client:
                with suppress(Unavailable):
                    self._wait(_close(changes))

    def close(self) -> None:
        with self._lock, suppress(RuntimeError):  # already closed
            self._is_closed = True
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _start(self, client: Client) -> Future[None]:
        """The result is that of entering the client. Calls can be made before there is one."""
        self._client = client
        self._closing = asyncio.Event()
        self._loop = loop = asyncio.new_event_loop()
        entered: Future[None] = Future()
        # Made now, so that it runs before any call.
        running = loop.create_task(self._run(entered))

        def run() -> None:
            # Not `Runner.run`, which would add a task of its own for `_run` to wait for.
            with asyncio.Runner(loop_factory=lambda: loop):
                loop.run_until_complete(running)

        self._thread = Thread(target=run, name="wsserver-client", daemon=True)
        self._thread.start()
        return entered

    async def _run(self, entered: Future[None]) -> None:
        try:
            async with self._client:
                entered.set_result(None)
                await self._closing.wait()
        except Exception as error:
            entered.set_exception(error)
        # Calls from other threads end with the client's own error, not with a cancellation.
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=LAST_CALLS_SECONDS)

    def _after_fork(self) -> None:
        self._lock = RLock()  # another thread may have held it
        if not self._is_closed:
            # Never freed: the clean-up of the parent's tasks must not run in this process.
            _INHERITED.append((self._client, self._loop))
            self._start(for_child_process(self._client))

    def _wait(self, work: Coroutine[Any, Any, _Value]) -> _Value:
        with self._lock:
            if self._is_closed:
                work.close()
                raise Unavailable("The client is closed")
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C


_CLIENTS: WeakSet[BlockingClient] = WeakSet()
_INHERITED: list[object] = []


def _after_fork() -> None:
    for client in _CLIENTS:
        client._after_fork()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


@atexit.register
def _before_exit() -> None:
    """For the clients that were never closed. They stay usable, for other exit handlers."""
    for client in [*_CLIENTS]:
        with suppress(Unavailable):
            client._wait(send_last_messages(client._client))


async def _next(changes: AsyncGenerator[Change, None]) -> Change | None:
    return await anext(changes, None)


async def _close(changes: AsyncGenerator[Change, None]) -> None:
    # After Ctrl-C the generator is still running, and its cancellation closes it.
    with suppress(RuntimeError):
        await changes.aclose()
