"""The CSV of prompts.chat, as it is published or as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator

from wsserver.formats.records import Names, Record
from wsserver.formats.translation import Translation
from wsserver.prompt.problems import BrokenFile, Location, Problem

_PLACEHOLDER = re.compile(r"\$\{([^\W\d][\w ]*+)(?::((?:(?!\$\{)[^}])*+))?\}")
# Blank lines, and the line by which Excel names its separator.
_PREAMBLE = re.compile(r'(?:[\s,;]*\n|"?sep=."?\n)*+', re.IGNORECASE)
_COLUMNS = ("act", "prompt")


def records(text: str, file: str) -> tuple[list[Record], list[str]]:
    """Each row, and notes on the whole file. Raises BrokenFile."""
    rows = _rows(text, file)
    line, heading = next(rows)
    columns = [name.strip().lower() for name in heading]
    if any(columns.count(name) > 1 for name in _COLUMNS):
        raise Location(file, line).error("'act' or 'prompt' heads more than one column")
    others = [name for name in columns if name and name not in _COLUMNS]
    names, found = Names(), []
    for line, row in rows:
        cells = dict(zip(columns, row, strict=False))
        title, location = " ".join(cells.get("act", "").split()), Location(file, line)
        wanted = title.lower().replace("/", "-").replace(".", "-")
        name = names.claim(wanted)
        is_renamed = name != Names().claim(wanted)
        notes = [f"an earlier row is also called '{title}'"] * is_renamed
        outcome: Translation | Problem
        try:
            if any(row[len(columns) :]):
                raise location.error("the row has more cells than the heading; quote its prompt")
            outcome = _translate(title, cells.get("prompt", ""), location)
        except BrokenFile as broken:
            outcome = Problem(file, line, broken.problem.message)
        found.append(Record(str(location), name, outcome, notes))
    return found, [f"these columns are not carried over: {', '.join(others)}"] * bool(others)


def _translate(title: str, prompt: str, location: Location) -> Translation:
    if not prompt.strip():
        raise location.error("the row has no prompt")
    translation = Translation(location.file, title=title, description=title)
    for found in translation.exact_placeholders(_PLACEHOLDER, prompt):
        name = found[1].strip()
        translation.variable(name)
        if found[2] is not None:
            translation.offer_default(name, found[2].strip())
    return translation


def _rows(text: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line where it starts. The first is the heading."""
    start = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
    skipped = text.count("\n", 0, start)
    heading = text[start:].partition("\n")[0].lower()
    for delimiter in ",;\t|":
        if {*_COLUMNS} <= {cell.strip().strip('"').strip() for cell in heading.split(delimiter)}:
            break
    else:
        raise Location(file, skipped + 1).error(
            "the first row must name the columns act and prompt"
        )
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(
        io.StringIO(text[start:], newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    line = skipped + 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Location(file, line).error(f"invalid CSV: {error}; check this row's quotes") from None
