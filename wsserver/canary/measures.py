"""The metrics of a canary, in the store.

Its buckets go when its share changes or it finishes, and the figures of its last share stay. It has
the same lock as the keys that failed, so nothing is added after the write that finishes it.
"""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from wsserver.canary import failures
from wsserver.canary.buckets import Buckets
from wsserver.canary.comparisons import limits_of
from wsserver.canary.looks import Measured
from wsserver.canary.needs import BUCKETS_PER_PROMPT
from wsserver.canary.per_call import PromptTallies, add_tallies
from wsserver.db.database import Transaction, rows_for
from wsserver.prompt.canary import Split
from wsserver.prompt.means import FAILURES, Sum, add_sums, has_room
from wsserver.tasks import paced

# Rows of wsserver_buckets that no metric can be named like.
_STRAY = "{} (stray)"
# The failures of reports that name a version and no label, as feedback does.
_NAMED = "failures (named)"
_PROMPTS = "(prompts)"
_TALLIES = "(tallies)"

_MEMBERS = """
    SELECT name FROM wsserver_steps JOIN wsserver_moves USING (id)
    JOIN wsserver_labels USING (name, label)
    WHERE salt = ? AND since = ? AND last_move = id AND event IN ('started', 'changed')
"""
_SAVE_BUCKETS = """
    INSERT INTO wsserver_buckets (salt, since, metric, data) VALUES (?, ?, ?, ?)
    ON CONFLICT (salt, since, metric) DO UPDATE SET data = excluded.data
"""
_SAVE_LOOKS = """
    INSERT INTO wsserver_looks (salt, since, looks) VALUES (?, ?, ?)
    ON CONFLICT (salt, since) DO UPDATE SET looks = excluded.looks
"""

# By metric, and then by bucket.
_Sums = dict[str, dict[int, list[float]]]


def with_failures(metrics: Mapping[str, Sum], ok: bool | None, count: int) -> Mapping[str, Sum]:
    return metrics if ok is None else {FAILURES: (count, 0 if ok else count), **metrics}


@dataclass(slots=True)
class Unmeasured:
    """The metrics that one node has been told of one share, and has not yet saved."""

    # The metrics that have a limit. They are kept however many others there are.
    limited: Collection[str]
    sums: _Sums = field(default_factory=dict)
    strays: _Sums = field(default_factory=dict)
    chosen: dict[str, Sum] = field(default_factory=dict)
    # By name, the first few of the candidate's buckets that reported on it.
    prompts: dict[str, set[int]] = field(default_factory=dict)
    tallies: PromptTallies = field(default_factory=dict)

    def add(
        self, bucket: int, metrics: Mapping[str, Sum], *, is_stray: bool, is_named: bool = False
    ) -> None:
        sums = self.strays if is_stray else self.sums
        for metric, (count, total) in metrics.items():
            name = _NAMED if is_named and metric == FAILURES else metric
            if name not in sums:
                if name != _NAMED and not has_room(name, sums.keys() - {_NAMED}, self.limited):
                    continue
                sums[name] = {}
            if known := sums[name].get(bucket):
                known[0] += count
                known[1] += total
            else:
                sums[name][bucket] = [count, total]

    def add_prompt(self, name: str, bucket: int) -> None:
        buckets = self.prompts.setdefault(name, set())
        if len(buckets) < BUCKETS_PER_PROMPT:
            buckets.add(bucket)

    async def take_in(self, other: "Unmeasured") -> None:
        for sums, is_stray in (other.sums, False), (other.strays, True):
            for name, by_bucket in sums.items():
                async for bucket, each in paced(by_bucket.items()):
                    self.add(bucket, {name: each}, is_stray=is_stray)
        add_sums(self.chosen, other.chosen, self.limited)
        add_tallies(self.tallies, other.tallies)
        for name, buckets in other.prompts.items():
            for bucket in buckets:
                self.add_prompt(name, bucket)


async def add(transaction: Transaction, split: Split, unmeasured: Unmeasured) -> None:
    await failures.lock(transaction, split.salt)
    key = split.salt, split.since
    if not await transaction.rows(f"{_MEMBERS} LIMIT 1", *key):
        return
    query = "SELECT since, looks FROM wsserver_looks WHERE salt = ? ORDER BY since DESC LIMIT 1"
    measured = Measured()
    for since, looks in await transaction.rows(query, split.salt):
        measured = Measured.decode(looks)
        if since != split.since:
            measured = measured.for_next_share()
            for table in "wsserver_looks", "wsserver_buckets":
                await transaction.rows(f"DELETE FROM {table} WHERE salt = ?", split.salt)
    query = "SELECT metric, data FROM wsserver_buckets WHERE salt = ? AND since = ?"
    stored = {metric: bytes(data) for metric, data in await transaction.rows(query, *key)}
    changed = await asyncio.to_thread(_merge, split, measured, stored, unmeasured)
    await transaction.for_each(_SAVE_BUCKETS, ((*key, *row) for row in changed.items()))
    await transaction.rows(_SAVE_LOOKS, *key, measured.encode())


def _merge(
    split: Split, measured: Measured, stored: Mapping[str, bytes], new: Unmeasured
) -> dict[str, bytes]:
    """Brings `measured` up to date, and returns the rows of buckets that have changed."""
    changed: dict[str, bytes] = {}
    limited = limits_of(split)

    def updated(row: str, more: Mapping[int, Sum] | None) -> Buckets:
        buckets = Buckets(stored.get(row))
        if more:
            buckets.add(more)
            changed[row] = buckets.encode()
        return buckets

    def ways_of(name: str, has_strays: bool) -> list[Buckets]:
        ways = [updated(name, new.sums.get(name))]
        if has_strays:
            ways.append(updated(_STRAY.format(name), new.strays.get(name)))
            ways[1].add_all(ways[0])
        return ways

    for name in dict.fromkeys(FAILURES if n == _NAMED else n for n in new.sums | new.strays):
        if not has_room(name, measured.series, limited):
            continue
        rows = (name, _NAMED) if name == FAILURES else (name,)
        has_strays = any(row in new.strays or _STRAY.format(row) in stored for row in rows)
        ways = ways_of(name, has_strays)
        if name == FAILURES:
            ways = _with_feedback(ways, ways_of(_NAMED, has_strays))
        now = [each.samples(split.share, is_rate=name == FAILURES) for each in ways]
        measured.series[name] = measured.of(name).updated(now)
    add_sums(measured.chosen, new.chosen, limited)
    prompts = orjson.loads(stored.get(_PROMPTS, b"{}"))
    for name, buckets in new.prompts.items():
        prompts[name] = sorted({*prompts.get(name, ()), *buckets})[:BUCKETS_PER_PROMPT]
    add_tallies(by_prompt := orjson.loads(stored.get(_TALLIES, b"{}")), new.tallies)
    return changed | {_PROMPTS: orjson.dumps(prompts), _TALLIES: orjson.dumps(by_prompt)}


def _with_feedback(results: list[Buckets], named: list[Buckets]) -> list[Buckets]:
    """Where an app reports its results, lone feedback is on calls from before this share.

    Or it is from a part of the app that names versions. So a verdict must hold with it too.
    """
    keeps_lone = not results[0].has_successes
    ways = [
        own.with_feedback(more, keeps_lone=keeps_lone)
        for own, more in zip(results, named, strict=True)
    ]
    if keeps_lone:
        return ways
    whole = results[-1].with_feedback(named[-1], keeps_lone=True)
    return ways if whole.encode() == ways[-1].encode() else [ways[0], whole, ways[-1]]


async def measured_of(
    transaction: Transaction, keys: Collection[tuple[str, int]]
) -> dict[tuple[str, int], Measured]:
    """By salt and `since`, for those that have any."""
    query = "SELECT salt, since, looks FROM wanted JOIN wsserver_looks USING (salt, since)"
    found = rows_for(transaction, keys, {"salt": "TEXT", "since": "BIGINT"}, query)
    return {(salt, since): Measured.decode(looks) async for salt, since, looks in found}


async def _by_prompt(transaction: Transaction, split: Split, row: str) -> dict[str, Any]:
    query = "SELECT data FROM wsserver_buckets WHERE salt = ? AND since = ? AND metric = ?"
    rows = await transaction.rows(query, split.salt, split.since, row)
    return orjson.loads(rows[0][0]) if rows else {}


async def tallies(transaction: Transaction, split: Split) -> PromptTallies:
    return await _by_prompt(transaction, split, _TALLIES)


async def unused_prompts(transaction: Transaction, split: Split) -> list[str]:
    """Those of its prompts that too few of the candidate's keys have reported on."""
    prompts = await _by_prompt(transaction, split, _PROMPTS)
    members = await transaction.rows(_MEMBERS, split.salt, split.since)
    return sorted(name for (name,) in members if len(prompts.get(name, ())) < BUCKETS_PER_PROMPT)
