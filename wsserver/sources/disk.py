"""Lists, reads and writes the files of a prompt folder, and never anything outside it."""

import errno
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.formats.detection import may_be_prompt
from wsserver.limits import Limits, describe_limit
from wsserver.prompt.files import File, Unreadable, inside_path
from wsserver.prompt.problems import Problem

_Signature = tuple[int, int, int, int]


class Disk:
    """One pass over the folder. It reads a file once, and not at all if `before` has it."""

    def __init__(self, root: Path, limits: Limits, before: "Disk | None" = None) -> None:
        self.root = os.path.realpath(root)
        self.problems: list[Problem] = []
        self._limits = limits
        self._known = before._files if before else {}
        self._files: dict[str, tuple[_Signature, File]] = {}
        self._followed: set[str] = set()

    def forget(self, path: str) -> None:
        """Read `path` again: two writes in one clock tick can leave the same signature."""
        self._known.pop(path, None)

    def prompt_paths(self) -> Iterator[str]:
        """Raises OSError if the folder itself cannot be listed."""
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                with os.scandir(os.path.join(self.root, folder)) as listing:
                    entries = [entry for entry in listing if not entry.name.startswith((".", "_"))]
            except OSError as error:
                if not folder:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.problems.append(Problem(folder, 1, f"cannot list it: {error.strerror}"))
                continue
            for entry in entries:
                path = folder + entry.name
                if entry.is_symlink() and os.path.isdir(entry.path):
                    if self._may_follow(path):
                        folders.append(path + "/")
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(path + "/")
                elif may_be_prompt(path):
                    yield path

    def read(self, path: str) -> File:
        if path not in self._files:
            try:
                self._files[path] = self._read(path)
            except FileNotFoundError:
                raise Unreadable(
                    "there is no such file; paths start at the folder's root"
                ) from None
            except OSError as error:
                raise Unreadable(error.strerror) from None
        return self._files[path][1]

    def _read(self, path: str) -> tuple[_Signature, File]:
        status = os.stat(f"{self.root}/{path}")
        signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        known = self._known.get(path)
        if known and known[0] == signature:
            return known
        target = self._resolve(path)
        if not stat.S_ISREG(status.st_mode):  # reading a pipe would never end
            raise Unreadable("it is not a regular file")
        limit = "max_file_bytes" if may_be_prompt(path) else "max_attachment_bytes"
        if status.st_size > max(self._limits.max_file_bytes, self._limits.max_attachment_bytes):
            raise Unreadable(f"it is too large: {describe_limit(self._limits, limit)}")
        file = File(path, Path(target).read_bytes())
        # The same object for the same content, so that nothing is compiled again.
        return signature, known[1] if known and known[1].digest == file.digest else file

    def _resolve(self, path: str) -> str:
        target = os.path.realpath(f"{self.root}/{path}")
        inside = os.path.join(self.root, "")
        if not (target + os.sep).startswith(inside):
            raise Unreadable("it is a link that leads outside the prompt folder")
        # Kubernetes mounts a ConfigMap as links into a folder named `..data`.
        parts = target[len(inside) :].split(os.sep)
        if any(part.startswith(".") and not part.startswith("..") for part in parts):
            raise Unreadable("it is a link to a hidden file")
        return target

    def _may_follow(self, path: str) -> bool:
        try:
            target = self._resolve(path)
            parent = os.path.realpath(os.path.dirname(f"{self.root}/{path}"))
            if target in self._followed or (parent + os.sep).startswith(target + os.sep):
                raise Unreadable("it is a link to a folder that is already served")
        except Unreadable as reason:
            self.problems.append(Problem(path, 1, f"this folder is skipped: {reason}", "warning"))
            return False
        self._followed.add(target)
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
