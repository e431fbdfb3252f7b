"""The fleet's check on a write: all who could render a prompt for themselves still can."""

import asyncio
from collections.abc import Iterator, Mapping

from wsserver.fleet.census import Compilers, Viewer
from wsserver.fleet.fleet import Fleet
from wsserver.prompt.levels import KEYS, Features, features_of
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.trees import TREE, lacking
from wsserver.results import Finding
from wsserver.sources.store.cache import load_sound
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

# So that memory holds the files of only a few versions, and the transaction is never idle for long.
_CHECKED_AT_ONCE = 100


async def check_all_can_compile(
    fleet: Fleet, viewer: Viewer, commit: Commit, moves: list[Move]
) -> Findings:
    moves = [move async for move in paced(moves) if move.to and not move.is_undoing]
    # Everyone who is sent files compiles the first level, so most writes need not ask who they are.
    has_later_level = any([move.to.level > 1 async for move in paced(moves) if move.to])
    with_keys = [move async for move in paced(moves) if _brings_chosen_keys(move)]
    if not (
        has_later_level or with_keys or (moves and await fleet.sends_trees(commit.transaction))
    ):
        return
    compilers = await fleet.compilers(viewer, commit.transaction)
    without_keys = [each for each in compilers if each.label and KEYS not in each.features]
    async for move in paced(with_keys):
        for each in without_keys:
            if _renders(each, move):
                why = "cannot give chosen keys the candidate without a later release of wsserver"
                yield move.finding("breaking", f"{each.who} {why}")
    of_trees = [each for each in compilers if TREE in each.features]
    for start in range(0, len(moves), _CHECKED_AT_ONCE):
        some = moves[start : start + _CHECKED_AT_ONCE]
        # A version's level is stored with it. What its tree needs is known only from its files.
        with_trees = [move for move in some if any(_renders(each, move) for each in of_trees)]
        prompts = await _prompts_of(fleet, commit, with_trees)
        for found in await asyncio.to_thread(list, _findings(some, compilers, prompts)):
            yield found


def _brings_chosen_keys(move: Move) -> bool:
    had_keys = move.before.canary and move.before.canary.keys
    return bool(move.step and move.step.is_running and move.step.keys and not had_keys)


def _renders(who: Compilers, move: Move) -> bool:
    return who.label in (None, move.label) and move.name.startswith(who.prefixes)


async def _prompts_of(fleet: Fleet, commit: Commit, moves: list[Move]) -> dict[Key, FilePrompt]:
    """Those that are in memory may have been compiled already."""
    prompts, unread = {}, []
    for version in (end for move in moves for end in (move.before.version, move.to) if end):
        new, prompt = commit.created.get(version.name, (None, None))
        if prompt := prompt if version is new else fleet.in_memory(version):
            prompts[version.key] = prompt
        else:
            unread.append(version)
    return {**prompts, **await load_sound(commit.transaction, unread)} if unread else prompts


def _findings(
    moves: list[Move], compilers: list[Compilers], prompts: Mapping[Key, FilePrompt]
) -> Iterator[Finding]:
    def lacks(features: Features, version: Version | None) -> Features:
        if version and TREE not in features:
            return features_of(version.level) - features
        prompt = prompts.get(version.key) if version else None
        return lacking(prompt, features) if prompt else frozenset()

    for move in moves:
        for each in compilers:
            missing = lacks(each.features, move.to) if _renders(each, move) else None
            if missing and not lacks(each.features, move.before.version):
                why = "cannot compile it without a later release of wsserver"
                if TREE in each.features:
                    why = f"cannot render it, as that replica lacks {', '.join(sorted(missing))}"
                yield move.finding("breaking", f"{each.who} {why}")
