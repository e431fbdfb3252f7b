"""Brings what a label serves into a folder, file by file, and keeps the folder's own changes."""

import asyncio
import logging
import os
import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from wsserver import results
from wsserver.access.policy import Policy
from wsserver.client.ancestry import Ancestry
from wsserver.client.checkout import Checkout
from wsserver.client.connection import Connection
from wsserver.client.pull_record import Record, read_record
from wsserver.client.pulled_files import PulledFiles
from wsserver.client.push import limits_of
from wsserver.client.served import download, files_on_disk
from wsserver.client.uploading import message_size, split_by_size
from wsserver.errors import Conflict, InvalidArguments
from wsserver.formats import jinja
from wsserver.formats.detection import NATIVE, Detector, owners_among
from wsserver.limits import Limits
from wsserver.prompt.files import File, why_no_folder_holds
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.packing import files_of, with_version
from wsserver.prompt.problems import MOST_REASONS_SHOWN, summary
from wsserver.protocol import spec
from wsserver.results import ChangedSide
from wsserver.sources import disk
from wsserver.sources.folder import Folder

logger = logging.getLogger("wsserver")

# Stands for the content of another tool's file that does not translate.
_UNREADABLE = "0" * 64


class _Use(NamedTuple):
    """One file of one served prompt."""

    prompt: Prompt
    stored: File
    # As a folder has it: a Jinja file has its own name there, and no front matter.
    on_disk: File
    # The digest that the folder's copy would have in the store.
    local: str | None = None
    # If the folder has the prompt as another tool's file, which a pull cannot write.
    foreign: str | None = None

    @property
    def path(self) -> str:
        return self.foreign or self.on_disk.path

    @property
    def mark(self) -> str:
        """Names the server's copy too, so that a merge is not taken for one of a later edit."""
        return f"{self.path}@{self.stored.digest[:7]}"


async def pull(
    connection: Connection,
    root: Path,
    format: str | None,
    params: spec.PullParams,
    replaced: set[ChangedSide],
    merged: Collection[str],
) -> results.PullReport:
    """`replaced` says which files to write, by who changed them. `merged` ones have both sides."""
    status = await connection.call(spec.STATUS, spec.Empty())
    limits = limits_of(status)
    (served, prompts), label = await download(connection, params), params["label"]
    record = await asyncio.to_thread(read_record, root)
    if not record.is_in_git:
        # With no id, every other folder's pushes would count as its own.
        record.identify(status["revision"])
    uses = await asyncio.to_thread(_compare, prompts, root, format, limits)
    differing = [use for use in uses if use.local != use.stored.digest]
    checkout, lacked, gone_back = Checkout(root), set[tuple[str, str]](), set[str]()
    # A folder's server has no history to compare git's with.
    is_asked = differing and record.is_in_git and status["source"] == "store"
    if is_asked and await asyncio.to_thread(checkout.open):
        ancestry = Ancestry(
            connection, checkout, record, label, Policy(protected=(*status["protected"],))
        )
        lacked, gone_back = await _as_git_sees_them(ancestry, root, differing)
        # The record can outlast the files that it speaks of, as after `git stash`.
        record = record.without({prompts[name].digest for name, _ in lacked})
    sides, own = await _changed_sides(connection, label, record, differing, message_size(limits))
    pulled_files = await asyncio.to_thread(PulledFiles, root, record)
    there = await asyncio.to_thread(disk.read_existing, root, {u.on_disk.path for u in differing})
    matching = {use.on_disk for use in uses if use.local == use.stored.digest}
    unedited = await asyncio.to_thread(_unedited, there, matching, label, pulled_files)
    has_files = any(use.local for use in uses)
    settled = _merged_copies(root, merged, uses)

    def decided(use: _Use, side: ChangedSide) -> ChangedSide:
        if use.path in unedited:
            return "server"
        if side == "earlier":
            # An empty folder is one to fill, whatever it once held.
            is_kept = record.is_in_git and has_files
            side = "local" if is_kept and checkout.has_committed(use.on_disk) else "server"
        if side == "local" and (use.prompt.name, use.path) in lacked:
            side = "server" if use.local is None else "both"
        elif side == "server" and use.path in gone_back:
            side = "both"
        return "local" if use.mark in settled else side

    # The folder gives up these texts for ones that were not made from them.
    given_up = {
        use.prompt.name
        for use, side in zip(differing, sides, strict=True)
        if use.path in unedited and side != "server"
    }
    sides = await asyncio.to_thread(lambda: [*map(decided, differing, sides)])
    written = _files_to_write(uses, differing, sides, replaced)
    _check_read_back(written, root, format)
    files = [use.on_disk for use in written]

    def save() -> None:
        disk.save_files(root, files)
        pulled_files.forget(there[file.path] for file in files if file.path in there)
        released = filter(pulled_files.is_borrowed, matching) if label == PRODUCTION else ()
        pulled_files.note(label, [*files, *released])

    await asyncio.to_thread(save)
    if has_files and "local" not in replaced:
        had = {name for _, name in record.versions}
        absent = [use for use in written if use.local is None]
        await asyncio.to_thread(_explain_deleted, absent, label, had, checkout)
    # A pull that brings nothing leaves a checkout clean.
    if differing or not record.is_in_git or not record.digests.issuperset(served["unpushed"]):
        # A clone's hotfix looks like the folder's own push, and keeping a file does not merge it.
        brought = settled | {use.mark for use in written}
        unmerged = own & {use.prompt.name for use in differing if use.mark not in brought}
        digests = {name: each.digest for name, each in prompts.items() if name not in unmerged}
        # Otherwise a push to that other label would seem to take its text back on purpose.
        record = record.forgetting(given_up)
        record.identify(status["revision"])
        new_record = record.noting(label, digests)
        await asyncio.to_thread(disk.save_files, root, [new_record])
    paths, changed, new = ({use.path for use in some} for some in (uses, differing, written))
    created = {use.on_disk.path for use in written if use.local is None}
    return {
        "revision": served["revision"],
        "created": sorted(created),
        "updated": sorted(new - created),
        "unchanged": sorted(paths - changed),
        "kept": sorted(changed - new),
        "removed": await asyncio.to_thread(
            _files_of, {*served.get("removed", ())}, Folder(root, limits, format)
        ),
    }


def _unedited(
    there: Mapping[str, File], matching: set[File], label: str, pulled_files: PulledFiles
) -> set[str]:
    """The paths that a pull replaces whatever their past, since an earlier pull wrote them."""
    # The past does decide between two copies that a label has, and among production's own texts.
    served = {file.path for file in matching}
    return {
        path
        for path, file in there.items()
        if path not in served
        and (origin := pulled_files.label_of(file))
        and not origin == label == PRODUCTION
    }


def _explain_deleted(created: list[_Use], label: str, had: set[str], checkout: Checkout) -> None:
    """`had` is the names of the prompts that the folder has pulled or pushed."""
    for use in created:
        name = use.prompt.name
        if use.stored is files_of(use.prompt)[0] and (
            name in had or checkout.has_had_file_of(name)
        ):
            logger.warning(
                "%s was deleted or renamed here, and is back because %s serves %s, which this "
                "folder had not pulled. To remove the prompt, delete it and push with --prune",
                *(use.path, label, with_version(use.prompt)),
            )


async def _as_git_sees_them(
    ancestry: Ancestry, root: Path, uses: list[_Use]
) -> tuple[set[tuple[str, str]], set[str]]:
    """The prompts' files whose change the checkout lacks, and the paths that it has taken back."""
    local = await asyncio.to_thread(disk.read_existing, root, {use.on_disk.path for use in uses})
    lacked = set()
    for prompt in {use.prompt: None for use in uses if not use.foreign}:
        copies = [local.get(file.path, file) for file in files_on_disk(prompt)]
        found = await ancestry.has_files(prompt, ancestry.label, copies)
        lacked |= {(prompt.name, path) for path, has in found.items() if has is False}
    return lacked, {
        use.path
        for use in uses
        if (use.prompt.name, use.path) in lacked
        and use.path in local
        and await ancestry.has_gone_back(use.prompt, use.stored, local[use.path])
    }


def _merged_copies(root: Path, given: Collection[str], uses: list[_Use]) -> set[str]:
    """Each path can be given from the folder's root, or as the shell finds it."""
    known, found = {use.path for use in uses if use.local}, set()
    for each in given:
        path, _, copy = each.rpartition("@")
        spellings = Path(path).as_posix(), Path(os.path.relpath(path or ".", root)).as_posix()
        if not (matches := known.intersection(spellings)):
            raise InvalidArguments(
                f"{each} is not a file of these prompts with its mark, as a conflict gives it"
            )
        found |= {f"{match}@{copy}" for match in matches}
    return found


def _files_of(names: set[str], folder: Folder) -> list[str]:
    if names:
        folder.load()
    return sorted(origin.path for name, origin in folder.origins.items() if name in names)


def _compare(
    prompts: Mapping[str, Prompt], root: Path, format: str | None, limits: Limits
) -> list[_Use]:
    uses = [
        _Use(prompt, *copies)
        for _, prompt in sorted(prompts.items())
        for copies in zip(files_of(prompt), files_on_disk(prompt), strict=True)
    ]
    paths = {use.on_disk.path for use in uses}
    if reasons := why_no_folder_holds(paths):
        raise Conflict(
            f"No folder can hold these prompts: {summary(reasons)}. "
            f"Publish them under other names, and archive these. Nothing was written"
        )
    there = disk.read_existing(root, paths)
    uses = [use._replace(local=_as_stored(use, there.get(use.on_disk.path))) for use in uses]
    if not root.is_dir() or all(use.local == use.stored.digest for use in uses):
        return uses
    folder = Folder(root, limits, format)
    broken = folder.load().broken

    def as_the_folder_reads_it(use: _Use) -> _Use:
        name, origin = use.prompt.name, folder.origins.get(use.prompt.name)
        if use.stored is not files_of(use.prompt)[0] or use.local == use.stored.digest:
            return use
        if origin and origin.format == NATIVE and use.on_disk is use.stored:
            # Its name can be spelt otherwise here, as with a blank.
            on_disk = use.stored if origin.path == use.stored.path else use.stored.at(origin.path)
            return use._replace(on_disk=on_disk, local=origin.prompt.source.digest)
        if origin and (
            origin.format not in (NATIVE, jinja.NAME) or origin.path != use.on_disk.path
        ):
            return use._replace(local=origin.prompt.source.digest, foreign=origin.path)
        if name in broken and use.local is None:
            return use._replace(local=_UNREADABLE, foreign=f"the file of {name}")
        return use

    return [*map(as_the_folder_reads_it, uses)]


def _as_stored(use: _Use, local: File | None) -> str | None:
    if local is None or use.on_disk is use.stored:
        return local.digest if local else None
    header = use.stored.data.removesuffix(use.on_disk.data)
    return File(local.path, header + local.data).digest


async def _changed_sides(
    connection: Connection, label: str, record: Record, uses: list[_Use], max_bytes: int
) -> tuple[list[ChangedSide], set[str]]:
    """Also the prompts whose served version was pushed by this folder, or by a clone."""
    if not (record.pulled or record.is_in_git or any(use.local for use in uses)):
        return ["server"] * len(uses), set()
    files = [[use.prompt.name, use.prompt.version or 0, use.stored.path, use.local] for use in uses]
    sides: list[ChangedSide] = []
    own: set[str] = set()
    for some in split_by_size(files, max_bytes // 4):
        for start in range(0, len(some), spec.MAX_REPORTED):
            asked = some[start : start + spec.MAX_REPORTED]
            names = {"", *(name for name, *_ in asked)}
            pulled = [version for version in record.versions if version[1] in names]
            params: spec.ChangedParams = {
                **record.as_params(pulled),
                "label": label,
                "files": asked,
            }
            if record.is_in_git:
                # What its clones pushed from other places is its own too.
                del params["place"]
            changed = await connection.call(spec.CHANGED, params)
            sides += changed["sides"]
            own.update(changed["own"])
    return sides, own


def _files_to_write(
    uses: list[_Use], differing: list[_Use], sides: list[ChangedSide], replaced: set[ChangedSide]
) -> list[_Use]:
    """Raises Conflict, which names every file that stands in the way."""
    # The prompts that share a file each know a part of its past, so the best informed decides.
    copies: dict[str, dict[str, tuple[ChangedSide, _Use]]] = defaultdict(dict)
    order = ("both", "local", "server")
    for side, use in sorted(zip(sides, differing, strict=True), key=lambda at: order.index(at[0])):
        copies[use.on_disk.path][use.on_disk.digest] = side, use
    matching = {use.on_disk.path: use for use in uses if use.local == use.stored.digest}
    written, conflicts, disputes = [], [], []
    for path, found in sorted(copies.items()):
        conflicts += [
            use for side, use in found.values() if side == "both" and side not in replaced
        ]
        wanted = [use for side, use in found.values() if side in replaced]
        if "local" in replaced and wanted and path in matching:
            wanted.append(matching[path])
        if len(wanted) > 1:
            disputes.append(f"{wanted[0].prompt.name} and {wanted[1].prompt.name} differ on {path}")
        written += wanted
    if disputes:
        raise Conflict(
            f"One folder cannot hold these prompts: {summary(disputes)}. "
            f"Promote or roll back until they agree. Nothing was written"
        )
    foreign = [use for use in (*conflicts, *written) if use.foreign]
    if conflicts or foreign:
        raise _conflict([use for use in conflicts if not use.foreign], foreign)
    return written


def _conflict(both: list[_Use], foreign: list[_Use]) -> Conflict:
    def listed(uses: list[_Use]) -> str:
        return summary([f"{u.path} ({with_version(u.prompt)})" for u in uses])

    def flags(uses: list[_Use]) -> str:
        return " ".join(f"--merged {shlex.quote(use.mark)}" for use in uses[:MOST_REASONS_SHOWN])

    sentences = []
    if both:
        sentences.append(
            f"This pull would overwrite local edits that the server has also changed: "
            f"{listed(both)}. To keep both, see the server's by pulling into an empty folder, "
            f"merge by hand, and pull with {flags(both)}. To take the server's, pull with "
            f"--accept discards"
        )
    if foreign:
        sentences.append(
            f"The server has changed prompts that a pull cannot write in their format: "
            f"{listed(foreign)}. Make the change by hand and pull with {flags(foreign)}, "
            f"or delete the file and pull again"
        )
    uses = sorted((*both, *foreign), key=lambda use: use.path)
    data = {"files": [use.path for use in uses], "merged": [use.mark for use in uses]}
    return Conflict(". ".join([*sentences, "Nothing was written"]), data=data)


def _check_read_back(written: list[_Use], root: Path, format: str | None) -> None:
    """A file that the folder took for another tool's would be pushed with another meaning."""
    detector, owners = Detector(root, format), owners_among([use.on_disk.path for use in written])
    misread = [
        f"{use.on_disk.path} as {found.format}"
        for use in written
        if use.on_disk is files_of(use.prompt)[0]
        and (found := detector.detect(use.on_disk, owners))
        and found.format != NATIVE
        and not found.is_ambiguous
    ]
    if misread:
        raise Conflict(
            f"This folder would read {summary(misread)}, though the server does not. Publish it "
            f"with 'format: native' in its front matter, or pass --format native. "
            f"Nothing was written"
        )
