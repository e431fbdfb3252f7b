"""The command that lists all that has happened in a store."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from typing import Annotated

import orjson
import typer

from wsserver.access.audit import WRITE, entries
from wsserver.cli.options import AsJson
from wsserver.cli.output import echo, write_text
from wsserver.cli.receipts import describe_move
from wsserver.cli.store import StoreLocation, with_store
from wsserver.errors import SetupError
from wsserver.formatting import one_line, parse_since, printable_json
from wsserver.results import Json, Move

_COLUMNS = ("time", "revision", "event", "actor", "subject")
# Where a spreadsheet would see a formula start. Some also split a row at a semicolon or a tab.
_FORMULA = re.compile(r'(?:^|(?<=[;\t]))(?=[ "]*[-=+@\t\uff0b\uff0d\uff1d\uff20])')


def audit(
    store: StoreLocation,
    since: Annotated[
        str | None,
        typer.Option("--since", metavar="WHEN", help="Such as 2h, 3d, 2026-01-31, or a revision."),
    ] = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
) -> None:
    """List every write, approval, sign-in and change of access, the oldest first."""
    if as_json and as_csv:
        raise SetupError("Give --json or --csv, not both")
    start = None if since is None else parse_since(since)
    show = _show_json if as_json else _show_csv if as_csv else _show_text
    with_store(store, lambda database: show(entries(database, start)))


async def _show_text(found: AsyncIterator[Json]) -> None:
    entry = None
    async for entry in found:
        heading = f"{entry['time']}  r{entry['revision']}  {entry['event']}  {entry['subject']}"
        details = _details(entry)
        lines = [f"{heading}  by {entry['actor']}{'  ' * bool(details)}{details}"]
        lines += [f"    {move}" for move in _moves(entry)]
        write_text("\n".join(map(one_line, lines)))
    if entry is None:
        echo("Nothing was recorded")


async def _show_json(found: AsyncIterator[Json]) -> None:
    """One document, with a line for each entry. It is left open if the reading fails."""
    opening = before = '{"events": [\n'
    async for entry in found:
        write_text(before + printable_json(orjson.dumps(entry).decode()), end="")
        before = ",\n"
    write_text('{"events": []}' if before is opening else "\n]}")


async def _show_csv(found: AsyncIterator[Json]) -> None:
    """A row for each move of a write, since a cell cannot hold the thousands of a large push."""
    heading = _csv_row([*_COLUMNS, "change", "details"])
    async for entry in found:
        values, details = [entry[column] for column in _COLUMNS], _details(entry)
        rows = (_csv_row([*values, move, details]) for move in _moves(entry) or [""])
        write_text(heading + "".join(rows), end="")
        heading = ""
    write_text(heading, end="")


def _csv_row(values: Iterable[object]) -> str:
    row = io.StringIO()
    csv.writer(row).writerow(_FORMULA.sub("'", one_line(str(value))) for value in values)
    return row.getvalue()


def _details(entry: Json) -> str:
    """Values are JSON, so that a message cannot pass for another detail."""
    shown = {**entry["details"]}
    if entry["event"] == WRITE:
        del shown["changes"]
    return " ".join(f"{key}={orjson.dumps(value).decode()}" for key, value in shown.items())


def _moves(entry: Json) -> list[str]:
    moves: list[Move] = entry["details"]["changes"] if entry["event"] == WRITE else []
    return [
        "".join(part if isinstance(part, str) else part[0] for part in describe_move(move))
        for move in moves
    ]
