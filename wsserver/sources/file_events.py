"""The system's word that files under a folder were saved."""

import asyncio
import os
import platform
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path

from watchfiles import Change, awatch

from wsserver.sources.disk import identity_of, is_out_of_reach

# A save is several events (truncate and write, or write and rename): wait for this much quiet,
QUIET_MS = 20
# but no longer than this while events keep coming.
LONGEST_WAIT_MS = 100
# Swapping the folder itself for another sends no event, so its identity is checked this often.
IDENTITY_CHECK_MS = 100
POLLING_MS = 200
# Linux watches one folder at a time, and watchfiles' walk ends at the first that it cannot read.
_WATCHES_EACH_FOLDER = sys.platform == "linux"


def is_polling_forced() -> bool:
    """By the rule of watchfiles. Its own poller is not used, as it compares whole seconds."""
    if setting := os.environ.get("WATCHFILES_FORCE_POLLING"):
        return setting.lower() not in ("false", "disable", "disabled")
    return "microsoft-standard" in platform.release().lower()


def polling_seconds() -> float:
    setting = os.environ.get("WATCHFILES_POLL_DELAY_MS", "")
    return (int(setting) if setting.isdecimal() else POLLING_MS) / 1000


async def saves(folder: Path, stop: asyncio.Event) -> AsyncGenerator[set[str]]:
    """Batches of paths, which are empty where events may have been missed.

    It ends when other folders need watching, and raises if they cannot be watched.
    """
    identity = await asyncio.to_thread(identity_of, folder)
    root = await asyncio.to_thread(os.path.realpath, folder)
    watched = await asyncio.to_thread(_to_watch, root)
    batches = awatch(
        *watched,
        recursive=not _WATCHES_EACH_FOLDER,
        watch_filter=None,
        step=QUIET_MS,
        debounce=LONGEST_WAIT_MS,
        rust_timeout=IDENTITY_CHECK_MS,
        yield_on_timeout=True,
        force_polling=False,
        ignore_permission_denied=True,
        stop_event=stop,
    )

    def is_outdated(changes: set[tuple[Change, str]], is_first: bool) -> bool:
        if identity_of(folder) != identity or (Change.deleted, root) in changes:
            return True
        # A folder that is made again under the same name needs a new watch.
        if any(change == Change.added and path in watched for change, path in changes):
            return True
        may_differ = is_first or any(os.path.isdir(path) for _, path in changes)
        return may_differ and _to_watch(root) != watched

    is_first = True
    try:
        async with aclosing(batches):
            async for changes in batches:
                if changes or is_first:
                    yield {os.path.relpath(path, root).replace(os.sep, "/") for _, path in changes}
                if await asyncio.to_thread(is_outdated, changes, is_first):
                    break
                is_first = False
    except FileNotFoundError:
        # A folder that went away after it was listed is no fault.
        if await asyncio.to_thread(_to_watch, root) == watched:
            raise
    yield set()


def _to_watch(root: str) -> set[str]:
    found, waiting = {root}, [root] if _WATCHES_EACH_FOLDER else []
    while waiting:
        with suppress(OSError), os.scandir(folder := waiting.pop()) as listing:
            found.add(folder)
            waiting += (
                entry.path
                for entry in listing
                if entry.is_dir(follow_symlinks=False) and not is_out_of_reach(entry.name)
            )
    return found
