"""Reads a file of chosen keys, as an editor, a shell or a spreadsheet saves it."""

import codecs
import re
from pathlib import Path

from wsserver.errors import InvalidArguments
from wsserver.prompt.canary import MAX_KEY_LENGTH

_UNSEEN = " \t\u00a0\u200b\ufeff\x1a"
# A spreadsheet quotes a cell that has a separator, and may add empty cells after it.
_ONE_CELL = re.compile(r'(?:"(?P<quoted>(?:[^"]|"")*)"|(?P<bare>[^,;\t"][^,;\t]*))?[,;\s]*')
_ROUNDED_NUMBER = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")


def read_keys(path: Path) -> list[str]:
    """An error gives a line's number and never its text, since it may reach a log."""
    keys = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", _text_of(path)), 1):
        try:
            if key := _key_in(line.strip(_UNSEEN)):
                keys.append(key)
        except ValueError as error:
            raise InvalidArguments(f"{path}:{number}: {error}") from None
    if not keys:
        raise InvalidArguments(f"{path} has no keys; write one on each line")
    return keys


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
    if _ROUNDED_NUMBER.fullmatch(line):
        raise ValueError("a spreadsheet has rounded this number; format the column as text")
    if line in ("sep=,", "sep=;"):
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
