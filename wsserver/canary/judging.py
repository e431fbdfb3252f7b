"""Whether a canary is past a limit, and whether its ramp may take the next step."""

from typing import NamedTuple

from wsserver.canary import measures, needs, outcomes, verdicts
from wsserver.canary.comparisons import compare_limited
from wsserver.canary.figures import Need
from wsserver.db.database import Transaction
from wsserver.prompt.canary import Split

__all__ = ["Judgement", "Need", "judge"]


class Judgement(NamedTuple):
    # Whether it has been shown to be past a limit, or the guard's evidence says that it is worse.
    is_past: bool
    may_advance: bool
    # A sentence for the history.
    figures: str
    # None if it is past, or may advance.
    need: Need | None


async def judge(transaction: Transaction, split: Split) -> Judgement:
    """From what all nodes have saved. It knows nothing of the hold."""
    standing = (await outcomes.standings(transaction, [split]))[split]
    if reason := verdicts.why_worse(split, standing):
        return Judgement(True, False, reason, None)
    limited = compare_limited(split, standing)
    need = needs.first_need(split, standing, limited)
    if needs.is_last_step(split) and not need:
        if unused := await measures.unused_prompts(transaction, split):
            need = needs.unused_prompts(unused)
        else:
            tallies = await measures.tallies(transaction, split)
            need = needs.prompt_past(split, standing, tallies)
            need = need or needs.prompt_unmeasured(split, tallies)
    return Judgement(False, need is None, verdicts.figures_of(split, limited), need)
