"""Moves a folder's prompts to a store."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from wsserver import results
from wsserver.access.identity import check_prefixes
from wsserver.access.policy import Policy
from wsserver.client.ancestry import Ancestry, removal_of
from wsserver.client.checkout import Checkout
from wsserver.client.connection import Connection
from wsserver.client.pull_record import read_record
from wsserver.client.pulled_files import PulledFiles
from wsserver.client.served import download, files_on_disk
from wsserver.client.uploading import OnProgress, Uploader, load_and_send_ahead
from wsserver.errors import ApprovalRequired, InvalidArguments, InvalidPrompt, NotFound, SetupError
from wsserver.formats import jinja
from wsserver.formats.detection import NATIVE
from wsserver.limits import Limits
from wsserver.prompt.compiler import invalid_prompts
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import EVERYTHING, PRODUCTION, as_prefixes
from wsserver.prompt.packing import files_of, pack_files
from wsserver.protocol import spec
from wsserver.sources import disk
from wsserver.sources.base import REMOVED
from wsserver.sources.folder import Folder


async def push(
    connection: Connection,
    root: Path,
    format: str | None,
    params: spec.PushParams,
    on_progress: OnProgress,
) -> results.PushReceipt:
    status = await connection.call(spec.STATUS, spec.Empty())
    limits = limits_of(status)
    folder, uploader = Folder(root, limits, format), Uploader(connection, limits)
    prefixes = EVERYTHING
    if "prefixes" in params:
        check_prefixes([*params["prefixes"]])
        prefixes = as_prefixes(params["prefixes"])
    snapshot = await load_and_send_ahead(folder, params["label"], prefixes, uploader, on_progress)
    if "prefixes" in params:
        snapshot = folder.part_within(prefixes)
    if errors := [problem for problem in snapshot.problems if problem.severity == "error"]:
        raise invalid_prompts(errors)
    if not snapshot.prompts:
        where = "" if prefixes == EVERYTHING else f" whose names start with {' or '.join(prefixes)}"
        raise InvalidArguments(f"There are no prompts in {root}{where}")
    record = await asyncio.to_thread(read_record, root)
    pulled_files = await asyncio.to_thread(PulledFiles, root, record)
    borrowed: dict[str, list[str]] = {}
    if params["label"] == PRODUCTION:
        borrowed = await asyncio.to_thread(_borrowed_paths, snapshot.prompts, pulled_files)
    # The list marks the prompts that are as they were pulled, which keeps the params small.
    entries = [
        pack_files(each)
        | ({"pulled": True} if (each.digest, name) in record.versions else {})
        | ({"borrowed": borrowed[name]} if name in borrowed else {})
        for name, each in snapshot.prompts.items()
    ]
    listed = await uploader.send_rest(snapshot.prompts.values(), entries)
    digests = {name: prompt.digest for name, prompt in snapshot.prompts.items()}
    others = record.versions - {(digest, name) for name, digest in digests.items()}
    params = {"revision": status["revision"], **record.as_params(others), **params, **listed}
    checkout = Checkout(root)
    if record.is_in_git and status["source"] == "store" and await asyncio.to_thread(checkout.open):
        ancestry = Ancestry(
            connection, checkout, record, params["label"], Policy(protected=(*status["protected"],))
        )
        params["git"] = await _sorted_by_git(ancestry, params, folder)
        if not params.get("dryRun"):
            # Before the push, whose reply may be lost. What it only pulled is someone else's work.
            own = [each for name, each in digests.items() if (each, name) not in record.versions]
            await asyncio.to_thread(checkout.note_pushed, own)

    def note(moves: list[results.Move], served: dict[str, str]) -> None:
        if "git" in params:
            checkout.note_pushed(removal_of(move["name"]) for move in moves if "to" not in move)
        if not record.is_in_git:
            pulled_files.forget_edited(
                f for p in snapshot.prompts.values() for f in files_on_disk(p)
            )
            left_out = borrowed.keys() - {move["name"] for move in moves}
            served = {name: digest for name, digest in served.items() if name not in left_out}
            # Text that the label already had made no move, so only the folder can note having it.
            # A copy of the folder then also knows what it was made from.
            with suppress(SetupError):
                disk.save_files(root, [record.noting(params["label"], served)])

    try:
        receipt = await connection.call(spec.PUSH, params)
    except ApprovalRequired as held:
        # The label may never get these texts. If it does, its history names this folder.
        moves = held.proposal["changes"]
        proposed = {move["name"] for move in moves}
        rest = {name: digest for name, digest in digests.items() if name not in proposed}
        await asyncio.to_thread(note, moves, rest)
        raise
    if not params.get("dryRun"):
        await asyncio.to_thread(note, receipt["changes"], digests)
    return {**receipt, "problems": [problem.as_json() for problem in snapshot.problems]}


def _borrowed_paths(
    prompts: Mapping[str, FilePrompt], pulled_files: PulledFiles
) -> dict[str, list[str]]:
    """By name, the files that are as they were pulled from another label, as a store names them."""
    found: dict[str, list[str]] = {}
    for name, prompt in prompts.items():
        for stored, file in zip(files_of(prompt), files_on_disk(prompt), strict=True):
            if pulled_files.is_borrowed(file):
                found.setdefault(name, []).append(stored.path)
    return found


async def _sorted_by_git(
    ancestry: Ancestry, params: spec.PushParams, folder: Folder
) -> spec.Ancestry:
    found: spec.Ancestry = {"has": [], "lacks": [], "shallow": ancestry.checkout.is_shallow}
    # Production can have a hotfix that what is staged now would later be promoted over.
    for label in dict.fromkeys([params["label"], PRODUCTION]):
        asked = spec.PullParams(label=label)
        if "prefixes" in params:
            asked["prefixes"] = params["prefixes"]
        try:
            page, served = await download(ancestry.connection, asked)
        except (NotFound, InvalidPrompt):
            # A damaged version is not sent, and a push is what repairs it.
            continue
        for name in folder.origins.keys() & page.get("removed", ()):
            if label == params["label"] and ancestry.lacks_removal(name, folder.origins[name].path):
                found["lacks"].append(f"{REMOVED} {name}")
        changed = folder.origins.keys() - served.keys()
        dropped = []
        for name, prompt in served.items():
            origin = folder.origins.get(name)
            # Another tool's file is stored in translation, which git has never seen.
            if origin and origin.format not in (NATIVE, jinja.NAME):
                continue
            if origin and origin.prompt.digest == prompt.digest:
                continue
            has = await ancestry.has(prompt, label, files_on_disk(origin.prompt) if origin else [])
            if has and any((f.path, f.digest) in ancestry.dropped for f in files_on_disk(prompt)):
                dropped.append(f"{prompt.digest} {name}")
                continue
            if origin:
                changed.add(name)
            if has:
                found["has"].append(f"{prompt.digest} {name}")
            elif has is False and (origin or not ancestry.checkout.has_had_file_of(name)):
                found["lacks"].append(f"{prompt.digest} {name}")
        # By itself, such a push means to take its hotfix back. Beside other changes, it may not.
        found["lacks" if changed else "has"] += dropped
    return found


def limits_of(status: results.Status) -> Limits:
    """A newer server may have limits that this client has never heard of."""
    return Limits(**{k: v for k, v in status["limits"].items() if k in Limits.__slots__})
