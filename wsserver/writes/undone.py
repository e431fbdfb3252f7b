"""The check that a move brings back nothing that was undone."""

from wsserver.sources.store import contents, undone
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.undone import OWN_FILE, VERSION, piece_for, pieces_of
from wsserver.tasks import paced
from wsserver.writes.lookalikes import add_lookalikes
from wsserver.writes.undone_edits import keeping_undone_lines


async def check_undone(commit: Commit, moves: list[Move]) -> Findings:
    moves = [move async for move in paced(moves) if not move.excuses("undone")]
    own = await undone.of_labels(commit.transaction, (move.key for move in moves))
    gained = {m.key: pieces_of(m.to) - pieces_of(m.before.version) async for m in paced(moves)}
    await add_lookalikes(commit, gained, own)
    # Another prompt's undoing can have taken a shared file, unless its content is new.
    unexplained = [key for key, pieces in gained.items() if pieces.isdisjoint(own.get(key, ()))]
    files = {p for key in unexplained for p in gained[key] if p[0] not in (OWN_FILE, VERSION)}
    # A prompt that is new to the label may be an undone one under another name.
    renamed = [key for key in unexplained if commit.label(*key).last_move is None]
    files |= {piece for key in renamed for piece in gained[key] if piece[0] == OWN_FILE}
    stored = await contents.intact(commit.transaction, {digest for _, digest in files})
    files = {file for file in files if file[1] in stored}
    shared = {
        label: await undone.of_shared_files(commit.transaction, label, files)
        for label in {label for _, label in unexplained}
    }
    unfixed = await keeping_undone_lines(commit, moves, own)
    async for move in paced(moves):
        what, taken = commit.name_of(move.to) if move.to else "its removal", own.get(move.key, {})
        if undoing := taken.get(piece_for(move.to)):
            yield move.finding("undone", f"{what} was {undoing.as_undoing}")
        elif pieces := gained[move.key] & taken.keys():
            path, undoing = min(pieces)[0] or "its own file", taken[min(pieces)]
            where = f"as in version {undoing.origin}, which was {undoing.as_undoing}"
            yield move.finding("undone", f"{what} has {path} {where}")
        elif pieces := gained[move.key] & shared.get(move.label, {}).keys():
            # The other prompt and its author may be another team's, so neither is named.
            where = f"as it was undone in revision {shared[move.label][min(pieces)].revision}"
            yield move.finding("undone", f"{what} has {min(pieces)[0] or 'its own file'} {where}")
        elif undoing := unfixed.get(move.key):
            where = f"version {undoing.origin}, which was {undoing.as_undoing}"
            why = f"{what} still has the whole change of {where}"
            yield move.finding("undone" if undoing.is_undoing else "discards", why)
