"""Holds what a label serves, and keeps it current across connections."""

import asyncio
import random
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from wsserver.client.channel import Channel
from wsserver.client.connection import LONGEST_RETRY_SECONDS, Connection
from wsserver.errors import (
    InternalError,
    LimitExceeded,
    ProtocolError,
    Unavailable,
    WsserverError,
)
from wsserver.limits import Limits
from wsserver.prompt.files import File
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import files_of, join_parts, unpack, unpack_description
from wsserver.protocol import spec
from wsserver.results import Json

# Half of the default limit on a message. Past it, the server is asked for everything.
MAX_HAVE_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class State:
    """Replaced whole, so that no thread can see half of a revision."""

    prompts: Mapping[str, Prompt] = field(default_factory=dict)
    revision: int = 0
    stamp: str = ""
    limits: Limits = field(default_factory=Limits)
    # How many updates have said `reset`.
    resets: int = 0


def apply(state: State, frames: list[Json], *, contents: bool, is_whole: bool = False) -> State:
    """The state after one update. With `is_whole`, the update lists all that there is."""
    last = frames[-1]
    reset = last.get("reset", False)
    prompts = {} if reset or is_whole else dict(state.prompts)
    entries = [entry for frame in frames for entry in frame["put"]]
    replaced = filter(None, (prompts.get(entry["name"]) for entry in entries))
    files = {(file.path, file.digest): file for prompt in replaced for file in files_of(prompt)}
    data = {digest: file.data for (_, digest), file in files.items()}
    data |= join_parts(part for frame in frames for part in frame.get("contents", ()))

    def find(path: str, digest: str) -> File:
        if (path, digest) not in files:
            files[path, digest] = File(path, data[digest])
            if files[path, digest].digest != digest:
                raise ProtocolError(f"The content of {path} does not match its digest")
        return files[path, digest]

    for frame in frames:
        for name in frame["delete"]:
            prompts.pop(name, None)
    for entry in entries:
        is_packed = contents and "source" in entry
        prompts[entry["name"]] = unpack(entry, find) if is_packed else unpack_description(entry)
    limits = state.limits
    if sent := last.get("limits"):
        limits = Limits(
            max_render_bytes=sent["max_render_bytes"], max_loop_steps=sent["max_loop_steps"]
        )
    return State(prompts, last["revision"], last["stamp"], limits, state.resets + reset)


class Watch:
    def __init__(self, connection: Connection, label: str, *, contents: bool) -> None:
        self.label = label
        self.state = State()
        # Counts the updates that the server has sent.
        self.updates = 0
        # None while the state is known to be current.
        self.stale_since: datetime | None = datetime.now(UTC)
        # Why the watch has ended for good.
        self.failure: WsserverError | None = None
        self._connection = connection
        self._contents = contents
        self._changed = asyncio.Event()

    async def run(self) -> None:
        failure: WsserverError = Unavailable("The watch is closed")
        try:
            async for channel in self._connection.channels():
                while channel.is_open:
                    with suppress(Unavailable, LimitExceeded, InternalError):
                        await self._follow(channel)
                    self._mark_stale()
                    await channel.wait_closed(random.uniform(0.1, LONGEST_RETRY_SECONDS / 2))
        except WsserverError as error:
            failure = error
        finally:
            self.failure = failure
            self._mark_stale()

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self.failure:
                raise self.failure.with_traceback(None)
            await self._changed.wait()

    async def _follow(self, channel: Channel) -> None:
        state = self.state
        have = {name: prompt.digest for name, prompt in state.prompts.items()}
        # After a refusal for size, which closes the connection, the next try goes without.
        room = min(MAX_HAVE_BYTES, self._connection.max_message_bytes)
        is_whole = sum(len(name.encode()) + 70 for name in have) + 300 > room
        params = {
            "label": self.label,
            "contents": self._contents,
            "revision": state.revision,
            "stamp": state.stamp,
            "have": {} if is_whole else have,
        }
        frames: list[Json] = []

        def on_frame(method: str, frame: Json) -> None:
            nonlocal frames, is_whole
            frames.append(frame)
            if not frame.get("more"):
                self.state = apply(self.state, frames, contents=self._contents, is_whole=is_whole)
                frames, is_whole = [], False
                self.updates += 1
                self.stale_since = None
                self._notify()

        await channel.call(spec.WATCH.name, params, on_frame)

    def _mark_stale(self) -> None:
        self.stale_since = self.stale_since or datetime.now(UTC)
        self._notify()

    def _notify(self) -> None:
        changed, self._changed = self._changed, asyncio.Event()
        changed.set()


@dataclass(frozen=True, slots=True)
class Change:
    revision: int
    # The prompts that are new or different, and the names of those that are gone.
    put: list[Prompt]
    deleted: list[str]
    # Whether the source has gone back in time, so that `revision` may be lower than before.
    reset: bool


def change_between(before: State, after: State) -> Change:
    def differs(prompt: Prompt) -> bool:
        old = before.prompts.get(prompt.name)
        return old is None or (old.digest, old.version) != (prompt.digest, prompt.version)

    put = sorted(filter(differs, after.prompts.values()), key=lambda prompt: prompt.name)
    deleted = sorted(before.prompts.keys() - after.prompts.keys())
    return Change(after.revision, put, deleted, after.resets != before.resets)
