"""Reads an export that holds many prompts, for `wsserver import`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.formats import langfuse, prompts_csv
from wsserver.formats.loading import compile_translation
from wsserver.formats.records import Record
from wsserver.limits import Limits
from wsserver.prompt import front_matter
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.files import File
from wsserver.prompt.names import PRODUCTION, SUFFIX
from wsserver.prompt.problems import BrokenFile, Problem

MAX_EXPORT_BYTES = 256 * 1024 * 1024
_EXPORTS = {".csv": "csv", ".tsv": "csv", ".json": "langfuse"}


@dataclass
class Item:
    origin: str
    # None if it cannot be carried over, and then the notes say why.
    prompt: CompiledPrompt | None
    notes: list[str] = field(default_factory=list)
    # Whether a part of it, such as a case, was left out or cannot be used.
    is_partial: bool = False


def export_format(source: Path, format: str | None) -> str | None:
    """The format of a file that holds many prompts, or None if `source` is no such thing."""
    if format:
        return format.lower() if format.lower() in _EXPORTS.values() else None
    return None if source.is_dir() else _EXPORTS.get(source.suffix.lower())


def read_text(source: Path, max_bytes: int) -> str:
    """Raises SetupError, or BrokenFile if it is not text."""
    try:
        with source.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise SetupError(f"Cannot read {source}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise SetupError(f"Cannot import {source}: it is over {max_bytes:,} bytes")
    return File(str(source), data).text()


def read_export(source: Path, format: str, limits: Limits) -> tuple[list[Record], list[str]]:
    try:
        text = read_text(source, MAX_EXPORT_BYTES)
        if format == "csv":
            return prompts_csv.records(text, str(source))
        return langfuse.records(text, str(source), limits.max_file_bytes), [langfuse.ON_VALUES]
    except BrokenFile as broken:
        problem = broken.problem
        raise SetupError(f"{problem.file}:{problem.line}: {problem.message}") from None


def one_version_each(records: list[Record]) -> Iterator[Record]:
    """A folder holds no versions, so each prompt is what production has, or else the newest."""
    for _, group in groupby(records, lambda record: record.name):
        versions = list(group)
        chosen = next((each for each in versions if PRODUCTION in each.labels), versions[-1])
        if chosen.version is not None and PRODUCTION not in chosen.labels:
            chosen.notes.append(
                f"no version is labelled {PRODUCTION}, but a folder serves this one as if it were"
            )
        if len(versions) > 1:
            chosen.notes.append(f"this is one of {len(versions)} versions; --url imports them all")
        yield chosen


def item_of(record: Record, limits: Limits) -> Item:
    if isinstance(record.translation, Problem):
        return Item(record.origin, None, [record.translation.message])
    try:
        prompt = compile_translation(record.translation, record.name + SUFFIX, limits)
    except BrokenFile as broken:
        return Item(record.origin, None, [broken.problem.message])
    return Item(record.origin, prompt, record.notes + [each.message for each in prompt.warnings])


def is_same_but_for_argument_details(there: File, translated: File) -> bool:
    """Whether at most the arguments' descriptions, and which are required, differ.

    People refine those after an import, and a script that repeats its import must still succeed.
    """

    def essence(file: File) -> object:
        tree, body, _ = front_matter.split(file.text(), file.path)
        match front := tree and tree.data():
            case {"arguments": list(arguments)}:
                for argument in arguments:
                    if isinstance(argument, dict):
                        argument.update(description=None, required=None)
        return front, body

    try:
        return essence(there) == essence(translated)
    except BrokenFile:
        return False
