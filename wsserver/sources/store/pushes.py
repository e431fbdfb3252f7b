"""Turns what a push sends, a manifest or a whole folder, into checked prompts."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from time import monotonic
from typing import Any

from wsserver.db.database import Database, Lane, Transaction
from wsserver.errors import InvalidArguments
from wsserver.limits import Limits, exceeded
from wsserver.prompt.compiler import (
    CompiledPrompt,
    as_invalid_prompt,
    compile_prompt,
    digest_of,
    invalid_prompts,
)
from wsserver.prompt.files import File, Reader, Unreadable, inside_path, is_digest, reader_of
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import is_prompt_path, name_of
from wsserver.prompt.packing import Entry, content_in, files_of
from wsserver.prompt.problems import BrokenFile, Problem
from wsserver.sources.store import queries, uploads
from wsserver.sources.store.cache import SharedFiles
from wsserver.sources.store.checked import CheckedPrompts
from wsserver.sources.store.manifest import decode_manifest
from wsserver.sources.store.uploads import Reach
from wsserver.sources.store.version import damage_in
from wsserver.tasks import paced

# What a manifest may hold, for each prompt that a push may have.
MANIFEST_VALUES_PER_PROMPT = 25
MANIFEST_BYTES_PER_PROMPT = 1024
# The text of the compiled prompts that are kept. Compiled, it can take fifty times as much.
KEPT_TEXT_BYTES = 2 * 1024 * 1024
_KEPT_OVERHEAD = 1024
# A thread cannot be cancelled, so it is given no more than this much work at a time.
THREAD_SECONDS = 0.1

# Says whether a prompt, by name, is part of the push. It raises for one that is not allowed.
Selector = Callable[[str], bool]


@dataclass(frozen=True)
class PushedFolder:
    # Of every prompt, by name.
    digests: Mapping[str, str]
    # It has at least those that the store lacks, or holds damaged.
    new: Mapping[str, FilePrompt]
    # Those that are just as the folder pulled them, as a pull record has them.
    as_pulled: frozenset[str] = frozenset()
    # By name: the paths of its files that are just as they were pulled from another label.
    borrowed: Mapping[str, list[str]] = field(default_factory=dict)


class Compiler:
    """Compiles to check, and gives back only what is stored.

    A partial stays compiled while a compiled prompt uses it, so one is kept for each recent set.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._kept: OrderedDict[frozenset[File], tuple[CompiledPrompt, int]] = OrderedDict()
        self._kept_bytes = 0

    def check(self, name: str, source: File, read: Reader) -> FilePrompt:
        prompt = compile_prompt(name, source, read, self._limits)
        if used := frozenset(prompt.dependencies.values()):
            size = _KEPT_OVERHEAD + sum(len(file.data) for file in files_of(prompt) if file.is_text)
            self._kept_bytes += size - self._kept.pop(used, (None, 0))[1]
            self._kept[used] = prompt, size
            while self._kept_bytes > KEPT_TEXT_BYTES and len(self._kept) > 1:
                self._kept_bytes -= self._kept.popitem(last=False)[1][1]
        return FilePrompt(**{each.name: getattr(prompt, each.name) for each in fields(FilePrompt)})


async def read_manifest(
    database: Database,
    shared: SharedFiles,
    checked: CheckedPrompts,
    manifest: Any,
    is_wanted: Selector,
    reach: Reach,
    limits: Limits,
    is_dry_run: bool,
) -> PushedFolder:
    """The prompts that a manifest lists, from contents that are in memory, stored or uploaded.

    A manifest too large for one message is uploaded like a file, and given by its digest.
    """
    if is_digest(manifest):
        manifest = await _uploaded_manifest(database, manifest, reach, limits)
    if not isinstance(manifest, list):
        raise _no_prompts()
    _check_count(len(manifest), limits)
    entries = await asyncio.to_thread(_by_name, manifest, is_wanted)
    _check_count(len(entries), limits)
    digests = {name: entry["digest"] async for name, entry in paced(entries.items())}
    async with database.reading(Lane.PUSHES) as transaction:
        await queries.head(transaction)
        known = await queries.with_digests(transaction, digests.items())
        damaged = {name for name, _ in await damage_in(transaction, known.values())}
        new = {name: each for name, each in entries.items() if name in damaged or name not in known}
        files = await _files_for(transaction, shared, new.values(), reach, limits)
    # After a dry run, the push may not come for some time.
    if not is_dry_run and (uploaded := {key[1] for key in files if key[1] not in reach}):
        await database.write(
            Lane.WRITES, lambda writing: uploads.expire_soon(writing, uploaded, reach.prefixes)
        )
    # Any number of prompts can name one upload, and each is compiled and described.
    size = sum(len(files[each["path"], each["source"]].data) for each in new.values())
    if size > limits.max_upload_bytes:
        raise exceeded(limits, "max_upload_bytes", "The new prompts of this push are too large")
    as_pulled = frozenset(f"{e['digest']} {n}" for n, e in entries.items() if e.get("pulled"))
    prompts = {
        n: found async for n, entry in paced(new.items()) if (found := checked.find(n, entry))
    }
    compiled = await _compile({n: e for n, e in new.items() if n not in prompts}, files, limits)
    await checked.keep(compiled.values())
    prompts |= compiled
    digests |= {name: prompt.digest async for name, prompt in paced(prompts.items())}
    borrowed = {name: each["borrowed"] for name, each in entries.items() if "borrowed" in each}
    return PushedFolder(digests, prompts, as_pulled, borrowed)


async def read_files(
    written: Mapping[str, Any], is_wanted: Selector, limits: Limits
) -> PushedFolder:
    """The prompts of a whole folder that came in one message, for callers with no compiler."""
    paths = [
        path async for path in paced(written) if is_prompt_path(path) and is_wanted(_name(path))
    ]
    _check_count(len(paths), limits)
    files: dict[str, File] = {}
    prompts: dict[str, FilePrompt] = {}
    compiler = Compiler(limits)

    def read(path: str) -> None:
        content = written[path]
        if (
            data := content_in(content if isinstance(content, dict) else {"text": content})
        ) is None:
            raise InvalidArguments(f'Invalid push: {path} must be text, or have "base64"')
        files[path] = File(path, data)

    def compile_one(path: str) -> None:
        if (name := _name(path)) in prompts:
            raise _same_name(prompts[name].source.path, path)
        with as_invalid_prompt():
            prompts[name] = compiler.check(name, files[path], reader_of(files))

    await each_in_thread(written, read)
    await each_in_thread(sorted(paths), compile_one)
    return PushedFolder({name: prompt.digest for name, prompt in prompts.items()}, prompts)


async def _uploaded_manifest(
    database: Database, digest: str, reach: Reach, limits: Limits
) -> object:
    too_large = exceeded(limits, "max_push_prompts", "This push lists too many prompts and files")
    most_bytes = MANIFEST_BYTES_PER_PROMPT * limits.max_push_prompts
    most_values = MANIFEST_VALUES_PER_PROMPT * limits.max_push_prompts
    await database.write(
        Lane.WRITES, lambda writing: uploads.expire_soon(writing, [digest], reach.prefixes)
    )
    async with database.reading(Lane.PUSHES) as transaction:
        found = await uploads.stored_or_uploaded(
            transaction, [digest], reach, most_bytes, too_large
        )
    return await asyncio.to_thread(decode_manifest, found[digest], most_values, too_large)


async def _files_for(
    transaction: Transaction,
    shared: SharedFiles,
    entries: Iterable[Entry],
    reach: Reach,
    limits: Limits,
) -> dict[tuple[str, str], File]:
    """Each file by its path and digest. They join `shared`, so the follower need not read them."""
    files, absent, needed = {}, set(), set()
    async for entry in paced(entries):
        async for key in paced([(entry["path"], entry["source"]), *entry["files"].items()]):
            if key[1] in reach and (file := shared.get(key)):
                files[key] = file
            else:
                absent.add(key)
                needed.add(key[1])
    limit = max("max_file_bytes", "max_attachment_bytes", key=lambda name: getattr(limits, name))
    too_large = exceeded(limits, limit, "A file of this push is too large")
    data = await uploads.stored_or_uploaded(
        transaction, needed, reach, getattr(limits, limit), too_large
    )
    # So that a content with many paths is decoded and hashed once.
    first: dict[str, File] = {}

    def make(key: tuple[str, str]) -> None:
        path, digest = key
        file = first[digest].at(path) if digest in first else File(path, data[digest])
        if file.digest != digest:
            raise _not_as_listed(path)
        files[key] = shared[key] = first[digest] = file

    await each_in_thread(absent, make)
    return files


async def _compile(
    entries: Mapping[str, Entry], files: Mapping[tuple[str, str], File], limits: Limits
) -> dict[str, FilePrompt]:
    prompts: dict[str, FilePrompt] = {}
    problems: list[Problem] = []
    compiler = Compiler(limits)

    def compile_one(name: str) -> None:
        entry = entries[name]
        read = reader_of({path: files[path, digest] for path, digest in entry["files"].items()})
        try:
            prompts[name] = compiler.check(name, files[entry["path"], entry["source"]], read)
        except BrokenFile as broken:
            problems.append(broken.problem)
            return
        if prompts[name].dependencies.keys() != entry["files"].keys():
            raise InvalidArguments(f"Invalid push: {name} lists a file that it does not use")

    await each_in_thread(entries, compile_one)
    if problems:
        raise invalid_prompts(problems)
    return prompts


async def each_in_thread(items: Iterable[Any], work: Callable[[Any], None]) -> None:
    remaining = iter(items)

    def is_done_after_a_while() -> bool:
        pause_at = monotonic() + THREAD_SECONDS
        for item in remaining:
            work(item)
            if monotonic() > pause_at:
                return False
        return True

    while not await asyncio.to_thread(is_done_after_a_while):
        pass


def _by_name(manifest: list[Any], is_wanted: Selector) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for item in manifest:
        match item:
            case {"path": str(path), "source": source, "files": dict(files)} if all(
                is_digest(each) for each in (source, *files.values())
            ):
                name = _name(path)
            case _:
                raise InvalidArguments('Invalid push: a prompt needs "path", "source" and "files"')
        paths = item.get("borrowed", [])
        if not (isinstance(paths, list) and all(isinstance(each, str) for each in paths)):
            raise InvalidArguments('Invalid push: "borrowed" is a list of paths')
        if name in entries:
            raise _same_name(entries[name]["path"], path)
        # Only compiling tells which of the two it is, so the client's word spares that.
        is_changed = item.get("digest") == (changed := digest_of(source, files, True))
        entries[name] = {**item, "digest": changed if is_changed else digest_of(source, files)}
    return {name: entries[name] for name in sorted(entries) if is_wanted(name)}


def _name(path: str) -> str:
    try:
        name = name_of(path)
        # Blanks of other kinds are fine in a file's name, but not in a path that a template writes.
        plain = " ".join(path.split())
        if not is_prompt_path(path) or inside_path(plain) != plain:
            raise ValueError("it is not the path of a prompt")
    except (ValueError, Unreadable) as reason:
        raise InvalidArguments(f"Invalid push: {path}: {reason}") from None
    return name


def _check_count(count: int, limits: Limits) -> None:
    if count == 0:
        raise _no_prompts()
    if count > limits.max_push_prompts:
        raise exceeded(limits, "max_push_prompts", f"This push has {count:,} prompts")


def _no_prompts() -> InvalidArguments:
    return InvalidArguments("Invalid push: it must list at least one prompt")


def _same_name(first: str, second: str) -> InvalidArguments:
    return InvalidArguments(f"Invalid push: {first} and {second} share a name")


def _not_as_listed(path: str) -> InvalidArguments:
    return InvalidArguments(
        f"Invalid push: {path} is text with a byte order mark or a carriage return"
    )
