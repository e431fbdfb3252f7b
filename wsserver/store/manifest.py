"""Checks what a push says it holds. Nothing that a client sends is taken on trust."""

import asyncio
from collections.abc import Mapping
from typing import Any

import orjson

from wsserver.errors import InvalidArguments
from wsserver.limits import Limits
from wsserver.registry.drafts import invalid_prompts, refusing_broken_files
from wsserver.registry.files import File, Unreadable, inside_path, is_digest, reader_of
from wsserver.registry.names import is_prompt_path, name_of
from wsserver.registry.packing import Entry, digests_in
from wsserver.registry.parts import content_in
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


def compile_files(written: Mapping[str, Any], limits: Limits) -> dict[str, FilePrompt]:
    """The prompts of a whole folder that came in one message, for callers with no compiler."""
    files = {}
    for path, content in written.items():
        fields = content if isinstance(content, dict) else {"text": content}
        if (data := content_in(fields)) is None:
            raise InvalidArguments(f'Invalid push: {path} must be text, or have "base64"')
        files[path] = File(path, data)
    prompts: dict[str, FilePrompt] = {}
    for path in filter(is_prompt_path, sorted(files)):
        if (name := _name(path)) in prompts:
            raise _same_name(prompts[name].source.path, path)
        with refusing_broken_files():
            prompts[name] = compile_prompt(name, files[path], reader_of(files), limits)
    if not prompts:
        raise InvalidArguments("Invalid push: it must list at least one prompt")
    return prompts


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
