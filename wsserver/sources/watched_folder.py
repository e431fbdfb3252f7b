"""A folder as a source: it is loaded again whenever a file is saved."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from watchfiles import Change, awatch

from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.sources.base import Snapshot, Source
from wsserver.sources.folder import Folder

logger = logging.getLogger("wsserver")

# A save is several events (truncate and write, or write and rename): wait for this much quiet,
QUIET_MS = 20
# but no longer than this while events keep coming.
LONGEST_WAIT_MS = 100
# Swapping the folder itself for another sends no event, so its identity is checked this often.
IDENTITY_CHECK_MS = 100
RETRY_SECONDS = 0.5


class WatchedFolder(Source):
    kind = "folder"
    serves = "a folder, whose files are the only truth"

    def __init__(self, root: Path, limits: Limits, format: str | None) -> None:
        self.name = str(root)
        self._root = root
        self._folder = Folder(root, limits, format)
        self._snapshot: Snapshot | None = None

    @asynccontextmanager
    async def follow(self, publish: Callable[[Snapshot], None]) -> AsyncIterator[None]:
        self._publish = publish
        self._loading = asyncio.Lock()
        self._stop = asyncio.Event()
        # The task registers its watch before it first suspends, so no save can fall between
        # the first load and the first event.
        watching = asyncio.create_task(self._keep_watching())
        try:
            await asyncio.sleep(0)
            await self._load()
            yield
        finally:
            self._stop.set()
            await watching

    def descends_from(self, revision: int, stamp: str) -> bool:
        # A folder's revisions count from the start of this process, which the stamp stands for.
        return self._snapshot is not None and stamp == self._snapshot.stamp

    async def _keep_watching(self) -> None:
        missed_events = False
        logged_error = None
        while not self._stop.is_set():
            try:
                await self._watch_until_replaced(missed_events)
                logged_error = None
            except Exception as error:
                # The folder is gone, or the system has no watches left: poll until that passes.
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stop.wait(), RETRY_SECONDS)
                    return
                if logged_error != str(error):
                    logged_error = str(error)
                    logger.warning("Cannot watch %s, so polling it: %s", self._root, error)
                with suppress(SetupError):
                    await self._load()
            missed_events = True

    async def _watch_until_replaced(self, missed_events: bool) -> None:
        root = os.path.realpath(self._root)
        identity = os.stat(root)
        batches = awatch(
            root,
            watch_filter=None,
            step=QUIET_MS,
            debounce=LONGEST_WAIT_MS,
            rust_timeout=IDENTITY_CHECK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
            stop_event=self._stop,
        )
        async with aclosing(batches):
            async for changes in batches:
                if changes or missed_events:
                    missed_events = False
                    await self._load(
                        [os.path.relpath(path, root).replace(os.sep, "/") for _, path in changes]
                    )
                if (Change.deleted, root) in changes or not os.path.samestat(
                    identity, os.stat(self._root)
                ):
                    await self._load()
                    return

    async def _load(self, touched: Iterable[str] = ()) -> None:
        async with self._loading:
            before = self._snapshot
            self._snapshot = snapshot = await asyncio.to_thread(self._folder.load, touched)
            self._publish(snapshot)
        known = set(before.problems) if before else set()
        for problem in snapshot.problems:
            if problem not in known:
                level = logging.ERROR if problem.severity == "error" else logging.WARNING
                logger.log(level, "%s:%d: %s", problem.file, problem.line, problem.message)
        if before and before.revision != snapshot.revision:
            logger.info("Reloaded: %s", _summary(before, snapshot))


def _summary(before: Snapshot, after: Snapshot) -> str:
    changes = [f"{name} removed" for name in before.prompts if name not in after.prompts]
    for name, prompt in after.prompts.items():
        if name not in before.prompts:
            changes.append(f"{name} added")
        elif before.prompts[name].digest != prompt.digest:
            changes.append(f"{name} changed")
    more = f" and {len(changes) - 5} more" if len(changes) > 5 else ""
    return ", ".join(changes[:5]) + more
