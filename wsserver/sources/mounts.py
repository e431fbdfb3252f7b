"""Tells a subfolder whose volume was unmounted from one whose files were deleted."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

Identity = tuple[int, int, str]


class Site(NamedTuple):
    """What a folder's path led to."""

    identity: Identity | None
    is_mount: bool
    is_empty: bool = False


def identity_of(path: str | os.PathLike[str]) -> Identity | None:
    """It changes when a path is made to lead to another file or folder."""
    try:
        status = os.stat(path)
        # A freed inode's number is soon used again, so a link's text counts too.
        return status.st_dev, status.st_ino, os.readlink(path) if os.path.islink(path) else ""
    except OSError:
        return None


def site_at(place: str, known: Site | None) -> Site:
    identity = identity_of(place)
    if known and known.identity == identity:
        return known
    return Site(identity, _volume_of(place) != _volume_of(os.path.dirname(place)))


def folders_of(paths: Iterable[str]) -> set[str]:
    """The subfolders that hold these files, at any depth. Each ends with a slash."""
    nearest = {path[: path.rfind("/") + 1] for path in paths}
    return {folder[: slash.end()] for folder in nearest for slash in re.finditer("/", folder)}


def is_unmounted(folder: str, before: Mapping[str, Site], now: Mapping[str, Site]) -> bool:
    """For a subfolder that had prompts, and has none.

    Deleting files leaves the same folder, and deleting the folder leaves none.
    """
    old, new = before[folder], now.get(folder)
    if new is None or new.identity == old.identity:
        return False
    parent = folder[: folder.rfind("/", 0, -1) + 1]
    # A whole new tree, as a deployment swaps in, has new folders throughout.
    is_replaced_alone = before[parent].identity == now[parent].identity
    return old.is_mount or new.is_mount or (new.is_empty and is_replaced_alone)


def _volume_of(place: str) -> object:
    # A bind mount may have its parent's device, so Linux is asked for the mount itself.
    with suppress(OSError):
        descriptor = os.open(place, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
        try:
            with open(f"/proc/self/fdinfo/{descriptor}") as details:
                if mount := [line for line in details if line.startswith("mnt_id")]:
                    return mount
        finally:
            os.close(descriptor)
    with suppress(OSError):
        return os.stat(place).st_dev
    return None
