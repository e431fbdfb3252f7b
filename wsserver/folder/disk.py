"""Lists and reads the files of a prompt folder, and never anything outside it."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from wsserver.formats.detection import may_be_prompt
from wsserver.limits import Limits, describe_limit
from wsserver.registry.files import File, Unreadable
from wsserver.registry.problems import Problem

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
