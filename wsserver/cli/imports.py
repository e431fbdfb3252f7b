"""The command that turns other tools' prompts into ours."""

import os
import re
import shlex
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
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
from wsserver.formats.promptfoo import config as promptfoo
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
_ABOUT_LINES = re.compile(r".+:\d[^:]*: ")
PROGRESS_EVERY = 250
IMPORTED = "imported"


class Outcome(NamedTuple):
    # `changed` is imported, but not just as it was.
    kind: Literal["imported", "changed", "unchanged", "skipped"]
    what: str
    notes: list[str]


@with_limits("max_file_bytes")
def import_prompts(
    limits: Limits,
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="A folder, a file, a CSV, a Langfuse export or a promptfoo config.",
        ),
    ],
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to write.")] = None,
    format: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="As for serve; or csv, langfuse, promptfoo."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")] = False,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Publish an export or a config here.")
    ] = None,
    accept: Accept = None,
    token: Token = None,
    wait: Wait = False,
    timeout: Timeout = None,
) -> None:
    """Write other tools' prompts as files of ours. Exits with 1 if anything is left out."""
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
    if config := promptfoo.find(source, format):
        _import_promptfoo(config, folder, limits, options)
        return
    export = importer.export_format(source, format)
    if url and export != "langfuse":
        raise SetupError(
            "--url is for a Langfuse export or a promptfoo config; "
            "import into a folder, and push that"
        )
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
    _finish(outcomes, options, is_partial=False)


def _import_promptfoo(
    config: Path, folder: Path | None, limits: Limits, options: WriteOptions
) -> None:
    from wsserver.evaluation.case_run import render_case  # late, since only this import needs it

    # With --url, a file from elsewhere would be published before its user saw that it was read.
    project = Path.cwd() if folder and config.resolve().is_relative_to(Path.cwd()) else None
    found = promptfoo.read(
        config, project, limits, lambda prompt, case: render_case(prompt, case, limits)[1]
    )
    for note in found.notes:
        warn(note)
    if not found.items:
        raise SetupError(f"There are no prompts in {config}")
    outcomes: list[Outcome] = []

    async def push_each(client: Client) -> None:
        for item in found.items:
            outcomes.append(await _push(client, item, options))

    try:
        if folder:
            outcomes += (_save(item, folder, options.overwrite) for item in found.items)
        else:
            with_client(options.url, options.token, push_each)
    finally:
        _report([*_without_repeats(outcomes)])
    written = (i.prompt for i, o in zip(found.items, outcomes, strict=True) if o.kind != "skipped")
    if any(prompt and prompt.suite for prompt in written):
        models = [word for model in found.models for word in ("--model", model)]
        command = shlex.join([str(folder), *models] if folder else ["--label", IMPORTED])
        served = f", on a server with {shlex.join(models)}" if models and not folder else ""
        echo(f"To run the cases{served}: wsserver test {command}")
    _finish(outcomes, options, any(item.is_partial for item in found.items))


def _without_repeats(outcomes: list[Outcome]) -> Iterator[Outcome]:
    """A config's prompts share its tests and providers, and so the notes on their lines."""
    shown: set[str] = set()
    for outcome in outcomes:
        notes = [note for note in outcome.notes if note not in shown]
        if repeated := len(outcome.notes) - len(notes):
            notes.append(f"and {count(repeated, 'note')} given above")
        shown.update(filter(_ABOUT_LINES.match, outcome.notes))
        yield outcome._replace(notes=notes)


async def _push(client: Client, item: Item, options: WriteOptions) -> Outcome:
    """To a label of its own, since its cases have not been run."""
    if item.prompt is None:
        return Outcome("skipped", item.origin, item.notes)
    name = item.prompt.name
    is_new = await _newest_number(client, name) is None
    with TemporaryDirectory() as folder:
        disk.save_files(Path(folder), files_of(item.prompt))
        push = partial(client.push, folder, label=IMPORTED, message="Imported from promptfoo")
        try:
            may_add = is_new or options.overwrite
            if not may_add and (await push(accept=ACCEPTABLE, dry_run=True))["changes"]:
                reason = f"the store already has {name}; --overwrite adds a version to it"
                return Outcome("skipped", item.origin, [reason])
            changes = (await push(accept=options.accepted))["changes"]
        except WsserverError as error:
            if not _is_about_one_prompt(error):
                raise
            return Outcome("skipped", item.origin, [error.message])
    if not changes:
        return Outcome("unchanged", f"{name}, from {item.origin}", item.notes * item.is_partial)
    what = f"{name}@{changes[0]['to']}, from {item.origin}"
    return Outcome("changed" if item.notes else "imported", what, item.notes)


def _is_about_one_prompt(error: WsserverError) -> bool:
    is_acceptable = any(each["code"] in ACCEPTABLE for each in error.findings)
    return is_acceptable or isinstance(error, InvalidArguments | InvalidPrompt)


def _finish(outcomes: list[Outcome], options: WriteOptions, is_partial: bool) -> None:
    if options.url and options.waits:
        # An import makes many writes, to many labels, so wait for every client to have the last.
        revision = with_client(options.url, options.token, Client.status)["revision"]
        options.confirm({"revision": revision, "changes": []}, label=None, printed={})
    if is_partial or any(outcome.kind == "skipped" for outcome in outcomes):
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
            return Outcome("unchanged", target, item.notes * item.is_partial)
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
            if not _is_about_one_prompt(error):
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
