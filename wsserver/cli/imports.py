"""The command that turns other tools' prompts into ours."""

import os
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import typer
from rich.progress import track

from wsserver.cli.options import Token, with_limits
from wsserver.cli.output import console, count, echo, warn
from wsserver.cli.receipts import Accept, Timeout, Wait, WriteOptions
from wsserver.cli.remote import with_client
from wsserver.client.client import Client
from wsserver.errors import InvalidArguments, InvalidPrompt, NotFound, SetupError, WsserverError
from wsserver.findings import ACCEPTABLE
from wsserver.formats import importer, numbering
from wsserver.formats.detection import may_be_prompt
from wsserver.formats.importer import Item
from wsserver.formats.records import Record
from wsserver.limits import Limits
from wsserver.prompt.names import LATEST
from wsserver.prompt.packing import files_of
from wsserver.protocol.spec import MAX_MESSAGE_LENGTH
from wsserver.sources import disk
from wsserver.sources.folder import Folder

_Value = TypeVar("_Value")

_COLOURS = {"imported": "green", "changed": "yellow", "unchanged": "dim", "skipped": "red"}
_SAME_TEXT_NOTE = (
    "the file there has the same text, but may describe or require its arguments otherwise; "
    "--overwrite replaces it"
)
PROGRESS_EVERY = 250


class Outcome(NamedTuple):
    # `changed` is imported, but not just as it was.
    kind: Literal["imported", "changed", "unchanged", "skipped"]
    what: str
    notes: list[str]


@with_limits("max_file_bytes")
def import_prompts(
    limits: Limits,
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A folder, a file, a CSV or a Langfuse export.")
    ],
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to write.")] = None,
    format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="As for serve; or csv, langfuse.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")] = False,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Publish a Langfuse export here.")
    ] = None,
    accept: Accept = None,
    token: Token = None,
    wait: Wait = False,
    timeout: Timeout = None,
) -> None:
    """Write other tools' prompts as files of ours. Exits with 1 if any is skipped."""
    _restart_if_names_are_ascii()
    if (folder is None) == (url is None):
        raise SetupError("Say where the prompts go: a folder, or --url, and not both")
    options = WriteOptions(
        url=url or "", token=token, wait=wait, timeout=timeout, accept=accept, overwrite=overwrite
    )
    if options.waits and not url:
        raise SetupError("--wait is for --url; a folder has no clients")
    if accept and not url:
        raise SetupError("--accept is for --url; in a folder, --overwrite replaces a file")
    export = importer.export_format(source, format)
    if url and export != "langfuse":
        raise SetupError("--url is for a Langfuse export; import into a folder, and push that")
    records, notes = importer.read_export(source, export, limits) if export else ([], [])
    for note in notes:
        warn(note)
    outcomes: list[Outcome] = []
    try:
        if url:
            with_client(
                url, token, lambda client: _publish(client, records, limits, options, outcomes)
            )
        elif folder and export:
            for record in _with_progress(list(importer.one_version_each(records))):
                outcomes.append(_save(importer.item_of(record, limits), folder, overwrite))
        elif folder:
            for item in _with_progress(_items_in(source, format, limits)):
                outcomes.append(_save(item, folder, overwrite))
    finally:
        _report(outcomes)
    if not outcomes:
        raise SetupError(f"There are no prompts in {source}")
    if url and options.waits:
        # An import makes many writes, to many labels, so wait for every client to have the last.
        revision = with_client(url, token, Client.status)["revision"]
        options.confirm({"revision": revision, "changes": []}, label=None, printed={})
    if any(outcome.kind == "skipped" for outcome in outcomes):
        raise typer.Exit(1)


def _restart_if_names_are_ascii() -> None:
    """File names are UTF-8, as in git. Python settles their encoding only when it starts."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _items_in(source: Path, format: str | None, limits: Limits) -> list[Item]:
    """The prompts of a folder, or of one file."""
    is_file = source.is_file()
    if is_file and not may_be_prompt(source.name, format):
        raise SetupError(f"{source} is not named like a prompt file, a .csv or a .json export")
    root = source.parent if is_file else source
    folder = Folder(root, limits, format)
    snapshot = folder.load(only=source.name if is_file else None)
    items = []
    for origin in folder.origins.values():
        if any(each.severity == "error" for each in origin.prompt.warnings):
            continue
        notes = [f"line {each.line}: {each.message}" for each in origin.prompt.warnings]
        items.append(Item(str(root / origin.path), origin.prompt, notes))
    errors = [problem for problem in snapshot.problems if problem.severity == "error"]
    return items + [
        Item(f"{root / each.file}:{each.line}", None, [each.message]) for each in errors
    ]


def _save(item: Item, folder: Path, overwrite: bool) -> Outcome:
    if item.prompt is None:
        return Outcome("skipped", item.origin, item.notes)
    files = {file.path: file for file in files_of(item.prompt)}
    target = f"{folder / item.prompt.source.path}, from {item.origin}"
    try:
        there = disk.read_existing(folder, files)
        differing = [path for path, file in there.items() if file.digest != files[path].digest]
        if differing and not overwrite:
            if len(files) == 1 and importer.is_same_but_for_argument_details(
                there[differing[0]], item.prompt.source
            ):
                return Outcome("unchanged", target, [_SAME_TEXT_NOTE])
            raise SetupError(f"{folder / differing[0]} is in the way; --overwrite replaces it")
        if len(there) == len(files) and not differing:
            return Outcome("unchanged", target, [])
        disk.save_files(
            folder, [files[path] for path in (*differing, *files.keys() - there.keys())]
        )
    except SetupError as error:
        return Outcome("skipped", item.origin, [error.message])
    return Outcome("changed" if item.notes else "imported", target, item.notes)


async def _publish(
    client: Client,
    records: list[Record],
    limits: Limits,
    options: WriteOptions,
    outcomes: list[Outcome],
) -> None:
    for name, group in groupby(_with_progress(records), lambda record: record.name):
        versions = list(group)
        newest = await _newest_number(client, name)
        if newest is not None and not options.overwrite:
            reason = f"the store already has {name}; --overwrite adds to it, and moves its labels"
            outcomes += [Outcome("skipped", record.origin, [reason]) for record in versions]
            continue
        async for outcome in _publish_versions(
            client, versions, limits, newest or 0, options.accepted
        ):
            outcomes.append(outcome)


async def _newest_number(client: Client, name: str) -> int | None:
    """None if the store has never had the prompt, and 0 if it is archived."""
    try:
        return (await client.history(name, limit=1)).get("labels", {}).get(LATEST, 0)
    except NotFound:
        return None


async def _publish_versions(
    client: Client, versions: list[Record], limits: Limits, newest: int, accept: list[str]
) -> AsyncIterator[Outcome]:
    items = [importer.item_of(record, limits) for record in versions]
    is_any_usable = any(item.prompt for item in items)
    digests: set[str] = set()
    for record, item in zip(versions, items, strict=True):
        assert record.version is not None
        notes: list[str] = []
        # A version that cannot be imported gets a stand-in too.
        absent = range(newest + 1, record.version + (item.prompt is None))
        if is_any_usable and absent and absent.stop - absent.start <= numbering.MAX_STAND_INS:
            newest, notes = await _publish_stand_ins(client, record.name, absent)
        if item.prompt is None:
            lost = [f"its labels are not set: {', '.join(record.labels)}"] * bool(record.labels)
            yield Outcome("skipped", item.origin, item.notes + lost + notes)
            continue
        text = item.prompt.source.text()
        if item.prompt.digest in digests:
            text = numbering.made_distinct(text, record.version)
        digests.add(item.prompt.digest)
        try:
            number = await _publish_one(client, record, text, accept)
        except WsserverError as error:
            is_acceptable = any(each["code"] in ACCEPTABLE for each in error.findings)
            if not (is_acceptable or isinstance(error, InvalidArguments | InvalidPrompt)):
                raise
            yield Outcome("skipped", item.origin, [error.message])
            continue
        if number not in (None, record.version):
            notes.append(f"its number here is {number}")
        newest = max(newest, number or 0)
        if record is versions[-1] and (number or record.version) < newest:
            notes.append(f"the store has later versions, and {LATEST} is its version {newest}")
        if number is None:
            yield Outcome("unchanged", item.origin, ["the store already has it", *notes])
        else:
            what = ", ".join([f"{record.name}@{number}", *record.labels])
            yield Outcome("changed" if item.notes + notes else "imported", what, item.notes + notes)


async def _publish_stand_ins(client: Client, name: str, numbers: range) -> tuple[int, list[str]]:
    """Returns the prompt's newest number afterwards, and a note about the stand-ins."""
    for number in numbers:
        message = f"Stands in for version {number}, which was not imported"
        with suppress(InvalidArguments):  # The version itself is refused next, with the reason.
            await client.publish(name, numbering.stand_in(number), label=LATEST, message=message)
        if (newest := await _newest_number(client, name) or 0) != number:
            return newest, []
    span = f"version {newest}" if len(numbers) == 1 else f"versions {numbers[0]} to {newest}"
    return newest, [f"to keep the numbers, a stand-in that refuses calls is stored as {span}"]


async def _publish_one(client: Client, record: Record, text: str, accept: list[str]) -> int | None:
    """Its number in the store, or None if nothing changed."""
    credit = f" ({record.credit})" if record.credit else ""
    message = (record.message or "Imported from Langfuse")[: MAX_MESSAGE_LENGTH - len(credit)]
    message = (message + credit).replace("\0", "")
    changes = []
    for label in record.labels or [LATEST]:
        receipt = await client.publish(
            record.name, text, label=label, message=message, accept=accept
        )
        changes += receipt["changes"]
    return changes[0]["to"] if changes else None


def _with_progress(items: Sequence[_Value]) -> Iterator[_Value]:
    if sys.stderr.isatty():
        yield from track(items, "Importing", console=console(stderr=True), transient=True)
        return
    for done, item in enumerate(items):
        if done % PROGRESS_EVERY == 0:
            echo(f"Importing: {done:,} of {len(items):,} done", stderr=True)
        yield item


def _report(outcomes: list[Outcome]) -> None:
    totals = []
    for kind, colour in _COLOURS.items():
        found = [outcome for outcome in outcomes if outcome.kind == kind]
        totals.append(f"{len(found):,} {kind}")
        for outcome in found:
            echo((f"{kind:<10}", colour), outcome.what)
            for note in outcome.notes:
                echo(" " * 12, note)
    if outcomes:
        echo(f"{count(len(outcomes), 'prompt')}: {', '.join(totals)}")
