"""What the commands print. No text from a prompt, a file or a server can command the terminal."""

import logging
import sys
from typing import Any

import orjson
from rich.console import Console
from rich.text import Text

from wsserver.terminal import one_line, printable


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(*parts: str | tuple[str, str], stderr: bool = False) -> None:
    """Print one line. A part is text, or text and its style."""
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    console(stderr=stderr).print(Text.assemble(*((one_line(t), style) for t, style in styled)))


def complain(message: str) -> None:
    say(("error: ", "bold red"), message, stderr=True)


def warn(message: str) -> None:
    say(("warning: ", "bold yellow"), message, stderr=True)


def write_text(text: str) -> None:
    """A pipe gets the text exactly; a terminal gets its control characters spelled out."""
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"))
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.buffer.flush()


def write_json(data: Any) -> None:
    text = orjson.dumps(data, option=orjson.OPT_INDENT_2).decode()
    # JSON escapes the other control characters itself.
    write_text(text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Indented, so that no line of users' text can pass for a record of its own.
        return printable(super().format(record)).replace("\n", "\n    ")


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("wsserver").setLevel(logging.INFO)
