"""What a push sends: contents in parts, and a manifest. The server checks both."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from wsserver.errors import InvalidArguments
from wsserver.limits import Limits, exceeded
from wsserver.prompt.compiler import (
    CompiledPrompt,
    as_invalid_prompt,
    compile_prompt,
    digest_of,
    invalid_prompts,
)
from wsserver.prompt.files import File, Unreadable, inside_path, is_digest, reader_of
from wsserver.prompt.names import is_prompt_path, name_of
from wsserver.prompt.packing import Entry, Part, content_in, digests_in
from wsserver.prompt.problems import BrokenFile
from wsserver.sources.store import queries
from wsserver.sources.store.database import Database, Transaction

UPLOAD_LIFE_SECONDS = 3600
# Counted against the limit for each part, so that a flood of empty ones is bounded too.
PART_OVERHEAD = 128


@dataclass(frozen=True)
class PushedFolder:
    # Of every prompt, by name.
    digests: Mapping[str, str]
    # Compiled. It has at least those whose content the store lacks.
    new: Mapping[str, CompiledPrompt]


async def _stored_or_uploaded(transaction: Transaction, digests: set[str]) -> dict[str, bytes]:
    found = await queries.contents(transaction, digests)
    query = "SELECT digest, start, data FROM wanted JOIN wsserver_uploads USING (digest)"
    parts: dict[str, dict[int, bytes]] = defaultdict(dict)
    for digest, start, data in await queries.rows_for_digests(
        transaction, digests - found.keys(), query
    ):
        parts[digest][start] = data
    for digest in digests - found.keys():
        found[digest] = _assemble(digest, parts[digest])
    return found


def _assemble(digest: str, parts: dict[int, bytes]) -> bytes:
    whole, running = bytearray(), hashlib.sha256()
    while running.hexdigest() != digest:
        if not (part := parts.get(len(whole))):
            raise InvalidArguments(f"Invalid push: content {digest} has not been uploaded whole")
        whole += part
        running.update(part)
    return bytes(whole)


async def upload(transaction: Transaction, parts: Sequence[Part], limits: Limits) -> None:
    now = int(time.time())
    await transaction.rows("DELETE FROM wsserver_uploads WHERE expires < ?", now)
    await transaction.for_each(
        "INSERT INTO wsserver_uploads VALUES (?, ?, ?, ?) ON CONFLICT (digest, start) "
        "DO UPDATE SET expires = excluded.expires, data = excluded.data",
        # Sorted, so that two uploads lock their rows in one order.
        [(digest, start, now + UPLOAD_LIFE_SECONDS, data) for digest, start, data in sorted(parts)],
    )
    query = f"SELECT SUM(LENGTH(data) + {PART_OVERHEAD}) FROM wsserver_uploads"
    [(waiting,)] = await transaction.rows(query)
    if (waiting or 0) > limits.max_upload_bytes:
        raise exceeded(limits, "max_upload_bytes", "Too much has been uploaded and not yet pushed")


async def _take_manifest(transaction: Transaction, digest: str) -> bytes:
    """Read an uploaded manifest. It is kept a minute more, for a concurrent push of the same."""
    query = "UPDATE wsserver_uploads SET expires = ? WHERE digest = ?"
    await transaction.rows(query, int(time.time()) + 60, digest)
    return (await _stored_or_uploaded(transaction, {digest}))[digest]


async def read_manifest(database: Database, manifest: Any, limits: Limits) -> PushedFolder:
    """The prompts that a manifest lists, from contents that are stored or uploaded.

    A manifest too large for one message is uploaded like a file, and given by its digest.
    """
    if is_digest(manifest):
        async with database.writing() as transaction:
            uploaded = await _take_manifest(transaction, manifest)
        try:
            manifest = orjson.loads(uploaded)
        except orjson.JSONDecodeError:
            raise InvalidArguments("Invalid push: the manifest is not JSON") from None
    entries = await asyncio.to_thread(_by_name, manifest)
    digests = {name: entry["digest"] for name, entry in entries.items()}
    async with database.reading() as transaction:
        known = await queries.with_digests(transaction, digests.items())
        new = {name: entry for name, entry in entries.items() if name not in known}
        needed = {digest for entry in new.values() for digest in digests_in(entry)}
        data = await _stored_or_uploaded(transaction, needed)
    return PushedFolder(digests, await asyncio.to_thread(_compile, new, data, limits))


def compile_files(written: Mapping[str, Any], limits: Limits) -> PushedFolder:
    """The prompts of a whole folder that came in one message, for callers with no compiler."""
    files = {}
    for path, content in written.items():
        fields = content if isinstance(content, dict) else {"text": content}
        if (data := content_in(fields)) is None:
            raise InvalidArguments(f'Invalid push: {path} must be text, or have "base64"')
        files[path] = File(path, data)
    prompts: dict[str, CompiledPrompt] = {}
    for path in filter(is_prompt_path, sorted(files)):
        if (name := _name(path)) in prompts:
            raise _same_name(prompts[name].source.path, path)
        with as_invalid_prompt():
            prompts[name] = compile_prompt(name, files[path], reader_of(files), limits)
    if not prompts:
        raise InvalidArguments("Invalid push: it must list at least one prompt")
    return PushedFolder({name: prompt.digest for name, prompt in prompts.items()}, prompts)


def _same_name(first: str, second: str) -> InvalidArguments:
    return InvalidArguments(f"Invalid push: {first} and {second} share a name")


def _by_name(manifest: Any) -> dict[str, Entry]:
    if not isinstance(manifest, list) or not manifest:
        raise InvalidArguments("Invalid push: it must list at least one prompt")
    entries: dict[str, Entry] = {}
    for item in manifest:
        match item:
            case {"path": str(path), "source": source, "files": dict(files)} if all(
                map(is_digest, [source, *files.values()])
            ):
                name = _name(path)
            case _:
                raise InvalidArguments('Invalid push: a prompt needs "path", "source" and "files"')
        if name in entries:
            raise _same_name(entries[name]["path"], path)
        entries[name] = {**item, "digest": digest_of(source, files)}
    return dict(sorted(entries.items()))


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


def _compile(
    entries: Mapping[str, Entry], data: Mapping[str, bytes], limits: Limits
) -> dict[str, CompiledPrompt]:
    shared: dict[tuple[str, str], File] = {}
    prompts, problems = {}, []
    for name, entry in entries.items():
        for key in entry["files"].items() - shared.keys():
            shared[key] = File(key[0], data[key[1]])
        read = reader_of({path: shared[path, digest] for path, digest in entry["files"].items()})
        try:
            source = File(entry["path"], data[entry["source"]])
            prompts[name] = compile_prompt(name, source, read, limits)
        except BrokenFile as broken:
            problems.append(broken.problem)
            continue
        if prompts[name].digest != entry["digest"]:
            raise InvalidArguments(
                f"Invalid push: {name} lists a file that it does not use, or text with a byte "
                f"order mark or a carriage return"
            )
    if problems:
        raise invalid_prompts(problems)
    return prompts
