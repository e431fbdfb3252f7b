"""What a server serves at this moment, and how a reference finds a prompt in it."""

import logging
import os
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from wsserver.deferred import Deferred, InThread, resolved, then
from wsserver.errors import InvalidArguments, InvalidPrompt, NotFound, SetupError
from wsserver.limits import QUICK_STEPS, UNLIMITED, Budget, Limits, TooSlow
from wsserver.prompt.arguments import complete
from wsserver.prompt.canary import Arm, Canary, hash_of
from wsserver.prompt.functions import FunctionPrompt
from wsserver.prompt.model import DamagedPrompt, FilePrompt, Prompt, Result
from wsserver.prompt.names import LATEST, PRODUCTION, is_label, is_version
from wsserver.prompt.packing import PackedPrompt
from wsserver.prompt.plan import WORST_ESCAPE, Filled, Plan
from wsserver.prompt.program import RunnablePrompt
from wsserver.sources.base import Snapshot, Source
from wsserver.sources.store.store import Store
from wsserver.sources.watched_folder import WatchedFolder
from wsserver.tasks import in_reader_thread

logger = logging.getLogger("wsserver")

# Of renders that raised, between two looks by the guard.
MAX_RAISED = 100_000

Served = FilePrompt | FunctionPrompt
# What a render is counted under.
Rendered = Served | Arm[Served]


class Catalog:
    """What is served: the newest snapshot of the source, and the prompts written in Python."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.source = Source()
        # The arguments of `use_source`, some of which the command line may replace.
        self.folder: Path | None = None
        self.store_location: str | None = None
        self.format: str | None = None
        # Whether it serves the starter library only because no folder was found.
        self.is_fallback = False
        self.snapshot = Snapshot()
        self.functions: dict[str, FunctionPrompt] = {}
        # Rises with each change to the snapshot's prompts or to the functions.
        self.generation = 0
        self.listeners: set[Callable[[], None]] = set()
        self._prompts: dict[str, Served] = {}
        # By label, each with the generation that it was made in.
        self._sorted: dict[str, tuple[int, list[Prompt]]] = {}
        self._clashes: set[str] = set()
        self.is_open = False
        # Each is given every snapshot, before `listeners` hear of a change.
        self.on_snapshot: list[Callable[[Snapshot], None]] = []
        # Since `take_rendered`. It is a plain increment, since every get pays for it.
        self.rendered: defaultdict[Rendered, int] = defaultdict(int)
        # The side and the hash of each key whose render in a canary raised. Any thread adds to it.
        self.raised: deque[tuple[Arm[Served], int]] = deque(maxlen=MAX_RAISED)
        # By each reference that selects one.
        self._canaries: dict[str, Canary[Served]] = {}

    def use_source(
        self,
        folder: str | os.PathLike[str] | None,
        store: str | os.PathLike[str] | None,
        format: str | None,
    ) -> None:
        if folder is not None and store is not None:
            raise SetupError(
                "A server has a folder or a store, not both; 'wsserver push' puts one in the other"
            )
        if store is not None and format:
            raise SetupError("--format is for a folder; a store holds only our own format")
        self.folder = None if folder is None else Path(folder)
        self.store_location = None if store is None else os.fspath(store)
        self.format = format
        if self.store_location is not None:
            self.source = Store(self.store_location)
        elif self.folder is not None:
            self.source = WatchedFolder(self.folder, self.limits, format)

    def writable_store(self) -> Store:
        """Raises Forbidden if the source is anything else."""
        if not isinstance(self.source, Store):
            raise self.source.needs_store("takes no writes")
        return self.source

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Follow the source."""
        async with self.source.follow(self.use_snapshot):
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

    def listed(self, label: str = PRODUCTION) -> list[Prompt]:
        """Any thread may call it."""
        generation, known = self.generation, self._sorted.get(label)
        if known is None or known[0] != generation:
            prompts: dict[str, Prompt] = {**self.snapshot.under(label), **self.functions}
            known = self._sorted[label] = generation, [prompts[name] for name in sorted(prompts)]
        return known[1]

    def reference_under(self, label: str, reference: str) -> str:
        """For a caller that has only this label, and must not learn what the others hold."""
        name = reference.partition("@")[0]
        if name not in self.functions and name not in self.snapshot.under(label):
            raise NotFound(f"Unknown prompt: {name}")
        return f"{name}@{label}"

    def find(self, reference: str) -> Served | Deferred[Served]:
        """The prompt that `name`, `name@label` or `name@version` selects."""
        if (prompt := self._prompts.get(reference)) is not None:
            return prompt
        name, at, selector = reference.partition("@")
        snapshot, function = self.snapshot, self.functions.get(name)
        if function is None and name not in snapshot.under(LATEST):
            raise NotFound(f"Unknown prompt: {name}")
        if is_version(selector):
            if function:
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

    async def find_file(self, reference: str) -> FilePrompt:
        """Like `find`, for a prompt's files. It also finds archived prompts."""
        try:
            prompt = await resolved(self.find(reference))
        except NotFound:
            if (archived := await self.source.look_up(reference)) is None:
                raise
            prompt = archived
        if not isinstance(prompt, FilePrompt):
            raise InvalidArguments(
                f"Invalid params: {prompt.name} is a Python function, not a file"
            )
        if isinstance(prompt, DamagedPrompt):
            raise InvalidPrompt(prompt.problem)
        return prompt

    def fill(
        self, reference: str, given: Mapping[str, Any], budget: Budget, is_in_batch: bool
    ) -> tuple[Plan, Filled] | None:
        """Render by the prompt's plan. If None, nothing was spent, and `render` takes the call."""
        counted = self._prompts.get(reference)
        prompt = counted.compiled if type(counted) is PackedPrompt else counted
        if counted is None or not isinstance(prompt, RunnablePrompt) or reference in self._canaries:
            return None
        plan = prompt.plan or prompt.make_plan()
        # The next call of a batch gets what is left, so there the charge must be exact.
        room = (
            budget.bytes - budget.small_output_floor
            if is_in_batch
            else budget.bytes // WORST_ESCAPE
        )
        filled = plan.fill(given, room, budget.steps)
        if filled is None:
            return None
        budget.bytes -= filled[0]
        budget.steps -= filled[1]
        self.rendered[counted] += 1
        return plan, filled

    def render(
        self,
        reference: str | Served,
        given: Mapping[str, Any],
        budget: Budget,
        is_counted: bool = True,
        key: str | None = None,
        may_report: bool = True,
    ) -> Result | Deferred[Result]:
        """A file in memory renders at once, unless that would hold up the event loop.

        With `may_report`, a render that raises is a failure of the key's side of a canary.
        """
        prompt = self._prompts.get(reference) if isinstance(reference, str) else reference
        counted: Rendered | None = prompt
        if self._canaries and type(reference) is str and (canary := self._canaries.get(reference)):
            counted = canary.pick(key)
            prompt = counted.prompt
        if prompt is None or counted is None:
            render = partial(self.render, given=given, budget=budget, is_counted=is_counted)
            return then(self.find(str(reference)), render)
        reported_key = key if may_report and is_counted else None
        if not budget.has_many_values:
            size, steps, values = budget.bytes, budget.steps, budget.values
            budget.quick_steps = QUICK_STEPS
            try:
                rendered = prompt.render(given, budget)
            except TooSlow:
                budget.bytes, budget.steps, budget.values = size, steps, values
            except Exception:
                self._count_raised(counted, reported_key)
                raise
            else:
                self.rendered[counted] += is_counted
                return rendered
            finally:
                budget.quick_steps = UNLIMITED
        count = partial(self._count, counted, is_counted)
        count_raised = partial(self._count_raised, counted, reported_key)
        return _render_in_thread(prompt, given, budget, count, count_raised)

    def _count_raised(self, rendered: Rendered, key: str | None) -> None:
        if key is not None and isinstance(rendered, Arm):
            self.rendered[rendered] += 1
            self.raised.append((rendered, hash_of(rendered.split.salt, key)))

    def _count(self, rendered: Rendered, count: int) -> None:
        self.rendered[rendered] += count

    def take_rendered(self) -> list[tuple[Rendered, int]]:
        taken, self.rendered = self.rendered, defaultdict(int)
        # A copy, since a rendering in a thread may still hold the old dictionary.
        return [each for each in [*taken.items()] if each[1]]

    def complete(
        self, reference: str, name: str, typed: str, others: dict[str, str]
    ) -> list[str] | Deferred[list[str]]:
        def values(prompt: Served) -> list[str] | Deferred[list[str]]:
            argument = next((each for each in prompt.arguments if each.name == name), None)
            if argument is None:
                return []
            if isinstance(prompt, FunctionPrompt) and prompt.completer and not argument.choices:
                return partial(prompt.complete, prompt.completer, name, typed, others, self.limits)
            if len(argument.choices or argument.suggestions) > QUICK_STEPS:
                return InThread(partial(complete, argument, typed))
            return complete(argument, typed)

        return then(self.find(reference), values)

    def mark_changed(self) -> None:
        self.generation += 1
        self._notify_listeners()

    def use_snapshot(self, snapshot: Snapshot) -> None:
        before, self.snapshot = self.snapshot, snapshot
        for use in self.on_snapshot:
            use(snapshot)
        is_same_revision = (snapshot.revision, snapshot.stamp) == (before.revision, before.stamp)
        # A store's labels change within a revision when a damaged version is repaired.
        if is_same_revision and snapshot.labels is before.labels:
            # Watchers also want to know of a file that broke, though nothing served has changed.
            self._notify_listeners()
            return
        clashes = self.functions.keys() & snapshot.under(LATEST).keys()
        if self.is_open:
            for name in clashes - self._clashes:
                logger.error("%s. The function is served.", _clash(name))
        self._clashes = clashes
        self._prompts = {**snapshot.prompts, **self.functions}
        self._canaries = dict(self._canaries_in(snapshot))
        self.mark_changed()

    def _canaries_in(self, snapshot: Snapshot) -> Iterator[tuple[str, Canary[Served]]]:
        for label, candidates in snapshot.candidates.items():
            bases = snapshot.under(label)
            for name, candidate in candidates.items():
                # Replicas are not sent a damaged candidate either, so all keys get the base.
                if name in self.functions or isinstance(candidate.prompt, DamagedPrompt):
                    continue
                canary = Canary[Served](bases[name], candidate)
                yield f"{name}@{label}", canary
                if label == PRODUCTION:
                    yield name, canary

    def _notify_listeners(self) -> None:
        # A copy, since a program may add a prompt from any thread.
        for listener in [*self.listeners]:
            listener()


def _render_in_thread(
    prompt: Served,
    given: Mapping[str, Any],
    budget: Budget,
    count: Callable[[], None],
    count_raised: Callable[[], None],
) -> Deferred[Result]:
    def render() -> Any:
        try:
            with budget.for_thread() as own:
                rendered = prompt.render(given, own)
        except Exception:
            count_raised()
            raise
        count()
        return rendered

    async def call_function() -> Result:
        call: Deferred[Result] = await in_reader_thread(render)
        return await call()

    return call_function if isinstance(prompt, FunctionPrompt) else InThread(render)


def _clash(name: str) -> str:
    return f"A Python function and a prompt file are both named {name}; rename one of them"
