"""Whether a ramp may take its next step, the writes that it makes, and what people are shown."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, cast

from wsserver.canary import moves, ramp_table
from wsserver.canary.judging import judge
from wsserver.canary.ramp_table import RampState
from wsserver.db.database import Database, Lane, Transaction, rows_for
from wsserver.findings import describe
from wsserver.formatting import format_span
from wsserver.prompt.canary import Split, percent_of
from wsserver.prompt.packing import without_none
from wsserver.results import CanaryStats, Finding, PastStep
from wsserver.sources.store import queries
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.lasting import in_lasting_words
from wsserver.sources.store.queries import Label
from wsserver.sources.store.steps import COLUMNS, Step, ramp_of, step_in

# How long after its hold a wait is announced, so that reports which are on their way can end it.
GRACE_SECONDS = 5
MAX_STEPS_SHOWN = 100
MAX_REFUSALS_KEPT = 20


class Outlook(NamedTuple):
    """Where a running ramp stands."""

    state: RampState
    seconds_to_hold: int
    # What its figures lack, if anything.
    need: str | None
    figures: str

    @property
    def is_due(self) -> bool:
        return self.seconds_to_hold <= 0 and self.need is None

    @property
    def wait_to_announce(self) -> str | None:
        """Its kind. There are only two, so that figures which waver cannot flood a channel."""
        kind = "figures" if self.need else "refusal" if self.state.refusal else None
        is_late = self.seconds_to_hold <= -GRACE_SECONDS
        return kind if is_late and kind not in self.state.announced else None


async def outlook_of(transaction: Transaction, split: Split, unsaved: str | None) -> Outlook | None:
    """None if it is not running by itself. `unsaved` is why the store may lack some figures."""
    if not (state := await ramp_table.state_of(transaction, split.salt)):
        return None
    judgement, hold = await judge(transaction, split), int(split.plan.hold_seconds)
    need = judgement.need.words if judgement.need else None
    if judgement.is_past:
        need = "the guard, which is about to end it"
    elif unsaved:
        need = f"every node to save its figures. {unsaved}"
    # One more, since the clock counts whole seconds.
    return Outlook(state, hold + bool(hold) - state.age, need, judgement.figures)


async def step(commit: Commit, name: str, label: str, split: Split) -> RampState | None:
    """Take the next step if it is due. It does nothing if another write has come first."""
    outlook = await _outlook_in(commit, name, label, split, None)
    if not (outlook and outlook.is_due):
        return None
    commit.explain(outlook.figures)
    commit.accepted_earlier = await ramp_table.accepted_for(commit.transaction, split.salt)
    await moves.advance(commit, _without_keys(split), is_approved=outlook.state.is_approved)
    return outlook.state


async def wait(
    commit: Commit,
    name: str,
    label: str,
    split: Split,
    unsaved: str | None,
    refusal: list[Finding],
) -> None:
    """Record what has refused its step. A wait that is news is a revision, which moves nothing."""
    if not (outlook := await _outlook_in(commit, name, label, split, unsaved)):
        return
    state = outlook.state._replace(refusal=as_kept(refusal))
    if kind := outlook._replace(state=state).wait_to_announce:
        need = outlook.need or _way_past(state.refusal)
        commit.explain(f"{name}@{label} stays at {percent_of(split.share):g}%. Waiting for: {need}")
        commit.makes_revision = True
        state = state._replace(announced=[*state.announced, kind])
    record = partial(ramp_table.record_wait, commit.transaction, split.salt, state)
    commit.after_saving.append(record)


def as_kept(refusal: list[Finding]) -> list[Finding]:
    return [*map(in_lasting_words, refusal[:MAX_REFUSALS_KEPT])]


async def _outlook_in(
    commit: Commit, name: str, label: str, split: Split, unsaved: str | None
) -> Outlook | None:
    await commit.load([name])
    running = commit.label(name, label).canary
    if not running or running.split != _without_keys(split):
        return None
    return await outlook_of(commit.transaction, split, unsaved)


def _without_keys(split: Split) -> Split:
    """As a write reads it."""
    return split._replace(plan=split.plan._replace(chosen=frozenset()))


def _way_past(refusal: list[Finding]) -> str:
    first = refusal[0]
    return f"a person, since its next step is refused as {first['code']}: {describe(first)}"


async def add_to_stats(
    database: Database, found: Mapping[str, list[CanaryStats]], unsaved: str | None
) -> None:
    """Gives each its `steps`, and if it has a ramp, `ramp` and `waitingFor`."""
    if not found:
        return
    async with database.reading(Lane.READERS) as transaction:
        labels = await queries.labels(transaction, found)
        stepped = [
            (name, stats, last)
            for name, canaries in found.items()
            for stats in canaries
            if (last := labels[name].get(stats["label"], Label()).step)
        ]
        keys = [(name, stats["label"], last.split.salt) for name, stats, last in stepped]
        past = await _past_steps(transaction, keys)
        ramping = {last.split for _, _, last in stepped if last.is_ramping}
        outlooks = {split: await outlook_of(transaction, split, unsaved) for split in ramping}
    for name, stats, last in stepped:
        stats["steps"] = past[name, stats["label"]][-MAX_STEPS_SHOWN:]
        if last.split.plan.shares:
            stats["ramp"] = ramp_of(last.split.plan)
        if last.is_running and last.split.plan.is_paused:
            stats["waitingFor"] = "a person, since it is paused"
        elif last.is_ramping and (outlook := outlooks[last.split]):
            stats["waitingFor"] = _waiting_for(outlook, name)


def _waiting_for(outlook: Outlook, name: str) -> str:
    if outlook.seconds_to_hold > 0:
        hold = f"{format_span(outlook.seconds_to_hold)} more of its hold"
        return f"{hold}, and {outlook.need}" if outlook.need else hold
    if outlook.need or not (refusal := outlook.state.refusal):
        return outlook.need or "nothing, so its next step is due"
    # The canary's other prompts may be another team's.
    if own := [each for each in refusal if each["name"] == name]:
        return _way_past(own)
    return f"a person, since its next step is refused as {refusal[0]['code']}, for another prompt"


async def _past_steps(
    transaction: Transaction, canaries: list[tuple[str, str, str]]
) -> dict[tuple[str, str], list[PastStep]]:
    """By name and label. It takes those, and the salt."""
    query = (
        f"SELECT name, label, revision, time, author, message, {COLUMNS} FROM wanted "
        "JOIN wsserver_moves USING (name, label) JOIN wsserver_steps USING (id, salt) "
        "JOIN wsserver_writes USING (revision) ORDER BY id"
    )
    columns = dict.fromkeys(("name", "label", "salt"), "TEXT")
    found = defaultdict(list)
    last: dict[tuple[str, str], Step] = {}
    async for name, label, *row in rows_for(transaction, canaries, columns, query):
        said = dict(zip(("revision", "time", "author", "message"), row[:4], strict=True))
        if taken := step_in(row[4:]):
            event, last[name, label] = _event_of(taken, last.get((name, label))), taken
            shown = without_none(event=event, percent=percent_of(taken.split.share), **said)
            found[name, label].append(cast(PastStep, shown))
    return found


def _event_of(taken: Step, before: Step | None) -> str:
    is_paused = taken.split.plan.is_paused
    if taken.is_running and before and is_paused != before.split.plan.is_paused:
        return "paused" if is_paused else "resumed"
    return taken.event
