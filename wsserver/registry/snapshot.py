"""Everything that a source serves at one moment."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from wsserver.errors import NotFound
from wsserver.registry.problems import Problem
from wsserver.registry.prompt import SourcedPrompt

Prompts = Mapping[str, SourcedPrompt]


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
    # Rises when the source turns out to have gone back in time.
    epoch: int = 0
    # None for a folder, where every label is the file.
    labels: Mapping[str, Prompts] | None = None

    def under(self, label: str) -> Prompts:
        return self.prompts if self.labels is None else self.labels.get(label, {})


class Source:
    """A folder or a store. The defaults are a folder's, which has no past."""

    def follow(self, publish: Callable[[Snapshot], None]) -> AbstractAsyncContextManager[None]:
        """Publish a first snapshot before entering, and each later one until leaving."""
        raise NotImplementedError

    async def catch_up(self) -> None:
        """Publish what other nodes have written. Raises Unavailable."""

    def descends_from(self, revision: int, stamp: str) -> bool:
        """Whether the newest snapshot's history passes through that state."""
        raise NotImplementedError

    def version_in_memory(self, name: str, number: int) -> SourcedPrompt | None:
        raise NotFound(
            f"Unknown version: {name}@{number}; only prompts in a store have numbered versions"
        )

    async def load_version(self, name: str, number: int) -> SourcedPrompt:
        raise NotImplementedError
