"""The writes that start, change, complete and end a canary. All its prompts move together."""

import secrets
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from wsserver.canary import failures, outcomes, verdicts
from wsserver.db.database import rows_for
from wsserver.errors import Conflict, Forbidden, InvalidArguments
from wsserver.findings import finding
from wsserver.prompt.canary import WHOLE, Split, percent_of
from wsserver.prompt.problems import summary
from wsserver.results import Finding
from wsserver.sources.store import queries
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.steps import Step
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


class Portion(NamedTuple):
    """How many of a label's keys a promotion is for."""

    share: int = WHOLE
    is_guarded: bool = True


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
    await _heed_verdicts(commit, splits, members.values(), portion)
    if portion.share < WHOLE:
        await _start_or_resize(commit, label, splits, members.values(), others, portion)
        return
    if members and (others or len(members) > 1):
        commit.warnings.append(f"this completes the canary of {summary([*members])}")
    _forget_failed_keys(commit, splits)
    async for name, _, step, candidate, _ in paced(members.values()):
        before, completed = commit.label(name, label), step._replace(event="completed")
        commit.add(Move(name, label, before, candidate, before.last_move, completed))
    async for name, to in paced(others.items()):
        commit.move(name, label, to)


async def _heed_verdicts(
    commit: Commit, splits: Collection[Split], members: Collection[_Member], portion: Portion
) -> None:
    """A write that comes just before the guard's gets the answer that it would get just after."""
    for split, standing in (await outcomes.standings(commit.transaction, splits)).items():
        reason = verdicts.why_worse(split, standing)
        if reason and split.is_guarded and portion.share > split.share:
            message = f"the guard is about to end its canary. {reason}"
            own = [each for each in members if each.step.split == split]
            commit.findings += [finding("undone", each.name, each.label, message) for each in own]
        elif reason:
            commit.warnings.append(reason)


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
    joining = await _joining(commit, label, others, is_first=not members)
    running = next(iter(splits), None)
    if running and not joining and (running.share, running.is_guarded) == portion:
        return
    if running and portion.share <= running.share:
        commit.warnings.append(
            f"the canary was at {percent_of(running.share):g}%, so this does not widen it"
        )
    if running and joining:
        commit.warnings.append(
            f"this adds {summary([*joining])} to the running canary of "
            f"{summary([each.name for each in members])}; from now on they move together, "
            f"and only for a token that has them all"
        )
    if running and running.is_guarded != portion.is_guarded:
        commit.warnings.append(f"this turns the guard {'on' if portion.is_guarded else 'off'}")
    salt = running.salt if running else secrets.token_hex(8)
    split = Split(salt, portion.share, commit.head + 1, portion.is_guarded)
    backs = await _backs(commit, [commit.label(name, label).last_move for name in joining])
    async for name, _, _, candidate, back in paced(members):
        before, step = commit.label(name, label), Step("changed", candidate.number, split)
        commit.add(Move(name, label, before, candidate, back, step))
    async for name, to in paced(joining.items()):
        before, step = commit.label(name, label), Step("started", to.number, split)
        commit.add(Move(name, label, before, to, backs[before.last_move], step))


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
    members = await _members(commit, splits)
    _forget_failed_keys(commit, {each.step.split for each in members})
    async for name, label, step, _, back in paced(members):
        before, ended = commit.label(name, label), step._replace(event="ended")
        commit.add(Move(name, label, before, before.version, back, ended))


def _forget_failed_keys(commit: Commit, splits: Collection[Split]) -> None:
    salts = {split.salt for split in splits}
    commit.after_saving.append(partial(failures.forget, commit.transaction, salts))


async def repeat_steps(commit: Commit, moves: list[Move]) -> None:
    """For moves that were worked out earlier: all else that `promote` does for a running canary."""
    stepped = {
        move.before.canary.split: move.step
        async for move in paced(moves)
        if move.step and move.before.canary
    }
    for split, step in stepped.items():
        if step.event != "ended":
            portion = Portion(step.split.share if step.is_running else WHOLE)
            await _heed_verdicts(commit, [split], await _members(commit, [split]), portion)
    _forget_failed_keys(commit, [split for split, step in stepped.items() if not step.is_running])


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
