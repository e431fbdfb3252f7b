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
from wsserver.registry.names import LATEST, PRODUCTION, is_label, is_version
from wsserver.registry.prompt import Prompt, SourcedPrompt
from wsserver.registry.result import Result
from wsserver.registry.snapshot import Snapshot, Source

logger = logging.getLogger("wsserver")

_Value = TypeVar("_Value")
# Work that may suspend, not yet begun.
Later = Callable[[], Coroutine[Any, Any, _Value]]
Served = SourcedPrompt | FunctionPrompt


def then(outcome: object, use: Callable[[Any], _Value | Later[_Value]]) -> _Value | Later[_Value]:
    """Use a value now if it is ready, and otherwise once it is."""
    if not callable(outcome):
        return use(outcome)

    async def later() -> _Value:
        return await resolved(use(await outcome()))

    return later


async def resolved(outcome: _Value | Later[_Value]) -> _Value:
    return await outcome() if callable(outcome) else outcome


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
        self._prompts: dict[str, Served] = {}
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
        if prompt.name in self._prompts or prompt.name in self.snapshot.under(LATEST):
            raise ValueError(f"there is already a prompt named {prompt.name}")
        self.functions[prompt.name] = self._prompts[prompt.name] = prompt
        self.mark_changed()

    def listed(self) -> list[Prompt]:
        if self._sorted is None:
            self._sorted = [self._prompts[name] for name in sorted(self._prompts)]
        return self._sorted

    def find(self, reference: str) -> Served | Later[Served]:
        """The prompt that `name`, `name@label` or `name@version` selects."""
        if (prompt := self._prompts.get(reference)) is not None:
            return prompt
        name, at, selector = reference.partition("@")
        snapshot, function = self.snapshot, self.functions.get(name)
        if function is None and name not in snapshot.under(LATEST):
            raise NotFound(f"Unknown prompt: {name}")
        if is_version(selector):
            if function or self.source is None:
                raise NotFound(f"Unknown version: {reference}; a Python function has no versions")
            in_memory = self.source.version_in_memory(name, int(selector))
            return in_memory or partial(self.source.load_version, name, int(selector))
        if is_label(selector) and (prompt := function or snapshot.under(selector).get(name)):
            return prompt
        labels = [label for label, prompts in (snapshot.labels or {}).items() if name in prompts]
        known = f"; its labels are {', '.join(sorted(labels))}" if labels else ""
        if at:
            raise NotFound(f"Unknown label: {reference}{known}")
        raise NotFound(f"Unknown prompt: {name} has no label {PRODUCTION}{known}")

    def render(
        self, reference: str, given: Mapping[str, Any], budget: Budget
    ) -> Result | Later[Result]:
        """A file in memory renders at once. Only what may suspend costs the caller a task."""
        if (prompt := self._prompts.get(reference)) is not None:
            return prompt.render(given, budget)
        return then(self.find(reference), lambda found: found.render(given, budget))

    def complete(
        self, reference: str, name: str, typed: str, others: dict[str, str]
    ) -> list[str] | Later[list[str]]:
        def values(prompt: Served) -> list[str] | Later[list[str]]:
            argument = next((each for each in prompt.arguments if each.name == name), None)
            if argument is None:
                return []
            if isinstance(prompt, FunctionPrompt) and prompt.completer and not argument.choices:
                return partial(prompt.complete, prompt.completer, name, typed, others, self.limits)
            return complete(argument, typed)

        return then(self.find(reference), values)

    def mark_changed(self) -> None:
        self._sorted = None
        self.generation += 1
        self._tell_listeners()

    def _publish(self, snapshot: Snapshot) -> None:
        before, self.snapshot = self.snapshot, snapshot
        if (snapshot.revision, snapshot.stamp) == (before.revision, before.stamp):
            # Watchers also want to know of a file that broke, though nothing served has changed.
            self._tell_listeners()
            return
        clashes = self.functions.keys() & snapshot.under(LATEST).keys()
        if self.is_open:
            for name in clashes - self._clashes:
                logger.error("%s. The function is served.", _clash(name))
        self._clashes = clashes
        self._prompts = {**snapshot.prompts, **self.functions}
        self.mark_changed()

    def _tell_listeners(self) -> None:
        for listener in self.listeners:
            listener()


def _clash(name: str) -> str:
    return f"A Python function and a prompt file are both named {name}; rename one of them"
