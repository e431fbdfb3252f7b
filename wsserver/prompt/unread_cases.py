"""Finds cases that their author meant to be run, and that stand where none are read."""

import re
from collections.abc import Iterator, Mapping

from wsserver.prompt.settings.written import near_miss
from wsserver.prompt.yaml_tree import Node

FILE = "file://"
DEFAULTS = "defaultTest"
TABLES = (".csv", ".tsv")
SUFFIXES = (*TABLES, ".yaml", ".yml", ".json")
# promptfoo reads these too.
_OTHER_SUFFIXES = (".jsonl", ".xlsx", ".xls")
_OTHER_NAME = re.compile(r"(?:test|eval)s?(?:cases?|files?|suites?)?|cases")
_OWN_KEYS = ("model", "mode", "modes", "modal", "models")
_LIKE_A_PATH = re.compile(r"[^\s./]*+[./]\S++")


def cases_among(pairs: Mapping[str, Node], *read: Node | None) -> dict[str, Node]:
    """Of a front matter, by their keys. `read` are the values that are read."""
    found: dict[str, Node] = {}
    for written, node in pairs.items():
        key = re.sub(r"[\W_]", "", written.lower())
        if node.is_null or any(node is each for each in read):
            continue
        if key in ("config", "arguments"):
            # Indented by mistake. Any other key of theirs is free data.
            found |= {f"{written}.{inner}": each for inner, each in _tests_inside(node)}
        elif (
            key in ("tests", "assert", "defaulttest", "defaulttests")
            or any(_has_key(each, "assert") for each in _with_items(node))
            or (_could_be_cases(node) and _is_like_tests(key))
        ):
            found[written] = node
    return found


def models_among(pairs: Mapping[str, Node]) -> dict[str, Node]:
    """A model that is named where it is not read. Cases would pass on another one."""
    found: dict[str, Node] = {}
    for written, node in pairs.items():
        inner = node.value if isinstance(node.value, dict) else {}
        if written.lower() == "config":
            slips = [key for key in inner if near_miss(key, ["model"]) and key not in _OWN_KEYS]
            found |= {f"config.{key}": inner[key] for key in slips if "model" not in inner}
        elif written.lower() == "model" or (near_miss(written, ["config"]) and "model" in inner):
            found[written] = node
    return found


def _tests_inside(node: Node) -> Iterator[tuple[str, Node]]:
    for each in _with_items(node):
        pairs = each.value if isinstance(each.value, dict) else {}
        for key in ("tests", DEFAULTS):
            if (inner := pairs.get(key)) and inner.value and is_read_as_cases(inner):
                yield key, inner


def _with_items(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]


def _is_like_tests(key: str) -> bool:
    from difflib import get_close_matches  # late, since only a mistake needs it

    return bool(_OTHER_NAME.fullmatch(key) or get_close_matches(key[:20], ["tests"], cutoff=0.8))


def _could_be_cases(node: Node) -> bool:
    return any(
        _LIKE_A_PATH.fullmatch(each.value) or _is_path(each) or is_unread_yaml(each)
        if isinstance(each.value, str)
        else _has_key(each, "vars", "description", "provider") or is_read_as_cases(each)
        for each in _with_items(node)
    )


def is_read_as_cases(node: Node) -> bool:
    """Under the first reading, a `tests` of any other shape is a note."""
    if isinstance(node.value, dict):
        return any(_has_key(each, "vars", "assert") for each in (node, *node.value.values()))
    if isinstance(node.value, list):
        return not node.value or any(isinstance(e.value, dict) or _is_path(e) for e in node.value)
    return _is_path(node) or is_unread_yaml(node)


def is_unread_yaml(node: Node) -> bool:
    return isinstance(node.value, str) and "assert:" in node.value.lower()


def _has_key(node: Node, *wanted: str) -> bool:
    return isinstance(node.value, dict) and any(key.lower() in wanted for key in node.value)


def _is_path(node: Node) -> bool:
    text = node.value.strip().lower() if isinstance(node.value, str) else ""
    return text.startswith(FILE) or text.endswith(SUFFIXES + _OTHER_SUFFIXES)
