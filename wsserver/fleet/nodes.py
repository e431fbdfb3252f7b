"""A node as the others see it, and its form in the store."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache

import orjson

from wsserver.fleet.watchers import Introduction, Progress, Record
from wsserver.prompt.levels import Features, features_of, level_of

# A node writes its row at least twice as often as this.
SILENT_SECONDS = 10
# Encoded and decoded in one call, which no other thread can interrupt.
_RECORDS_PER_LINE = 500
# Its place in the first list of a record.
_LEVEL = Introduction._fields.index("features")


@dataclass(frozen=True, slots=True)
class Description:
    """Nodes of several releases share it, so it can gain keys but never lose or change one."""

    name: str
    release: str
    # Of the template language.
    level: int
    revision: int
    stamp: str
    uptime: float
    is_stopped: bool
    # How many watch each label with no name.
    nameless: Mapping[str, int]
    # Whether the store did not take its last figures.
    has_unsaved: bool = False
    # Set by another node, once this one has long been absent: the newest revision at that time.
    given_up_at: int | None = None
    # Whether any of its clients is sent trees.
    sends_trees: bool = False


@dataclass(frozen=True, slots=True)
class Node:
    about: Description
    records: Sequence[Record]
    # Seconds since it said all this.
    age: float = 0
    # False if its revisions are those of a history that a restore has replaced.
    shares_history: bool = True

    @property
    def is_silent(self) -> bool:
        return self.age > SILENT_SECONDS and not self.about.is_stopped

    @property
    def is_absent(self) -> bool:
        return self.is_silent or self.about.is_stopped

    @property
    def last_due(self) -> float:
        """The newest revision that waits for it, and for the clients that it had."""
        if self.about.given_up_at is None:
            return math.inf
        return self.about.given_up_at if self.shares_history else 0

    def serves(self, revision: float) -> bool:
        return self.shares_history and self.about.revision >= revision


def encode_description(about: Description) -> str:
    return orjson.dumps(about).decode()


def decode_description(text: str) -> Description:
    found = orjson.loads(text)
    return Description(**{f.name: found[f.name] for f in fields(Description) if f.name in found})


def encode_records(records: Sequence[Record]) -> bytes:
    """Each is two lists, which later releases may lengthen. Call it in a thread.

    Features are written as a level, which nodes of every release read, and then as a list. A
    list that was written before is written as its number.
    """
    numbers: dict[Features, int] = {}
    level = cache(level_of)

    def encoded(who: Introduction) -> list[object]:
        features = who.features
        written = numbers[features] if features in numbers else sorted(features)
        numbers.setdefault(features, len(numbers))
        return [*who[:_LEVEL], level(features) or None, written]

    rows = [(encoded(who), progress) for who, progress in records]
    starts = range(0, len(rows), _RECORDS_PER_LINE)
    lines = [orjson.dumps(rows[at : at + _RECORDS_PER_LINE], default=list) for at in starts]
    return zlib.compress(b"\n".join(lines), level=1)


def decode_records(data: bytes) -> list[Record]:
    """Call it in a thread."""
    records = []
    sets: list[Features] = []
    for line in zlib.decompress(data).splitlines():
        for first, second in orjson.loads(line):
            match first[_LEVEL:]:
                case [_, list(names), *_]:
                    sets.append(features := frozenset(names))
                case [_, int(number), *_]:
                    features = sets[number]
                case _:
                    features = features_of(first[_LEVEL] or 0)
            first[_LEVEL:] = [features]
            who = Introduction(*first)
            progress = Progress(*second[: len(Progress._fields)])
            records.append((who._replace(prefixes=tuple(who.prefixes)), progress))
    return records
