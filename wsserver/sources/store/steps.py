"""A step of a canary, as a move holds it and as the tables do."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from wsserver.prompt.canary import Plan, Split, percent_of
from wsserver.results import CanaryEvent, CanaryStep, Ramp

COLUMNS = "event, candidate, salt, share, since, is_guarded, plan"


class Keys(NamedTuple):
    """Stands for a canary's chosen keys in the history, which outlasts their hashes."""

    # Random, and new whenever they change.
    id: str
    size: int
    # Only in the write that gives them. It is the same for the same keys, whatever the salt.
    fingerprint: str = ""


class Step(NamedTuple):
    event: CanaryEvent
    candidate: int
    # For a step that finishes it, the last that it had. Its plan holds the chosen keys' hashes
    # only in the write that gives them.
    split: Split
    keys: Keys | None = None

    @property
    def is_running(self) -> bool:
        return self.event in ("started", "changed")

    @property
    def is_ramping(self) -> bool:
        """Whether the canary goes on from here by itself."""
        return self.is_running and bool(self.split.plan.shares) and not self.split.plan.is_paused

    def as_row(self) -> tuple[object, ...]:
        split, keys = self.split, self.keys and self.keys[:2]
        plan = orjson.dumps([*split.plan[:4], keys]).decode() if keys or any(split.plan) else None
        return self.event, self.candidate, *split[:3], int(split.is_guarded), plan

    def as_json(self) -> CanaryStep:
        plan = self.split.plan
        described: CanaryStep = {
            "event": self.event,
            "version": self.candidate,
            "percent": percent_of(self.split.share),
            "guard": self.split.is_guarded,
        }
        if plan.shares:
            described["ramp"] = ramp_of(plan)
        if plan.limits:
            described["limits"] = [*plan.limits]
        if self.keys:
            described["keys"] = self.keys.size
        return described


def ramp_of(plan: Plan) -> Ramp:
    ramp: Ramp = {
        "percents": [*map(percent_of, plan.shares)],
        "holdSeconds": int(plan.hold_seconds),
    }
    if plan.is_paused:
        ramp["paused"] = True
    return ramp


def step_in(columns: Sequence[Any]) -> Step | None:
    """None for the nulls of a move that is no step."""
    event, candidate, salt, share, since, is_guarded, encoded = columns
    if not event:
        return None
    plan, keys = _decode(encoded) if encoded else (Plan(), None)
    return Step(event, candidate, Split(salt, share, since, bool(is_guarded), plan), keys)


@lru_cache(maxsize=64)
def _decode(encoded: str) -> tuple[Plan, Keys | None]:
    """Cached, since each prompt of a release has the same."""
    shares, hold_seconds, is_paused, limits, keys = orjson.loads(encoded)
    return Plan((*shares,), hold_seconds, is_paused, (*limits,)), keys and Keys(*keys)
