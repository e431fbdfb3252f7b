"""Stores a write that has passed its checks as a proposal, in place of making its moves."""

from collections.abc import Iterator

from wsserver import results
from wsserver.access import audit
from wsserver.errors import LimitExceeded
from wsserver.findings import codes_of
from wsserver.formatting import timestamp
from wsserver.prompt.names import LATEST, is_label
from wsserver.proposals import table
from wsserver.proposals.people import authors_of
from wsserver.proposals.plan import lasting_findings, not_among
from wsserver.proposals.table import Proposal
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.moves import Move, plan_of

MAX_OPEN = 200
# So that one job which has run wild leaves room for everyone else.
MAX_OPEN_PER_AUTHOR = 50


async def propose(commit: Commit) -> None:
    """If its author has an open proposal of the same moves and findings, it is that one."""
    transaction, options = commit.transaction, commit.options
    plan, findings = await plan_of(commit.logged), lasting_findings(commit)
    waiting = await table.still_open(transaction)
    own = [each for each in waiting if each.author_id == options.author_id]
    for earlier in (each for each in own if (each.plan, each.action) == (plan, commit.action)):
        known = await table.details_of(transaction, earlier.id)
        if known["target"] == commit.target and not not_among(findings, known["findings"]):
            commit.hold_back(earlier.id, is_new=False)
            return
    if len(own) >= MAX_OPEN_PER_AUTHOR or len(waiting) >= MAX_OPEN:
        who, count = (options.author, own) if len(waiting) < MAX_OPEN else ("this store", waiting)
        raise LimitExceeded(
            f"Too many open proposals: {who} has {len(count)}. Nothing was changed; "
            f"first have some approved, or reject them"
        )
    proposal = Proposal(
        id=await table.next_id(transaction),
        revision=commit.head + 1,
        time=timestamp(),
        author=options.author,
        author_id=options.author_id,
        action=commit.action,
        message=options.message,
        accepted=" ".join(codes_of(findings)),
        plan=plan,
        move_count=len(commit.changes),
        authors=await authors_of(transaction, commit.logged),
    )
    if rejected := await table.last_rejected(transaction, plan):
        who = f"{rejected.decided_by} rejected the same change, as proposal {rejected.id}"
        commit.warnings.append(f"{who}: {rejected.decided_message}")
    details = table.Details(
        findings=findings,
        warnings=commit.warnings,
        prefixes=[*options.prefixes],
        folder=(options.folder.id, options.folder.since),
        place=options.folder.place,
        target=commit.target,
        origin=next(filter(is_label, commit.origins.values()), None),
    )
    await table.add(transaction, proposal, details, _with_changes(commit))
    await table.keep_keys(transaction, proposal.id, commit.moves)
    commit.hold_back(proposal.id, is_new=True)
    record(commit, "proposal", options.author, proposal, options.message)


async def withdraw_taken_back(commit: Commit) -> None:
    """If an author goes back from text that they proposed, as by a revert in git, it is stale."""
    transaction, options = commit.transaction, commit.options
    wanted = {move.name: move.to.number for move in commit.logged if move.to}
    # A folder with no id may be one of several, each with its own prompts.
    is_whole = commit.prunes or options.folder.id is not None

    def is_taken_back(move: table.StoredMove) -> bool:
        if move.name in commit.pushed:
            return move.to is None or wanted.get(move.name, 0) < move.to
        return is_whole and move.to is not None and move.name.startswith(options.prefixes)

    for earlier in await table.open_by(transaction, options.author_id, commit.action):
        folder, _ = (await table.details_of(transaction, earlier.id))["folder"]
        moves = await table.moves_of(transaction, earlier.id) if folder == options.folder.id else []
        if move := next(
            (m for m in moves if m.label == commit.pushed_to and is_taken_back(m)), None
        ):
            reason = (
                f"{earlier.author} has since {commit.action}ed without this change of {move.name}"
            )
            await table.mark_stale(transaction, earlier.id, reason)


def record(commit: Commit, event: str, actor: str, proposal: Proposal, message: str | None) -> None:
    details = {
        "proposal": proposal.id,
        "proposer": proposal.author,
        "action": proposal.action,
        "moves": proposal.move_count,
        "accepted": proposal.accepted.split(),
        "message": message,
    }
    subject = f"proposal {proposal.id}"
    commit.after_saving.append(
        lambda: audit.record(commit.transaction, event, actor, subject, details)
    )


def _with_changes(commit: Commit) -> Iterator[tuple[Move, results.Move | None]]:
    for move, change in zip(commit.logged, commit.changes, strict=True):
        shown = change.copy()
        # The proposal's findings say that, for as long as it is so.
        shown.pop("untested", None)
        yield move, shown
    yield from ((move, None) for move in commit.moves if move.label == LATEST)
