"""The client as programs use it.

`cache` brings the code for folders and other tools' formats with it, so it is imported where it is
used, and a program that only renders starts sooner.
"""

import asyncio
import builtins
import os
import warnings
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import Any, Self
from weakref import WeakSet

from wsserver import results
from wsserver.client.bundle import read_bundle, starting_state
from wsserver.client.connection import (
    DEFAULT_URL,
    HEARTBEAT_SECONDS,
    TIMEOUT_SECONDS,
    Connection,
)
from wsserver.client.dialing import OPEN_SECONDS
from wsserver.client.outcomes import Metrics, read_report
from wsserver.client.replica import Replica
from wsserver.client.reporting import OptionalAwait, Reporter
from wsserver.client.state import Change, State, change_between
from wsserver.client.stats import read_stats
from wsserver.client.typos import warn_about_typos
from wsserver.client.waiting import WAIT_SECONDS, wait_for_rollout
from wsserver.client.watch import Watch
from wsserver.client.writes import Writes, as_list
from wsserver.errors import (
    Forbidden,
    InvalidArguments,
    NotFound,
    ProtocolError,
    TimedOut,
    Unavailable,
    WsserverError,
    from_wire,
)
from wsserver.prompt.canary import Key, as_key
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import LATEST, PRODUCTION
from wsserver.prompt.packing import without_none
from wsserver.prompt.values import as_json_arguments
from wsserver.protocol import spec
from wsserver.protocol.mcp_objects import read_prompt, read_result
from wsserver.protocol.mcp_versions import MODERN_META, OUR_KEY
from wsserver.results import Json
from wsserver.tasks import restarting

Arguments = Mapping[str, Any] | None

# Entering waits no longer for a server that hangs, so that a bundle can be served meanwhile.
ENTER_SECONDS = 0.5


def connect(
    url: str | Iterable[str] | None = None,
    *,
    token: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    heartbeat: float = HEARTBEAT_SECONDS,
    name: str | None = None,
) -> "Client":
    """A client, for `async with`. Entering raises only for a rejected token or a server that is
    too old, and waits at most half a second to hear of that; after it, the first call raises. A
    server that is down is tried again in the background, so that a replica can start from its
    cache or its bundle.

    With no `url`, it is WSSERVER_URL, and `token` is by default WSSERVER_TOKEN.

    Several URLs are nodes of one store. The client uses the first that works. `name` is what
    `wsserver clients` calls it, by default the program's name.
    """
    # The token goes only where the environment meant it to, and never to a URL given here.
    if url is None:
        url = os.environ.get("WSSERVER_URL", "").strip() or DEFAULT_URL
        token = os.environ.get("WSSERVER_TOKEN") if token is None else token
    connection = Connection(
        url,
        token=token,
        timeout=timeout,
        heartbeat=heartbeat,
        name=name,
        enter_seconds=ENTER_SECONDS,
    )
    return Client(connection)


class Client(Writes):
    """Made by `connect`. Any number of tasks may share it, and one socket carries their calls."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._tasks: set[asyncio.Task[None]] = set()
        # The watch of each open replica, and its cache.
        self._replicas: dict[Watch, Path | None] = {}
        self._watches: WeakSet[Watch] = WeakSet()
        self._reporter = Reporter()
        self._reporting: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        await self._connection.__aenter__()
        # In a forked child, these are the replicas taken over from the parent.
        for watch, path in self._replicas.items():
            self._follow(watch)
            self._track_replica(watch, path)
        report = partial(self._reporter.keep_reporting, self._connection)
        self._reporting = self._start(asyncio.create_task(restarting("Reporting", report)))
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await send_last_messages(self)
        finally:
            if self._reporting:
                self._reporting.cancel()
            # This ends every watch, and then each cache is saved a last time.
            await self._connection.__aexit__()
        if self._tasks:
            await asyncio.wait(self._tasks)

    @property
    def is_connected(self) -> bool:
        return self._connection.is_connected

    async def get(
        self, name: str, arguments: Arguments = None, *, key: Key | None = None
    ) -> Result:
        """Have the server render a prompt: `name`, `name@label` or `name@version`.

        `key`, such as a user's id, decides which side of a canary it comes from.
        """
        params: spec.GetParams = {"name": name, "arguments": {**as_json_arguments(arguments)}}
        key = as_key(key)
        body = await self._connection.call(spec.GET_PROMPT, params, meta=_meta_for(key))
        result = read_result(body, name)
        result.key = key
        warn_about_typos(result)
        return result

    def report(
        self,
        result: Result | str,
        *,
        ok: bool | EllipsisType = ...,
        key: Key | None = None,
        metrics: Metrics | None = None,
        response: object = None,
    ) -> OptionalAwait:
        """Tell how a result, or a version such as `greet@7`, worked out for a key.

        `metrics` are numbers by name. Of `response`, an SDK's reply, only the tokens and the model
        are taken. Any thread may call it. It is sent later, so it never waits, nor fails offline.
        With no `ok` it is a success, but a version with only `metrics` is feedback, and no call.
        """
        if report := read_report(result, ok, key, metrics, response):
            self._reporter.add(*report, is_closed=self._connection.is_closed)
        return OptionalAwait()

    async def batch(
        self, calls: Iterable[tuple[str, Arguments]], *, key: Key | None = None
    ) -> builtins.list[Result | WsserverError]:
        """Several gets in one message. A member that fails leaves its error in its place."""
        method, calls, key = spec.GET_PROMPT, [*calls], as_key(key)
        meta = _meta_for(key)
        gets = [
            (method.name, {"name": name, "arguments": {**as_json_arguments(given)}, "_meta": meta})
            for name, given in calls
        ]
        if not gets:
            return []
        replies = await self._connection.run(
            lambda channel: channel.batch(gets), is_repeatable=method.is_repeatable
        )
        outcomes = [
            from_wire(reply["error"]) if "error" in reply else read_result(reply["result"], name)
            for reply, (name, _) in zip(replies, calls, strict=True)
        ]
        for outcome in outcomes:
            if isinstance(outcome, Result):
                outcome.key = key
                warn_about_typos(outcome)
        return outcomes

    async def list(self, label: str | None = None) -> builtins.list[Prompt]:
        """What `label` serves, by name. By default that is production, or the token's own label."""
        status = None if label is None else await self.status()
        if status is None or label == status.get("label", PRODUCTION):
            return [read_prompt(listed) for listed in await self._connection.list_prompts()]
        # MCP's listing takes no label, but the first update of a watch holds the same details.
        if status["source"] == "store" and "label" not in status and label not in status["labels"]:
            known = f"; the labels are {', '.join(status['labels'])}" if status["labels"] else ""
            raise NotFound(f"Unknown label: no prompt has {label}{known}")
        watch = Watch(self._connection, label, contents=False, is_listed=False)
        following = self._follow(watch)
        try:
            await self._first_update(watch)
        finally:
            following.cancel()
        return sorted(watch.state.prompts.values(), key=lambda prompt: prompt.name)

    async def complete(
        self, name: str, argument: str, typed: str = "", others: Mapping[str, str] | None = None
    ) -> builtins.list[str]:
        params: spec.CompleteParams = {
            "ref": {"type": "ref/prompt", "name": name},
            "argument": {"name": argument, "value": typed},
            "context": {"arguments": dict(others or {})},
        }
        answer = await self._connection.call(spec.COMPLETE, params)
        return [*answer["completion"]["values"]]

    def changes(self, label: str | None = None) -> AsyncGenerator[Change, None]:
        """All that `label` serves, and then each change. A slow reader gets several as one."""
        return self._changes(label, outlasts_rejection=False)

    async def _changes(
        self, label: str | None, outlasts_rejection: bool
    ) -> AsyncGenerator[Change, None]:
        watch = Watch(self._connection, label, contents=False)
        following = self._follow(watch)
        try:
            await self._first_update(watch, outlasts_rejection)
            seen = watch.state
            watch.acknowledge()
            yield change_between(State(), seen)
            while True:
                await watch.wait_until(lambda: watch.state is not seen)  # noqa: B023
                before, seen = seen, watch.state
                change = change_between(before, seen)
                watch.acknowledge()
                if change.put or change.deleted or change.reset:
                    yield change
        except Unavailable:
            if not self._connection.is_closed:
                raise
        finally:
            following.cancel()

    async def replica(
        self,
        label: str = PRODUCTION,
        *,
        cache: str | os.PathLike[str] | None = None,
        fallback: str | os.PathLike[str] | None = None,
    ) -> Replica:
        """A local copy that follows `label`. With a `cache` file, it can start with no server.

        With the bundle `fallback`, it starts at once. One that is newer than the cache replaces
        only what it knows to have changed.
        """
        watch = Watch(self._connection, label, contents=True)
        path = cached = None
        if cache is not None:
            from wsserver.client.cache import load, save

            path = Path(cache).expanduser().absolute()
            if cached := await asyncio.to_thread(load, path, label):
                watch.start_from(*cached)
        if fallback is not None:
            bundle = await asyncio.to_thread(read_bundle, fallback, label)
            watch.start_from(*starting_state(bundle, cached))
        elif cached:
            await self._connection.first_try()
        following = self._follow(watch)
        try:
            if fallback is None and not cached:
                await self._first_update(watch, outlasts_rejection=True)
            elif fallback is None and self.is_connected:
                with suppress(TimeoutError):
                    async with asyncio.timeout(OPEN_SECONDS):
                        await watch.wait_until(lambda: watch.updates or watch.refusal)
            if path and watch.updates:
                await asyncio.to_thread(save, path, label, watch.state)
        except BaseException:
            following.cancel()
            raise
        self._track_replica(watch, path)
        return Replica(watch, self._reporter)

    async def status(self) -> results.Status:
        return await self._call(spec.STATUS)

    async def history(
        self,
        name: str | None = None,
        *,
        label: str | None = None,
        author: str | None = None,
        since: str | int | datetime | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> results.History:
        """`since` is a revision, a time, or a span such as `2h`."""
        if isinstance(since, datetime):
            since = since.astimezone().isoformat()
        only = without_none(label=label, author=author, since=None if since is None else str(since))
        page = await self._call(spec.HISTORY, name=name, limit=limit, cursor=cursor, **only)
        if only and "filtered" not in page:
            raise ProtocolError(
                f"{self._connection.url} is too old to filter the history; upgrade it"
            )
        return page

    async def archived(self) -> builtins.list[results.ArchivedPrompt]:
        found = await self._connection.call_paged(spec.ARCHIVED, spec.ListParams(), "prompts")
        return found["prompts"]

    async def revisions(
        self, *, label: str | None = None, before: int | None = None, limit: int | None = None
    ) -> builtins.list[results.Revision]:
        """The writes, the newest first."""
        page = await self._call(spec.REVISIONS, label=label, before=before, limit=limit)
        return page["revisions"]

    async def compare(self, before: str, after: str) -> results.Comparison:
        """The prompts that two labels disagree on."""
        return await self._call(spec.COMPARE, **{"from": before, "to": after})

    async def clients(self, *, label: str | None = None) -> results.Clients:
        return await self._call(spec.CLIENTS, label=label)

    async def stats(self, name: str | None = None) -> results.Stats:
        return await read_stats(self._connection, name)

    async def wait(
        self,
        receipt: results.Receipt,
        *,
        label: str | None = None,
        timeout: float = WAIT_SECONDS,
        on_progress: Callable[[results.Rollout], object] | None = None,
    ) -> results.Rollout:
        """Wait until every node, and every named client of the moved labels, has applied a write.

        It also returns at the timeout, once only failed clients are left, or once a later write
        has replaced this one: check `complete`. If the write moved nothing, it waits for the last
        one that moved `label`, or else for the clients of every label.
        """
        if "plan" in receipt:
            raise InvalidArguments("A dry run changes nothing, so there is nothing to wait for")
        params: spec.RolloutParams = {"revision": receipt["revision"]}
        if moves := receipt["changes"]:
            labels = {move["label"] for move in moves}
            params["labels"] = sorted(labels | {LATEST for move in moves if move["created"]})
        elif label:
            params["labels"] = [label]
            with suppress(Forbidden):  # a folder
                for last in await self.revisions(
                    label=label, before=params["revision"] + 1, limit=1
                ):
                    params["revision"] = last["revision"]
        return await wait_for_rollout(self._connection, params, timeout, on_progress)

    async def run(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        model: str | None = None,
        on_text: Callable[[str], object] | None = None,
    ) -> results.Answer:
        """Have one of the server's models answer a prompt. Cancelling it stops the model."""
        given = {**as_json_arguments(arguments)}
        params: spec.RunParams = {"name": name, "arguments": given, "stream": on_text is not None}
        if model is not None:
            params["model"] = model
        return await self._connection.stream(
            spec.RUN, params, lambda each: on_text and "text" in each and on_text(each["text"])
        )

    async def test(
        self,
        label: str = PRODUCTION,
        *,
        only: Iterable[str] = (),
        model: str | None = None,
        repeat: int = 1,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> builtins.list[results.Verdict]:
        """Have the server run the cases of a label's prompts, or of `NAME@N`, and record verdicts.

        `on_progress` is given how many runs are done, and how many there are.
        """
        from wsserver.client.cases import Request, run_label

        request = Request(only=as_list(only), model=model, repeat=repeat)
        return (await run_label(self._connection, label, request, on_progress)).verdicts

    async def diff(self, before: str, after: str) -> results.Diff:
        return await self._call(spec.DIFF, **{"from": before, "to": after})

    async def source(self, name: str) -> results.PromptSource:
        return await self._call(spec.SOURCE, name=name)

    async def _first_update(self, watch: Watch, outlasts_rejection: bool = False) -> None:
        try:
            await self._connection.within_timeout(watch.wait_until(lambda: watch.updates))
        except TimedOut:
            if watch.refusal:
                raise watch.refusal from None
            raise
        watch.outlasts_rejection = outlasts_rejection
        if not watch.state.prompts and watch.state.revision:
            await self._warn_if_mistyped(watch.label)

    async def _warn_if_mistyped(self, label: str) -> None:
        with suppress(WsserverError, TimeoutError):
            async with asyncio.timeout(OPEN_SECONDS):
                labels = (await self.status())["labels"]
            if labels and label not in labels:
                message = f"No prompt has the label {label!r}; the labels are {', '.join(labels)}"
                warnings.warn(message, stacklevel=4)

    def _track_replica(self, watch: Watch, path: Path | None) -> None:
        """Save the watch's states, and remember it for a forked child, until it ends."""

        async def keep() -> None:
            with suppress(WsserverError):  # the watch has ended
                if path:
                    from wsserver.client.cache import keep_saving

                    await keep_saving(watch, path)
                else:
                    await watch.wait_until(lambda: False)
            del self._replicas[watch]

        self._replicas[watch] = path
        self._start(asyncio.create_task(restarting("Saving a replica's cache", keep)))

    def _follow(self, watch: Watch) -> asyncio.Task[None]:
        self._watches.add(watch)
        return self._start(watch.start())

    def _start(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def for_child_process(client: Client) -> Client:
    """A client to enter in a forked child. It takes over the replicas of the parent's."""
    child = Client(client._connection.for_child_process())
    child._replicas = {watch: path for watch, path in client._replicas.items() if not watch.failure}
    for watch in child._replicas:
        watch.move_to(child._connection)
    child._reporter = client._reporter
    child._reporter.reset()
    return child


def lasting_changes(client: Client, label: str) -> AsyncGenerator[Change, None]:
    """Like `changes`, but after the first it waits out a rejection, which is only logged."""
    return client._changes(label, outlasts_rejection=True)


async def send_last_messages(client: Client) -> None:
    """Report the last renders, and say that the watches stop on purpose."""
    await client._reporter.report_before_closing(client._connection)
    for watch in client._watches:
        watch.acknowledge_close()


def _meta_for(key: str | None) -> Json:
    """A get names MCP's newest version, since older versions turn some content into text."""
    return MODERN_META if key is None else {**MODERN_META, OUR_KEY: {"key": key}}
