"""The edits of an undone version that are no fix of it."""

import re
from collections.abc import Mapping

from wsserver.prompt.packing import files_of
from wsserver.sources.store import contents, lineage, past, queries
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import NameAndLabel, PastMove
from wsserver.sources.store.undone import VERSION, Piece, pieces_of
from wsserver.sources.store.version import Version
from wsserver.tasks import paced

# So that memory holds the files of only a few versions.
_COMPARED_AT_ONCE = 100
# A paragraph, or YAML in braces, is often one line. Its sentences and entries count as lines.
_LINE_END = re.compile(rb"[\n{}]|,(?= \w+: )|(?<=[.!?]) ")
# A bullet, emphasis or a full stop does not make it another sentence.
_MARKS = b" \t\r-*_#>`.!"


async def check_undoing_seen(commit: Commit, moves: list[Move]) -> Findings:
    """An edit of someone else's version that has been undone. Its own author may fix it."""
    edits = [m for m in moves if m.to and m.to.is_unpushed and m.name in commit.created]
    lasts = await past.by_id(commit.transaction, (move.before.last_move for move in edits))
    for move in edits:
        last, entry = lasts.get(move.before.last_move), move.to and move.to.entry
        if entry and last and last.is_undoing and last.origin in entry.get("parents", ()):
            known = (await lineage.of_prompts(commit.transaction, {move.name}))[move.name]
            making = known.makings.get(last.origin or 0)
            if making and commit.options.author not in (making.author, last.author):
                what = f"version {last.origin}, which was {last.as_undoing}"
                yield move.finding("discards", f"this is an edit of {what}")


async def keeping_undone_lines(
    commit: Commit, moves: list[Move], taken: Mapping[NameAndLabel, Mapping[Piece, PastMove]]
) -> dict[NameAndLabel, PastMove]:
    """Those that have all of a change which is still undone, each with its undoing."""
    pairs = [
        (move, undoing)
        async for move in paced(moves)
        if move.to
        for undoing in _undoings_in(taken.get(move.key, {}))
    ]
    # Whoever promotes the version before has undone a change too, in all but name.
    lasts = await past.by_id(commit.transaction, (m.before.last_move for m in moves if m.to))
    pairs += [
        (move, last)
        async for move in paced(moves)
        if move.name in commit.created and (last := lasts.get(move.before.last_move))
        if last.action == "promote" and last.goes_back
    ]
    found = {}
    for start in range(0, len(pairs), _COMPARED_AT_ONCE):
        some = pairs[start : start + _COMPARED_AT_ONCE]
        keys = {(u.name, n) for _, u in some for n in (u.origin, u.to) if n}
        stored = {each.key: each for each in await queries.versions(commit.transaction, keys)}
        ends = [each for move, _ in some for each in (move.before.version, move.to)]
        digests = {digest for each in (*stored.values(), *ends) for digest in _digests_of(each)}
        data = await contents.unchecked(commit.transaction, digests)
        created = (commit.created[m.name][1] for m, _ in some if m.name in commit.created)
        data |= {file.digest: file.data for prompt in created for file in files_of(prompt)}
        async for move, undoing in paced(some):
            change = (stored.get((move.name, n or 0)) for n in (undoing.origin, undoing.to))
            bad, good, held, new = (
                _lines_of(each, data) for each in (*change, move.before.version, move.to)
            )
            if _keeps_change(bad, good, new) and not _keeps_change(bad, good, held):
                found[move.key] = undoing
    return found


def _undoings_in(taken: Mapping[Piece, PastMove]) -> list[PastMove]:
    """Those of which a file is still undone, and not only the version's number."""
    undoings = {each.id: each for (path, _), each in taken.items() if path != VERSION}
    return [undoings[each] for each in sorted(undoings)]


def _keeps_change(bad: set[bytes], good: set[bytes], new: set[bytes]) -> bool:
    brought, dropped = bad - good, good - bad
    if not (brought <= new and dropped.isdisjoint(new)):
        return False
    # A text that is written anew also lacks the dropped lines.
    return bool(brought or (dropped and bad and len(bad & new) * 2 >= len(bad)))


def _digests_of(version: Version | None) -> list[str]:
    return [digest for path, digest in pieces_of(version) if path != VERSION]


def _lines_of(version: Version | None, data: dict[str, bytes]) -> set[bytes]:
    files = (data.get(digest, b"") for digest in _digests_of(version))
    return {_bare(line) for file in files for line in _LINE_END.split(file)} - {b""}


def _bare(line: bytes) -> bytes:
    """A list's "1." is not the value 1."""
    bare = line.strip(_MARKS)
    return line.strip() if bare.isdigit() else bare
