"""Everything that a source serves at one moment."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from wsserver.registry.problems import Problem
from wsserver.registry.prompt import FilePrompt


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Never changed once made, so a reply can never mix two states."""

    prompts: Mapping[str, FilePrompt] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    # Rises whenever what is served changes.
    revision: int = 0


class Source(Protocol):
    def follow(self, publish: Callable[[Snapshot], None]) -> AbstractAsyncContextManager[None]:
        """Publish a first snapshot before entering, and each later one until leaving."""
