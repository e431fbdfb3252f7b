"""What a server serves: the newest snapshot of its source, and the prompts written in Python."""

import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from wsserver.errors import NotFound, SetupError
from wsserver.limits import Limits
from wsserver.registry.arguments import complete
from wsserver.registry.budget import Budget
from wsserver.registry.functions import FunctionPrompt
from wsserver.registry.messages import Result
from wsserver.registry.names import is_label, is_version
from wsserver.registry.prompt import FilePrompt, Prompt
from wsserver.registry.snapshot import Snapshot, Source

logger = logging.getLogger("wsserver")

_Value = TypeVar("_Value")
# Work that may suspend, not yet begun.
Later = Callable[[], Coroutine[Any, Any, _Value]]
_Served = FilePrompt | FunctionPrompt


class Catalog:
    """The inside of a Registry, which the protocol layer works with."""

    def __init__(self, limits: Limits, source: Source | None) -> None:
        self.limits = limits
        self.source = source
        self.snapshot = Snapshot()
        self.functions: dict[str, FunctionPrompt] = {}
        # Rises with each change to what is served, whichever of the two it came from.
        self.generation = 0
        self.listeners: set[Callable[[], None]] = set()
        self._prompts: dict[str, _Served] = {}
        self._sorted: list[Prompt] | None = None
        self._clashes: set[str] = set()
        self.is_open = False

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Follow the source, unless an enclosing `open` already does."""
        if self.is_open or self.source is None:
            yield
            return
        async with self.source.follow(self._publish):
            if self._clashes:
                raise SetupError(_clash(min(self._clashes)))
            self.is_open = True
            try:
                yield
            finally:
                self.is_open = False

    def add(self, prompt: FunctionPrompt) -> None:
        if prompt.name in self._prompts:
            raise ValueError(f"there is already a prompt named {prompt.name}")
        self.functions[prompt.name] = self._prompts[prompt.name] = prompt
        self.mark_changed()

    def listed(self) -> list[Prompt]:
        if self._sorted is None:
            self._sorted = [self._prompts[name] for name in sorted(self._prompts)]
        return self._sorted

    def find(self, reference: str) -> _Served:
        """The prompt that `name`, `name@label` or `name@version` selects."""
        if (prompt := self._prompts.get(reference)) is not None:
            return prompt
        name, _, selector = reference.partition("@")
        if (prompt := self._prompts.get(name)) is None:
            raise NotFound(f"Unknown prompt: {name}")
        if is_version(selector):
            raise NotFound(
                f"Unknown version: {reference}; only prompts in a store have numbered versions"
            )
        if not is_label(selector):
            raise NotFound(f"Unknown label: {reference}")
        return prompt

    def render(
        self, reference: str, given: Mapping[str, Any], budget: Budget
    ) -> Result | Later[Result]:
        """A file renders at once. Only what may suspend costs the caller a task."""
        return self.find(reference).render(given, budget)

    def complete(
        self, reference: str, name: str, typed: str, others: dict[str, str]
    ) -> list[str] | Later[list[str]]:
        prompt = self.find(reference)
        argument = next((each for each in prompt.arguments if each.name == name), None)
        if argument is None:
            return []
        if isinstance(prompt, FunctionPrompt) and prompt.completer and not argument.choices:
            return partial(prompt.complete, prompt.completer, name, typed, others, self.limits)
        return complete(argument, typed)

    def _publish(self, snapshot: Snapshot) -> None:
        before, self.snapshot = self.snapshot, snapshot
        if snapshot.revision == before.revision:
            return
        clashes = self.functions.keys() & snapshot.prompts.keys()
        if self.is_open:
            for name in clashes - self._clashes:
                logger.error("%s. The function is served.", _clash(name))
        self._clashes = clashes
        self._prompts = {**snapshot.prompts, **self.functions}
        self.mark_changed()

    def mark_changed(self) -> None:
        self._sorted = None
        self.generation += 1
        for listener in self.listeners:
            listener()


def _clash(name: str) -> str:
    return f"A Python function and a prompt file are both named {name}; rename one of them"
