"""A move that a write asks for, and the options of that write."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

import orjson

from wsserver import results
from wsserver.findings import finding
from wsserver.limits import Budget
from wsserver.prompt.names import EVERYTHING, LATEST, Prefixes
from wsserver.results import Finding, FindingCode
from wsserver.sources.base import NEVER_PULLED, PullRecord
from wsserver.sources.store.past import NameAndLabel, PastMove
from wsserver.sources.store.queries import Label
from wsserver.sources.store.steps import Step
from wsserver.sources.store.version import Version
from wsserver.sources.store.write_ids import WriteId
from wsserver.tasks import paced


@dataclass(frozen=True)
class Diffs:
    """Asks a dry run for the diffs of its first moves."""

    count: int
    budget: Budget


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """Who is writing and why, what they have seen, and what they accept."""

    author: str
    author_id: str | None = None
    message: str | None = None
    # The prompts that a write about a whole label, or a whole revision, may touch and tell of.
    prefixes: Prefixes = EVERYTHING
    accept: Collection[str] = ()
    dry_run: bool = False
    diffs: Diffs | None = None
    write_id: WriteId | None = None
    # The newest revision that the author has seen. A label that moved after it is a conflict.
    revision: int | None = None
    # From the receipt of a dry run, whose moves are then the only ones allowed.
    plan: str | None = None
    # For a publish: the version that the label must hold, or 0 for none.
    based_on: int | None = None
    # For a push.
    folder: PullRecord = NEVER_PULLED


@dataclass(frozen=True, slots=True)
class Move:
    name: str
    label: str
    before: Label
    to: Version | None
    # The move that a rollback from here starts looking at.
    back: int | None
    # While a canary runs, `to` is its candidate, so that every check reads that.
    step: Step | None = None
    # The move that it takes the label back from.
    undoes: PastMove | None = None

    @property
    def key(self) -> NameAndLabel:
        return self.name, self.label

    @property
    def ends(self) -> tuple[int | None, int | None]:
        """The versions that the history gives as `from` and `to`."""
        before = self.before.version.number if self.before.version else None
        to = self.to.number if self.to else None
        if self.step is None or self.step.event == "completed":
            return before, to
        return (before if self.step.is_running else self.step.candidate), before

    @property
    def is_undoing(self) -> bool:
        return bool(self.undoes or (self.step and self.step.event == "ended"))

    @property
    def is_pausing(self) -> bool:
        """Whether it stops a ramp, and does nothing else."""
        step, running = self.step, self.before.canary
        if not (step and running and running.is_ramping and self.is_narrowing):
            return False
        return step.is_running and step.split.since == running.split.since

    @property
    def is_narrowing(self) -> bool:
        """Whether it ends a canary, or leaves it no wider and no less guarded."""
        step, running = self.step, self.before.canary
        if not (step and running and self._reaches_no_new_key):
            return False
        now, before = step.split, running.split
        return (
            now.is_guarded >= before.is_guarded
            and {*now.plan.limits} >= {*before.plan.limits}
            and now.plan.limit_on_failures == before.plan.limit_on_failures
            and now.plan.hold_seconds == before.plan.hold_seconds
        )

    @property
    def _reaches_no_new_key(self) -> bool:
        """Now, or by the later steps of a ramp."""
        step, running = self.step, self.before.canary
        if step is None or running is None or step.event == "completed" or step.is_ramping:
            return False
        return step.split.share <= running.split.share and step.keys in (None, running.keys)

    def excuses(self, code: FindingCode) -> bool:
        """A first undoing must go through, as must ending or narrowing a canary."""
        if self.label == LATEST:
            return True
        if self.undoes:
            # Behind a later undoing, the way back can lead to just what that one took away.
            is_last = self.undoes.id == self.before.last_move
            is_first = not self.undoes.is_undoing and code != "further-back"
            return is_first and (is_last or code != "undone")
        return self._reaches_no_new_key

    def finding(self, code: FindingCode, message: str) -> Finding:
        return finding(code, self.name, self.label, message)


def sides_of(move: results.Move) -> tuple[int | None, int | None]:
    """The two versions to compare. While a canary runs, the second is its candidate."""
    is_canary = "canary" in move and move["canary"]["event"] != "ended"
    to = move["canary"]["version"] if is_canary else move.get("to")
    return move.get("from") or move.get("last"), to


async def plan_of(moves: list[Move]) -> str:
    """With digests, since a restored store can give the same number to another text."""
    plan = hashlib.sha256()
    async for move in paced(moves):
        ends = [end and (end.number, end.digest) for end in (move.before.version, move.to)]
        plan.update(orjson.dumps([move.name, move.label, move.before.revision, ends]))
        if move.step:
            plan.update(orjson.dumps(move.step.as_json()))
        if move.step and move.step.keys:
            plan.update(move.step.keys.fingerprint.encode())
    return plan.hexdigest()[:32]
