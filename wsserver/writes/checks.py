"""The checks on every write. Each reads its moves and yields findings, whatever the command."""

import asyncio
from functools import partial

from wsserver.canary.moves import check_left_alone
from wsserver.evaluation.gate import check_cases_kept
from wsserver.findings import finding
from wsserver.fleet.census import Viewer
from wsserver.fleet.compilers import check_all_can_compile
from wsserver.fleet.fleet import Fleet
from wsserver.prompt.files import folders_of, why_no_folder_holds
from wsserver.prompt.names import LATEST, SUFFIX
from wsserver.prompt.packing import files_of
from wsserver.sources.store import past, queries
from wsserver.sources.store.commit import Check, Commit, Findings
from wsserver.sources.store.moves import Move, plan_of
from wsserver.sources.store.queries import Label
from wsserver.sources.store.version import damage_in
from wsserver.tasks import paced
from wsserver.writes.callers import check_callers
from wsserver.writes.discards import check_discards
from wsserver.writes.shared_files import check_one_copy
from wsserver.writes.undone import check_undone
from wsserver.writes.undone_edits import check_undoing_seen


async def _check_paths(commit: Commit, moves: list[Move]) -> Findings:
    """A folder can hold the files of each new version, so that it can be pulled."""
    created = commit.created.values()
    new = {file.path async for _, prompt in paced(created) for file in files_of(prompt)}
    if not new:
        return
    # The other prompts whose file could be a folder of these, or could lie under one of these.
    names = {
        folder[: -len(SUFFIX)]
        async for name in paced(commit.created)
        for folder in folders_of(name)
        if folder.lower().endswith(SUFFIX)
    }
    names.update(await queries.names_in_folders_like_files(commit.transaction))
    stored = await queries.labels(commit.transaction, names - commit.created.keys())
    newest = (labels.get(LATEST, Label()).version for labels in stored.values())
    others = {path async for each in paced(newest) if each for path, _ in each.files()}
    for reason in await asyncio.to_thread(why_no_folder_holds, new, others):
        yield finding("invalid-path", "", moves[0].label, reason)


async def _check_not_damaged(commit: Commit, moves: list[Move]) -> Findings:
    sound = commit.created.keys() | commit.repaired.keys()
    versions = [move.to for move in moves if move.to and move.name not in sound]
    if problems := await damage_in(commit.transaction, versions):
        async for move in paced(moves):
            if move.to and move.to.key in problems:
                yield move.finding("damaged", problems[move.to.key])


async def _check_as_seen(commit: Commit, moves: list[Move]) -> Findings:
    """The labels are as the author saw them: at a revision, in a plan, or holding a version."""
    seen, plan, based_on = commit.options.revision, commit.options.plan, commit.options.based_on
    if seen is not None:
        # Compare-and-set, on revisions: version numbers repeat after a rollback.
        involved = dict.fromkeys([*commit.origins.items(), *(move.key for move in moves)])
        moved = [key async for key in paced(involved) if commit.label(*key).revision > max(seen, 0)]
        # Whoever stops a ramp means that, whichever step it has reached.
        stopping = {m.key async for m in paced(moves) if m.is_undoing or m.is_pausing} & {*moved}
        stopping -= await past.moved_by_people(commit.transaction, stopping, seen)
        for each in await commit.conflicts(seen, [key for key in moved if key not in stopping]):
            yield each
    for move in moves if based_on is not None else ():
        if (holds := move.ends[0] or 0) != based_on:
            found, wanted = (f"version {each}" if each else "nothing" for each in (holds, based_on))
            yield move.finding("conflict", f"it holds {found}, and this edit is based on {wanted}")
    if plan is not None and plan != await plan_of(moves):
        yield finding("conflict", "", "", "this write would no longer do what its dry run showed")


async def _check_further_back(commit: Commit, moves: list[Move]) -> Findings:
    async for move in paced(moves):
        if (last := move.undoes) and last.is_undoing:
            what = f"version {last.origin}" if last.origin else "its removal"
            goal = f"this goes on back to version {move.ends[1]}"
            yield move.finding("further-back", f"{what} was already {last.as_undoing}, and {goal}")
        elif last and last.goes_back and last.author != commit.options.author:
            what = f"version {last.origin} was already taken back {last.credit}"
            yield move.finding("further-back", f"{what}, and this brings it back")


def checks_for(fleet: Fleet, viewer: Viewer) -> list[Check]:
    """`viewer` is how much of the fleet a finding may name."""
    return [
        check_left_alone,
        _check_paths,
        _check_as_seen,
        _check_not_damaged,
        check_undone,
        check_discards,
        check_undoing_seen,
        _check_further_back,
        check_callers,
        partial(check_all_can_compile, fleet, viewer),
        check_cases_kept,
        check_one_copy,
    ]
