"""A config's `prompts`: finds each one's text, and the messages in it."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import orjson

from wsserver.formats.promptfoo import documents
from wsserver.formats.promptfoo.documents import listed, pairs_under, place_of
from wsserver.formats.promptfoo.files import DATA_SUFFIXES, Files, is_code, is_reference
from wsserver.prompt.csv_rows import rows_in
from wsserver.prompt.files import File
from wsserver.prompt.problems import BrokenFile, Location, Problem

ROLES = ("system", "developer", "user", "assistant")
_SUFFIXES = (".txt", ".md", ".j2", ".jsonl", ".csv", *DATA_SUFFIXES)
_SEPARATOR = re.compile(r"^[^\S\n]*+---[^\S\n]*+$", re.MULTILINE)
_OF_A_SERVICE = re.compile(r"(?:langfuse|portkey|helicone)://")
# How a chat in JSON takes a value that may hold quotes.
_DUMPED = re.compile(r"(?<=:)\s*+\{\{([^{}|\"]++)\|\s*+dump\s*+(?:\|\s*+safe\s*+)?\}\}")
_PICTURE = re.compile(r"(?:data:[\w/+.-]++;base64,)?\{\{\s*+(\w++)\s*+\}\}")
_OPEN_TAG = re.compile(r"\{\{[^{}\n]*+$|\{%[^%\n]*+$|\{#[^#\n]*+$", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    at: Location
    text: str = ""
    # What to name it after, if it has a label or a file.
    title: str = ""
    # What a `prompts` filter can call it.
    labels: tuple[str, ...] = ()
    config: dict[str, Any] = field(default_factory=dict)


class Part(NamedTuple):
    role: str
    # A template, or for a picture the name of its variable.
    text: str
    is_picture: bool = False


def sources_in(prompts: Any, files: Files, at: Location) -> Iterator[Source | Problem]:
    if isinstance(prompts, dict):
        prompts = [{"raw": raw, "label": label} for raw, label in prompts.items()]
    for entry in listed(prompts):
        try:
            yield from _sources(entry, files, place_of(entry, at))
        except BrokenFile as broken:
            yield broken.problem


def _sources(entry: Any, files: Files, at: Location) -> Iterator[Source | Problem]:
    fields = entry if isinstance(entry, dict) else {"raw": entry}
    raw, label = fields.get("raw") or fields.get("id"), str(fields.get("label") or "")
    if not isinstance(raw, str):
        raise at.error("a prompt is text, a file://, or has a 'raw' or an 'id' that is")
    known_as = str(fields.get("id") or "")
    title = label or (known_as if known_as != raw else "")
    source = Source(at, raw, title, (label or raw, known_as), pairs_under(fields, "config", at))
    if _OF_A_SERVICE.match(raw):
        raise at.error("the prompt is kept by another service; export it from there")
    is_bare_path = not re.search(r"\s|\{\{", raw) and (raw.endswith(_SUFFIXES) or is_code(raw))
    if not (is_reference(raw) or is_bare_path or raw.startswith("exec:")):
        yield source
        return
    for file in files.matching(raw, at):
        stem = posixpath.splitext(posixpath.basename(file.path))[0]
        named = f"{label}: {file.path}" if label and "*" in raw else label
        labels = (named or f"{file.path}: ", known_as)
        try:
            yield from _in_file(
                file,
                replace(source, at=files.top_of(file), title=title or stem, labels=labels),
                files,
            )
        except BrokenFile as broken:
            yield broken.problem


def _in_file(file: File, source: Source, files: Files) -> Iterator[Source]:
    text, top = file.text(), source.at
    if file.suffix not in _SUFFIXES:
        raise top.error(f"promptfoo reads prompts only from {', '.join(_SUFFIXES)} and code")
    if file.suffix == ".csv":
        rows = [*rows_in(text, "," if "," in text else "\0", top)]
        heading = rows.pop(0)[1] if rows and "prompt" in rows[0][1] else ["prompt"]
        for line, row in rows:
            cells = dict(zip(heading, map(str.strip, row), strict=False))
            label = cells.get("label")
            found = replace(source, at=Location(top.file, line), text=cells.get("prompt", ""))
            yield replace(found, title=label, labels=(label,)) if label else found
    elif file.suffix in (".txt", ".jsonl"):
        line = 1
        for piece in _SEPARATOR.split(text) if file.suffix == ".txt" else text.splitlines(True):
            if piece.strip():
                start = line + piece[: -len(piece.lstrip())].count("\n")
                yield replace(source, at=Location(top.file, start), text=piece.strip())
            line += piece.count("\n")
    else:
        data = None
        # One that is no data until it has been filled in stays a template.
        with suppress(BrokenFile):
            data = files.data_in(file)
        if isinstance(data, list | dict):
            text = orjson.dumps(files.loaded(files.expanded(data, top), top)).decode()
        yield replace(source, text=text)


def messages_in(source: Source) -> list[Part] | None:
    """None if the prompt is plain text. Raises BrokenFile."""
    text, at = source.text.strip(), source.at
    if not text:
        raise at.error("the prompt has no text")
    try:
        is_yaml = text.startswith("- role:")
        chat = (
            documents.parse(text, at) if is_yaml else orjson.loads(_DUMPED.sub(r'"{{\1}}"', text))
        )
    except orjson.JSONDecodeError:
        if text.startswith("[") and '"role"' in text:
            raise at.error(
                "its messages are not valid JSON until they are filled in; write them with "
                "<!-- role: ... --> markers, which can stand inside a loop"
            ) from None
        return None
    if not isinstance(chat, list | dict):
        return None
    return [part for n, each in enumerate(listed(chat), 1) for part in _parts(each, n, at)]


def _parts(message: Any, number: int, at: Location) -> Iterator[Part]:
    match message:
        case {"role": role, "content": str() | list() as content, **rest} if role in ROLES:
            if rest:
                raise at.error(
                    f"message {number} has '{next(iter(rest))!s:.60}', which we cannot write"
                )
        case _:
            raise at.error(f"item {number} needs a 'content', and a 'role' of {', '.join(ROLES)}")
    for part in listed(content):
        match part:
            case str(text) | {"type": "text" | "input_text", "text": str(text)}:
                if is_reference(text):
                    raise at.error(f"message {number} names code, or a file that is not read there")
                yield Part(role, text)
            case {"image_url": str(url) | {"url": str(url)}} | {
                "type": "image",
                "source": {"data": str(url)} | {"url": str(url)},
            } if found := _PICTURE.fullmatch(url):
                yield Part(role, found[1], is_picture=True)
            case _:
                raise at.error(
                    f"message {number} has a part that is neither text nor a variable's picture; "
                    f"write it with <!-- attach: ... -->"
                )


def is_sent_unfilled(text: str) -> bool:
    """promptfoo fills in nothing if a tag is still open at the end of a line."""
    return _OPEN_TAG.search(text) is not None and "endraw" not in text


def is_chosen(labels: tuple[str, ...], wanted: Any) -> bool:
    """By a `prompts` or a `providers` filter, which may be None."""
    return not isinstance(wanted, list) or any(
        label == each or label.startswith(each[:-1] if each.endswith("*") else f"{each}:")
        for each in map(str, wanted)
        for label in filter(None, labels)
    )
