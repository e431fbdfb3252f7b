"""Checks what a push says it holds. Nothing that a client sends is taken on trust."""

import asyncio
from collections.abc import Mapping
from typing import Any

import orjson

from wsserver.errors import InvalidArguments
from wsserver.limits import Limits
from wsserver.registry.drafts import invalid_prompts
from wsserver.registry.files import File, Unreadable, inside_path, is_digest, reader_of
from wsserver.registry.names import is_prompt_path, name_of
from wsserver.registry.packing import Entry, digests_in
from wsserver.registry.problems import BrokenFile
from wsserver.registry.prompt import FilePrompt, compile_prompt, digest_of
from wsserver.store import contents, records
from wsserver.store.database import Database


async def validate(
    database: Database, manifest: Any, limits: Limits
) -> tuple[dict[str, str], dict[str, FilePrompt]]:
    """The digest of each prompt by name, and those among them that are new, compiled.

    A manifest too large for one message is uploaded like a file, and given by its digest.
    """
    if is_digest(manifest):
        async with database.writing() as transaction:
            uploaded = await contents.take_manifest(transaction, manifest)
        try:
            manifest = orjson.loads(uploaded)
        except orjson.JSONDecodeError:
            raise InvalidArguments("Invalid push: the manifest is not JSON") from None
    entries = await asyncio.to_thread(_by_name, manifest)
    digests = {name: entry["digest"] for name, entry in entries.items()}
    async with database.reading() as transaction:
        known = await records.with_digests(transaction, digests.items())
        new = {name: entry for name, entry in entries.items() if name not in known}
        needed = {digest for entry in new.values() for digest in digests_in(entry)}
        data = await contents.stored_or_uploaded(transaction, needed)
    return digests, await asyncio.to_thread(_compile, new, data, limits)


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
            raise InvalidArguments(f"Invalid push: {entries[name]['path']} and {path} share a name")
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
) -> dict[str, FilePrompt]:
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
