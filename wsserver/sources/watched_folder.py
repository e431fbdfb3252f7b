"""A folder as a source: it is scanned whenever a file is saved, and every few seconds."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from time import monotonic

from wsserver.formats.detection import NATIVE
from wsserver.formatting import one_line
from wsserver.limits import Limits
from wsserver.results import ForeignFile
from wsserver.sources import file_events
from wsserver.sources.base import Freshness, Snapshot, Source
from wsserver.sources.folder import Folder, UnusableFolder
from wsserver.tasks import in_background, restarting

logger = logging.getLogger("wsserver")

# Nothing shows that a mount sends no events, so they are never relied on.
RESCAN_SECONDS = 4.0
# Without events, the pause between scans is this many times the length of one.
POLLING_PAUSE_FACTOR = 10
RETRY_SECONDS = 0.5


class WatchedFolder(Source):
    kind = "folder"
    serves = "a folder, where the files decide what is served"

    def __init__(self, root: Path, limits: Limits, format: str | None) -> None:
        self.name = str(root)
        self._root = root
        self._folder = Folder(root, limits, format)
        self._snapshot: Snapshot | None = None
        self._scanned_at = monotonic()
        self._problem: str | None = None
        self._is_polling = False
        self._touched: set[str] = set()

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        self._publish = publish
        self._wake = asyncio.Event()
        self._snapshot = None
        await self._scan(None)
        stop = asyncio.Event()
        # It is stopped and not cancelled, since it waits for a thread that uses its watches.
        watching = asyncio.create_task(
            restarting("Watching the folder", partial(self._keep_watching, stop))
        )
        try:
            async with in_background("Scanning the folder", self._keep_scanning):
                yield
        finally:
            stop.set()
            await watching

    def freshness(self) -> Freshness:
        return Freshness(monotonic() - self._scanned_at, self._problem)

    def descends_from(self, revision: int, stamp: str) -> bool:
        # A folder's revisions count from the start of this process, which the stamp stands for.
        return self._snapshot is not None and stamp == self._snapshot.stamp

    def translated_from(self, name: str) -> ForeignFile | None:
        origin = self._folder.origins.get(name)
        if origin is None or origin.format == NATIVE:
            return None
        return {"path": origin.path, "format": origin.format}

    async def _keep_watching(self, stop: asyncio.Event) -> None:
        self._is_polling = file_events.is_polling_forced()
        if self._is_polling:
            self._wake.set()
            return
        while not stop.is_set():
            try:
                async with aclosing(file_events.saves(self._root, stop)) as batches:
                    async for paths in batches:
                        self._is_polling = False
                        self._touched |= paths
                        self._wake.set()
            except Exception as error:
                # The folder is gone, or the system has no watches left: poll until that passes.
                if not self._is_polling:
                    logger.warning(
                        "%s", one_line(f"Cannot watch {self._root}, so polling it: {error}")
                    )
                self._is_polling = True
                self._wake.set()
                with suppress(TimeoutError):
                    async with asyncio.timeout(RETRY_SECONDS):
                        await stop.wait()

    async def _keep_scanning(self) -> None:
        rescanned_at, took = self._scanned_at, 0.0
        while True:
            due = rescanned_at + self._period(took)
            with suppress(TimeoutError):
                async with asyncio.timeout(due - monotonic()):
                    await self._wake.wait()
            started = monotonic()
            is_rescan = started >= due or not self._wake.is_set()
            touched, self._touched = self._touched, set()
            self._wake.clear()
            logged = self._problem
            try:
                await self._scan(None if is_rescan else touched)
            except UnusableFolder as error:
                if self._problem != logged:
                    logger.error("%s. The last prompts are still served", one_line(error.message))
            else:
                if logged:
                    logger.info("The folder can be read again")
            if is_rescan:
                rescanned_at, took = started, monotonic() - started

    def _period(self, took: float) -> float:
        """From the start of one scan that no event asked for to the start of the next."""
        period = RESCAN_SECONDS
        if self._is_polling or self._problem:
            pause = max(file_events.polling_seconds(), took * POLLING_PAUSE_FACTOR)
            period = min(period, took + pause)
        return max(period, took * 1.25)

    async def _scan(self, touched: Collection[str] | None) -> None:
        started, before = monotonic(), self._snapshot
        try:
            snapshot = await asyncio.to_thread(self._folder.load, touched)
            if snapshot is not before:
                self._publish(snapshot)
        except UnusableFolder as error:
            self._problem = f"the server cannot read its folder: {error.reason}"
            raise
        except Exception:
            self._problem = "the server failed to scan its folder; its log has the cause"
            raise
        self._snapshot, self._scanned_at, self._problem = snapshot, started, None
        if snapshot is not before:
            _log_changes(before, snapshot)


def _log_changes(before: Snapshot | None, after: Snapshot) -> None:
    known = set(before.problems) if before else set()
    for problem in after.problems:
        if problem not in known:
            level = logging.ERROR if problem.severity == "error" else logging.WARNING
            # A program that embeds the server has a log format of its own, which escapes nothing.
            logger.log(level, "%s", one_line(f"{problem.file}:{problem.line}: {problem.message}"))
    if before and before.revision != after.revision:
        logger.info("Reloaded: %s", _summary(before, after))


def _summary(before: Snapshot, after: Snapshot) -> str:
    changes = [f"{name} removed" for name in before.prompts if name not in after.prompts]
    for name, prompt in after.prompts.items():
        if name not in before.prompts:
            changes.append(f"{name} added")
        elif before.prompts[name].digest != prompt.digest:
            changes.append(f"{name} changed")
    more = f" and {len(changes) - 5} more" if len(changes) > 5 else ""
    return ", ".join(changes[:5]) + more
