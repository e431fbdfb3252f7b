"""Prompts' names as identifiers that both Python and TypeScript take."""

import hashlib
import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


class Identifiers(NamedTuple):
    # In lower case and with no `_` first, so that it hides nothing that the module uses.
    method: str
    # What the names of its types start with.
    stem: str


def _words(text: str) -> list[str]:
    # Python reads identifiers in this form, so two that differ only outside it are one.
    text = unicodedata.normalize(
        "NFKC", _HUMP.sub(" ", unicodedata.normalize("NFKC", text)).lower()
    )
    return "".join(c if c != "_" and f"a{c}".isidentifier() else " " for c in text).split()


def _joined(words: list[str]) -> str:
    return unicodedata.normalize("NFKC", "".join(word.capitalize() for word in words))


def pascal_case(text: str) -> str:
    return _joined(_words(text))


def _plain(name: str) -> Identifiers:
    words = _words(name)
    if not (words and words[0].isidentifier()):
        words.insert(0, "prompt")
    method = "_".join(words)
    return Identifiers(method + "_" * keyword.iskeyword(method), _joined(words))


def identifiers_for(names: Collection[str]) -> dict[str, Identifiers]:
    """Names that would be alike all get a suffix.

    If one kept the plain form, adding a prompt could turn an app's calls to another, unseen.
    """
    found = {name: _plain(name) for name in names}
    uses = Counter(each.stem for each in found.values())
    for name, (method, stem) in found.items():
        if uses[stem] > 1:
            suffix = hashlib.sha256(name.encode()).hexdigest()[:6]
            found[name] = Identifiers(f"{method}__{suffix}", f"{stem}_{suffix}")
    return found
