"""How paths become prompt names, and how a name selects a label or a version."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import TypeVar

PRODUCTION = "production"
LATEST = "latest"
SUFFIX = ".md"
MAX_NAME_LENGTH = 255

# A set of prompts: those whose names start with one of these. Sorted, and none starts another.
Prefixes = tuple[str, ...]
EVERYTHING: Prefixes = ("",)

_Value = TypeVar("_Value")

_PLAIN = re.compile(r"[\w./-]+")
# Neither `3` nor `v3`, which people would take for a version.
_LABEL = re.compile(r"(?![Vv][0-9.]+$)[A-Za-z][A-Za-z0-9._-]{0,63}")
_VERSION = re.compile(r"[0-9]{1,9}")
# Emacs and Microsoft Office; other editors change the suffix or hide the file.
_TEMPORARY_PREFIXES = ("#", "~")


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_partial(path: str) -> bool:
    return path.startswith("_") or "/_" in path


def is_prompt_path(path: str) -> bool:
    base = path.rpartition("/")[2].lower()
    return (
        base.endswith(SUFFIX)
        and base != "readme.md"
        and not base.startswith(_TEMPORARY_PREFIXES)
        and not is_hidden(path)
        and not is_partial(path)
    )


def name_of(path: str) -> str:
    """The name of the prompt at `path`. Raises ValueError if it cannot be one."""
    # macOS may hand out decomposed accents, while people type composed ones.
    name = re.sub(r"\s", "-", unicodedata.normalize("NFC", path[: -len(SUFFIX)]))
    check_name(name)
    return name


def check_name(name: str) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValueError(f"a prompt name has 1 to {MAX_NAME_LENGTH} characters")
    for character in _PLAIN.sub("", name):
        # Many scripts write vowels as combining marks, which \w leaves out.
        if not unicodedata.category(character).startswith("M"):
            raise ValueError(
                f"a prompt name cannot hold {character!r}; use letters, digits, '-', '_' and '.'"
            )
    if "" in name.split("/") or not is_prompt_path(name + SUFFIX):
        raise ValueError(
            "no part of a prompt name can be empty, start with '.' or '_', or be README"
        )


def is_name(text: str) -> bool:
    try:
        check_name(text)
    except ValueError:
        return False
    return True


def is_label(text: str) -> bool:
    return _LABEL.fullmatch(text) is not None


def label_in(reference: str) -> str | None:
    """None if it names a version."""
    selector = reference.partition("@")[2] or PRODUCTION
    return None if is_version(selector) else selector


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def as_prefixes(written: Iterable[str]) -> Prefixes:
    kept: Prefixes = ()
    for prefix in sorted(unicodedata.normalize("NFC", each) for each in written):
        if not prefix.startswith(kept):
            kept += (prefix,)
    return kept


def within(prefixes: Prefixes, by_name: Mapping[str, _Value]) -> Mapping[str, _Value]:
    if prefixes == EVERYTHING:
        return by_name
    return {name: value for name, value in by_name.items() if name.startswith(prefixes)}


def shared_prefixes(first: Prefixes, second: Prefixes) -> Prefixes:
    """The prompts that are in both sets."""
    inside = [each for each in first if each.startswith(second)]
    return as_prefixes(inside + [each for each in second if each.startswith(first)])


def is_one_slip(first: str, second: str) -> bool:
    """Whether they differ only in case, or by one letter added, changed or swapped."""
    short, long = sorted([first.lower(), second.lower()], key=len)
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    is_swap = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return is_swap or short[at + 1 :] == long[at + 1 :]
