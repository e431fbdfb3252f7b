"""The text of a module in either language: its literals, and its section for each prompt."""

import codecs
import json
import re
from collections import defaultdict

from wsserver.formatting import printable_json

_HEADING = re.compile(r'^ {0,4}(?:#|//) Prompt "(.*)"$', re.MULTILINE)


def quoted(text: str) -> str:
    """A literal on one line, which Python and TypeScript read alike."""
    return printable_json(json.dumps(text, ensure_ascii=False))


def heading(name: str) -> str:
    """The text of the comment that starts a prompt's section."""
    return f"Prompt {quoted(name)}"


def decoded(saved: bytes) -> str:
    """A module as it was printed, whatever git or PowerShell made of it."""
    is_wide = saved.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = saved.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").rstrip("\n") + "\n"


def differences(saved: str, current: str) -> dict[str, str]:
    """`added`, `removed` or `changed`, for each prompt that differs."""
    old, new = _sections(saved), _sections(current)
    return {
        name: "added" if name not in old else "removed" if name not in new else "changed"
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    }


def _sections(module: str) -> dict[str, list[str]]:
    _, *pieces = _HEADING.split(module)
    sections = defaultdict(list)
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        # The last section of a block also holds the block's end.
        sections[name].append(text.rstrip("}\n"))
    return sections
