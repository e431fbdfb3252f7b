"""A folder as a source: it is scanned whenever a file is saved, and every few seconds."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from time import monotonic

from watchfiles import Change, awatch

from wsserver.formats.detection import NATIVE
from wsserver.formatting import one_line
from wsserver.limits import Limits
from wsserver.prompt.names import SUFFIX, name_of
from wsserver.results import ForeignFile
from wsserver.sources.base import Freshness, Snapshot, Source
from wsserver.sources.folder import Folder, UnusableFolder
from wsserver.sources.mounts import Identity, folders_of
from wsserver.tasks import in_background, restarting

logger = logging.getLogger("wsserver")

# Events only make changes arrive sooner. Some mounts send none, and nor does swapping a link that
# leads to the folder, so it is also scanned this often.
RESCAN_SECONDS = 4.0
# After a scan or a watch has failed.
RETRY_SECONDS = 0.5
# A save is several events (truncate and write, or write and rename): wait for this much quiet,
QUIET_MS = 20
# but no longer than this while events keep coming.
LONGEST_WAIT_MS = 100
# For when watchfiles polls, as WATCHFILES_FORCE_POLLING tells it to.
POLLING_MS = 200
# Any client may be shown it, so it does not name the subfolder.
_PARTIAL = "a subfolder of the server's folder is unmounted or unreadable; its log says which"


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
        self._touched: set[str] = set()
        self._to_watch: dict[str, Identity | None] = {}

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        self._publish = publish
        self._wake, self._end_watch = asyncio.Event(), asyncio.Event()
        self._is_following = True
        self._snapshot = None
        await self._scan(None)
        # It is stopped and not cancelled, since it waits for a thread that uses its watches.
        watching = asyncio.create_task(restarting("Watching the folder", self._keep_watching))
        try:
            async with in_background("Scanning the folder", self._keep_scanning):
                yield
        finally:
            self._is_following = False
            self._end_watch.set()
            await watching

    def freshness(self) -> Freshness:
        return Freshness(monotonic() - self._scanned_at, self._problem)

    def descends_from(self, revision: int, stamp: str) -> bool:
        # A folder's revisions count from the start of this process, which the stamp stands for.
        return self._snapshot is not None and stamp == self._snapshot.stamp

    def unmounted_subfolder(self, names: Iterable[str]) -> str | None:
        vacant = self._folder.vacant
        held = folders_of(names) if vacant else ()
        for folder in vacant:
            # Names are spelt differently from paths, as with a hyphen for a blank.
            with suppress(ValueError):
                if name_of(f"{folder}x{SUFFIX}").removesuffix("x") in held:
                    return folder
        return None

    def translated_from(self, name: str) -> ForeignFile | None:
        origin = self._folder.origins.get(name)
        if origin is None or origin.format == NATIVE:
            return None
        return {"path": origin.path, "format": origin.format}

    async def _keep_watching(self) -> None:
        has_warned = False
        while self._is_following:
            self._end_watch.clear()
            # For what was saved while nothing watched. The watch starts before this task awaits.
            self._wake.set()
            try:
                await self._watch(self._to_watch)
                has_warned = False
            except Exception as error:
                # Such as a system with no watches left. A folder that is gone is the scan's to log.
                if not (has_warned or isinstance(error, FileNotFoundError)):
                    has_warned = True
                    logger.warning(
                        "%s", one_line(f"Cannot watch {self._root}, so polling it: {error}")
                    )
                with suppress(TimeoutError):
                    async with asyncio.timeout(RETRY_SECONDS):
                        await self._end_watch.wait()

    async def _watch(self, folders: Collection[str]) -> None:
        """Until one of these folders is replaced, or a scan has read others."""
        root = next(iter(folders))
        batches = awatch(
            *folders,
            # Its own walk would enter hidden folders, and stop at the first that it cannot read.
            recursive=False,
            watch_filter=None,
            step=QUIET_MS,
            debounce=LONGEST_WAIT_MS,
            poll_delay_ms=POLLING_MS,
            stop_event=self._end_watch,
        )
        async with aclosing(batches):
            async for changes in batches:
                self._touched |= {os.path.relpath(p, root).replace(os.sep, "/") for _, p in changes}
                self._wake.set()
                if any(path in folders for change, path in changes if change != Change.modified):
                    return

    async def _keep_scanning(self) -> None:
        rescanned_at, took = self._scanned_at, 0.0
        while True:
            period = RESCAN_SECONDS if self._problem in (None, _PARTIAL) else RETRY_SECONDS
            # A folder that is slow to scan still leaves a pause.
            due = rescanned_at + max(period, took * 1.25)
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
                if logged and not self._problem:
                    logger.info("The folder can be read again")
            if is_rescan:
                rescanned_at, took = started, monotonic() - started

    async def _scan(self, touched: Collection[str] | None) -> None:
        started, before = monotonic(), self._snapshot
        try:
            snapshot, folders = await asyncio.to_thread(
                lambda: (self._folder.load(touched), self._folder.folders_read())
            )
            if snapshot is not before:
                self._publish(snapshot)
        except UnusableFolder as error:
            self._problem = f"the server cannot read its folder: {error.reason}"
            raise
        except Exception:
            self._problem = "the server failed to scan its folder; its log has the cause"
            raise
        self._snapshot = snapshot
        if self._folder.is_partial:
            self._problem = _PARTIAL
        else:
            self._scanned_at, self._problem = started, None
        if folders != self._to_watch:
            self._to_watch = folders
            self._end_watch.set()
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
