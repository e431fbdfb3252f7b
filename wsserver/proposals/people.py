"""Who may approve a proposal, and who may reject it."""

import unicodedata

import orjson

from wsserver.access.identity import Identity, Scope
from wsserver.db.database import Transaction
from wsserver.proposals.table import Proposal
from wsserver.sources.store import lineage
from wsserver.sources.store.moves import Move
from wsserver.tasks import paced


async def authors_of(transaction: Transaction, moves: list[Move]) -> str:
    """Who first wrote each version, and each that it builds on and that its label has not served.

    It leaves out a version that this write makes, which is the proposer's.
    """
    lineages = await lineage.of_prompts(transaction, {move.name for move in moves if move.to})
    found: dict[tuple[str, str | None], str] = {}
    async for move in paced(moves):
        if not move.to:
            continue
        known = lineages[move.name]
        served = {past.to for past in known.moves if past.label == move.label and past.to}
        released = known.ancestors(known.versions[number] for number in served)
        for number in (move.to.number, *sorted(known.ancestors([move.to]).keys() - released)):
            if making := known.makings.get(number):
                found.setdefault((making.author, making.author_id), f"{move.name}@{number}")
    return orjson.dumps([[*author, version] for author, version in found.items()]).decode()


def is_proposer(proposal: Proposal, caller: Identity) -> bool:
    """Not by name, which a token can share with a person."""
    return proposal.author_id == caller.id


def why_not_approver(proposal: Proposal, caller: Identity) -> str | None:
    if caller.scope < Scope.PROMOTE:
        return f"approving takes the scope {Scope.PROMOTE}, and {caller.why}"
    if not caller.has_token:
        return "approving takes a token or a sign-in, which shows that you are a second person"
    if _may_be(caller, proposal.author, proposal.author_id):
        return f"{caller.name} proposed this, so someone else must approve it"
    for name, author_id, version in orjson.loads(proposal.authors):
        if _may_be(caller, name, author_id):
            return f"{caller.name} wrote {version}, so someone else must approve this"
    return None


def why_not_rejecter(proposal: Proposal, caller: Identity) -> str | None:
    if caller.scope >= (Scope.WRITE if is_proposer(proposal, caller) else Scope.PROMOTE):
        return None
    return f"rejecting another's proposal takes the scope {Scope.PROMOTE}, and {caller.why}"


def _may_be(caller: Identity, name: str, author_id: str | None) -> bool:
    """By name too, since a write from before schema 3 has no id."""
    ours, theirs = (unicodedata.normalize("NFKC", each).casefold() for each in (caller.name, name))
    return caller.id == author_id or ours == theirs
