"""Turns a folder into snapshots, compiling again only what changed."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.registry.disk import Disk
from wsserver.registry.files import File, Unreadable
from wsserver.registry.names import SUFFIX, name_of
from wsserver.registry.problems import BrokenFile, Problem
from wsserver.registry.prompt import FilePrompt, compile_prompt
from wsserver.registry.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class _Entry:
    """The outcome of compiling one prompt file."""

    # The last good one, if the file is now broken.
    prompt: FilePrompt | None
    problems: tuple[Problem, ...]
    # Each path that the compiler asked for, with the file or why there was none.
    inputs: dict[str, File | str]


class Folder:
    def __init__(self, root: Path, limits: Limits) -> None:
        self.root = root
        self._limits = limits
        self._disk: Disk | None = None
        self._entries: dict[str, _Entry] = {}
        self._snapshot = Snapshot(stamp=secrets.token_hex(8))
        self.prompts: dict[str, FilePrompt] = {}

    def load(self, touched: Iterable[str] = ()) -> Snapshot:
        """The folder as it is now. This blocks, and raises SetupError if there is no folder."""
        disk = Disk(self.root, self._limits, self._disk)
        for path in touched:
            disk.forget(path)
        try:
            paths = sorted(disk.prompt_paths())
        except OSError as error:
            raise SetupError(f"Cannot read the folder {self.root}: {error.strerror}") from None
        self._disk = disk
        self._entries = {path: self._entry(path, disk) for path in paths}

        prompts, clashes = self._by_name()
        problems = {problem for entry in self._entries.values() for problem in entry.problems}
        before = self._snapshot
        changed = prompts.keys() != before.prompts.keys() or any(
            prompt.digest != before.prompts[name].digest for name, prompt in prompts.items()
        )
        everything_wrong = tuple(sorted({*problems, *clashes, *disk.problems}))
        self.prompts = prompts
        self._snapshot = Snapshot(
            prompts, everything_wrong, before.revision + changed, before.stamp
        )
        return self._snapshot

    def _entry(self, path: str, disk: Disk) -> _Entry:
        known = self._entries.get(path)
        if known and all(_attempt(disk, asked) == got for asked, got in known.inputs.items()):
            return known
        inputs: dict[str, File | str] = {}

        def read(asked: str) -> File:
            got = inputs[asked] = _attempt(disk, asked)
            if isinstance(got, str):
                raise Unreadable(got)
            return got

        try:
            name = name_of(path)
        except ValueError as reason:
            return _Entry(None, (Problem(path, 1, f"{reason}; rename the file"),), inputs)
        try:
            prompt = compile_prompt(name, read(path), read, self._limits)
        except Unreadable as reason:
            problem = Problem(path, 1, f"cannot read the file: {reason}")
        except BrokenFile as broken:
            problem = broken.problem
            if problem.file != path:
                problem = replace(problem, message=f"{problem.message} (included by {path})")
        else:
            return _Entry(prompt, prompt.warnings, inputs)
        return _Entry(known.prompt if known else None, (problem,), inputs)

    def _by_name(self) -> tuple[dict[str, FilePrompt], list[Problem]]:
        prompts: dict[str, FilePrompt] = {}
        clashes = []
        for entry in self._entries.values():
            if (prompt := entry.prompt) is None:
                continue
            if (rival := prompts.setdefault(prompt.name, prompt)) is not prompt:
                loser, winner = sorted((prompt, rival), key=self._claim_to_name)
                prompts[prompt.name] = winner
                message = f"'{winner.source.path}' is also named '{prompt.name}'; rename one"
                clashes.append(Problem(loser.source.path, 1, message))
        return prompts, clashes

    def _claim_to_name(self, prompt: FilePrompt) -> tuple[bool, bool]:
        """A new file never displaces the one being served; otherwise the exact name wins."""
        served = self._snapshot.prompts.get(prompt.name)
        path = prompt.source.path
        return served is not None and served.source.path == path, path == prompt.name + SUFFIX


def _attempt(disk: Disk, path: str) -> File | str:
    try:
        return disk.read(path)
    except Unreadable as reason:
        return str(reason)
