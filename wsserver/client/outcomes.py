"""What a report says, checked, and the bounded sums of those that are not yet sent."""

import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from operator import add
from types import EllipsisType
from typing import Any, NamedTuple

from wsserver.client.usage import usage_of
from wsserver.errors import InvalidArguments
from wsserver.prompt.canary import WHOLE, Key, as_key, hash_of
from wsserver.prompt.model import Result
from wsserver.prompt.names import is_name, is_version
from wsserver.protocol.spec import MAX_METRIC_VALUE

MAX_UNSENT_OUTCOMES = 20_000
MAX_METRICS = 16
_METRIC_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
# Past this many input tokens, some models have another price for each.
_LONG_CALL = 32_000

# Also numpy's numbers, which type checkers do not take for floats. A boolean counts as 1 or 0.
Metrics = Mapping[str, Any]
# How many calls, and then the sum of each metric.
Sums = list[float]


class Outcome(NamedTuple):
    """What the calls that are summed together have in common."""

    name: str
    version: int
    label: str | None
    key: str | None
    # None for feedback, which is no call.
    ok: bool | None
    metrics: tuple[str, ...] = ()
    model: str | None = None
    # Of a long call, its thousands of input tokens. The server prices the mean call of a sum.
    length: float = 0

    def as_entry(self, sums: Sums) -> list[object]:
        count, *totals = sums
        summed = {name: [count, total] for name, total in zip(self.metrics, totals, strict=True)}
        return [*self[:5], count, summed, self.model] if summed else [*self[:5], count]


def read_report(
    rendered: Result | str,
    ok: bool | EllipsisType,
    key: Key | None,
    metrics: Metrics | None,
    response: object,
) -> tuple[Outcome, Sums] | None:
    """None for a prompt that has no versions, and so no canary."""
    if ok is not ... and type(ok) is not bool and not _is_numpy_boolean(ok):
        raise InvalidArguments(f"A report's ok is True or False, not {type(ok).__name__}")
    if metrics is None:
        metrics = {}
    elif type(metrics) is not dict and not isinstance(metrics, Mapping):
        raise InvalidArguments("A report's metrics are numbers by name, such as {'score': 0.9}")
    model, length = None, 0.0
    if response is not None:
        tokens, model = usage_of(response)
        metrics = {**tokens, **metrics}
    names = _checked_names(tuple(metrics))
    sums: Sums = [1, *map(_number, names, metrics.values())]
    if model and metrics.get("input_tokens", 0) > _LONG_CALL:
        length = (metrics["input_tokens"] - 1) // 1000
    if isinstance(rendered, Result):
        given = as_key(rendered.key if key is None else key)
        name, version, label = rendered.name, rendered.version, rendered.label
    else:
        name, _, number = rendered.partition("@") if isinstance(rendered, str) else ("", "", "")
        if not (is_name(name) and is_version(number)):
            raise InvalidArguments(
                "A report takes a result, or a version that was rendered: greet@7"
            )
        given, version, label = as_key(key), int(number), None
    if version is None:
        return None
    is_feedback = ok is ... and isinstance(rendered, str) and names and response is None
    went_well = None if is_feedback else ok is ... or bool(ok)
    return Outcome(name, version, label, given, went_well, names, model, length), sums


@lru_cache(maxsize=256)
def _checked_names(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(names) > MAX_METRICS:
        raise InvalidArguments(f"A report has at most {MAX_METRICS} metrics, with its tokens")
    for name in names:
        if not (isinstance(name, str) and _METRIC_NAME.fullmatch(name)) or name == "failures":
            raise InvalidArguments(
                f"Invalid metric {name!r:.50}: a name has up to 40 of a-z, 0-9 and _, "
                "starts with a letter, and is not 'failures'"
            )
    # Not `str` of a subclass, which for an enum is its name.
    return tuple("".join(name) for name in names)


def _number(name: str, value: Any) -> float:
    if type(value) is float and -MAX_METRIC_VALUE <= value <= MAX_METRIC_VALUE:
        return value
    # numpy's text and complex numbers convert to floats too.
    is_real = hasattr(value, "__float__") and not isinstance(value, str | bytes | complex)
    with suppress(TypeError, ValueError, OverflowError):
        if is_real and abs(number := float(value)) <= MAX_METRIC_VALUE:
            return number
    raise InvalidArguments(f"The metric {name} must be a finite number from -1e12 to 1e12")


def _is_numpy_boolean(value: object) -> bool:
    """A comparison of numpy's numbers, such as `score > 0.5`, gives a type of its own."""
    return isinstance(value, getattr(sys.modules.get("numpy"), "bool_", ()))


class UnsentOutcomes:
    """When it is full it keeps a sample of the keys, with all their reports.

    The sample is by a hash of the key alone. To drop the latest reports, or successes sooner than
    failures, would favour the side that answers faster, or change the rate of failures.
    """

    def __init__(self) -> None:
        self._sums: dict[Outcome, Sums] = {}
        self._share_kept = WHOLE

    def __len__(self) -> int:
        return len(self._sums)

    @property
    def reports(self) -> int:
        return int(sum(sums[0] for sums in self._sums.values()))

    @property
    def is_sampling(self) -> bool:
        return self._share_kept < WHOLE

    def add(self, outcome: Outcome, sums: Sums) -> None:
        if held := self._sums.get(outcome):
            held[:] = map(add, held, sums)
        elif self._share_kept == WHOLE or self._is_kept(outcome):
            self._sums[outcome] = sums
            while len(self._sums) > MAX_UNSENT_OUTCOMES:
                self._share_kept //= 2
                self._sums = {each: it for each, it in self._sums.items() if self._is_kept(each)}

    def take(self, count: int) -> list[tuple[Outcome, Sums]]:
        """Removes the oldest. That makes room, so every key is let in again."""
        self._share_kept = WHOLE
        return [(each, self._sums.pop(each)) for each in [*islice(self._sums, count)]]

    def put_back(self, taken: Iterable[tuple[Outcome, Sums]]) -> None:
        for outcome, sums in taken:
            self.add(outcome, sums)

    def _is_kept(self, outcome: Outcome) -> bool:
        return (hash_of("", outcome.key) % WHOLE if outcome.key else 0) < self._share_kept
