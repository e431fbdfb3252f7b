"""Sends a store the contents that it lacks. For a large folder, that begins while it is read."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import orjson

from wsserver.client.connection import Connection
from wsserver.errors import WsserverError
from wsserver.findings import ACCEPTABLE
from wsserver.limits import Limits
from wsserver.prompt.files import File
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import Prefixes
from wsserver.prompt.packing import PART_BYTES, Entry, files_of, pack_files, split_into_parts
from wsserver.protocol import spec
from wsserver.sources.base import Snapshot
from wsserver.sources.folder import Folder

MAX_MESSAGE_BYTES = 1024 * 1024
# How many files are read before their prompts are sent ahead, for the server to compile meanwhile.
FILES_PER_STEP = 200

# Takes how many of a folder's files have been read and sent, and how many it has.
OnProgress = Callable[[int, int], object]


class Uploader:
    """For one push. It asks about each content once."""

    def __init__(self, connection: Connection, limits: Limits) -> None:
        self._connection = connection
        self._max_bytes = message_size(limits)
        # By digest.
        self._was_missing: dict[str, bool] = {}

    async def send_ahead(self, prompts: Sequence[FilePrompt], label: str) -> None:
        """A dry run has the server compile the new ones, and keep them for the push."""
        await self._send_missing(prompts)
        new = (p for p in prompts if any(self._was_missing[f.digest] for f in files_of(p)))
        for some in split_by_size(map(pack_files, new), self._max_bytes):
            params = spec.PushParams(prompts=some, label=label, dryRun=True, accept=[*ACCEPTABLE])
            await self._connection.call(spec.PUSH, params)

    async def send_rest(
        self, prompts: Iterable[FilePrompt], entries: list[Entry]
    ) -> spec.PushParams:
        """Returns the params that list the prompts."""
        await self._send_missing(prompts)
        manifest = File("manifest.json", orjson.dumps(entries))
        if len(manifest.data) <= self._max_bytes:
            return {"prompts": entries}
        await self._send([manifest])
        return {"manifest": manifest.digest}

    async def _send_missing(self, prompts: Iterable[FilePrompt]) -> None:
        every = (file for prompt in prompts for file in files_of(prompt))
        files = {file.digest: file for file in every if file.digest not in self._was_missing}
        missing = []
        for some in split_by_size(files, self._max_bytes):
            answer = await self._connection.call(spec.MISSING, spec.MissingParams(digests=some))
            missing += answer["missing"]
        await self._send(files[digest] for digest in missing)
        self._was_missing |= dict.fromkeys(files, False) | dict.fromkeys(missing, True)

    async def _send(self, files: Iterable[File]) -> None:
        # JSON may spell one byte of text with six.
        part_bytes = min(PART_BYTES, self._max_bytes // 6)
        parts = (part for file in files for part in split_into_parts(file, part_bytes))
        for some in split_by_size(parts, self._max_bytes):
            await self._connection.call(spec.UPLOAD, spec.UploadParams(parts=some))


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


async def load_and_send_ahead(
    folder: Folder, label: str, prefixes: Prefixes, uploader: Uploader, on_progress: OnProgress
) -> Snapshot:
    """Only the reading can fail. What could not be sent here is tried again by `send_rest`."""
    loop = asyncio.get_running_loop()
    # Each has its prompts, and the progress after them. None follows the last.
    steps: asyncio.Queue[tuple[list[FilePrompt], int, int] | None] = asyncio.Queue()
    unsent: list[FilePrompt] = []
    is_abandoned = False

    def on_read(prompt: FilePrompt | None, done: int, total: int) -> None:
        if is_abandoned:
            raise asyncio.CancelledError
        if prompt and prompt.name.startswith(prefixes):
            unsent.append(prompt)
        if done % FILES_PER_STEP == 0:
            loop.call_soon_threadsafe(steps.put_nowait, ([*unsent], done, total))
            unsent.clear()

    loading = asyncio.ensure_future(asyncio.to_thread(folder.load, on_read=on_read))
    loading.add_done_callback(lambda _: steps.put_nowait(None))
    try:
        is_sending = True
        while step := await steps.get():
            prompts, done, total = step
            if is_sending:
                try:
                    await uploader.send_ahead(prompts, label)
                except WsserverError as error:
                    # A part can have findings that the whole folder does not.
                    is_sending = bool(error.findings)
            on_progress(done, total)
        return await loading
    finally:
        is_abandoned = True
        loading.cancel()
