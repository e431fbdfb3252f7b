"""Turns a stored proposal back into moves, and finds out whether it has gone stale."""

from collections.abc import Iterable, Sequence

from wsserver.canary import moves as canary
from wsserver.db.database import Transaction
from wsserver.findings import describe
from wsserver.prompt.names import LATEST
from wsserver.prompt.problems import MOST_REASONS_SHOWN, summary
from wsserver.proposals import table
from wsserver.proposals.table import Proposal
from wsserver.results import Finding
from wsserver.sources.store import past, queries
from wsserver.sources.store.commit import NEW_TEXT, Check, Commit
from wsserver.sources.store.lasting import in_lasting_words
from wsserver.sources.store.moves import Move, WriteOptions, plan_of
from wsserver.tasks import paced

_RESTORED = "the store has since been restored from a backup"


def lasting_findings(commit: Commit) -> list[Finding]:
    """In words that stay the same until the approval, and that name no other team's client."""
    findings = []
    for each in map(in_lasting_words, commit.findings):
        message = each["message"]
        if created := commit.created.get(each["name"]):
            message = message.replace(NEW_TEXT, f"version {created[0].number}", 1)
        findings.append(each | {"message": message})
    return findings


def not_among(findings: Iterable[Finding], accepted: Iterable[Finding]) -> list[Finding]:
    known = {(each["code"], describe(each)) for each in accepted}
    return [each for each in findings if (each["code"], describe(each)) not in known]


async def why_overtaken(transaction: Transaction, proposal: Proposal) -> str | None:
    """The reasons to be stale that take no check of its versions. They last."""
    if proposal.state == "stale" and proposal.decided_message:
        return proposal.decided_message
    if not await table.is_in_history(transaction, proposal.id):
        return _RESTORED
    if not (moved := await table.moved_labels(transaction, proposal.id, MOST_REASONS_SHOWN)):
        return None
    commit = Commit(transaction, proposal.action, WriteOptions(author=proposal.author), 0)
    await commit.load(name for name, _ in moved)
    return summary([*map(describe, await commit.conflicts(proposal.revision, moved))])


async def replay(commit: Commit, proposal: Proposal, checks: Sequence[Check]) -> str | None:
    """Give the commit the proposal's moves, and the findings that they now have.

    Returns why it is stale, if it is.
    """
    if reason := await why_overtaken(commit.transaction, proposal):
        return reason
    moves = await _add_moves(commit, proposal)
    if await plan_of(commit.logged) != proposal.plan:
        return _RESTORED
    if reason := await _why_archive_is_partial(commit, moves):
        return reason
    details = await table.details_of(commit.transaction, proposal.id)
    if reason := _why_withdrawn(commit, details["origin"]):
        return reason
    await canary.follow_up(commit)
    await commit.check(checks)
    accepted = details["findings"]
    commit.findings = lasting_findings(commit)
    if new := not_among(commit.findings, accepted):
        return f"it has a new finding: {summary([*map(describe, new)])}"
    commit.findings += [each for each in accepted if each["code"] == "discards"]
    return None


async def _add_moves(commit: Commit, proposal: Proposal) -> list[Move]:
    transaction = commit.transaction
    stored = await table.moves_of(transaction, proposal.id)
    await commit.load({each.name for each in stored})
    keys = ((each.name, each.to) for each in stored if each.to)
    versions = {version.key: version for version in await queries.versions(transaction, keys)}
    undone = await past.by_id(transaction, (each.undoes for each in stored))
    moves = []
    async for name, label, to, back, undoes, step in paced(stored):
        if step and step.split.since == proposal.revision:
            step = step._replace(split=step.split._replace(since=commit.head + 1))
        version = versions[name, to] if to else None
        moves.append(
            Move(name, label, commit.label(name, label), version, back, step, undone.get(undoes))
        )
        commit.add(moves[-1])
        # What it discards was found with the proposer's folder, and the label has not moved since.
        commit.knowingly_replaced.add((name, label))
    return moves


def _why_withdrawn(commit: Commit, origin: str | None) -> str | None:
    """A newer version there is no reason, as staging moves on while a proposal waits."""
    for move in commit.logged if origin else ():
        there = commit.label(move.name, origin or "").version
        if move.to and move.label != origin and (not there or there.number < move.to.number):
            return f"{origin} has gone back from {move.name}@{move.to.number}"
        if there and not move.to:
            return f"{origin} has {move.name} again"
    return None


async def _why_archive_is_partial(commit: Commit, moves: list[Move]) -> str | None:
    """A prompt with no `latest` must have no other label."""
    moved = {move.key for move in moves}
    gained = [
        f"{move.name} has since been given the label {label}"
        async for move in paced(moves)
        if move.label == LATEST and not move.to
        for label, at in commit.labels[move.name].items()
        if at.version and (move.name, label) not in moved
    ]
    return summary(gained) or None
