"""What the commands print. No text from a prompt, a file or a server can command the terminal."""

import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import orjson
from rich.console import Console
from rich.text import Text

from wsserver.formatting import one_line, printable, printable_json
from wsserver.results import FileProblem


@cache
def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def echo(*parts: str | tuple[str, str], stderr: bool = False) -> None:
    """Print one line. A part is text, or text and its style."""
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    console(stderr=stderr).print(Text.assemble(*((one_line(t), style) for t, style in styled)))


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


def write_text(text: str) -> None:
    """A pipe gets the text exactly; a terminal gets its control characters spelled out."""
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"))
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.buffer.flush()


def write_json(data: Any, indent: bool = True) -> None:
    text = orjson.dumps(data, option=orjson.OPT_INDENT_2 if indent else None).decode()
    write_text(printable_json(text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
