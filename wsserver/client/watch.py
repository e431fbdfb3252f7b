"""Keeps a State current across connections, and knows when it is not."""

import asyncio
import logging
import random
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wsserver.client import introduction
from wsserver.client.channel import Channel, Disconnected
from wsserver.client.connection import FORKED_MESSAGE, LONGEST_RETRY_SECONDS, Connection
from wsserver.client.state import State, apply, can_render
from wsserver.errors import (
    InternalError,
    LimitExceeded,
    Unauthorized,
    Unavailable,
    WsserverError,
)
from wsserver.prompt.bundle import BundledPrompt
from wsserver.prompt.levels import KEYS
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.packing import files_of, without_none
from wsserver.prompt.problems import summary
from wsserver.prompt.template.context import LANGUAGE_LEVEL
from wsserver.protocol import spec
from wsserver.results import Json
from wsserver.tasks import Signal

logger = logging.getLogger("wsserver")

# A state is live for this long after the source was last seen to have nothing newer.
LIVE_SECONDS = 9.0
# Half of the default limit on a message. A longer list of held prompts is not sent.
MAX_HAVE_BYTES = 2 * 1024 * 1024
# With more updates than this waiting, the watch starts again, and so gets the rest as one update.
MAX_UNAPPLIED_UPDATES = 32
MAX_ERROR_LENGTH = 1000
# An update with more to compile than this is applied in a thread.
SMALL_UPDATE_BYTES = 16 * 1024


class Staleness(NamedTuple):
    since: float
    reason: str


class Watch:
    """Any thread may read `state`, and call `staleness` and `stop`."""

    def __init__(
        self, connection: Connection, label: str | None, *, contents: bool, is_listed: bool = True
    ) -> None:
        """With `contents`, the watch acknowledges each update. Otherwise its reader must.

        With no `label` it follows production, or the one label that its token has.
        """
        self.label = PRODUCTION if label is None else label
        self._names_label = label is not None
        self.state = State()
        # Counts the updates that have been applied.
        self.updates = 0
        # Why the watch has ended for good.
        self.failure: WsserverError | None = None
        # Why the server last refused it, until it next sends an update.
        self.refusal: WsserverError | None = None
        # Whether a rejection of the client leaves it waiting to be let in again, or ends it.
        self.outlasts_rejection = False
        self._connection = connection
        self._contents = contents
        self._is_listed = is_listed
        self._id, self._attempts = secrets.token_hex(8), 0
        # The last channel that the watch was sent on.
        self._channel: Channel | None = None
        # The channel whose updates are being applied, or else the time since when it has had none.
        self._following: Channel | float = time.time()
        # Each whole update that waits, with the channel's `confirmed_at` when it came.
        self._unapplied: deque[tuple[float, list[Json]]] = deque()
        self._held_back_since = 0.0
        self._failed_renders: dict[str, str] = {}
        # Whether to ask for every prompt next time, in place of listing those that are held.
        self._omits_have = False
        self._changed = Signal()

    def start_from(self, state: State, stale_since: float) -> None:
        self.state, self._following = state, stale_since
        self.outlasts_rejection = True

    def start(self) -> asyncio.Task[None]:
        self._task = asyncio.create_task(self._run())
        self._task.add_done_callback(self._end)
        return self._task

    def stop(self) -> None:
        self.failure = self.failure or Unavailable("The replica is closed")
        with suppress(RuntimeError):  # the loop has closed
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)

    def runs_in_this_thread(self) -> bool:
        try:
            return asyncio.get_running_loop() is self._task.get_loop()
        except RuntimeError:
            return False

    def move_to(self, connection: Connection) -> None:
        """In a forked child, before `start`. The parent's tasks never run there."""
        self._mark_not_following()
        self._connection, self._changed, self._unapplied = connection, Signal(), deque()
        self._id, self._channel = secrets.token_hex(8), None

    def acknowledge(self) -> None:
        """Tell the server that the state has been applied, and what of it could not be."""
        if self._following is self._channel:
            reasons = [*{**self._failed_renders, **self.state.held_back}.values()]
            self._send_acknowledgement(
                revision=self.state.revision, error=summary(reasons)[:MAX_ERROR_LENGTH] or None
            )

    def acknowledge_close(self) -> None:
        """Tell the server that the watch stops on purpose, so that no write waits for it."""
        self._send_acknowledgement(closed=True)
        self._channel = None

    def _send_acknowledgement(self, **params: object) -> None:
        if self._channel and self._is_listed:
            self._channel.notify(spec.ACKNOWLEDGE.name, without_none(id=self._id, **params))

    def note_uncompilable(self, name: str, reason: str) -> None:
        self._held_back_since = self._held_back_since or time.time()
        if self._failed_renders.get(name) != reason:
            self._failed_renders = {**self._failed_renders, name: reason}
            with suppress(RuntimeError):  # the loop has closed
                self._task.get_loop().call_soon_threadsafe(self.acknowledge)

    def staleness(self) -> Staleness | None:
        """None only if the state was the newest less than LIVE_SECONDS ago.

        It goes by the clock, so it holds even if nothing is left running to notice a fault.
        """
        channel, connection = self._following, self._connection
        if not isinstance(channel, Channel):
            cause = self.failure or connection.failure or self.refusal
            reason = cause.message if cause else "It is waiting for the server's prompts"
            return Staleness(channel, FORKED_MESSAGE if connection.is_inherited else reason)
        # A copy, since another thread may be taking from it.
        confirmed_at = min([channel.confirmed_at, *(at for at, _ in self._unapplied.copy())])
        since = confirmed_at or time.time()
        if connection.is_inherited:
            return Staleness(since, FORKED_MESSAGE)
        if self.failure:
            return Staleness(since, self.failure.message)
        if channel.beat and "problem" in channel.beat:
            return Staleness(since, channel.beat["problem"])
        if abs(time.time() - confirmed_at) > LIVE_SECONDS:
            is_updating = self._unapplied or (channel.beat and "sending" in channel.beat)
            what = "An update is still arriving from" if is_updating else "No heartbeat from"
            return Staleness(since, f"{what} {channel.url}")
        if held_back := {**self._failed_renders, **self.state.held_back}:
            return Staleness(self._held_back_since, summary([*held_back.values()]))
        return None

    async def wait_until(self, condition: Callable[[], object]) -> None:
        await self._changed.wait_until(lambda: condition() or self.failure)
        if not condition() and self.failure:
            raise self.failure.with_traceback(None)

    async def _run(self) -> None:
        channel = None
        try:
            while True:
                channel = await self._connection.next_channel(
                    channel, outlasts_rejection=self.outlasts_rejection
                )
                while channel.is_open:
                    await self._try_following(channel)
                    await channel.wait_closed(random.uniform(0.1, LONGEST_RETRY_SECONDS / 2))
        except WsserverError as error:
            # It was not closed on purpose, and its replica still renders.
            self.failure, self._channel = error, None

    def _end(self, _: object) -> None:
        self.failure = self.failure or Unavailable("The replica is closed")
        self._mark_not_following()
        self.acknowledge_close()
        self._changed.notify()

    async def _try_following(self, channel: Channel) -> None:
        refusal: WsserverError | None = None
        try:
            await self._follow(channel)
        except Disconnected:
            pass
        except (Unavailable, LimitExceeded, InternalError) as error:
            limit = (error.data or {}).get("limit")
            if limit == "max_suspended_calls" and not self.updates:
                raise
            # After a refusal for size, the next try does not list what it holds.
            self._omits_have |= limit == "max_message_values"
            refusal = error
            self._send_acknowledgement(error=error.message[:MAX_ERROR_LENGTH])
        except WsserverError as error:
            is_rejection = channel.rejection or isinstance(error, Unauthorized)
            if not (is_rejection and self.outlasts_rejection):
                raise
        finally:
            self._mark_not_following()
        if refusal and not (self.refusal and self.refusal.message == refusal.message):
            logger.warning("Cannot follow %s, and will try again: %s", self.label, refusal.message)
        if refusal and "emptyAtRevision" in (refusal.data or {}):
            self._connection.avoid_revision(refusal.data["emptyAtRevision"])
        self.refusal = refusal
        self._changed.notify()

    async def _follow(self, channel: Channel) -> None:
        self._channel, self._attempts = channel, self._attempts + 1
        params = self._params()
        is_first, is_whole = True, not params["have"]
        frames: list[Json] = []
        arrived = Signal()

        def on_frame(method: str, frame: Json) -> None:
            nonlocal frames
            if len(self._unapplied) == MAX_UNAPPLIED_UPDATES:
                channel_call.cancel()
            elif not channel_call.cancelling():
                frames.append(frame)
                if not frame.get("more"):
                    self._unapplied.append((channel.confirmed_at, frames))
                    frames = []
                    arrived.notify()

        channel_call = asyncio.create_task(channel.call(spec.WATCH.name, dict(params), on_frame))
        channel_call.add_done_callback(lambda _: arrived.notify())
        try:
            while True:
                await arrived.wait_until(lambda: self._unapplied or channel_call.done())
                if not self._unapplied:
                    break
                await self._apply(self._unapplied[0][1], is_first, is_whole and is_first)
                # Before the update leaves `_unapplied`, or another thread could see a watch that
                # has ended as live.
                if channel_call.done():
                    self._mark_not_following()
                else:
                    self._following = channel
                self._unapplied.popleft()
                if self.refusal:
                    self._connection.avoid_revision(None)
                is_first, self.refusal = False, None
                self.updates += 1
                if self._contents:
                    self.acknowledge()
                self._changed.notify()
        finally:
            self._mark_not_following()
            self._unapplied.clear()
            channel_call.cancel()
            await asyncio.wait([channel_call])
            error = None if channel_call.cancelled() else channel_call.exception()
        if error:
            raise error

    def _params(self) -> spec.WatchParams:
        state = self.state
        # With no digest, a prompt is sent again. Its name shows up a wrong server.
        have = {
            name: "" if state.is_mixed or type(prompt) is BundledPrompt else prompt.digest
            for name, prompt in state.prompts.items()
        }
        # A message that is too large closes the connection, which then lowers its limit.
        room = min(MAX_HAVE_BYTES, self._connection.max_message_bytes)
        is_too_large = sum(len(name.encode()) + 70 for name in have) + 1000 > room
        params: spec.WatchParams = {
            "client": introduction.describe(self._id, self._connection.name, self._attempts)
            if self._is_listed
            else {"id": self._id},
            "contents": self._contents,
            # The name of its features for templates, which a server of any release knows.
            "level": LANGUAGE_LEVEL,
            "features": [KEYS],
            "canaries": True,
            "revision": state.revision,
            "stamp": state.stamp,
            "have": {} if is_too_large or self._omits_have else have,
        }
        if self._names_label:
            params["label"] = self.label
        return params

    async def _apply(self, frames: list[Json], is_first: bool, is_whole: bool) -> None:
        before = self.state
        # The server makes this check too, but cannot when `have` was too large to send.
        if self._contents and _would_empty_replica(before, frames):
            raise spec.empty_source(self.label, frames[-1]["revision"])
        work = partial(
            apply,
            # A new watch is sent again all that was held back, and every candidate.
            replace(before, uncompilable={}, candidates={}) if is_first else before,
            frames,
            contents=self._contents,
            is_whole=is_whole,
            compiles=self._contents,
        )
        try:
            state = work() if _is_small(frames) else await asyncio.to_thread(work)
        except Exception as error:
            self._omits_have = True
            raise InternalError(f"An update could not be applied: {error!r}") from error
        self._failed_renders = {
            name: reason
            for name, reason in self._failed_renders.items()
            if state.prompts.get(name) is before.prompts.get(name)
        }
        for reason in {*state.held_back.values()} - {*before.held_back.values()}:
            logger.warning("%s. The replica keeps the version that it had, if any.", reason)
        holds_nothing = not (state.held_back or any(map(files_of, state.prompts.values())))
        if self._contents and not self.updates and holds_nothing:
            logger.warning(
                "%s has no prompt under the label %s, so the replica is empty until it has one",
                *(self._connection.url, self.label),
            )
        is_held_back = state.held_back or self._failed_renders
        self._held_back_since = (self._held_back_since or time.time()) if is_held_back else 0
        self.state, self._omits_have = state, False

    def _mark_not_following(self) -> None:
        if isinstance(self._following, Channel):
            stale = self.staleness()
            self._following = stale.since if stale else time.time()


def _would_empty_replica(state: State, frames: list[Json]) -> bool:
    """Whether it is a reset that leaves none of the files that the replica renders from."""
    last = frames[-1]
    return (
        last.get("reset", False)
        and not (last.get("withheld") or last.get("broken"))
        and not any("source" in entry for frame in frames for entry in frame["put"])
        and any(map(can_render, state.prompts.values()))
    )


def _is_small(frames: list[Json]) -> bool:
    entries, parts = frames[0]["put"], frames[0].get("contents", ())
    return (
        len(frames) == 1
        and len(entries) == len(parts) <= 8
        and "candidates" not in frames[0]
        and not any(entry.get("files") for entry in entries)
        and sum(len(part.get("text") or part.get("base64", "")) for part in parts)
        <= SMALL_UPDATE_BYTES
    )
