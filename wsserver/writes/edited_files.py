"""An edit of files that prompts share, which makes a new version of each prompt that has one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from wsserver.findings import finding
from wsserver.limits import Limits, exceeded
from wsserver.prompt.compiler import invalid_prompts, served_file
from wsserver.prompt.files import File
from wsserver.prompt.model import DamagedPrompt, FilePrompt
from wsserver.prompt.names import LATEST
from wsserver.prompt.problems import BrokenFile, Problem
from wsserver.sources.store import queries
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.pushes import Compiler, each_in_thread
from wsserver.tasks import paced

# One mistake in a partial can break every prompt.
MAX_PROBLEMS = 20


class User(NamedTuple):
    """A version that has a shared file, and the label at which it was found."""

    prompt: FilePrompt
    label: str


@dataclass(frozen=True)
class FileEdit:
    files: Mapping[str, File]
    # By path: the digests of the copies that its author started from, if they said.
    replaces: Mapping[str, Collection[str]]
    # Of the snapshot that `users` were found in.
    revision: int
    users: Sequence[User]
    # By name, those that the edit changes.
    rebuilt: Mapping[str, FilePrompt]


def copy_held_by(prompt: FilePrompt, path: str) -> File | None:
    """One prompt can include another's own file."""
    if isinstance(prompt, DamagedPrompt):
        return None
    return prompt.source if prompt.source.path == path else prompt.dependencies.get(path)


def users_of(paths: Collection[str], served: Mapping[str, Mapping[str, FilePrompt]]) -> list[User]:
    """`served` is by label. Each prompt is taken from the last label that has it."""
    found = {
        name: User(prompt, label)
        for label, prompts in served.items()
        for name, prompt in prompts.items()
    }
    return [
        found[name]
        for name in sorted(found)
        if any(copy_held_by(found[name].prompt, path) for path in paths)
    ]


async def rebuild(
    prompts: Sequence[FilePrompt],
    files: Mapping[str, File],
    served: Sequence[Mapping[str, FilePrompt]],
    limits: Limits,
) -> dict[str, FilePrompt]:
    """Those that change, by name. A file that one of them comes to include is found in `served`."""
    if len(prompts) > limits.max_push_prompts:
        raise exceeded(limits, "max_push_prompts", f"This edit changes {len(prompts):,} prompts")
    compiler, find = Compiler(limits), cache(partial(served_file, served=served))
    rebuilt: dict[str, FilePrompt] = {}
    problems: list[Problem] = []

    def compile_one(prompt: FilePrompt) -> None:
        def read(path: str) -> File:
            return files.get(path) or prompt.dependencies.get(path) or find(path)

        name, source = prompt.name, files.get(prompt.source.path, prompt.source)
        try:
            rebuilt[name] = compiler.check(name, source, read)
        except BrokenFile as broken:
            problems.append(replace(broken.problem, message=f"in {name}, {broken.problem.message}"))

    def changing() -> Iterator[FilePrompt]:
        for prompt in prompts:
            if len(problems) < MAX_PROBLEMS and any(_other_copies(prompt, files)):
                yield prompt

    await each_in_thread(changing(), compile_one)
    if problems:
        raise invalid_prompts(problems)
    return rebuilt


async def move_users(commit: Commit, edit: FileEdit, label: str) -> None:
    """Make the new versions, and move `label` to them."""
    commit.pushed_to, commit.pushed = label, {*commit.pushed, *edit.rebuilt}
    await _check_none_has_moved(commit, edit, label)
    digests = {name: prompt.digest async for name, prompt in paced(edit.rebuilt.items())}
    known = await commit.find_and_repair(digests, edit.rebuilt)
    async for before, _ in paced(edit.users):
        name = before.name
        for copy in _other_copies(before, edit.files):
            if copy.path in edit.replaces and copy.digest not in edit.replaces[copy.path]:
                why = f"its copy of {copy.path} is not the one that this edit started from"
                commit.findings.append(finding("conflict", name, label, why))
        if name in edit.rebuilt and not (label == LATEST and name in known):
            commit.knowingly_replaced.add((name, label))
            parents = [before.version] if before.version else None
            version = known.get(name) or commit.create(
                edit.rebuilt[name], is_unpushed=True, parents=parents
            )
            commit.move(name, label, version)
            commit.made_from[name] = before.version


async def _check_none_has_moved(commit: Commit, edit: FileEdit, label: str) -> None:
    """The versions were compiled before the lock was taken, so another write may be between."""
    digests = {path: file.digest for path, file in edit.files.items()}
    holders = await queries.with_other_copies(commit.transaction, label, digests)
    keys = {(user.prompt.name, each) for user in edit.users for each in (label, user.label)}
    async for version in paced(holders):
        has_other = any(digests.get(path, digest) != digest for path, digest in version.files())
        if has_other and version.name.startswith(commit.options.prefixes):
            keys.add((version.name, label))
    await commit.load({name for name, _ in keys} - commit.created.keys())
    moved = [key async for key in paced(keys) if commit.label(*key).revision > edit.revision]
    commit.findings += await commit.conflicts(edit.revision, sorted(moved))


def _other_copies(prompt: FilePrompt, files: Mapping[str, File]) -> Iterator[File]:
    for path, file in files.items():
        if (copy := copy_held_by(prompt, path)) and copy.digest != file.digest:
            yield copy
