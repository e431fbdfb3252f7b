"""YAML ends unquoted text at ` #`, which people who write `order #123` do not expect."""

import re
from collections.abc import Collection, Iterator

# Stand-ins that YAML takes as text.
HASH, _COLON = "\U0010fffc", "\U0010fffd"
_STAND_IN = re.compile(f"[{HASH}{_COLON}]|10fff[cd]", re.IGNORECASE)
_BEFORE_DIGIT = re.compile(r"(?<=\S)([ \t]++)#(?=\d)")
_BEFORE_VALUE = re.compile(r"[ \t]*+(?:-[ \t]++)*+(?:[\w-]++:[ \t]++)?")
_NEXT_KEY = re.compile(r",[ \t]*+[\w-]++:")
# A comment with no blank after its `#`: beside the value, or indented under it.
_GLUED = re.compile(r"[ \t]*+(#\S{1,40})")
_WRAPPED = re.compile(r"[ \t]*+\n[ \t]++(#\d\S{0,40})")


def with_hashes_hidden(text: str, skipped: Collection[int]) -> Iterator[str]:
    """The ways to keep each `#` before a digit, but on those lines. `restored` undoes them."""
    if not _BEFORE_DIGIT.search(text) or _STAND_IN.search(text):
        return
    lines = [
        line if at in skipped else _hidden_in(line) for at, line in enumerate(text.split("\n"))
    ]
    yield "\n".join(lines)
    # What followed the `#` was free to hold ": ".
    yield "\n".join(map(_with_colons_hidden, lines))


def _with_colons_hidden(line: str) -> str:
    start, mark, rest = line.partition(HASH)
    # Between brackets, a colon after the text belongs to the next key.
    is_in_brackets = "{" in start or "[" in start or _NEXT_KEY.search(rest)
    return line if is_in_brackets else start + mark + rest.replace(":", _COLON)


def _hidden_in(line: str) -> str:
    before_value = _BEFORE_VALUE.match(line)
    assert before_value
    start = before_value.end()
    is_enclosed = line.startswith(('"', "'", "[", "{", "|", ">"), start)

    def hidden(found: re.Match[str]) -> str:
        follows_text = found.start() > start and not (
            is_enclosed and line[found.start() - 1] in "\"']},"
        )
        return found[1] + HASH if follows_text else found[0]

    return _BEFORE_DIGIT.sub(hidden, line)


def restored(text: str) -> str:
    return text.replace(HASH, "#").replace(_COLON, ":")


def doubt_after(text: str, end: int, is_text: bool) -> str | None:
    """Of the unquoted value that ends there, if the comment after it may be meant as its rest."""
    found = _GLUED.match(text, end) or (_WRAPPED.match(text, end) if is_text else None)
    if not found or not (is_text or found[1][1].isdecimal()):
        return None
    return (
        f"YAML takes '{restored(found[1])}' for the start of a comment; "
        f"to keep it, put quotes around the value, and for a comment, put a blank after the '#'"
    )
