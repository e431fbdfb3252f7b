"""The check that every call which a label accepts now, or last accepted, it accepts afterwards."""

import asyncio
from collections.abc import Mapping

from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.diff import Trials, breaking_changes, dropped_arguments
from wsserver.prompt.model import FilePrompt, Prompt
from wsserver.prompt.packing import unpack_description
from wsserver.prompt.settings.contract import call_changes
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
    async for move in paced(moves):
        # A push has shown these already, with their files and lines.
        draft = commit.created[move.name][1] if move.name in commit.created else None
        if isinstance(draft, CompiledPrompt):
            for problem in draft.config_problems:
                yield move.finding("advice", problem.message)
    changes = [
        (move, old, move.to)
        async for move in paced(moves)
        if move.to and (old := commit.version_before(move))
    ]
    trials: Trials = {}
    for start in range(0, len(changes), _COMPARED_AT_ONCE):
        some = changes[start : start + _COMPARED_AT_ONCE]
        # An undoing must be quick, so the files of a large one are not read.
        is_small = len(changes) <= _COMPARED_AT_ONCE
        tried = [
            v for move, *ends in some if is_small or not move.excuses("breaking") for v in ends
        ]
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
        if not (old and new):
            continue
        # No calls are tried for an undoing.
        breaks = breaking_changes(old, new, trials, tries_calls=not move.excuses("breaking"))
        notes = dropped_arguments(old.arguments, new.arguments)
        if isinstance(old, FilePrompt) and isinstance(new, FilePrompt):
            of_call = call_changes(old, new)
            breaks, notes = breaks + of_call.breaks, notes + of_call.notes
        found += [move.finding("breaking", why) for why in breaks]
        found += [move.finding("advice", why) for why in notes]
    return found
