"""What the nodes' records add up to: who runs what, and who has applied a revision. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from wsserver.fleet.nodes import SILENT_SECONDS, Node
from wsserver.fleet.watchers import REMEMBERED_SECONDS, RETRY_SECONDS, Introduction, Progress
from wsserver.prompt.names import EVERYTHING, Prefixes, shared_prefixes
from wsserver.prompt.packing import without_none
from wsserver.results import Clients, ClientState, ListedClient, ListedNode, Rollout

MOST_WAITING_LISTED = 100
UNNAMED = "unnamed"
_WORST_FIRST: tuple[ClientState, ...] = ("failed", "behind", "gone", "unconfirmed", "current")


@dataclass(frozen=True)
class Viewer:
    """How much of the fleet a caller is shown."""

    prefixes: Prefixes = EVERYTHING
    # For a confined caller: also the clients that watch other teams' prompts besides its own.
    sees_shared: bool = True
    sees_hosts: bool = True


@dataclass(frozen=True)
class Compilers:
    """Connected clients, or nodes, that compile a label's prompts for themselves."""

    # For people.
    who: str
    level: int
    # None for nodes, which serve every label.
    label: str | None
    prefixes: Prefixes


class _Client(NamedTuple):
    who: Introduction
    progress: Progress
    node: Node

    @property
    def seconds_gone(self) -> float | None:
        node, left = self.node, self.progress.left
        if left:
            return node.age + node.about.uptime - left[1]
        return node.age if node.is_silent or node.about.is_stopped else None

    @property
    def is_gone(self) -> bool:
        seconds = self.seconds_gone
        if seconds is None:
            return False
        is_retrying = self.progress.error and not self.progress.is_closed
        return not (is_retrying and seconds < RETRY_SECONDS)

    def holds(self, revision: int) -> bool:
        held = self.progress.revision
        return self.node.shares_history and held is not None and held >= revision

    def state(self, revision: int) -> ClientState:
        if self.is_gone:
            return "gone"
        if self.who.name is None:
            return "unconfirmed"
        if self.progress.error:
            return "failed"
        return "current" if self.holds(revision) else "behind"

    def was_cut_off_from(self, revision: int) -> bool:
        """For one that is gone: whether it may have been due this revision when it went."""
        if self.node.is_silent or (self.progress.left and self.progress.left[0] >= revision):
            return True
        # The clients of a node that has just stopped are on their way to another.
        return self.node.about.is_stopped and (self.seconds_gone or 0) < SILENT_SECONDS


class Census:
    """Of the clients of some labels, or with None, of all."""

    def __init__(
        self, nodes: Sequence[Node], viewer: Viewer, labels: Collection[str] | None
    ) -> None:
        self._viewer = viewer
        nodes = [_stopped(node) if _was_restarted(node, nodes) else node for node in nodes]
        self._nodes = sorted(
            (node for node in nodes if not node.about.is_stopped), key=lambda node: node.about.name
        )
        self._clients = [
            client
            for client in _newest_of_each(nodes)
            if (labels is None or client.who.label in labels) and self._is_shown(client)
        ]
        self._nameless = sum(
            count
            for node in self._nodes
            for label, count in node.about.nameless.items()
            if not node.is_silent and (labels is None or label in labels)
        )

    def clients(self, revision: int, limit: int | None) -> Clients:
        found = [(client.state(revision), client) for client in self._clients]
        found.sort(key=_order)
        return {
            "revision": revision,
            "clients": [self._listed(client, state) for state, client in found[:limit]],
            "counts": dict(Counter(state for state, _ in found)),
            "nameless": self._nameless,
            "nodes": [_listed_node(node, revision) for node in self._nodes],
        }

    def rollout(self, revision: int) -> Rollout:
        counts: Counter[str] = Counter()
        waiting: list[tuple[ClientState, _Client]] = []
        for client in self._clients:
            state, progress = client.state(revision), client.progress
            if state in ("current", "unconfirmed"):
                counts[state] += 1
            elif state != "gone":
                counts["failed"] += state == "failed" and client.holds(revision)
                waiting.append((state, client))
            elif progress.is_closed or (client.holds(revision) and not progress.error):
                continue
            elif client.was_cut_off_from(revision):
                waiting.append((state, client))
            else:
                counts["lost"] += 1
        waiting.sort(key=_order)
        nodes = [_listed_node(node, revision) for node in self._nodes]
        # A node that served the revision before it fell silent has applied it.
        late = [
            listed
            for listed, node in zip(nodes, self._nodes, strict=True)
            if not _serves(node, revision)
        ]
        return {
            "revision": revision,
            "complete": not (waiting or late),
            "nodes": len(nodes),
            "waitingNodes": late,
            "clients": counts["current"] + len(waiting),
            "applied": counts["current"],
            "failed": counts["failed"],
            "waiting": [self._listed(each, state) for state, each in waiting[:MOST_WAITING_LISTED]],
            "unconfirmed": counts["unconfirmed"],
            "nameless": self._nameless,
            "lost": counts["lost"],
        }

    def uncounted(self) -> int:
        """How many replicas render without reporting it."""
        return sum(each.who.name is None and bool(each.who.level) for each in self._clients)

    def compilers(self) -> list[Compilers]:
        names: dict[tuple[int, str, Prefixes], list[str]] = defaultdict(list)
        for client in self._clients:
            who = client.who
            if who.level and not client.is_gone:
                name = who.name or f"an unnamed replica with the token {who.token}"
                where = f" on {who.host}" if who.host and self._viewer.sees_hosts else ""
                names[who.level, who.label, who.prefixes].append(name + where)
        found = [
            Compilers(min(all_) + f" (and {len(all_) - 1:,} more)" * (len(all_) > 1), *key)
            for key, all_ in names.items()
        ]
        return found + [
            Compilers(f"the node {node.about.name}", node.about.level, None, EVERYTHING)
            for node in self._nodes
        ]

    def _is_own(self, client: _Client) -> bool:
        return all(each.startswith(self._viewer.prefixes) for each in client.who.prefixes)

    def _is_shown(self, client: _Client) -> bool:
        viewer = self._viewer
        if viewer.prefixes == EVERYTHING or self._is_own(client):
            return True
        return viewer.sees_shared and bool(shared_prefixes(viewer.prefixes, client.who.prefixes))

    def _listed(self, client: _Client, state: ClientState) -> ListedClient:
        who, progress, node = client
        error = progress.error
        if error and not self._is_own(client):
            error = "Not shown, since it may name another team's prompts"
        listed = without_none(
            name=who.name or UNNAMED,
            state=state,
            label=who.label,
            revision=progress.revision if node.shares_history else None,
            error=error,
            closed=progress.is_closed if state == "gone" else None,
            host=who.host if self._viewer.sees_hosts else None,
            pid=who.pid,
            release=who.release,
            token=who.token,
            node=node.about.name,
        )
        return cast(ListedClient, listed)


def _order(found: tuple[ClientState, _Client]) -> tuple[object, ...]:
    state, (who, progress, _) = found
    rank = progress.is_closed, _WORST_FIRST.index(state)
    return rank, who.name or "", who.host or "", who.pid or 0, who.label


def _serves(node: Node, revision: int) -> bool:
    return node.shares_history and node.about.revision >= revision


def _listed_node(node: Node, revision: int) -> ListedNode:
    return {
        "name": node.about.name,
        "state": "silent" if node.is_silent else "current" if _serves(node, revision) else "behind",
        "revision": node.about.revision,
        "release": node.about.release,
    }


def _was_restarted(node: Node, nodes: Sequence[Node]) -> bool:
    """Whether another process took its address after it was last heard, so it cannot be running."""
    return not node.about.is_stopped and any(
        other.about.name == node.about.name
        and other is not node
        # Ages are in whole seconds.
        and other.age + other.about.uptime <= node.age + 1
        and other.about.uptime + other.age < node.about.uptime + node.age
        for other in nodes
    )


def _stopped(node: Node) -> Node:
    return replace(node, about=replace(node.about, is_stopped=True))


def _newest_of_each(nodes: Sequence[Node]) -> Iterator[_Client]:
    """A client that has moved to another node is still in the records of the first."""
    newest: dict[tuple[str, str], _Client] = {}
    for node in nodes:
        for who, progress in node.records:
            known = newest.get((who.token, who.id))
            if known is None or known.who.attempt < who.attempt:
                newest[who.token, who.id] = _Client(who, progress, node)
    for client in newest.values():
        seconds = client.seconds_gone
        if seconds is None or (client.who.name is not None and seconds <= REMEMBERED_SECONDS):
            yield client
