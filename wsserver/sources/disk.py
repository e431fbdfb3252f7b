"""Lists, reads and writes the files of a prompt folder, and never anything outside it."""

import errno
import os
import secrets
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wsserver.errors import SetupError
from wsserver.formats.detection import may_be_prompt
from wsserver.limits import Limits, describe_limit
from wsserver.prompt.files import File, Missing, Unreadable, inside_path
from wsserver.prompt.problems import Problem
from wsserver.sources.mounts import Identity, Site, identity_of, site_at

# The coarsest file times in use, FAT's, count in steps of two seconds.
TICK_SECONDS = 2.1
# Kubernetes mounts a ConfigMap as links through this one, which it swaps to change every file.
_DATA = "..data"
_PACKAGE_FOLDERS = {"node_modules", "bower_components", "site-packages", "dist-packages"}
_SIGNS_OF_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


class _Reading(NamedTuple):
    file: File
    signature: tuple[int, int, int, int]
    is_linked: bool
    # Two writes in one tick can leave the same signature. This is when that tick is surely over,
    # or None if the file was read after that.
    doubted_until: float | None


class Disk:
    """One pass over the folder. It reads a file once, and not at all if `before` has it.

    `touched` has the paths that events named. Without it, files that changed lately are read again.
    """

    def __init__(
        self,
        root: Path,
        limits: Limits,
        before: "Disk | None" = None,
        touched: Iterable[str] | None = None,
    ) -> None:
        self.identity = identity_of(root)
        self.root = os.path.realpath(root)
        self.problems: list[Problem] = []
        # In these two, a subfolder's path ends with a slash.
        self.unlisted_folders: list[str] = []
        self.sites: dict[str, Site] = {}
        # The files whose names are not those of prompts.
        self.other_paths: list[str] = []
        self._limits = limits
        self._touched = None if touched is None else set(touched)
        self._known: dict[str, _Reading] = before._files if before else {}
        self._known_sites: dict[str, Site] = before.sites if before else {}
        self._files: dict[str, _Reading] = {}
        self._followed: set[str] = set()
        self._places: dict[str, tuple[str, frozenset[str]]] = {}
        self._links = {str(root): self.identity}

    def is_torn(self) -> bool:
        """Whether a folder or a link was swapped during this pass, so that it saw two states."""
        return any(identity_of(path) != before for path, before in self._links.items()) or any(
            identity_of(self._places[folder[:-1]][0]) not in (site.identity, None)
            for folder, site in self.sites.items()
            if site.identity
        )

    def folders_read(self) -> dict[str, Identity | None]:
        """The real path of each readable folder where a change could matter, the root's first."""
        places = {os.path.realpath(place) for place, _ in self._places.values()}
        linked = (self._locate(path) for path, each in self._files.items() if each.is_linked)
        places.update(os.path.dirname(os.path.realpath(place)) for place in linked)
        inside = os.path.join(self.root, "")
        usable = [p for p in places if p.startswith(inside) and os.access(f"{p}/", os.R_OK)]
        return {place: identity_of(place) for place in (self.root, *usable)}

    def prompt_paths(self, format: str | None) -> Iterator[str]:
        """Raises OSError if the folder itself cannot be listed."""
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                entries = self._list(folder)
            except OSError as error:
                if not folder:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.unlisted_folders.append(folder)
                    self.problems.append(Problem(folder, 1, f"cannot list it: {error.strerror}"))
                continue
            if folder and _holds_packages(folder, entries):
                message = "this folder is skipped: it holds installed packages"
                self.problems.append(Problem(folder, 1, message, "warning"))
                continue
            for name, entry in entries.items():
                if name.startswith((".", "_")) or name == "lost+found":
                    continue
                path = folder + name
                if entry.is_symlink() and not os.path.exists(entry.path):
                    # It may lead into a volume that is not mounted.
                    self.sites[path + "/"] = Site(None, is_mount=False)
                if entry.is_symlink() and os.path.isdir(entry.path):
                    if self._may_follow(path):
                        folders.append(path + "/")
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(path + "/")
                elif may_be_prompt(path, format):
                    yield path
                else:
                    self.other_paths.append(path)

    def read(self, path: str) -> File:
        if path not in self._files:
            try:
                self._files[path] = self._read(path)
            except (FileNotFoundError, NotADirectoryError):
                raise Missing("there is no such file; paths start at the folder's root") from None
            except OSError as error:
                raise Unreadable(error.strerror) from None
        return self._files[path].file

    def _list(self, folder: str) -> dict[str, os.DirEntry[str]]:
        place, mounted = self._place(folder[:-1])
        site = site_at(place, self._known_sites.get(folder))
        with os.scandir(place) as listing:
            entries = {entry.name: entry for entry in listing}
        self.sites[folder] = site._replace(is_empty=entries.keys() <= {"lost+found"})
        if _DATA in entries:
            # The links to a ConfigMap's files are added and removed only after the swap.
            entries = {name: entry for name, entry in entries.items() if not _is_mounted(entry)}
        if mounted:
            with os.scandir(f"{place}/{_DATA}") as listing:
                entries |= {entry.name: entry for entry in listing if entry.name in mounted}
        return entries

    def _place(self, folder: str) -> tuple[str, frozenset[str]]:
        """Where a folder is, and the names in it that a ConfigMap supplies."""
        if folder not in self._places:
            place = self._locate(folder) if folder else self.root
            data, mounted = f"{place}/{_DATA}", frozenset[str]()
            if os.path.islink(place):
                self._links[place] = identity_of(place)
            if os.path.islink(data):
                self._links[data] = identity_of(data)
                with suppress(OSError, Unreadable):
                    mounted = frozenset(os.listdir(self._resolve(data)))
            self._places[folder] = place, mounted
        return self._places[folder]

    def _locate(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        place, mounted = self._place(folder)
        return f"{place}/{_DATA}/{name}" if name in mounted else f"{place}/{name}"

    def _read(self, path: str) -> _Reading:
        place, known = self._locate(path), self._known.get(path)
        status = os.stat(place)
        signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if known and known.signature == signature and not self._is_in_doubt(path, known):
            reading = known
        else:
            now = time.monotonic()
            if known and known.signature == signature:
                until = known.doubted_until if now < (known.doubted_until or 0) else None
            else:
                # A change since the last pass is recent, whatever a file server's clock says.
                age = time.time() - max(status.st_mtime, status.st_ctime)
                until = now + TICK_SECONDS if self._known or age < TICK_SECONDS else None
            file = self._content(path, place, status)
            # The same object for the same content, so that nothing is compiled again.
            file = known.file if known and known.file.digest == file.digest else file
            reading = _Reading(file, signature, os.path.islink(place), until)
        if reading.is_linked:
            self._links[place] = (status.st_dev, status.st_ino, os.readlink(place))
        return reading

    def _is_in_doubt(self, path: str, known: _Reading) -> bool:
        return known.doubted_until is not None if self._touched is None else path in self._touched

    def _content(self, path: str, place: str, status: os.stat_result) -> File:
        target = self._resolve(place)
        if not stat.S_ISREG(status.st_mode):  # reading a pipe would never end
            raise Unreadable("it is not a regular file")
        limit = "max_file_bytes" if may_be_prompt(path) else "max_attachment_bytes"
        if status.st_size > max(self._limits.max_file_bytes, self._limits.max_attachment_bytes):
            raise Unreadable(f"it is too large: {describe_limit(self._limits, limit)}")
        return File(path, Path(target).read_bytes())

    def _resolve(self, place: str) -> str:
        target = os.path.realpath(place)
        inside = os.path.join(self.root, "")
        if not (target + os.sep).startswith(inside):
            raise Unreadable("it is a link that leads outside the prompt folder")
        if any(map(_is_out_of_reach, target[len(inside) :].split(os.sep))):
            raise Unreadable("it is a link to a hidden file")
        return target

    def _may_follow(self, path: str) -> bool:
        try:
            place = self._locate(path)
            target, parent = self._resolve(place), os.path.realpath(os.path.dirname(place))
            if target in self._followed or (parent + os.sep).startswith(target + os.sep):
                raise Unreadable("it is a link to a folder that is already served")
        except Unreadable as reason:
            self.problems.append(Problem(path, 1, f"this folder is skipped: {reason}", "warning"))
            return False
        self._followed.add(target)
        return True


def _holds_packages(folder: str, names: Iterable[str]) -> bool:
    is_named_so = folder[:-1].rpartition("/")[2] in _PACKAGE_FOLDERS
    return is_named_so or not _SIGNS_OF_AN_ENVIRONMENT.isdisjoint(names)


def _is_out_of_reach(name: str) -> bool:
    """Whether no prompt can use this file or folder. A ConfigMap's own start with two dots."""
    return name.startswith(".") and not name.startswith("..")


def _is_mounted(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_symlink() and os.readlink(entry.path) == f"{_DATA}/{entry.name}"
    except FileNotFoundError:  # removed since it was listed
        return True


def replace_file(path: Path, data: bytes, mode: int = 0o666, *, durable: bool = False) -> None:
    """Write atomically. A file that exists keeps its mode and owner, and a link stays a link.

    If `durable`, wait for the disk, so that a power cut leaves the old content or the new.
    """
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            with suppress(FileNotFoundError, PermissionError):
                before = path.stat()
                draft.chmod(stat.S_IMODE(before.st_mode))
                if hasattr(os, "chown"):
                    os.chown(draft, before.st_uid, before.st_gid)
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # Windows opens no folder
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some mounts sync only files
            raise
    finally:
        os.close(descriptor)


def read_existing(root: Path, paths: Iterable[str]) -> dict[str, File]:
    """The files now at these paths. Raises SetupError for a path that is unsafe to write."""
    found = {}
    inside = root.resolve()
    for path in paths:
        try:
            # Blanks of other kinds are fine in a file's name.
            if inside_path(plain := " ".join(path.split())) != plain:
                raise Unreadable("it is not a plain path")
            target = (root / path).resolve()
            if not target.is_relative_to(inside):
                raise Unreadable("a link leads it outside the folder")
            with suppress(FileNotFoundError):
                if not stat.S_ISREG(target.stat().st_mode):
                    raise Unreadable("something that is not a file is in the way")
                found[path] = File(path, target.read_bytes())
        except (Unreadable, OSError, RuntimeError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise SetupError(f"Cannot write {root / path}: {reason}. Nothing was written") from None
    return found


def save_files(root: Path, files: Iterable[File]) -> None:
    """For files whose paths have passed `read_existing`."""
    for file in files:
        target = root / file.path
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(target, file.data)
        except OSError as error:
            raise SetupError(f"Cannot write {target}: {error.strerror}") from None
