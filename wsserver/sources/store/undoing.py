"""How to revert a revision, and whether its moves still stand."""

from collections.abc import Collection
from typing import NamedTuple

from wsserver.db.database import Transaction
from wsserver.prompt.canary import RAMP
from wsserver.prompt.names import Prefixes
from wsserver.sources.store import past, queries
from wsserver.sources.store.past import PastMove


class Reversal(NamedTuple):
    """One move of a revision, and the way back from it."""

    move: PastMove
    # The label's last move. `latest` may have none.
    last: PastMove | None
    # The `back` of the label's move before this one.
    back: int | None

    @property
    def is_standing(self) -> bool:
        """Whether the label is where the move put it, or has been rolled back to there."""
        return bool(self.last and (self.last.to, self.last.back) == (self.move.to, self.move.back))

    @property
    def completion_by_ramp(self) -> int | None:
        """If the move is a step of a ramp whose completion is the label's last move."""
        own, last = self.move.step, self.last
        if not (own and own.is_running and last and last.step and last.author == RAMP):
            return None
        is_completion = last.step.event == "completed" and last.step.split.salt == own.split.salt
        return last.revision if is_completion else None

    @property
    def is_undone(self) -> bool:
        return bool(self.last and self.last.height < self.move.height and not self.move.is_undoing)


async def reversals(transaction: Transaction, revision: int) -> list[Reversal]:
    query = """
        SELECT id, last_move, (
            SELECT back FROM wsserver_moves
            WHERE name = this.name AND label = this.label AND id < this.id
            ORDER BY id DESC LIMIT 1
        )
        FROM wsserver_moves AS this JOIN wsserver_labels USING (name, label)
        WHERE this.revision = ? ORDER BY id
    """
    rows = await transaction.rows(query, revision)
    moves = await past.by_id(transaction, {each for row in rows for each in row[:2]})
    found = [Reversal(moves[this], moves.get(last), back) for this, last, back in rows]
    # A ramp is one release, so any of its revisions stands for the one that completed it.
    completions = {each.completion_by_ramp for each in found}
    if len(completions) == 1 and (completion := completions.pop()):
        return await reversals(transaction, completion)
    return found


async def last_change(transaction: Transaction, label: str, prefixes: Prefixes) -> int | None:
    """The newest revision that moved the label of any of these prompts, and was no undoing."""
    query = (
        "SELECT revision FROM wsserver_moves WHERE label = ? AND is_undoing = 0 "
        f"AND {queries.name_within(prefixes)} ORDER BY id DESC LIMIT 1"
    )
    found = await transaction.rows(query, label, *prefixes)
    return found[0][0] if found else None


async def replaced_by(
    transaction: Transaction, revision: int, labels: Collection[str] | None
) -> list[tuple[str, int]]:
    """Each prompt that a revision moved and whose label is now elsewhere, and since when."""
    query = """
        SELECT name, label, labels.revision FROM wsserver_moves AS moves
        JOIN wsserver_labels AS labels USING (name, label)
        LEFT JOIN wsserver_steps AS made ON made.id = moves.id
            AND made.event IN ('started', 'changed')
        LEFT JOIN wsserver_steps AS now ON now.id = last_move
            AND now.event IN ('started', 'changed')
        WHERE moves.revision = ? AND labels.revision > moves.revision AND label <> 'latest'
            AND COALESCE(made.candidate, moves.to_version, 0)
                NOT IN (COALESCE(labels.version, 0), COALESCE(now.candidate, -1))
    """
    found = await transaction.rows(query, revision)
    return [(name, since) for name, label, since in found if labels is None or label in labels]
