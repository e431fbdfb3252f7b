"""The check that every call which a label accepts now, or last accepted, it accepts afterwards."""

import asyncio
from collections.abc import Mapping

from wsserver.prompt.diff import Trials, breaking_changes, dropped_arguments
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import unpack_description
from wsserver.results import Finding
from wsserver.sources.store.cache import load_sound
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

# So that memory holds the files of only a few versions, and the transaction is never idle for long.
_COMPARED_AT_ONCE = 100

_Change = tuple[Move, Version, Version]


async def check_callers(commit: Commit, moves: list[Move]) -> Findings:
    changes = [
        (move, old, move.to)
        async for move in paced(moves)
        if move.to and (old := commit.version_before(move))
    ]
    trials: Trials = {}
    for start in range(0, len(changes), _COMPARED_AT_ONCE):
        some = changes[start : start + _COMPARED_AT_ONCE]
        # An undoing must be quick, so only its arguments are compared.
        tried = [each for move, *ends in some if not move.excuses("breaking") for each in ends]
        new = [commit.created[each.name] for each in tried if each.name in commit.created]
        prompts: dict[Key, Prompt] = {version.key: prompt for version, prompt in new}
        prompts |= await load_sound(commit.transaction, [v for v in tried if v.key not in prompts])
        for each in await asyncio.to_thread(_findings, some, prompts, trials):
            yield each


def _findings(
    changes: list[_Change], prompts: Mapping[Key, Prompt], trials: Trials
) -> list[Finding]:
    found = []
    for move, *ends in changes:
        old, new = (
            prompts.get(each.key) or (unpack_description(each.entry) if each.entry else None)
            for each in ends
        )
        if old and new:
            found += [move.finding("breaking", why) for why in breaking_changes(old, new, trials)]
            dropped = dropped_arguments(old.arguments, new.arguments)
            found += [move.finding("advice", why) for why in dropped]
    return found
