"""The check that a move replaces no work that its version was made without."""

from wsserver.findings import KEEP_REMOVED, finding
from wsserver.prompt.names import PRODUCTION, is_label
from wsserver.sources.store import lineage, past, queries
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.lineage import Lineage
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.undone import Piece, pieces_of, taken_from
from wsserver.sources.store.version import Version
from wsserver.tasks import paced
from wsserver.writes.lookalikes import add_lookalikes


async def check_discards(commit: Commit, moves: list[Move]) -> Findings:
    suspects = await _suspects(commit, moves)
    lineages = await lineage.of_prompts(commit.transaction, {move.name for move in suspects})
    pruned_from = {commit.origins.get(move.name) for move in suspects if move.to is None}
    sources = {
        o: await past.first_and_last_push_to(commit.transaction, o) for o in pruned_from if o
    }
    lacked = {o: await past.lacked_by(commit.transaction, s[-1]) for o, s in sources.items() if s}
    choices = {m.key: c async for m in paced(suspects) if (c := _choice_in(lineages[m.name], m))}
    taken = {
        key: _taken(commit.label(*key).version, lineages[key[0]].versions.get(choice.origin or 0))
        async for key, choice in paced(choices.items())
    }
    brought = {move.key: pieces_of(move.to) async for move in paced(suspects)}
    await add_lookalikes(
        commit, brought, {k: v for k, v in taken.items() if _went_back(choices[k])}
    )
    async for move in paced(suspects):
        held, to, known = move.before.version, move.to, lineages[move.name]
        if not (choice := choices.get(move.key)):
            continue
        is_older = to and to.number < (choice.origin or 0)
        # For a folder that merges, an edit against a removal is a conflict too.
        is_against_removal = not held and (commit.options.folder.id or is_older)
        takes_back = bool(taken[move.key] & brought[move.key] or is_against_removal)
        if to and not _is_new(commit, to, known) and choice.takes_back_any(known.ancestors([to])):
            takes_back = takes_back or not known.builds_on_edit(to, choice)
        if to is None:
            origin = commit.origins.get(move.name, "")
            source, is_lacked = sources.get(origin, []), move.name in lacked.get(origin, ())
            if held and (is_lacked or _prunes_work(commit, held, choice, known, source)):
                yield move.finding("discards", f"this removes {known.credit(held)}")
        elif held and not known.builds_on(to, held):
            if held.is_unpushed or not _is_meant(commit, move, choice, known):
                lacks = f"{commit.name_of(to)} does not build on {known.credit(held)}"
                yield move.finding("discards", lacks)
        elif takes_back and not _is_meant(commit, move, choice, known):
            way = "" if held else KEEP_REMOVED
            what = f"the {choice.action} {choice.credit}{way}"
            yield move.finding("discards", f"this takes back {what}")


async def note_others_edit(commit: Commit, held: Version, label: str) -> None:
    """A text with no base is written over anything, except someone else's edit of a version."""
    entry = held.entry or {}
    if held.is_unpushed and entry.get("parents") and not entry.get("baseless"):
        known = (await lineage.of_prompts(commit.transaction, {held.name}))[held.name]
        if (making := known.makings.get(held.number)) and making.author != commit.options.author:
            what = f"this has no base, and replaces {known.credit(held)}"
            commit.findings.append(finding("discards", held.name, label, what))


async def _suspects(commit: Commit, moves: list[Move]) -> list[Move]:
    """Nearly every move is to a child of the label's version, and needs no more of the history."""
    # A running canary's candidate was checked when it started.
    moves = [m for m in moves if not (m.key in commit.knowingly_replaced or m.before.canary)]
    lasts = await past.by_id(commit.transaction, (move.before.last_move for move in moves))
    keys = [(last.name, last.origin) for last in lasts.values() if last.origin]
    replaced = {each.key: each for each in await queries.versions(commit.transaction, keys)}

    def is_plain(move: Move, last: PastMove) -> bool:
        parents = (move.to.entry or {}).get("parents", ()) if move.to else ()
        if last.is_undoing or last.is_edit_back or _went_back(last) or move.ends[0] not in parents:
            return False
        taken = _taken(move.before.version, replaced.get((move.name, last.origin or 0)))
        return taken.isdisjoint(pieces_of(move.to))

    return [
        move
        async for move in paced(moves)
        if (last := lasts.get(move.before.last_move)) and not is_plain(move, last)
    ]


def _choice_in(known: Lineage, move: Move) -> PastMove | None:
    """The move that chose what the label holds: not a rollback to it, or a canary beside it."""
    forward = (m for m in reversed(known.moves) if m.label == move.label and not m.is_undoing)
    return next((m for m in forward if m.to == move.ends[0] != m.origin), None)


def _taken(held: Version | None, replaced: Version | None) -> set[Piece]:
    """The files that the label's own version took the place of."""
    return taken_from(replaced, held) if replaced else set()


def _went_back(move: PastMove) -> bool:
    return (move.to or 0) < (move.origin or 0)


def _is_new(commit: Commit, to: Version, known: Lineage) -> bool:
    """A text that is proposed a second time is judged as it was the first time."""
    is_text = to.name not in commit.origins
    return to.name in commit.created or (is_text and known.is_only_proposed(to))


def _is_meant(commit: Commit, move: Move, choice: PastMove, known: Lineage) -> bool:
    """Whether older text was chosen after the label's own, as by a revert in git."""
    origin, record, held = commit.origins.get(move.name), commit.options.folder, move.ends[0]
    if origin and is_label(origin):
        # That label had it too, by another write, and has moved on from it since.
        moves = [m for m in known.moves if m.label == origin and m.origin != m.to]
        came = [m.revision for m in moves if m.to == held]
        left = [m.revision for m in moves if m.origin == held]
        return bool(came and left) and came[-1] != choice.revision and left[-1] > choice.revision
    # What production serves may go to any label, as when a hotfix is merged back.
    served = {m.to for m in known.moves if m.label == move.label}
    if live := commit.label(move.name, PRODUCTION).version:
        served.add(live.number)
    if not (move.to and (_is_new(commit, move.to, known) or move.to.number in served)):
        return False
    if origin or commit.action == "publish":
        return bool(origin)
    # A revert in git cannot be meant to take back an edit that the folder has not pulled.
    pulled = (v for v in known.versions.values() if record.has_pulled(v.name, v.digest))
    unseen = known.ancestors(filter(None, [move.before.version])).keys() - known.ancestors(pulled)
    makings = (known.makings.get(number) for number in unseen if number > move.to.number)
    if any(making and making.action == "publish" for making in makings):
        return False
    # Promoting the folder's next version, or its removal, is as good as pushing that.
    is_release = held > (choice.origin or 0) if held else choice.action == "promote"
    pushes = known.pushes.get(held, []) if is_release else [choice]
    is_own_folders = any(m.is_push_from(*record.pusher) for m in pushes)
    return is_own_folders and choice.author == commit.options.author


def _prunes_work(
    commit: Commit, held: Version, choice: PastMove, known: Lineage, source: list[PastMove]
) -> bool:
    """What its origin never had, or lost before it was chosen.

    `source` is the first and the last push to that origin.
    """
    origin = commit.origins.get(held.name)
    if not any((m.label, m.to) == (origin, held.number) for m in known.moves):
        pushes = known.pushes.get(held.number)
        # One that went round an origin which was already in use is a hotfix.
        if held.is_unpushed or (source and source[0].revision < choice.revision):
            return True
        if source and pushes and not any(m.is_push_from(*source[-1].pusher) for m in pushes):
            return True
    return bool(origin and choice.revision > commit.label(held.name, origin).revision > 0)
