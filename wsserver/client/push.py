"""Moves a folder's prompts to a store."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from wsserver import results
from wsserver.access.identity import check_prefixes
from wsserver.access.policy import Policy
from wsserver.client.ancestry import Ancestry, removal_of
from wsserver.client.checkout import Checkout
from wsserver.client.connection import Connection
from wsserver.client.pull_record import read_record
from wsserver.client.pulled_files import PulledFiles
from wsserver.client.served import download, files_on_disk
from wsserver.errors import ApprovalRequired, InvalidArguments, InvalidPrompt, NotFound, SetupError
from wsserver.formats import jinja
from wsserver.formats.detection import NATIVE
from wsserver.limits import Limits
from wsserver.prompt.compiler import invalid_prompts
from wsserver.prompt.files import File
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import EVERYTHING, PRODUCTION, as_prefixes
from wsserver.prompt.packing import PART_BYTES, files_of, pack_files, split_into_parts
from wsserver.protocol import spec
from wsserver.sources import disk
from wsserver.sources.base import REMOVED
from wsserver.sources.folder import Folder

MAX_MESSAGE_BYTES = 1024 * 1024


async def push(
    connection: Connection, root: Path, format: str | None, params: spec.PushParams
) -> results.PushReceipt:
    status = await connection.call(spec.STATUS, spec.Empty())
    limits = limits_of(status)
    folder = Folder(root, limits, format)
    snapshot = await asyncio.to_thread(folder.load)
    prefixes = EVERYTHING
    if "prefixes" in params:
        check_prefixes([*params["prefixes"]])
        prefixes = as_prefixes(params["prefixes"])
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
    listed = await _upload(connection, snapshot.prompts.values(), record.versions, borrowed, limits)
    # The list marks the prompts that are as they were pulled, which keeps this message small.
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


async def _upload(
    connection: Connection,
    prompts: Iterable[FilePrompt],
    pulled: set[tuple[str, str]],
    borrowed: Mapping[str, list[str]],
    limits: Limits,
) -> spec.PushParams:
    """Upload the contents that the store lacks. Returns the params that list the prompts."""
    prompts = list(prompts)
    max_bytes = message_size(limits)
    files = {file.digest: file for prompt in prompts for file in files_of(prompt)}
    uploads = [files[digest] for digest in await _missing(connection, files, max_bytes)]
    entries = [
        pack_files(each)
        | ({"pulled": True} if (each.digest, each.name) in pulled else {})
        | ({"borrowed": borrowed[each.name]} if each.name in borrowed else {})
        for each in prompts
    ]
    manifest = File("manifest.json", orjson.dumps(entries))
    listed: spec.PushParams = {"prompts": entries}
    if len(manifest.data) > max_bytes:
        uploads.append(manifest)
        listed = {"manifest": manifest.digest}
    # JSON may spell one byte of text with six.
    parts = (
        part for file in uploads for part in split_into_parts(file, min(PART_BYTES, max_bytes // 6))
    )
    for some in split_by_size(parts, max_bytes):
        await connection.call(spec.UPLOAD, spec.UploadParams(parts=some))
    return listed


async def _missing(connection: Connection, digests: Iterable[str], max_bytes: int) -> list[str]:
    answers = [
        await connection.call(spec.MISSING, spec.MissingParams(digests=some))
        for some in split_by_size(digests, max_bytes)
    ]
    return [digest for answer in answers for digest in answer["missing"]]


def limits_of(status: results.Status) -> Limits:
    """A newer server may have limits that this client has never heard of."""
    return Limits(**{k: v for k, v in status["limits"].items() if k in Limits.__slots__})


def message_size(limits: Limits) -> int:
    # Each JSON value in these messages takes more than ten bytes.
    return min(limits.max_message_bytes // 2, limits.max_message_values * 10, MAX_MESSAGE_BYTES)


def split_by_size(items: Iterable[Any], max_bytes: int) -> Iterator[list[Any]]:
    some: list[Any] = []
    size = 0
    for item in items:
        length = len(orjson.dumps(item)) + 1
        if some and size + length > max_bytes:
            yield some
            some, size = [], 0
        some.append(item)
        size += length
    if some:
        yield some
