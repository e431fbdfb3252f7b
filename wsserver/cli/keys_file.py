"""Reads a file of chosen keys, as an editor, a shell or a spreadsheet saves it."""

import codecs
import re
from pathlib import Path

from wsserver.cli.output import count, warn
from wsserver.errors import InvalidArguments
from wsserver.prompt.canary import MAX_KEY_LENGTH

_UNSEEN = " \t\u00a0\u200b\ufeff\x1a"
# A spreadsheet quotes a cell that has a separator, and may add empty cells after it.
_ONE_CELL = re.compile(r'(?:"(?P<quoted>(?:[^"]|"")*)"|(?P<bare>[^,;\t"][^,;\t]*))?[,;\s]*')
_ROUNDED_NUMBER = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")
_FORMATTED_NUMBER = re.compile(r'[0-9]+\.0+|"[0-9]{1,3}(?:,[0-9]{3})+(?:\.0+)?"')
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The last word of a column's name, as in "user_id", "E-mail address" or "tenantKey".
_COLUMN = re.compile(
    r"(?:^|[ _.-]|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?:e-?mail|address|(?:user|uu|gu|u)?id|key|(?:user)?name|login)(?:e?s)?)$"
    r"|^(?i:(?:user|tenant|account|customer|org|member|value)s?|staff)$"
)
# What all the keys of one file tend to have in common.
_KINDS = (_UUID, re.compile(r"\d+"), re.compile(r"\S+@\S+"), re.compile(r"\S*\d\S*"))
_WORD = re.compile(r"\S+")
# A title, a subtitle and a header.
_MOST_HEADINGS = 3


def read_keys(path: Path) -> list[str]:
    """An error gives a line's number and never its text, since it may reach a log."""
    by_line = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", _text_of(path)), 1):
        try:
            if key := _key_in(line.strip(_UNSEEN)):
                by_line[number] = key
        except ValueError as error:
            raise InvalidArguments(f"{path}:{number}: {error}") from None
    if not (keys := [*by_line.values()]):
        raise InvalidArguments(f"{path} has no keys; write one on each line, or give --no-keys")
    if _has_heading(keys):
        raise InvalidArguments(
            f"{path}:{min(by_line)}: this looks like a title or a column's name, and not a key. "
            f"Delete it; or if it is a key, write it once more at the end of the file"
        )
    # A `UUID` is in lower case as a key, but an app may give the text just as it is here.
    if lowered := [key.lower() for key in keys if _UUID.fullmatch(key) and key != key.lower()]:
        has = count(len(lowered), "UUID")
        warn(f"{path} has {has} in upper case. Each counts as two keys: that, and its lower case")
    return keys + lowered


def _has_heading(keys: list[str]) -> bool:
    """Whether the first names a column, or is unlike all those that are further down."""
    first, *rest = keys
    if rest[-1:] == [first]:
        return False
    if _COLUMN.search(first) and not any(kind.fullmatch(first) for kind in _KINDS):
        return True
    below = rest[min(_MOST_HEADINGS, len(rest) // 2 + 1) - 1 :]
    return bool(below) and any(
        all(map(kind.fullmatch, below)) and not kind.fullmatch(first) for kind in (*_KINDS, _WORD)
    )


def _text_of(path: Path) -> str:
    try:
        saved = path.read_bytes()
    except OSError as error:
        raise InvalidArguments(
            f"Cannot read {path}: {error.strerror}. --keys takes a file, with one key on each line"
        ) from None
    is_wide = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return saved.decode("utf-16" if is_wide else "utf-8", errors="replace")


def _key_in(line: str) -> str:
    """Raises ValueError for a line that would silently match no key that was meant."""
    if "\ufffd" in line or "\0" in line:
        raise ValueError("this is not UTF-8 text; save the file as UTF-8")
    if line.startswith("# "):
        raise ValueError("this looks like a comment; delete it, or put double quotes around a key")
    if _ROUNDED_NUMBER.fullmatch(line):
        raise ValueError("a spreadsheet has rounded this number; format the column as text")
    if _FORMATTED_NUMBER.fullmatch(line):
        raise ValueError("a spreadsheet has formatted this number; format the column as text")
    if "\x1b" in line:
        raise ValueError("this has a terminal's colour codes; save the file without them")
    if line in ("sep=,", "sep=;") or line.startswith("```"):
        return ""
    if not (cell := _ONE_CELL.fullmatch(line)):
        raise ValueError(
            "this line has several values. Write one key on each line, "
            "and put double quotes around a key that has a comma, a semicolon or a tab"
        )
    key = (cell["quoted"] or "").replace('""', '"') or (cell["bare"] or "").strip(_UNSEEN)
    if len(key) > MAX_KEY_LENGTH:
        raise ValueError(f"a key has up to {MAX_KEY_LENGTH:,} characters")
    return key
