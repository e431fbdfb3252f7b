"""A value of a config, with the place where it is written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any

from wsserver.prompt.problems import BrokenFile, Problem
from wsserver.prompt.yaml_tree import Node


@dataclass(frozen=True, slots=True)
class Written:
    data: Any
    # Only for its lines. Where it lacks a key of `data`, its own line stands in.
    node: Node

    def at(self, key: str | int) -> "Written":
        match self.node.value, key:
            case dict(pairs), str() if key in pairs:
                node = pairs[key]
            case list(items), int() if key < len(items):
                node = items[key]
            case _:
                node = Node(self.node.location, "")
        return Written(self.data[key], node)

    def pairs(self) -> dict[str, "Written"]:
        return {key: self.at(key) for key in self.data}

    def items(self) -> list["Written"]:
        return [self.at(index) for index in range(len(self.data))]

    def holding(self, data: Any) -> "Written":
        return Written(data, self.node)

    def error(self, message: str) -> BrokenFile:
        return self.node.location.error(message)

    def warning(self, message: str) -> Problem:
        return self.node.location.warning(message)

    def unusable(self, message: str) -> BrokenFile:
        """For what an app may mean in its own way: it can be stored, but makes no request."""
        return BrokenFile(self.warning(message))


def quoted(value: object) -> str:
    return f"'{str(value)[:80]}'"


def near_miss(key: str, known: Iterable[str]) -> str | None:
    """The known key that this one misspells. Strict, since most unknown keys are an app's own."""
    written = _letters(key)
    return next((each for each in known if _is_one_slip_from(written, _letters(each))), None)


@lru_cache(maxsize=256)
def _letters(key: str) -> str:
    return re.sub(r"[-_ ]", "", key[:100]).lower()


def _is_one_slip_from(written: str, meant: str) -> bool:
    if written == meant:
        return True
    if written[:1] != meant[:1] or abs(len(written) - len(meant)) > 1:
        return False
    at = next(index for index in count() if written[index : index + 1] != meant[index : index + 1])
    rest, expected = written[at:], meant[at:]
    if rest == expected[1::-1] + expected[2:]:
        return True
    # One letter more, fewer or different makes another word of a short key.
    return len(meant) > 4 and (rest[1:] in (expected, expected[1:]) or rest == expected[1:])
