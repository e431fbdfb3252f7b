"""A local copy of what a label serves, which renders with the server's own code."""

import asyncio
import builtins
import os
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from wsserver.client.bundle import Unconnected, read_bundle
from wsserver.client.reporting import Reporter
from wsserver.client.state import State, can_render
from wsserver.client.typos import warn_about_typos
from wsserver.client.watch import Watch
from wsserver.errors import InvalidArguments, InvalidPrompt, NotFound, SetupError, WsserverError
from wsserver.limits import Budget
from wsserver.prompt.bundle import BundledPrompt
from wsserver.prompt.canary import Arm, Key, as_key
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import label_in
from wsserver.prompt.packing import PackedPrompt
from wsserver.prompt.plan import WORST_ESCAPE
from wsserver.prompt.problems import BrokenFile
from wsserver.prompt.program import RunnablePrompt
from wsserver.prompt.trees import PYTHON
from wsserver.prompt.values import as_json_arguments

LIVE_WAIT_SECONDS = 3.0
# It polls, since being live also goes by the clock, and the waiter may be in any thread or loop.
POLL_SECONDS = 0.005


class Replica:
    """Made by `client.replica()` or `from_bundle`. Any thread may use it, also once closed."""

    def __init__(self, watch: Watch | Unconnected, reporter: Reporter) -> None:
        self._watch = watch
        self._reporter = reporter

    @property
    def label(self) -> str:
        return self._watch.label

    @property
    def revision(self) -> int:
        return self._watch.state.revision

    @property
    def is_live(self) -> bool:
        """If true, it holds every change that was made over 10 seconds ago."""
        return self._watch.staleness() is None

    @property
    def stale_since(self) -> datetime | None:
        """When the replica was last known to be current, or None while it is live."""
        stale = self._watch.staleness()
        return datetime.fromtimestamp(stale.since, UTC) if stale else None

    @property
    def stale_reason(self) -> str | None:
        """Why it is not live, for people, or None while it is."""
        stale = self._watch.staleness()
        return stale.reason if stale else None

    @property
    def needs_server(self) -> builtins.list[str]:
        """The prompts that it knows of and cannot render, by name. `client.get` may."""
        state = self._watch.state
        # A withheld candidate has its version after its name, and its base is rendered.
        absent = [name for name in state.held_back if "@" not in name and name not in state.prompts]
        return sorted(absent + [name for name, it in state.prompts.items() if not can_render(it)])

    def render(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, key: Key | None = None
    ) -> Result:
        """Raises NotFound, InvalidArguments or LimitExceeded, as `client.get` would."""
        given = as_json_arguments(arguments)
        key = None if key is None else as_key(key)
        state = self._watch.state
        prompt = state.prompts.get(name)
        label: str | None = self._watch.label
        if type(prompt) is not PackedPrompt:
            prompt, label = self._find(state, name), label_in(name) if "@" in name else label
        counted: Prompt | Arm[Prompt] = prompt
        if state.canaries and label and (canary := state.canaries.get(prompt.name)):
            counted = arm = canary.pick(key)
            prompt = arm.prompt
        try:
            compiled, limits = prompt.compiled or self._compile(prompt), state.limits
            plan = compiled.plan or compiled.make_plan()
            filled = plan.fill(
                given, limits.max_render_bytes // WORST_ESCAPE, limits.max_loop_steps
            )
            result = plan.result_of(filled) if filled else compiled.render(given, Budget(limits))
        except Exception:
            if key is not None and isinstance(counted, Arm):
                self._reporter.add_raised(counted, self.label, key)
            raise
        self._reporter.rendered[counted] += 1
        result.label = label
        result.key = key
        if result.ignored or result.missing:
            warn_about_typos(result)
        return result

    def list(self) -> list[Prompt]:
        """Every prompt, by name."""
        return sorted(self._watch.state.prompts.values(), key=lambda prompt: prompt.name)

    async def when_live(self, *, timeout: float = LIVE_WAIT_SECONDS) -> bool:
        """Wait until it is live, as after a start from a fallback. Returns whether it is."""
        for pause in self._pauses_until_live(timeout):
            await asyncio.sleep(pause)
        return self.is_live

    def when_live_blocking(self, *, timeout: float = LIVE_WAIT_SECONDS) -> bool:
        """`when_live`, for the replica of a blocking client."""
        if isinstance(self._watch, Watch) and self._watch.runs_in_this_thread():
            raise SetupError("This would block the replica's own event loop; await when_live()")
        for pause in self._pauses_until_live(timeout):
            time.sleep(pause)
        return self.is_live

    def close(self) -> None:
        """Stop following the server. Closing the client does this too."""
        self._watch.stop()

    def _pauses_until_live(self, timeout: float) -> Iterator[float]:
        watch, end = self._watch, time.monotonic() + timeout
        while isinstance(watch, Watch) and not (self.is_live or watch.failure):
            if time.monotonic() >= end:
                return
            yield POLL_SECONDS

    def _compile(self, prompt: PackedPrompt | BundledPrompt) -> RunnablePrompt:
        if isinstance(prompt, BundledPrompt):
            return prompt.compile()
        assert isinstance(self._watch, Watch)
        try:
            return prompt.compile()
        except BrokenFile as broken:
            reason = prompt.why_uncompilable(broken)
        self._watch.note_uncompilable(prompt.name, reason)
        raise InvalidPrompt(reason)

    def _find(self, state: State, reference: str) -> PackedPrompt | BundledPrompt:
        name, at, selector = reference.partition("@")
        prompt = state.prompts.get(name)
        if prompt is None and name in state.held_back:
            raise InvalidPrompt(state.held_back[name])
        if prompt is None:
            raise NotFound(f"Unknown prompt: {name}")
        if not can_render(prompt):
            raise _needs_server(prompt)
        candidate = state.candidates[name].prompt if name in state.candidates else None
        if isinstance(candidate, PackedPrompt) and selector == str(candidate.version):
            return candidate
        if at and selector not in (self.label, str(prompt.version)):
            raise NotFound(
                f"Unknown label: this replica holds only {self.label}; "
                f"use client.get for {reference}"
            )
        return prompt


def from_bundle(path: str | os.PathLike[str], *, label: str | None = None) -> Replica:
    """A replica with no connection, of a file that `wsserver bundle` made. It is never live.

    Raises SetupError for a file that cannot be used, or is of another label than `label`.
    """
    bundle = read_bundle(path, label)
    return Replica(Unconnected(bundle.label, bundle.state), Reporter())


def _needs_server(prompt: Prompt) -> WsserverError:
    if isinstance(prompt, BundledPrompt) and PYTHON not in prompt.needs:
        return InvalidPrompt(
            f"{prompt.name} needs {', '.join(prompt.needs)}, which this release of wsserver "
            f"lacks; upgrade it, or use client.get"
        )
    return InvalidArguments(
        f"{prompt.name} is a Python function, which only the server can run; use client.get"
    )
