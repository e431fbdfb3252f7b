"""The moves that undo a revision."""

from wsserver.canary import moves as canary
from wsserver.errors import Forbidden, InvalidArguments, NotFound
from wsserver.prompt.names import LATEST
from wsserver.sources.store import queries, undoing
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.undoing import Reversal
from wsserver.tasks import paced


async def revert(commit: Commit, target: int | str, *, prune: bool) -> None:
    """`target` is a revision, or a label whose last change is meant."""
    reversals = await _reversals_of(commit, target)
    revision = commit.target = reversals[0].move.revision
    if (proposal := reversals[0].move.proposal) and all(r.move.is_new_version for r in reversals):
        raise InvalidArguments(
            f"Cannot revert revision {revision}, which only made proposal {proposal}; "
            f"reject that, or revert the revision that approved it"
        )
    await commit.load({each.move.name for each in reversals})
    keys = [(move.name, move.origin) for move, _, _ in reversals if move.origin]
    origins = {each.key: each for each in await queries.versions(commit.transaction, keys)}
    moved, running = [], set()
    async for reversal in paced(reversals):
        move, name, label = reversal.move, reversal.move.name, reversal.move.label
        holds, step = commit.label(name, label).version, commit.label(name, label).canary
        if move.step and move.step.event == "ended":
            # Undoing that move would give the candidate to everyone.
            raise InvalidArguments(
                f"Cannot revert revision {revision}, which ended a canary; "
                f"start it again by promoting version {move.origin} with --percent"
            )
        if step and move.step and step.split.salt == move.step.split.salt:
            running.add(step.split)
        elif step and step.candidate == move.shipped:
            # What the revision shipped is live again, so it has not been undone.
            commit.findings.append(canary.in_the_way(name, label, step))
        elif (holds and holds.number) == move.origin or reversal.is_undone:
            continue
        # `latest` follows the newest version, so only its removal can be undone.
        elif (label == LATEST and (move.to or holds)) or not (move.origin or prune):
            commit.keep(name, label)
        elif reversal.is_standing or label == LATEST:
            origin, undoes = (
                origins.get((name, move.origin or 0)),
                None if move.is_undoing else move,
            )
            commit.move_back(name, label, origin, reversal.back, undoes)
        else:
            moved.append((name, label))
    commit.findings += await commit.conflicts(revision, moved)
    await canary.end(commit, running)


async def _reversals_of(commit: Commit, target: int | str) -> list[Reversal]:
    transaction, prefixes = commit.transaction, commit.options.prefixes
    if isinstance(target, int):
        if not (reversals := await undoing.reversals(transaction, target)):
            if 0 < target <= commit.head:
                raise InvalidArguments(f"Cannot revert revision {target}, which moved no label")
            raise NotFound(f"Unknown revision: {target}; the newest is {commit.head}")
    else:
        await queries.check_label_known(transaction, target, prefixes)
        revision = await undoing.last_change(transaction, target, prefixes)
        reversals = await undoing.reversals(transaction, revision or 0)
        on_label = [each for each in reversals if each.move.label == target]
        is_back = all(each.last and each.last.to == each.move.origin for each in on_label)
        # All of the revision, as an archive moves several labels. `latest` only followed it.
        whole = [each for each in reversals if not (each.move.label == LATEST and each.move.to)]
        reversals = on_label if is_back else whole
    own = [each for each in reversals if each.move.name.startswith(prefixes)]
    # Ending a canary is allowed to anyone who has one of its prompts.
    is_canary = all(move.step and move.step.is_running for move, _, _ in reversals)
    if len(own) < len(reversals) and not (own and is_canary):
        raise Forbidden(
            f"Forbidden: revision {reversals[0].move.revision} moved prompts outside "
            f"{', '.join(prefixes)}, and a revert undoes all of it or nothing"
        )
    return own
