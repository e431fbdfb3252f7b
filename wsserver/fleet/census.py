"""What the nodes' records add up to: who runs what, and who has applied a revision. No I/O."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import cast

from wsserver.fleet.nodes import Node
from wsserver.fleet.sightings import LISTED_SECONDS, Sighting, newest_of_each, with_restarts_noted
from wsserver.prompt.levels import Features, features_of
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import EVERYTHING, Prefixes, shared_prefixes
from wsserver.prompt.packing import without_none
from wsserver.prompt.trees import why_unrenderable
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
    """Connected clients, or nodes, that render a label's prompts for themselves."""

    # For people.
    who: str
    features: Features
    # None for nodes, which serve every label.
    label: str | None
    prefixes: Prefixes


class Census:
    """Of the clients of some labels, or with None, of all."""

    def __init__(
        self, nodes: Sequence[Node], viewer: Viewer, labels: Collection[str] | None
    ) -> None:
        self._viewer = viewer
        nodes = with_restarts_noted(nodes)
        self._nodes = sorted(
            (node for node in nodes if not node.about.is_stopped), key=lambda node: node.about.name
        )
        self._clients = [
            client
            for client in newest_of_each(nodes)
            if (labels is None or client.who.label in labels) and self._is_shown(client)
        ]
        self._nameless = sum(
            count
            for node in self._nodes
            for label, count in node.about.nameless.items()
            if not node.is_silent and (labels is None or label in labels)
        )

    @property
    def has_unrendered(self) -> bool:
        return any(each.progress.needs_server for each in self._clients)

    def fail_those_that_lack(self, moved: Mapping[str, Sequence[Prompt]]) -> None:
        """A replica has not applied a write if it cannot render what the write moved its label to.

        `moved` is by label. It may compile prompts, so call it in a thread.
        """

        @cache
        def error_of(label: str, prefixes: Prefixes, features: Features) -> str | None:
            theirs = (each for each in moved.get(label, ()) if each.name.startswith(prefixes))
            why = why_unrenderable(theirs, features)
            return why and f"{why}, which this replica lacks"

        for at, client in enumerate(self._clients):
            who, progress, _ = client
            if progress.needs_server and not (progress.error or client.is_gone):
                error = error_of(who.label, who.prefixes, who.features)
                self._clients[at] = client._replace(progress=progress._replace(error=error))

    def clients(self, revision: int, limit: int | None) -> Clients:
        found = [(client.state(revision), client) for client in self._clients if client.is_listed]
        nodes = [node for node in self._nodes if node.age <= LISTED_SECONDS]
        return {
            "revision": revision,
            "clients": self._first(found, limit),
            "counts": dict(Counter(state for state, _ in found)),
            "lost": sum(state == "gone" and not each.progress.is_closed for state, each in found),
            "nameless": self._nameless,
            "nodes": [_listed_node(node, revision) for node in nodes],
        }

    def rollout(self, revision: int) -> Rollout:
        counts: Counter[str] = Counter()
        waiting: list[tuple[ClientState, Sighting]] = []
        lost: list[tuple[ClientState, Sighting]] = []
        for client in self._clients:
            state = client.state(revision)
            if state in ("current", "unconfirmed"):
                counts[state] += 1
            elif state != "gone":
                counts["failed"] += state == "failed" and client.holds(revision)
                waiting.append((state, client))
            elif client.lacks(revision) and revision <= client.last_due:
                waiting.append((state, client))
            elif client.lacks(revision) and client.is_listed:
                lost.append((state, client))
        nodes = [node for node in self._nodes if revision <= node.last_due]
        # A node that served the revision before it fell silent has applied it.
        late = [_listed_node(node, revision) for node in nodes if not node.serves(revision)]
        return {
            "revision": revision,
            "complete": not (waiting or late),
            "nodes": len(nodes),
            "waitingNodes": late,
            "clients": counts["current"] + len(waiting),
            "applied": counts["current"],
            "failed": counts["failed"],
            "waiting": self._first(waiting, MOST_WAITING_LISTED),
            "unconfirmed": counts["unconfirmed"],
            "nameless": self._nameless,
            "lost": len(lost),
            "lostClients": self._first(lost, MOST_WAITING_LISTED),
        }

    def uncounted(self) -> int:
        """How many replicas render without reporting it."""
        unnamed = [each for each in self._clients if each.who.name is None and each.is_listed]
        return sum(bool(each.who.features) for each in unnamed)

    def why_unsaved(self) -> str | None:
        """If some node may hold figures that the store lacks."""
        for node in self._nodes:
            if node.about.given_up_at is None and (node.is_silent or node.about.has_unsaved):
                what = "is silent" if node.is_silent else "cannot write to the store"
                return f"The node {node.about.name} {what}"
        return None

    def compilers(self) -> list[Compilers]:
        names: dict[tuple[Features, str, Prefixes], list[str]] = defaultdict(list)
        for client in self._clients:
            who = client.who
            if who.features and client.is_listed and not client.is_gone:
                name = who.name or f"an unnamed replica with the token {who.token}"
                where = f" on {who.host}" if who.host and self._viewer.sees_hosts else ""
                names[who.features, who.label, who.prefixes].append(name + where)
        found = [
            Compilers(min(all_) + f" (and {len(all_) - 1:,} more)" * (len(all_) > 1), *key)
            for key, all_ in names.items()
        ]
        return found + [
            Compilers(f"the node {about.name}", features_of(about.level), None, EVERYTHING)
            for about in (node.about for node in self._nodes)
            if about.given_up_at is None
        ]

    def _first(
        self, found: list[tuple[ClientState, Sighting]], limit: int | None
    ) -> list[ListedClient]:
        return [self._listed(each, state) for state, each in sorted(found, key=_order)[:limit]]

    def _is_own(self, client: Sighting) -> bool:
        return all(each.startswith(self._viewer.prefixes) for each in client.who.prefixes)

    def _is_shown(self, client: Sighting) -> bool:
        viewer = self._viewer
        if viewer.prefixes == EVERYTHING or self._is_own(client):
            return True
        return viewer.sees_shared and bool(shared_prefixes(viewer.prefixes, client.who.prefixes))

    def _listed(self, client: Sighting, state: ClientState) -> ListedClient:
        who, progress, node = client
        error, needs_server = progress.error, progress.needs_server
        if not self._is_own(client):
            error = error and "Not shown, since it may name another team's prompts"
            needs_server = needs_server and "some prompts need the server"
        listed = without_none(
            name=who.name or UNNAMED,
            state=state,
            label=who.label,
            revision=progress.revision if node.shares_history else None,
            error=error,
            needsServer=needs_server,
            closed=progress.is_closed if state == "gone" else None,
            host=who.host if self._viewer.sees_hosts else None,
            pid=who.pid,
            release=who.release,
            token=who.token,
            node=node.about.name,
        )
        return cast(ListedClient, listed)


def _order(found: tuple[ClientState, Sighting]) -> tuple[object, ...]:
    state, (who, progress, _) = found
    rank = progress.is_closed, _WORST_FIRST.index(state)
    return rank, who.name or "", who.host or "", who.pid or 0, who.label


def _listed_node(node: Node, revision: int) -> ListedNode:
    return {
        "name": node.about.name,
        "state": "silent" if node.is_silent else "current" if node.serves(revision) else "behind",
        "revision": node.about.revision,
        "release": node.about.release,
    }
