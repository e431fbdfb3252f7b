"""The moves that make a label serve a folder, and keep what only the server has changed."""

from collections.abc import Mapping
from dataclasses import replace

from wsserver.db.database import unavailable
from wsserver.findings import KEEP_REMOVED, finding
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.problems import summary
from wsserver.sources.base import REMOVED, PullRecord
from wsserver.sources.store import lineage, past, queries
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.lineage import Lineage
from wsserver.sources.store.merging import Acquaintance, copy_in, files_in
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.pushes import PushedFolder
from wsserver.sources.store.version import Version
from wsserver.tasks import paced
from wsserver.writes.borrowed import held_back


async def push(commit: Commit, folder: PushedFolder, label: str, prune: bool, merge: bool) -> None:
    """With `prune`, other prompts lose the label. Without `merge`, nothing else is kept either."""
    commit.pushed_to, commit.pushed, commit.prunes = label, folder.digests.keys(), prune
    served = []
    if prune:
        served = await queries.names_under(commit.transaction, label, commit.options.prefixes)
    names = sorted({*folder.digests, *served})
    await commit.load(names)
    record = await _as_far_as_git_knows(commit)
    commit.options = replace(commit.options, folder=record)
    known = await commit.find_and_repair(folder.digests, folder.new)
    differing = await _last_moves_of_differing(commit, label, names, folder.digests)
    own = {name for name, last in differing.items() if last.is_push_from(*record.pusher)}
    lineages = await lineage.of_prompts(
        commit.transaction, differing.keys() - (own - record.lacked)
    )
    borrowed = await held_back(commit, folder, known) if merge and label == PRODUCTION else {}
    maybe_stale = await _replaced_unknowingly(commit, label, folder, known, differing)
    async for name in paced(names):
        to, held = known.get(name), commit.label(name, label).version
        if name in borrowed:
            commit.findings.append(borrowed[name])
            continue
        if to is None and name in folder.digests and name not in folder.new:
            raise unavailable("it was restored during this push; push again")
        past_of = lineages.get(name)
        if merge and to and past_of and "undone" not in commit.options.accept:
            undoing = Acquaintance(past_of, record).undoing_of_pulled(label)
            if undoing and undoing.origin == to.number:
                why = f"this leaves out version {to.number}, which was {undoing.as_undoing}"
                commit.findings.append(finding("advice", name, label, f"{why}; pull to replace it"))
                continue
        # With no move, nothing would say which folder has an edit, so for the others it stays one.
        if to and (to != held or record.id is None):
            commit.mark_pushed([to])
        if held and (to or name not in folder.digests) and _is_merged(held, to, record):
            commit.knowingly_replaced.add((name, label))
        base = held
        if held and past_of and (base := Acquaintance(past_of, record).base_of(held)) != held:
            if merge and (base and base.digest) == folder.digests.get(name):
                kept = f"this keeps {past_of.credit(held)}; pull to get it"
                commit.findings.append(finding("advice", name, label, kept))
                continue
            commit.knowingly_replaced.add((name, label))
            last = next(move for move in reversed(past_of.moves) if move.label == label)
            if last.is_edit_back and not (to and past_of.builds_on_edit(to, last)):
                why = f"this takes back the publish {last.credit}"
                commit.findings.append(finding("discards", name, label, why))
            elif not (to and held.number in past_of.ancestors([to])):
                why = _why_not_merged(past_of, base, held, to or folder.new.get(name))
                commit.findings.append(finding("discards", name, label, why))
        elif held and held != to and _is_from_elsewhere(held, record):
            last = next(move for move in reversed(lineages[name].moves) if move.label == label)
            what = lineages[name].credit(held)
            if (last.origin or 0) > held.number:
                what = f"the return to version {held.number} {last.credit}"
            # Under another label, a branch's text that was kept would ship with the next promotion.
            may_keep = merge and label == PRODUCTION and not record.is_shallow
            # If this clone pushed it and then dropped it, only a person knows which was meant.
            if may_keep and to and to.number == last.origin and last.place != record.place:
                kept = f"this keeps {what}, which this branch does not have; pull to get it"
                commit.findings.append(finding("advice", name, label, kept))
                continue
            commit.knowingly_replaced.add((name, label))
            why = f"this branch does not have {what}"
            if record.is_shallow:
                why += "; if it was reverted in git, this clone is too shallow: fetch it whole"
            commit.findings.append(finding("discards", name, label, why))
        elif (
            not to
            and name in folder.new
            and past_of
            and (last_undoing := Acquaintance(past_of, record).unseen_undoing(label))
        ):
            pulled = f"version {last_undoing.origin}, which was {last_undoing.as_undoing}"
            commit.findings.append(finding("discards", name, label, f"this is an edit of {pulled}"))
        elif held is None and record.in_history.get(f"{REMOVED} {name}") is False:
            commit.knowingly_replaced.add((name, label))
            why = f"this takes back its removal{KEEP_REMOVED}"
            commit.findings.append(finding("discards", name, label, why))
        elif last_move := maybe_stale.get(name):
            commit.knowingly_replaced.add((name, label))
            why = (
                f"this takes back the {last_move.action} {last_move.credit}, which this "
                f"{'shallow clone' if record.is_shallow else 'folder'} may never have had"
            )
            commit.findings.append(finding("discards", name, label, why))
        if to is None and name in folder.new:
            to = _create(commit, folder.new[name], held, base)
        commit.move(name, label, to)


async def _replaced_unknowingly(
    commit: Commit,
    label: str,
    folder: PushedFolder,
    stored: Mapping[str, Version],
    differing: Mapping[str, PastMove],
) -> dict[str, PastMove]:
    """The moves that a folder with no known base shows signs of not having had."""
    record, author = commit.options.folder, commit.options.author
    if not (record.is_blind or (record.is_shallow and label == PRODUCTION)):
        return {}
    # A build has git's first push, and all that the build before it had.
    since = await past.first_push_or_last_build(commit.transaction, label, author)

    def is_since_last_build(last: PastMove) -> bool:
        is_unseen = last.action == "push" and last.revision > since
        return record.is_blind and is_unseen and last.name in folder.digests

    def is_older_beside_new(name: str) -> bool:
        to, held = stored.get(name), commit.label(name, label).version
        if not (folder.new and to and held):
            return False
        return held.number > to.number and not record.has_pulled(name, held.digest)

    return {
        name: last
        async for name, last in paced(differing.items())
        # An undoing brought no work of its own, and `undone` guards it.
        if last.place != record.place and not last.is_undoing
        if is_since_last_build(last) or is_older_beside_new(name)
    }


def _is_from_elsewhere(version: Version, record: PullRecord) -> bool:
    return record.in_history.get(f"{version.digest} {version.name}") is False


def _create(
    commit: Commit, prompt: FilePrompt, held: Version | None, base: Version | None
) -> Version:
    record = commit.options.folder
    labelled = [each.version for each in commit.labels[prompt.name].values() if each.version]
    parents = {v.number for v in labelled if record.has_pulled(v.name, v.digest)}
    parents |= {base.number} if base else set()
    return commit.create(
        prompt,
        is_unpushed=False,
        parents=parents if held or parents else None,
        lacks={v.number for v in labelled if _is_from_elsewhere(v, record)},
    )


async def _as_far_as_git_knows(commit: Commit) -> PullRecord:
    """To have had a text is not to have had the move that went back to it, or restored it."""
    record = commit.options.folder
    names = {version.partition(" ")[2] for version in record.in_history}
    labels = [each for name in names for each in commit.labels.get(name, {}).values()]
    lasts = await past.by_id(commit.transaction, (each.last_move for each in labels))
    returned_to = {
        f"{each.version.digest} {last.name}"
        for each in labels
        if each.version
        and (last := lasts.get(each.last_move))
        and (
            last.origin > each.version.number
            if last.origin
            else last.action != "push" and last.back
        )
    }
    known = {v: has for v, has in record.in_history.items() if not (has and v in returned_to)}
    return record._replace(in_history=known)


def _is_merged(held: Version, to: Version | None, record: PullRecord) -> bool:
    """For a stored version, or a removal."""
    if to and to.is_unpushed and not held.is_unpushed:
        # An edit that was copied into the folder.
        return True
    is_sure = not record.is_in_git or f"{held.digest} {held.name}" in record.in_history
    is_meant = to is None or (to.number < held.number and is_sure)
    return is_meant and record.has_pulled(held.name, held.digest)


async def _last_moves_of_differing(
    commit: Commit, label: str, names: list[str], digests: Mapping[str, str]
) -> dict[str, PastMove]:
    """By name, for the prompts that the label has, and the folder has otherwise or not at all."""
    ids = [
        at.last_move
        async for name in paced(names)
        if (at := commit.label(name, label)).version and at.version.digest != digests.get(name)
    ]
    return {last.name: last for last in (await past.by_id(commit.transaction, ids)).values()}


def _why_not_merged(
    known: Lineage, base: Version | None, held: Version, local: Version | FilePrompt | None
) -> str:
    if local is None:
        return f"the folder lacks it, and has not pulled {known.credit(held)}"
    changed = [(path, digest) for path, digest in files_in(local) if digest != copy_in(base, path)]
    both = [p for p, digest in changed if copy_in(held, p) not in (digest, copy_in(base, p))]
    why = f"the folder has changed it, and has not pulled {known.credit(held)}"
    if both:
        why = f"{summary(both)} changed both in the folder and in {known.credit(held)}"
    # A version is made from one folder's files, so to accept this replaces these too.
    stale = [p for p, digest in files_in(local) if digest == copy_in(base, p) != copy_in(held, p)]
    stale = [path for path in stale if copy_in(held, path)]
    return f"{why}; this also takes back its change to {summary(stale)}" if stale else why
