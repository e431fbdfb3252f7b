"""The checks on a write that concern a version's cases."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from wsserver.db.database import Transaction
from wsserver.evaluation import verdicts
from wsserver.evaluation.verdicts import Tested
from wsserver.prompt.files import File
from wsserver.prompt.packing import Entry, may_have_cases, unpack
from wsserver.prompt.problems import BrokenFile, summary
from wsserver.sources.store import contents
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.version import Key, Version, outline_of
from wsserver.tasks import paced


@dataclass(frozen=True)
class Gate:
    """Asks for a pass of a version's cases before some labels move to it."""

    covers: Callable[[str], bool]
    # Takes the models that a prompt's config names, and gives its default model.
    model_for: Callable[[Sequence[str]], str | None]


async def check_tested(gate: Gate, commit: Commit, moves: list[Move]) -> Findings:
    """A gated label moves to a version whose cases have passed, or neither version has any."""
    gated = [
        (move, move.to)
        async for move in paced(moves)
        if move.to and gate.covers(move.label) and not move.excuses("untested")
    ]
    outlines = await _outlines(commit.transaction, [to for _, to in gated])
    held = {
        move.key: version
        for move, to in gated
        if not _asserts(outlines.get(to.key)) and (version := commit.version_before(move))
    }
    held_outlines = await _outlines(commit.transaction, [*held.values()])
    caseless = {to.name for _, to in gated if to.key not in outlines}
    passes = await verdicts.passes_by_version(commit.transaction, caseless)
    wanted: list[tuple[Move, Version, Tested]] = []
    async for move, to in paced(gated):
        outline = outlines.get(to.key)
        before = held_outlines.get(held[move.key].key) if move.key in held else None
        if outline and outline.get("unread"):
            why = f"has cases that were not read ({outline['unread']})"
            yield move.finding("untested", f"{commit.name_of(to)} {why}")
        elif before and (not outline or (_asserts(before) and outline["cases"] != before["cases"])):
            lost = "assertions that count" if outline else "cases"
            why = f"has no {lost}, and the version that it replaces has some"
            yield move.finding("untested", f"{commit.name_of(to)} {why}")
        elif outline:
            # A model's name has a colon, so no verdict is ever recorded under "none".
            model = "" if outline["models"] is None else gate.model_for(outline["models"]) or "none"
            wanted.append((move, to, Tested(to.name, to.digest, model)))
        elif failed := _failed_on_the_way(move, to, passes.get(to.name, {})):
            why = f"has no cases, and version {failed} failed those that it had"
            yield move.finding("untested", f"{commit.name_of(to)} {why}")
    found = await verdicts.recorded(commit.transaction, {tested for _, _, tested in wanted})
    async for move, to, tested in paced(wanted):
        verdict, on_model = found.get(tested), f" on {tested.model}" * bool(tested.model)
        if verdict and verdict["passed"]:
            continue
        if verdict:
            why = f"failed its cases{on_model} at {verdict['time']}"
        elif tested.model == "none":
            why = "has cases that need a model which the server does not list"
        else:
            why = f"has not passed its cases{on_model}"
        yield move.finding("untested", f"{commit.name_of(to)} {why}")


def _failed_on_the_way(move: Move, to: Version, passes: dict[int, bool]) -> int | None:
    """The last version that was tested between the label's and this one, if it failed."""
    last = max((each for each in passes if (move.ends[0] or 0) < each < to.number), default=None)
    return last if last and not passes[last] else None


async def check_cases_kept(commit: Commit, moves: list[Move]) -> Findings:
    """The easiest way to pass a case is to drop it."""
    pairs = [
        (move, before, move.to)
        async for move in paced(moves)
        if move.to and (before := commit.version_before(move))
    ]
    old = await _outlines(commit.transaction, [before for _, before, _ in pairs])
    new = await _outlines(commit.transaction, [to for _, before, to in pairs if before.key in old])
    async for move, before, to in paced(pairs):
        cases = new[to.key]["cases"] if to.key in new else []
        titles, digests = {title for title, _ in cases}, {digest for _, digest in cases}
        lost = [
            f"the case '{title}' was {'changed' if title in titles else 'dropped'}"
            for title, digest in (old[before.key]["cases"] if before.key in old else ())
            if digest not in digests
        ]
        if lost:
            yield move.finding("advice", summary(lost))


def _asserts(outline: Entry | None) -> bool:
    """An outline of schema 2 does not say."""
    return bool(outline and outline.get("asserts", True))


async def _outlines(transaction: Transaction, versions: Collection[Version]) -> dict[Key, Entry]:
    """Of those that have cases."""
    entries = {each.key: each.entry async for each in paced(versions) if each.entry}
    outlines = {key: entry["suite"] for key, entry in entries.items() if "suite" in entry}
    # An entry of schema 1 has neither a checksum nor an outline, though its files can hold cases.
    old = {key: entry for key, entry in entries.items() if "checksum" not in entry}
    data = await contents.unchecked(transaction, {entry["source"] for entry in old.values()})
    old = {key: e for key, e in old.items() if may_have_cases(data.get(e["source"], b""))}
    data |= await contents.unchecked(
        transaction, {digest for entry in old.values() for digest in entry["files"].values()}
    )

    def compile_old() -> None:
        for key, entry in old.items():
            with suppress(BrokenFile):
                prompt = unpack(entry, lambda path, digest: File(path, data.get(digest, b"")))
                if suite := prompt.compile().suite:
                    outlines[key] = outline_of(suite)

    if old:
        await asyncio.to_thread(compile_old)
    return outlines
