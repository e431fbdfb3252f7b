"""What the commands print. No text from a prompt, a file or a server can control the terminal.

rich is imported where it is used, so that a command that prints only plain text starts sooner.
"""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from wsserver.formatting import one_line, printable, printable_json
from wsserver.results import FileProblem

if TYPE_CHECKING:
    from rich.console import Console

# Text, or text and its style.
Cell = str | tuple[str, str]


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _styled(part: Cell) -> tuple[str, str]:
    text, style = (part, "") if isinstance(part, str) else part
    return one_line(text), style


def echo(*parts: Cell, stderr: bool = False) -> None:
    """Print one line."""
    from rich.text import Text

    styled, target = [*map(_styled, parts)], console(stderr=stderr)
    if target.is_terminal:
        target.print(Text.assemble(*styled))
    else:
        # Styles would be dropped, and laying a line out takes far longer than writing it.
        target.file.write("".join(text for text, _ in styled).expandtabs() + "\n")
        target.file.flush()


def show_table(heading: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """A line for each row, never wrapped or cut, so that `grep` finds the whole row."""
    from rich.cells import cell_len

    table = [[(title, "dim") for title in heading], *([*map(_styled, row)] for row in rows)]
    widths = [max(cell_len(text) for text, _ in column) for column in zip(*table, strict=True)]
    for row in table:
        while len(row) > 1 and not row[-1][0]:
            row.pop()
        *cells, last = row
        padded = zip(cells, widths, strict=False)
        echo(*((t + " " * (width + 2 - cell_len(t)), style) for (t, style), width in padded), last)


def print_error(message: str) -> None:
    echo(("error: ", "bold red"), message, stderr=True)


def warn(message: str) -> None:
    echo(("warning: ", "bold yellow"), message, stderr=True)


def show_problems(folder: Path, problems: Iterable[FileProblem], stderr: bool = False) -> None:
    for problem in problems:
        severity = problem["severity"]
        colour = "bold red" if severity == "error" else "bold yellow"
        location = f"{folder / problem['file']}:{problem['line']}: "
        echo(location, (f"{severity}: ", colour), problem["message"], stderr=stderr)


def write_text(text: str, end: str = "\n") -> None:
    """A pipe gets the text exactly; a terminal gets its control characters spelled out."""
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"))
    sys.stdout.flush()
    sys.stdout.buffer.write((text + end).encode())
    sys.stdout.buffer.flush()


def write_json(data: Any, indent: bool = True) -> None:
    text = orjson.dumps(data, option=orjson.OPT_INDENT_2 if indent else None).decode()
    write_text(printable_json(text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
