"""Moves a folder's prompts to a store, and back."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from wsserver import results
from wsserver.access.identity import check_prefixes
from wsserver.client.connection import Connection
from wsserver.client.state import State, apply
from wsserver.errors import Conflict, InvalidArguments, SetupError
from wsserver.formats import jinja
from wsserver.limits import Limits
from wsserver.prompt.compiler import invalid_prompts
from wsserver.prompt.files import File, is_digest, why_no_folder_holds
from wsserver.prompt.model import FilePrompt, Prompt
from wsserver.prompt.names import EVERYTHING, as_prefixes
from wsserver.prompt.packing import PART_BYTES, files_of, pack_files, split_into_parts
from wsserver.prompt.problems import summary
from wsserver.protocol import spec
from wsserver.sources import disk
from wsserver.sources.folder import Folder

# A file of the digests of the playground's edits that were pulled into a folder. A push of that
# folder may replace those edits.
PULL_RECORD = ".wsserver-pulled"
MAX_MESSAGE_BYTES = 1024 * 1024
PULL_ATTEMPTS = 5


async def push(
    connection: Connection, root: Path, format: str | None, params: spec.PushParams
) -> results.PushReceipt:
    status = await connection.call(spec.STATUS, spec.Empty())
    limits = _limits(status)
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
    pulled = await asyncio.to_thread(_read_pull_record, root)
    listed = await _upload(connection, snapshot.prompts.values(), limits)
    params = {"revision": status["revision"], "pulled": pulled, **params, **listed}
    receipt = await connection.call(spec.PUSH, params)
    return {**receipt, "problems": [problem.as_json() for problem in snapshot.problems]}


async def _upload(
    connection: Connection, prompts: Iterable[FilePrompt], limits: Limits
) -> spec.PushParams:
    """Upload the contents that the store lacks. Returns the params that list the prompts."""
    prompts = list(prompts)
    max_bytes = _message_size(limits)
    files = {file.digest: file for prompt in prompts for file in files_of(prompt)}
    uploads = [files[digest] for digest in await _missing(connection, files, max_bytes)]
    entries = [pack_files(prompt) for prompt in prompts]
    manifest = File("manifest.json", orjson.dumps(entries))
    listed: spec.PushParams = {"prompts": entries}
    if len(manifest.data) > max_bytes:
        uploads.append(manifest)
        listed = {"manifest": manifest.digest}
    # JSON may spell one byte of text with six.
    parts = (
        part for file in uploads for part in split_into_parts(file, min(PART_BYTES, max_bytes // 6))
    )
    for some in _split_by_size(parts, max_bytes):
        await connection.call(spec.UPLOAD, spec.UploadParams(parts=some))
    return listed


async def pull(
    connection: Connection, root: Path, params: spec.PullParams, overwrite: bool
) -> results.PullReport:
    max_bytes = _message_size(_limits(await connection.call(spec.STATUS, spec.Empty())))
    served = await _download(connection, params)
    update = {**served, "put": served["prompts"], "delete": [], "stamp": ""}
    files, headers = _files_by_path(apply(State(), [update], contents=True).prompts)
    if reasons := why_no_folder_holds(files):
        raise Conflict(
            f"No folder can hold these prompts: {summary(reasons)}. "
            f"Publish them under other names, and archive these. Nothing was written"
        )
    local = await asyncio.to_thread(disk.read_existing, root, files)
    differing = {path: file for path, file in local.items() if file.digest != files[path].digest}
    if differing and not overwrite:
        # Content that the store has held can be pulled again, so only other content is lost.
        stored_as = {
            path: {file.digest, File(path, headers.get(path, "").encode() + file.data).digest}
            for path, file in differing.items()
        }
        unknown = set(await _missing(connection, set[str]().union(*stored_as.values()), max_bytes))
        if edited := sorted(path for path, digests in stored_as.items() if digests <= unknown):
            raise Conflict(
                f"This pull would overwrite local edits: {summary(edited)}. "
                f"Push them first, or pass --overwrite",
                data={"files": edited},
            )
    created = sorted(files.keys() - local.keys())
    await asyncio.to_thread(disk.save_files, root, [files[path] for path in (*created, *differing)])
    if unpushed := served["unpushed"]:
        digests = sorted({*await asyncio.to_thread(_read_pull_record, root), *unpushed})
        record = File(PULL_RECORD, "".join(f"{digest}\n" for digest in digests).encode())
        await asyncio.to_thread(disk.save_files, root, [record])
    return {
        "revision": served["revision"],
        "created": created,
        "updated": sorted(differing),
        "unchanged": sorted(local.keys() - differing.keys()),
    }


async def _download(connection: Connection, params: spec.PullParams) -> results.PullPage:
    for _ in range(PULL_ATTEMPTS - 1):
        with suppress(Conflict):  # the label moved between two pages
            return await connection.call_paged(spec.PULL, params, "prompts", "contents")
    return await connection.call_paged(spec.PULL, params, "prompts", "contents")


def _files_by_path(prompts: Mapping[str, Prompt]) -> tuple[dict[str, File], dict[str, str]]:
    """Also returns the front matter that the store has added to each Jinja file."""
    headers: dict[str, str] = {}
    holders: dict[str, tuple[str, File]] = {}
    disputes: dict[str, str] = {}
    for name, prompt in sorted(prompts.items()):
        files = files_of(prompt)
        if files and (original := jinja.original_of(files[0])):
            headers[original[1].path], files[0] = original
        for file in files:
            first, copy = holders.setdefault(file.path, (name, file))
            if copy.digest != file.digest:
                disputes.setdefault(file.path, f"{first} and {name} differ on {file.path}")
    if disputes:
        raise Conflict(
            f"One folder cannot hold these prompts: {summary(list(disputes.values()))}. "
            f"Promote or roll back until they agree. Nothing was written"
        )
    return {path: file for path, (_, file) in holders.items()}, headers


def _read_pull_record(root: Path) -> list[str]:
    path = root / PULL_RECORD
    if path.is_symlink():
        raise SetupError(f"{path} must not be a link")
    try:
        return list(filter(is_digest, path.read_text("utf-8-sig", "replace").lower().split()))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}") from None


async def _missing(connection: Connection, digests: Iterable[str], max_bytes: int) -> list[str]:
    answers = [
        await connection.call(spec.MISSING, spec.MissingParams(digests=some))
        for some in _split_by_size(digests, max_bytes)
    ]
    return [digest for answer in answers for digest in answer["missing"]]


def _limits(status: results.Status) -> Limits:
    """A newer server may have limits that this client has never heard of."""
    return Limits(**{k: v for k, v in status["limits"].items() if k in Limits.__slots__})


def _message_size(limits: Limits) -> int:
    # Each JSON value in these messages takes more than ten bytes.
    return min(limits.max_message_bytes // 2, limits.max_message_values * 10, MAX_MESSAGE_BYTES)


def _split_by_size(items: Iterable[Any], max_bytes: int) -> Iterator[list[Any]]:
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
