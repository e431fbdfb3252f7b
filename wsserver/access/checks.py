"""Who may make a write's moves, under the policy, and whether they need a second approver."""

from wsserver.access.identity import Identity, Scope
from wsserver.access.policy import Policy
from wsserver.findings import finding
from wsserver.sources.store import undone
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import NameAndLabel
from wsserver.tasks import paced


def why_forbidden(policy: Policy, identity: Identity, label: str) -> str | None:
    if identity.scope < Scope.PROMOTE and policy.protects(label):
        return f"changing {label} takes the scope {Scope.PROMOTE}, and {identity.why}"
    return None


async def check_allowed(
    policy: Policy, identity: Identity, commit: Commit, moves: list[Move]
) -> Findings:
    """It must be the last check, since it reads what the others have found."""
    if identity.scope < Scope.WRITE:
        async for each in _check_first_undoings(identity, commit, moves):
            yield each
        return
    if identity.scope >= Scope.PROMOTE or await needs_approval(policy, commit, moves):
        return
    retreats = await _retreats(commit, moves)
    is_undoing = all(_is_first_undoing(move, retreats) for move in moves)
    for label in sorted({move.label for move in moves}):
        if reason := why_forbidden(policy, identity, label):
            also = f"; the scope {Scope.UNDO} is enough for this undoing" * is_undoing
            yield finding("forbidden", "", label, reason + also)


async def needs_approval(policy: Policy, commit: Commit, moves: list[Move]) -> bool:
    """For after the checks. One move that does holds the whole write."""
    if not policy.requires_approval:
        return False
    protected = [move async for move in paced(moves) if policy.protects(move.label)]
    return len(await _retreats(commit, protected)) < len(protected)


async def _check_first_undoings(identity: Identity, commit: Commit, moves: list[Move]) -> Findings:
    retreats = await _retreats(commit, moves) if identity.scope is Scope.UNDO else set()
    async for move in paced(moves):
        if not _is_first_undoing(move, retreats):
            what = "goes further back" if move.key in retreats else "brings back what was undone"
            what = what if move.to else "removes a label"
            reason = f"this {what}, and {identity.why}, which is only for a first undoing"
            yield move.finding("forbidden", reason)


def _is_first_undoing(move: Move, retreats: set[NameAndLabel]) -> bool:
    """Of the label's last move. To pause a ramp counts as one."""
    undone_move = move.undoes
    if undone_move and (undone_move.is_undoing or undone_move.id != move.before.last_move):
        return False
    return move.key in retreats and (move.is_undoing or move.is_pausing)


async def _retreats(commit: Commit, moves: list[Move]) -> set[NameAndLabel]:
    """The moves that narrow or end a canary, or go back to what was served and never undone."""
    # A removal is none, since it leaves callers with no prompt.
    backs = [move async for move in paced(moves) if move.undoes and move.to]
    taken = await undone.of_labels(commit.transaction, (move.key for move in backs))
    flagged = {(f["name"], f["label"]) for f in commit.findings if f["code"] == "undone"}
    # The check for `undone` passes over the undoing of a label's last move, so this looks again.
    return {
        move.key
        async for move in paced(backs)
        if move.key not in flagged and undone.piece_for(move.to) not in taken.get(move.key, ())
    } | {move.key async for move in paced(moves) if move.is_narrowing}
