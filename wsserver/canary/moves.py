"""The writes that start, change, complete and end a canary. All its prompts move together."""

import hashlib
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from wsserver.canary import chosen_keys, failures, outcomes, ramp_table, verdicts
from wsserver.canary.limits import parse_limits
from wsserver.canary.ramp_plans import Portion, next_share, split_after
from wsserver.db.database import rows_for
from wsserver.errors import Conflict, Forbidden, InvalidArguments
from wsserver.findings import finding
from wsserver.formatting import format_span
from wsserver.prompt.canary import WHOLE, Split, chosen_hash, percent_of
from wsserver.prompt.problems import summary
from wsserver.results import Finding
from wsserver.sources.store import chosen, queries
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.steps import Keys, Step
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


class _Member(NamedTuple):
    """One prompt of a canary that is running."""

    name: str
    label: str
    step: Step
    candidate: Version
    # The `back` of its last move. Each step copies it, so a later rollback skips the canary.
    back: int | None


async def promote(
    commit: Commit, label: str, targets: Mapping[str, Version | None], portion: Portion
) -> None:
    """Give `label` these versions, by name. One that is a canary's candidate steps that canary."""
    splits = {
        step.split
        async for name, to in paced(targets.items())
        if to and (step := commit.label(name, label).canary) and step.candidate == to.number
    }
    members = {each.name: each for each in await _members(commit, splits)}
    if not all(name.startswith(commit.options.prefixes) for name in members):
        raise Forbidden(
            f"Forbidden: this canary also has prompts outside "
            f"{', '.join(commit.options.prefixes)}, and all its prompts move together"
        )
    odd = [m for m in members.values() if targets.get(m.name, m.candidate) != m.candidate]
    commit.findings += [in_the_way(each.name, label, each.step) for each in odd]
    commit.kept = [each for each in commit.kept if each["name"] not in members]
    others = {name: to for name, to in targets.items() if name not in members}
    if portion.share != WHOLE:
        await _start_or_resize(commit, label, splits, members.values(), others, portion)
    else:
        if members and (others or len(members) > 1):
            commit.warnings.append(f"this completes the canary of {summary([*members])}")
        await _complete(commit, members.values())
        async for name, to in paced(others.items()):
            commit.move(name, label, to)
    await follow_up(commit)


async def advance(commit: Commit, split: Split, *, is_approved: bool) -> None:
    """Take the next step of a ramp."""
    members = await _members(commit, [split])
    if (share := next_share(split)) == WHOLE:
        await _complete(commit, members)
    else:
        wider = split._replace(share=share, since=commit.head + 1)
        await _change(commit, members, wider, members[0].step.keys)
    await follow_up(commit, was_approved=is_approved)


async def pause(commit: Commit, step: Step) -> None:
    """Whoever may undo one of a canary's prompts pauses it for them all."""
    paused = step.split._replace(plan=step.split.plan._replace(is_paused=True))
    await _change(commit, await _members(commit, [step.split]), paused, step.keys)
    await follow_up(commit)


async def _complete(commit: Commit, members: Iterable[_Member]) -> None:
    async for name, label, step, candidate, _ in paced(members):
        before, completed = commit.label(name, label), step._replace(event="completed")
        commit.add(Move(name, label, before, candidate, before.last_move, completed))


async def _change(
    commit: Commit, members: Iterable[_Member], split: Split, keys: Keys | None
) -> None:
    async for name, label, _, candidate, back in paced(members):
        step = Step("changed", candidate.number, split, keys)
        commit.add(Move(name, label, commit.label(name, label), candidate, back, step))


async def _start_or_resize(
    commit: Commit,
    label: str,
    splits: Collection[Split],
    members: Collection[_Member],
    others: Mapping[str, Version | None],
    portion: Portion,
) -> None:
    if len(splits) > 1:
        raise Conflict(
            f"Conflict: these prompts run {len(splits)} canaries under {label}, each with its own "
            f"users. Change them one at a time, by name. Nothing was changed",
            data={"changes": [], "revision": commit.head},
        )
    # A change to only the plan brings in no other prompt.
    is_reaching = portion.share is not None or portion.keys
    joining = await _joining(commit, label, others, is_first=not members) if is_reaching else {}
    last = next((each.step for each in members), None)
    running = last and last.split
    split, keys = await _split_after(commit, last, portion)
    if last and not joining and keys == last.keys:
        if split._replace(since=last.split.since) == last.split:
            await _heed_verdicts(commit, {last.split: []})
            return
        # The same keys stay on each side, so the figures are kept.
        if (split.share, split.is_guarded) == (last.split.share, last.split.is_guarded):
            split = split._replace(since=last.split.since)
    if running and split.share < running.share:
        commit.warnings.append(
            f"the canary was at {percent_of(running.share):g}%, so this does not widen it"
        )
    commit.warnings += _warnings_on_limits(running, split)
    if split.plan.is_paused:
        verb = "pauses the ramp" if last and last.is_ramping else "leaves the ramp paused"
        if running and running.plan.hold_seconds != split.plan.hold_seconds:
            verb += f", and sets its hold to {format_span(split.plan.hold_seconds)}"
        commit.warnings.append(f"this {verb}; to go on, promote with --ramp again")
    if running and joining:
        commit.warnings.append(
            f"this adds {summary([*joining])} to the running canary of "
            f"{summary([each.name for each in members])}; from now on they move together, "
            f"and only for a token that has them all"
        )
    if running and running.is_guarded != split.is_guarded:
        commit.warnings.append(f"this turns the guard {'on' if split.is_guarded else 'off'}")
    backs = await _backs(commit, [commit.label(name, label).last_move for name in joining])
    await _change(commit, members, split, keys)
    async for name, to in paced(joining.items()):
        before, step = commit.label(name, label), Step("started", to.number, split, keys)
        commit.add(Move(name, label, before, to, backs[before.last_move], step))


def _warnings_on_limits(running: Split | None, split: Split) -> Iterator[str]:
    kept = {each.metric for each in parse_limits(split.plan.limits)}
    earlier = parse_limits(running.plan.limits if running else ())
    if dropped := [str(each) for each in earlier if each.metric not in kept]:
        yield f"this drops {' and '.join(dropped)}; to keep a limit, give it again with the others"
    if split.plan.limits and not split.is_guarded:
        yield "the guard is off, so its limits are shown, and end nothing"


async def _split_after(
    commit: Commit, last: Step | None, portion: Portion
) -> tuple[Split, Keys | None]:
    running, keys = (last.split, last.keys) if last else (None, None)
    split = split_after(running, portion, secrets.token_hex(8), commit.head + 1)
    if portion.keys is not None:
        hashes = frozenset([chosen_hash(split.salt, key) async for key in paced(portion.keys)])
        if not hashes:
            keys = None
        elif not keys or hashes != await chosen.load(commit.transaction, split.salt):
            fingerprint = hashlib.sha256("".join(sorted(portion.keys)).encode()).hexdigest()
            keys = Keys(secrets.token_hex(8), len(hashes), fingerprint)
            split = split._replace(plan=split.plan._replace(chosen=hashes))
    if not (split.share or keys):
        raise InvalidArguments(
            "Only the chosen keys have this candidate, so without them no one would. "
            "Give --percent or --ramp too, or roll it back"
        )
    return split, keys


async def _joining(
    commit: Commit, label: str, targets: Mapping[str, Version | None], *, is_first: bool
) -> dict[str, Version]:
    """Those that differ from their base. Any other is left as it is."""
    joining, baseless = {}, []
    async for name, to in paced(targets.items()):
        before = commit.label(name, label)
        if before.version is None:
            baseless.append(name)
        elif to is None or before.canary or to.number == before.version.number:
            commit.move(name, label, to)
        else:
            joining[name] = to
    lack = f"{summary(baseless)}: no version has {label} yet, so there is no base for a canary"
    if baseless and is_first and len(baseless) == len(targets):
        raise InvalidArguments(f"Cannot start a canary of {lack}; promote it whole")
    if baseless:
        commit.warnings.append(f"{lack}; left out until a whole promotion")
    return joining


async def end(commit: Commit, splits: Collection[Split]) -> None:
    """Return every key to the base. A split that is no longer running is passed over.

    Whoever may undo one of a canary's prompts ends it for them all.
    """
    async for name, label, step, _, back in paced(await _members(commit, splits)):
        before, ended = commit.label(name, label), step._replace(event="ended")
        commit.add(Move(name, label, before, before.version, back, ended))
    await follow_up(commit)


async def follow_up(commit: Commit, *, was_approved: bool = False) -> None:
    """All else that goes with a write's steps of canaries, once it has its moves."""
    steps: dict[str, Step] = {}
    widening: dict[Split, list[Move]] = {}
    async for move in paced(commit.moves):
        if step := move.step:
            steps[step.split.salt] = step
        if step and move.before.canary and not (move.is_undoing or move.is_pausing):
            wider = widening.setdefault(move.before.canary.split, [])
            wider += [move] * (not move.excuses("undone"))
    await _heed_verdicts(commit, widening)
    finished = [salt for salt, step in steps.items() if not step.is_running]
    commit.after_saving += [
        partial(failures.forget, commit.transaction, finished),
        partial(ramp_table.record_steps, commit, steps.values(), was_approved, commit.head + 1),
    ]


async def _heed_verdicts(commit: Commit, widening: Mapping[Split, list[Move]]) -> None:
    """A write that comes just before the guard's gets the answer that it would get just after."""
    for split, standing in (await outcomes.standings(commit.transaction, widening)).items():
        reason = verdicts.why_worse(split, standing)
        if reason and split.is_guarded and widening[split]:
            message = f"the guard is about to end its canary. {reason}"
            commit.findings += [move.finding("undone", message) for move in widening[split]]
        elif reason:
            commit.warnings.insert(0, reason)
        elif how := chosen_keys.how_they_fail(split, standing):
            commit.warnings.insert(0, f"the candidate has failed its chosen keys: {how}")


async def check_left_alone(commit: Commit, moves: list[Move]) -> Findings:
    """Only a step of its own moves a label that is running a canary."""
    async for move in paced(moves):
        if move.before.canary and not move.step:
            yield in_the_way(*move.key, move.before.canary)


def in_the_way(name: str, label: str, step: Step) -> Finding:
    what = f"a canary of version {step.candidate}, at {percent_of(step.split.share):g}%"
    return finding("canary", name, label, f"it is running {what}")


async def _members(commit: Commit, splits: Collection[Split]) -> list[_Member]:
    query = (
        "SELECT moves.name, moves.label, back FROM wanted JOIN wsserver_steps USING (salt, since) "
        "JOIN wsserver_moves AS moves USING (id) JOIN wsserver_labels AS labels "
        "ON labels.name = moves.name AND labels.label = moves.label AND last_move = id"
    )
    keys = [(split.salt, split.since) for split in splits]
    found = rows_for(commit.transaction, keys, {"salt": "TEXT", "since": "BIGINT"}, query)
    rows = sorted([tuple(row) async for row in found])
    await commit.load(name for name, _, _ in rows)
    running = [
        (name, label, step, back)
        async for name, label, back in paced(rows)
        if (step := commit.label(name, label).canary)
    ]
    wanted = [(name, step.candidate) for name, _, step, _ in running]
    versions = {each.key: each for each in await queries.versions(commit.transaction, wanted)}
    return [
        _Member(name, label, step, versions[name, step.candidate], back)
        for name, label, step, back in running
    ]


async def _backs(commit: Commit, move_ids: Iterable[int | None]) -> dict[int | None, int | None]:
    query = "SELECT id, back FROM wanted LEFT JOIN wsserver_moves USING (id)"
    found = rows_for(commit.transaction, ((each,) for each in move_ids), {"id": "BIGINT"}, query)
    return {move_id: back async for move_id, back in found}
