"""What folders and stores have in common: a source yields snapshots."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from wsserver.errors import Forbidden, NotFound
from wsserver.prompt.canary import Candidate
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import EVERYTHING, Prefixes, within
from wsserver.prompt.problems import Problem
from wsserver.results import ArchivedPage, Changed, ForeignFile, History, Revision, SourceKind

Prompts = Mapping[str, FilePrompt]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Never changed once made, so a reply can never mix two states."""

    # What a bare name serves.
    prompts: Prompts = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    # Rises whenever what is served changes.
    revision: int = 0
    # Random. It tells this revision from one of the same number in another history.
    stamp: str = ""
    # Rises when the source's history is replaced, as by a restore from a backup.
    epoch: int = 0
    # None for a folder, where every label is the file.
    labels: Mapping[str, Prompts] | None = None
    # The prompts whose files are broken, and that have had no good version in this process.
    broken: frozenset[str] = frozenset()
    # Of the canaries that are running, by label and name.
    candidates: Mapping[str, Mapping[str, Candidate[FilePrompt]]] = field(default_factory=dict)

    def under(self, label: str, prefixes: Prefixes = EVERYTHING) -> Prompts:
        prompts = self.prompts if self.labels is None else self.labels.get(label, {})
        return within(prefixes, prompts)

    def labels_within(self, prefixes: Prefixes) -> list[str]:
        return sorted(
            label
            for label, prompts in (self.labels or {}).items()
            if any(name.startswith(prefixes) for name in prompts)
        )


@dataclass(frozen=True, slots=True)
class Freshness:
    """How sure a node is that its snapshot is the newest."""

    # Seconds since the start of the last check that found it so, or made it so.
    age: float = 0.0
    # Why the last check failed, if it did. Any client may be shown it.
    problem: str | None = None


@dataclass(frozen=True, kw_only=True)
class HistoryFilter:
    prefixes: Prefixes = EVERYTHING
    name: str | None = None
    label: str | None = None
    author: str | None = None
    # After this revision, or from this timestamp on.
    since: int | str | None = None


# In place of a digest, for the removal of a prompt from a label.
REMOVED = "0" * 64


class PullRecord(NamedTuple):
    """What a pusher's or puller's folder says of itself. Its clones in git say the same."""

    id: str | None = None
    # The revision at which it got its id. Until then it pushed with none.
    since: int = 2**62
    # The versions that it has pulled, each as `DIGEST NAME` or `DIGEST`.
    pulled: Collection[str] = ()
    # A checkout can go back to an earlier text with no one meaning it to.
    is_in_git: bool = False
    # Whether this checkout's history has a version, by `DIGEST NAME`, where git can tell.
    in_history: Mapping[str, bool] = {}
    is_shallow: bool = False
    # A hash of its machine and its path.
    place: str | None = None
    # Whether git was asked, so that it merges what other folders push.
    is_checkout: bool = False

    @property
    def pusher(self) -> tuple[str | None, int, str | None]:
        """A clone has what was pushed from other places. So may a copy made for a build."""
        stands_alone = (self.id or self.pulled) and not (self.is_in_git or self.is_checkout)
        return self.id, self.since, self.place if stands_alone else None

    @property
    def is_blind(self) -> bool:
        """Whether nothing says what the folder was made from."""
        return bool(self.place) and not (self.id or self.pulled or self.is_checkout)

    @property
    def lacked(self) -> set[str]:
        """The prompts of which a label has a version that the checkout's history lacks."""
        return {key.partition(" ")[2] for key, is_had in self.in_history.items() if not is_had}

    def has_pulled(self, name: str, digest: str) -> bool:
        version = f"{digest} {name}"
        return self.in_history.get(version, digest in self.pulled or version in self.pulled)


NEVER_PULLED = PullRecord()


class LocalFile(NamedTuple):
    """A folder's copy of a file of a version. An absent one has no digest."""

    name: str
    version: int
    path: str
    digest: str | None


class Source:
    """A folder or a store. This base class is the source of a server that has neither."""

    kind: SourceKind = "python"
    # For people. It never holds a password.
    name = ""
    # Completes "it serves ...", in the refusal of something that only a store can do.
    serves = "only Python functions"

    @property
    def is_reachable(self) -> bool | None:
        """None if there is no database to reach."""
        return None

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        """Publish a first snapshot before entering, and each later one until leaving."""
        yield

    def freshness(self) -> Freshness:
        """Answered from memory, for each heartbeat of each client."""
        return Freshness()

    async def catch_up(self) -> None:
        """Publish what other nodes have written. Raises Unavailable."""

    def descends_from(self, revision: int, stamp: str) -> bool:
        """Whether the newest snapshot's history passes through that state."""
        return True

    def version_in_memory(self, name: str, number: int) -> FilePrompt | None:
        raise NotFound(
            f"Unknown version: {name}@{number}; only prompts in a store have numbered versions"
        )

    async def load_version(self, name: str, number: int) -> FilePrompt:
        raise NotImplementedError

    async def look_up(self, reference: str) -> FilePrompt | None:
        """What a reference selects, archived or not. None if only served prompts are kept."""
        return None

    async def history(self, only: HistoryFilter, before: int | None, limit: int) -> History:
        """The newest moves whose id is below `before`."""
        raise self.needs_store("keeps no history")

    async def revisions(
        self, label: str | None, before: int, limit: int, prefixes: Prefixes
    ) -> list[Revision]:
        raise self.needs_store("keeps no history")

    async def replaced_by(
        self, revision: int, labels: Collection[str] | None, prefixes: Prefixes
    ) -> Revision | None:
        """The last write to move a label away from where that revision put it."""
        return None

    async def ancestor(self, name: str, first: int, second: int) -> int | None:
        """The newest version that both descend from. A version descends from itself."""
        raise self.needs_store("keeps no history")

    async def archived(self, after: str, prefixes: Prefixes) -> ArchivedPage:
        """A page of those whose names sort after this one."""
        return {"prompts": []}

    def unmounted_subfolder(self, names: Iterable[str]) -> str | None:
        """One that would hold some of these prompts, and has been empty since the start."""
        return None

    def translated_from(self, name: str) -> ForeignFile | None:
        """None if the prompt's file is in our own format."""
        return None

    async def missing(self, digests: Sequence[str], prefixes: Prefixes) -> list[str]:
        """The digests whose content has never been stored for any of these prompts."""
        return list(digests)

    async def unpushed(self, label: str, prefixes: Prefixes) -> list[str]:
        """The digests of what `label` serves that was published, and never pushed."""
        return []

    async def removed(self, label: str, prefixes: Prefixes) -> list[str]:
        """The prompts that have had `label`, and have it no more."""
        return []

    async def changed_sides(
        self, label: str, record: PullRecord, files: Sequence[LocalFile]
    ) -> Changed:
        """For copies that differ from the label's. With no history, either may have changed."""
        return {"sides": ["both" if file.digest else "server" for file in files], "own": []}

    def needs_store(self, lack: str) -> Forbidden:
        return Forbidden(
            f"This server {lack}: it serves {self.serves}. For versions, start it with --store"
        )
