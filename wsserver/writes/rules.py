"""Every rule on moving a label. Each raises to refuse the whole write, or adds a warning."""

import asyncio
from functools import partial

from wsserver.canary.moves import check_left_alone
from wsserver.errors import BreakingChange, Conflict, InvalidArguments, InvalidPrompt
from wsserver.evaluation.gate import Gate, check_tested, warn_of_weakened_cases
from wsserver.fleet.census import Viewer
from wsserver.fleet.compilers import note_who_cannot_compile
from wsserver.fleet.fleet import Fleet
from wsserver.prompt.diff import dropped_arguments
from wsserver.prompt.files import folders_of, why_no_folder_holds
from wsserver.prompt.names import LATEST, SUFFIX
from wsserver.prompt.packing import files_of
from wsserver.prompt.problems import summary
from wsserver.sources.store import queries, undoing
from wsserver.sources.store.commit import Commit, Move, Rule, plan_of
from wsserver.sources.store.queries import Label
from wsserver.sources.store.version import damage_in
from wsserver.tasks import paced

MOST_UNDONE_LISTED = 1000


async def _check_scope(commit: Commit, moves: list[Move]) -> None:
    """The author may move each label."""
    for label in {move.label for move in moves}:
        commit.options.check_may_move(label)


async def _check_paths(commit: Commit, moves: list[Move]) -> None:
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
    if reasons := await asyncio.to_thread(why_no_folder_holds, new, others):
        raise InvalidArguments(
            f"Invalid path: {summary(reasons)}. No folder could hold that, so rename it"
        )


async def _check_not_damaged(commit: Commit, moves: list[Move]) -> None:
    """No label moves to a version that cannot be served."""
    sound = commit.created.keys() | commit.repaired.keys()
    versions = [move.to for move in moves if move.to and move.name not in sound]
    if problems := await damage_in(commit.transaction, versions):
        raise InvalidPrompt(summary(list(problems.values())))


async def _check_undoes_nothing(commit: Commit, moves: list[Move]) -> None:
    """A push brings back nothing that was rolled back, and replaces no published edit."""
    if commit.action != "push" or commit.options.overwrite:
        return
    undone = [
        f"{move.name}@{move.label} {what}"
        async for move in paced(moves)
        if (what := await _undone_by(commit, move))
    ]
    if undone:
        raise Conflict(
            f"This push would undo other work: {summary(undone)}. "
            f"Pull first to keep it, or pass --overwrite"
        )


async def _undone_by(commit: Commit, move: Move) -> str | None:
    current = move.before.version
    if move.to and move.before.rejected:
        keys = [(move.name, number) for number in move.before.rejected]
        for rejected in await queries.versions(commit.transaction, keys):
            if undoing.files_undone(rejected, current) & undoing.files_in(move.to):
                return f"was rolled back from version {rejected.number}"
    if current and current.is_unpushed and current.digest not in commit.options.pulled:
        return f"was edited in the playground or imported, as version {current.number}"
    return None


async def _check_stays_undone(commit: Commit, moves: list[Move]) -> None:
    """A promotion of all brings back nothing that was ever rolled back. Other writes only warn."""
    if commit.action in undoing.ACTIONS:
        return
    targets = {
        (move.name, move.label): move.to
        async for move in paced(moves)
        # A canary's candidate was checked when it started.
        if move.to and move.name not in commit.created and not move.before.canary
    }
    reasons = await undoing.brought_back(commit.transaction, targets)
    removals = await _removals_once_undone(commit, moves)
    reasons += removals
    is_refused = (reasons and commit.promotes_all_of) or removals
    if is_refused and not commit.options.overwrite:
        raise Conflict(
            f"This {'promotion' if commit.promotes_all_of else 'push'} would bring back what was "
            f"undone: {summary(reasons)}. Fix it at its source, and promote by name any prompt "
            f"that was not at fault; or pass --overwrite",
            data={"changes": [], "revision": commit.head, "undone": reasons[:MOST_UNDONE_LISTED]},
        )
    commit.warnings += reasons


async def _removals_once_undone(commit: Commit, moves: list[Move]) -> list[str]:
    """Of a prune: each removal that was undone, and that no one has decided on since."""
    origin = commit.promotes_all_of
    if not (origin or commit.action == "push"):
        return []
    removed = [(move.name, move.label) async for move in paced(moves) if move.to is None]
    reasons = []
    for (name, label), write in (await undoing.restorations(commit.transaction, removed)).items():
        is_standing = commit.label(name, label).revision == write.revision
        if commit.label(name, origin).revision < write.revision if origin else is_standing:
            reasons.append(
                f"{name}@{label}: its removal was {undoing.ACTIONS[write.action]} "
                f"by {write.author} in revision {write.revision}"
            )
    return sorted(reasons)


async def _warn_of_replaced_work(commit: Commit, moves: list[Move]) -> None:
    """A promotion of all says where it replaces what was done by hand, such as a hotfix."""
    if not (origin := commit.promotes_all_of):
        return
    suspects = [
        move
        async for move in paced(moves)
        if not move.before.canary
        and (
            move.before.revision > commit.label(move.name, origin).revision > 0
            or (move.before.revision and not move.before.version)
            or (move.before.version and move.before.version.is_unpushed and move.to)
        )
    ]
    writes = await undoing.writes(commit.transaction, {move.before.revision for move in suspects})
    async for move in paced(suspects):
        revision, action, author = writes[move.before.revision]
        is_later = revision > commit.label(move.name, origin).revision
        is_by_hand = action in ("publish", "unlabel", "archive")
        if action not in undoing.ACTIONS and (is_later or is_by_hand):
            commit.warnings.append(
                f"{move.name}@{move.label}: this replaces the {action} "
                f"by {author} in revision {revision}"
            )


async def _check_no_conflict(commit: Commit, moves: list[Move]) -> None:
    """No label that is read or moved has moved since the revision that the author saw.

    Compare-and-set, on revisions: version numbers repeat after a rollback.
    """
    seen = commit.options.revision
    if seen is None:
        return
    involved = dict.fromkeys([*commit.origins, *((move.name, move.label) for move in moves)])
    # A label that has never existed is at revision 0.
    moved = [key async for key in paced(involved) if commit.label(*key).revision > max(seen, 0)]
    if moved:
        raise await commit.conflict(seen, moved)


async def _check_based_on(commit: Commit, moves: list[Move]) -> None:
    """The label holds the version that the author's edit builds on."""
    expected = commit.options.based_on
    if expected is None:
        return
    for move in moves:
        holds = move.before.version.number if move.before.version else 0
        if holds != expected:
            found, wanted = (f"version {each}" if each else "nothing" for each in (holds, expected))
            raise Conflict(
                f"Conflict: {move.name}@{move.label} holds {found}, and this edit is based on "
                f"{wanted}. Nothing was changed",
                data={"changes": [], "revision": commit.head, "holds": holds},
            )


async def _check_plan(commit: Commit, moves: list[Move]) -> None:
    """The moves are those of the dry run that the author looked at."""
    if commit.options.plan is not None and commit.options.plan != await plan_of(moves):
        raise Conflict(
            "Conflict: this write would no longer do what its dry run showed. Nothing was changed",
            data={"changes": [], "revision": commit.head},
        )


async def _check_not_breaking(commit: Commit, moves: list[Move]) -> None:
    """Every call that a label accepts now, or last accepted, it accepts afterwards."""
    # An undoing must always go through, and `latest` is not stable. Their receipts still warn.
    if commit.options.allow_breaking or commit.action in undoing.ACTIONS:
        return
    changes = [change for change in commit.changes if change["label"] != LATEST]
    if breaking := [change for change in changes if "breaks" in change]:
        reasons = [
            f"{change['name']}@{change['label']}: {reason}"
            for change in breaking
            for reason in change["breaks"]
        ]
        raise BreakingChange(
            f"This would break callers: {summary(reasons)}. To go ahead, pass --allow-breaking",
            data={"changes": breaking},
        )


async def _warn_of_dropped_arguments(commit: Commit, moves: list[Move]) -> None:
    """A call that gives such an argument still succeeds, so nothing else would show it."""
    async for move in paced(moves):
        if move.label != LATEST and (arguments := commit.arguments_around(move)):
            commit.warnings += [
                f"{move.name}@{move.label}: {each}" for each in dropped_arguments(*arguments)
            ]


def rules_for(fleet: Fleet, viewer: Viewer, gate: Gate | None) -> list[Rule]:
    """In the order checked. `viewer` is how much of the fleet a refusal may name."""
    return [
        _check_scope,
        check_left_alone,
        _check_paths,
        _check_undoes_nothing,
        _check_no_conflict,
        _check_based_on,
        _check_plan,
        _check_stays_undone,
        _check_not_damaged,
        partial(note_who_cannot_compile, fleet, viewer),
        _check_not_breaking,
        partial(check_tested, gate),
        _warn_of_replaced_work,
        _warn_of_dropped_arguments,
        warn_of_weakened_cases,
    ]
