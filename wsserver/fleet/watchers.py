"""The clients that watch this node: who each is, and what it has confirmed."""

import secrets
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from wsserver.prompt.levels import Features
from wsserver.prompt.names import Prefixes
from wsserver.prompt.trees import TREE

# How long a client that was closed is still listed, and new writes wait for a silent node.
REMEMBERED_SECONDS = 180
# A client whose watch has failed tries again within this time, and until then it is not gone.
RETRY_SECONDS = 3.0
# Past these, a connected client is only counted, and some that have gone are forgotten.
MAX_CONNECTED = 25_000
MAX_GONE = 10_000
MAX_NAMELESS_LABELS = 1000
MAX_TEXT_LENGTH = 100
MAX_ERROR_LENGTH = 300


class Introduction(NamedTuple):
    """What is known of a watch when it begins."""

    id: str
    # Rises each time that it resumes, which tells the newest of two nodes' records of it.
    attempt: int
    # None for a replica that gave no name, which is not expected to confirm.
    name: str | None
    host: str | None
    pid: int | None
    release: str | None
    token: str
    prefixes: Prefixes
    label: str
    # Empty if it renders nothing.
    features: Features


class Progress(NamedTuple):
    revision: int | None
    error: str | None
    # Once it has gone: the node's revision and its uptime at that moment.
    left: tuple[int, float] | None
    # Whether it said that it was stopping.
    is_closed: bool
    # For people: the prompts of its label that it cannot render.
    needs_server: str | None = None


Record = tuple[Introduction, Progress]


@dataclass(slots=True, eq=False)
class Watcher:
    who: Introduction
    watchers: "Watchers"
    # The newest revision that it is known to hold. Most need no update, and so no confirmation.
    revision: int | None = None
    error: str | None = None
    left: tuple[int, float] | None = None
    is_closed: bool = False
    needs_server: str | None = None
    # The revision of the last update sent, until it is confirmed.
    awaited: int | None = None
    # The newest revision that its feed has looked at.
    examined: int = 0

    def note_revision(self, revision: int, *, is_sent: bool, is_reset: bool = False) -> None:
        self.examined = revision
        if is_reset:
            self.revision = None
        if is_sent:
            self.awaited = revision
        elif self.awaited is None:
            self.revision = revision
        self.watchers.edition += 1

    def confirm(self, revision: int) -> None:
        if revision == self.awaited:
            self.revision, self.awaited = self.examined, None
        elif self.awaited is not None and revision < self.awaited:
            self.revision = revision


class Watchers:
    def __init__(self) -> None:
        # Rises with each change to the records.
        self.edition = 0
        # By label.
        self.nameless: Counter[str] = Counter()
        self._started = monotonic()
        self._tree_clients = 0
        # Each by its token's name and its id. `_gone` is in the order that they went.
        self._connected: dict[tuple[str, str], Watcher] = {}
        self._gone: dict[tuple[str, str], Watcher] = {}

    @property
    def uptime(self) -> float:
        return round(monotonic() - self._started, 1)

    @property
    def has_any(self) -> bool:
        return bool(self._connected or self.nameless)

    @property
    def has_trees(self) -> bool:
        return self._tree_clients > 0

    @property
    def has_lost(self) -> bool:
        return not all(each.is_closed for each in self._gone.values())

    def join(self, who: Introduction) -> Watcher | None:
        """None if there is no room, so that it can only be counted."""
        if len(self._connected) >= MAX_CONNECTED:
            return None
        name, host, release = (
            text and text[:MAX_TEXT_LENGTH] for text in (who.name, who.host, who.release)
        )
        who = who._replace(id=who.id or secrets.token_hex(8), name=name, host=host, release=release)
        key = who.token, who.id
        earlier = self._connected.get(key) or self._gone.pop(key, None)
        watcher = self._connected[key] = Watcher(
            who, self, error=earlier.error if earlier else None
        )
        self._tree_clients += TREE in who.features
        self.edition += 1
        return watcher

    def leave(self, watcher: Watcher, revision: int) -> None:
        key = watcher.who.token, watcher.who.id
        self._tree_clients -= TREE in watcher.who.features
        # It may have resumed already, over another connection.
        if self._connected.get(key) is not watcher:
            return
        del self._connected[key]
        self.edition += 1
        if watcher.who.name is not None:
            watcher.left = revision, self.uptime
            self._gone[key] = watcher
            if len(self._gone) > MAX_GONE:
                self._make_room()

    def _make_room(self) -> None:
        """Those that a write still waits for are the last to be forgotten."""

        def need(watcher: Watcher) -> tuple[bool, bool]:
            is_behind = watcher.left and (watcher.revision or 0) < watcher.left[0]
            return not watcher.is_closed, bool(is_behind or watcher.error)

        self.forget(each.who for each in sorted(self._gone.values(), key=need)[: MAX_GONE // 10])

    def join_nameless(self, label: str) -> str:
        """Returns what to give `leave_nameless`."""
        if label not in self.nameless and len(self.nameless) >= MAX_NAMELESS_LABELS:
            label = ""
        self.nameless[label] += 1
        return label

    def leave_nameless(self, label: str) -> None:
        self.nameless[label] -= 1
        if not self.nameless[label]:
            del self.nameless[label]

    def acknowledge(
        self, token: str, client_id: str, revision: int | None, error: str | None, is_closed: bool
    ) -> None:
        watcher = self._connected.get((token, client_id)) or self._gone.get((token, client_id))
        if watcher is None:
            return
        if revision is not None:
            watcher.confirm(revision)
        if revision is not None or error:
            watcher.error = error[:MAX_ERROR_LENGTH] if error else None
        watcher.is_closed |= is_closed
        self.edition += 1

    def forget_closed(self) -> None:
        limit = self.uptime - REMEMBERED_SECONDS
        closed = [each for each in self._gone.values() if each.is_closed]
        self.forget(each.who for each in closed if each.left and each.left[1] < limit)

    def forget(self, clients: Iterable[Introduction]) -> None:
        """Those of them that have gone, and have not been back since."""
        for who in clients:
            if (gone := self._gone.get((who.token, who.id))) and gone.who == who:
                del self._gone[who.token, who.id]
                self.edition += 1

    def records(self) -> list[Record]:
        return [
            (w.who, Progress(w.revision, w.error, w.left, w.is_closed, w.needs_server))
            for w in (*self._connected.values(), *self._gone.values())
        ]
