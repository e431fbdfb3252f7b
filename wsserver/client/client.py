"""The client as programs use it."""

import asyncio
import builtins
import os
from collections.abc import AsyncGenerator, Coroutine, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from wsserver.client import cache as caching
from wsserver.client.changes import Change, change_between
from wsserver.client.link import DEFAULT_URL, HEARTBEAT_SECONDS, OPEN_SECONDS, TIMEOUT_SECONDS, Link
from wsserver.client.operations import Operations
from wsserver.client.replica import Replica, keep_cached
from wsserver.client.results import read_prompt, read_result, warn_of_ignored
from wsserver.client.watch import State, Watch
from wsserver.errors import Unavailable, WsserverError, from_wire
from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.revisions import MODERN_META
from wsserver.registry.names import PRODUCTION
from wsserver.registry.prompt import Prompt
from wsserver.registry.result import Result

Arguments = Mapping[str, Any] | None


def connect(
    url: str = DEFAULT_URL,
    *,
    token: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    heartbeat: float = HEARTBEAT_SECONDS,
) -> "Client":
    """A client, for `async with`. Entering raises only for a rejected token: a server that is
    down is tried again in the background, so that a replica can start from its cache.
    """
    return Client(Link(url, token=token, timeout=timeout, heartbeat=heartbeat))


class Client(Operations):
    """Made by `connect`. Any number of tasks may share it, and one socket carries their calls."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        await self._link.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        # This ends every watch, and then each cache is saved a last time.
        await self._link.__aexit__()
        if self._tasks:
            await asyncio.wait(self._tasks)

    @property
    def is_connected(self) -> bool:
        return self._link.is_connected

    async def get(self, name: str, arguments: Arguments = None) -> Result:
        """Have the server render a prompt: `name`, `name@label` or `name@version`."""
        result = read_result(await self._link.call("prompts/get", _get(name, arguments)))
        if result.ignored:
            warn_of_ignored(result)
        return result

    async def batch(
        self, calls: Iterable[tuple[str, Arguments]]
    ) -> builtins.list[Result | WsserverError]:
        """Several gets in one message. A member that fails leaves its error in its place."""
        gets = [("prompts/get", _get(name, arguments)) for name, arguments in calls]
        replies = await self._link.run(lambda c: c.batch(gets), is_read=True) if gets else []
        outcomes = [
            from_wire(reply["error"]) if "error" in reply else read_result(reply["result"])
            for reply in replies
        ]
        for outcome in outcomes:
            if isinstance(outcome, Result) and outcome.ignored:
                warn_of_ignored(outcome)
        return outcomes

    async def list(self) -> builtins.list[Prompt]:
        """What `production` serves, by name."""
        return [read_prompt(listed) for listed in await self._listing()]

    async def complete(
        self, name: str, argument: str, typed: str = "", others: Mapping[str, str] | None = None
    ) -> builtins.list[str]:
        params = {
            "ref": {"type": "ref/prompt", "name": name},
            "argument": {"name": argument, "value": typed},
            "context": {"arguments": dict(others or {})},
        }
        answer = await self._link.call("completion/complete", params)
        return [*answer["completion"]["values"]]

    async def changes(self, label: str = PRODUCTION) -> AsyncGenerator[Change, None]:
        """All that `label` serves, and then each change. A slow reader gets several as one."""
        watch = Watch(self._link, label, contents=False)
        following = self._start(watch.run())
        try:
            await self._link.within_timeout(watch.wait_until(lambda: watch.updates > 0))
            seen = watch.state
            yield change_between(State(), seen)
            while True:
                await watch.wait_until(lambda: watch.state is not seen)  # noqa: B023
                before, seen = seen, watch.state
                change = change_between(before, seen)
                if change.put or change.deleted or change.reset:
                    yield change
        except Unavailable:
            if not self._link.is_closed:
                raise
        finally:
            following.cancel()

    async def replica(
        self, label: str = PRODUCTION, *, cache: str | os.PathLike[str] | None = None
    ) -> Replica:
        """A local copy that follows `label`. With a `cache` file, it can start with no server."""
        watch = Watch(self._link, label, contents=True)
        path = None if cache is None else Path(cache).expanduser().absolute()
        cached = await asyncio.to_thread(caching.load, path, label) if path else None
        if cached:
            watch.state, watch.stale_since = cached
        following = self._start(watch.run())
        try:
            if not cached:
                await self._link.within_timeout(watch.wait_until(lambda: watch.updates > 0))
            elif self.is_connected:
                with suppress(TimeoutError):
                    async with asyncio.timeout(OPEN_SECONDS):
                        await watch.wait_until(lambda: watch.updates > 0)
            if path and watch.updates:
                await asyncio.to_thread(caching.save, path, label, watch.state)
        except BaseException:
            following.cancel()
            raise
        if path:
            self._start(keep_cached(watch, path))
        return Replica(watch, following)

    async def _listing(self) -> builtins.list[Json]:
        pages = [await self._link.call("prompts/list", {})]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(await self._link.call("prompts/list", {"cursor": cursor}))
        return [listed for page in pages for listed in page["prompts"]]

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _get(name: str, arguments: Arguments) -> Json:
    # In the newest revision, since older ones turn some content into text.
    return {"name": name, "arguments": dict(arguments or {}), "_meta": MODERN_META}
