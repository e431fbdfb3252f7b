"""Who may approve a proposal, and who may reject it."""

import re
import unicodedata

import orjson

from wsserver.access.identity import Identity, Scope
from wsserver.db.database import Transaction
from wsserver.proposals.table import Proposal
from wsserver.sources.store import contents, lineage
from wsserver.sources.store.moves import Move
from wsserver.sources.store.undone import OWN_FILE, VERSION, pieces_of
from wsserver.tasks import paced

_DIGEST = re.compile(r"[0-9a-f]{64}")
_SERVED = (
    "SELECT entry FROM wsserver_labels JOIN wsserver_versions USING (name, version) WHERE label = ?"
)
_MADE = (
    "SELECT id, author, author_id, moves.name, version, entry FROM wsserver_moves AS moves "
    "JOIN wsserver_writes USING (revision) "
    "JOIN wsserver_versions AS v ON v.name = moves.name AND version = to_version "
    "WHERE is_new_version = 1 AND id > ? ORDER BY id LIMIT 1000"
)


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
    found = await _first_writers(transaction, moves) | found
    return orjson.dumps([[*author, version] for author, version in found.items()]).decode()


async def _first_writers(
    transaction: Transaction, moves: list[Move]
) -> dict[tuple[str, str | None], str]:
    """Of each file that is new to a label, and may have been written for another prompt."""
    wanted: set[str] = set()
    for label in {move.label for move in moves}:
        gained = {
            digest
            async for move in paced(moves)
            if move.to and move.label == label
            for path, digest in pieces_of(move.to) - pieces_of(move.before.version)
            if path != VERSION and (path != OWN_FILE or not move.before.version)
        }
        if stored := await contents.intact(transaction, gained):
            served = await transaction.rows(_SERVED, label)
            wanted |= {*stored} - {d async for (e,) in paced(served) for d in _DIGEST.findall(e)}
    found: dict[tuple[str, str | None], str] = {}
    after = 0
    while wanted and (page := await transaction.rows(_MADE, after)):
        after = page[-1][0]
        for _, author, author_id, name, number, entry in page:
            if written := wanted.intersection(_DIGEST.findall(entry)):
                wanted -= written
                found.setdefault((author, author_id), f"a file of this, in {name}@{number}")
    return found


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
