"""What one node's record of a client means, and which records are still needed. No I/O."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from wsserver.fleet.nodes import SILENT_SECONDS, Node
from wsserver.fleet.watchers import REMEMBERED_SECONDS, RETRY_SECONDS, Introduction, Progress
from wsserver.results import ClientState

# How long a lost client, or a silent node, is listed. One that a write waits for is kept longer.
LISTED_SECONDS = 24 * 3600


class Sighting(NamedTuple):
    who: Introduction
    progress: Progress
    node: Node

    @property
    def seconds_gone(self) -> float | None:
        node, left = self.node, self.progress.left
        if left:
            return node.age + node.about.uptime - left[1]
        return node.age if node.is_absent else None

    @property
    def is_gone(self) -> bool:
        seconds = self.seconds_gone
        if seconds is None:
            return False
        is_retrying = self.progress.error and not self.progress.is_closed
        return not (is_retrying and seconds < RETRY_SECONDS)

    @property
    def is_listed(self) -> bool:
        seconds = self.seconds_gone
        if seconds is None:
            return True
        limit = REMEMBERED_SECONDS if self.progress.is_closed else LISTED_SECONDS
        return self.who.name is not None and seconds <= limit

    @property
    def last_due(self) -> float:
        """For one that is gone: the newest revision that waits for it."""
        node, left = self.node, self.progress.left
        # Those that went with their node are on their way to another.
        if left is None or (node.is_absent and node.about.uptime - left[1] < SILENT_SECONDS):
            return node.last_due
        return left[0] if node.shares_history else 0

    def holds(self, revision: float) -> bool:
        held = self.progress.revision
        return self.node.shares_history and held is not None and held >= revision

    def lacks(self, revision: float) -> bool:
        """For one that is gone: whether it may be running without this revision."""
        if self.who.name is None or self.progress.is_closed:
            return False
        return bool(self.progress.error) or not self.holds(revision)

    def state(self, revision: int) -> ClientState:
        if self.is_gone:
            return "gone"
        if self.who.name is None:
            return "unconfirmed"
        if self.progress.error:
            return "failed"
        return "current" if self.holds(revision) else "behind"


def newest_of_each(nodes: Sequence[Node]) -> Iterator[Sighting]:
    """A client that has moved to another node is still in the records of the first."""
    newest: dict[tuple[str, str], Sighting] = {}
    for node in nodes:
        for who, progress in node.records:
            known = newest.get((who.token, who.id))
            if known is None or known.who.attempt < who.attempt:
                newest[who.token, who.id] = Sighting(who, progress, node)
    return iter(newest.values())


def with_restarts_noted(nodes: Sequence[Node]) -> list[Node]:
    """A node whose address another process took after it was last heard cannot be running."""

    def was_restarted(node: Node) -> bool:
        return not node.about.is_stopped and any(
            other.about.name == node.about.name
            and other is not node
            # Ages are in whole seconds.
            and other.age + other.about.uptime <= node.age + 1
            and other.about.uptime + other.age < node.about.uptime + node.age
            for other in nodes
        )

    return [
        replace(node, about=replace(node.about, is_stopped=True)) if was_restarted(node) else node
        for node in nodes
    ]


def tidied(nodes: Sequence[Node], revision: int) -> list[Node | None]:
    """Each node with only what is still needed of it, or None if nothing is.

    A node that has been absent for long enough is given up: no write after `revision` waits for it.
    """
    nodes = [_given_up_if_overdue(node, revision) for node in with_restarts_noted(nodes)]
    needed = {
        each.who
        for each in newest_of_each(nodes)
        if each.is_listed or (each.last_due and each.lacks(each.last_due))
    }
    nodes = [replace(node, records=[r for r in node.records if r[0] in needed]) for node in nodes]
    return [node if _is_needed(node) else None for node in nodes]


def _given_up_if_overdue(node: Node, revision: int) -> Node:
    patience = SILENT_SECONDS if node.about.is_stopped else REMEMBERED_SECONDS
    if node.is_absent and node.last_due == math.inf and node.age > patience:
        return replace(node, about=replace(node.about, given_up_at=revision))
    return node


def _is_needed(node: Node) -> bool:
    if node.records or node.last_due == math.inf:
        return True
    is_waited_for = node.last_due > 0 and not node.serves(node.last_due)
    return not node.about.is_stopped and (node.age <= LISTED_SECONDS or is_waited_for)
