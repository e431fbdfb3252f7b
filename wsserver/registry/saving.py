"""Writes files whole or not at all, and never outside the folder that was named."""

import os
import secrets
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.registry.files import File, Unreadable, inside_path


def replace_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    """A file that exists keeps its mode and owner, and a link stays a link."""
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        with suppress(FileNotFoundError, PermissionError):
            before = path.stat()
            draft.chmod(stat.S_IMODE(before.st_mode))
            if hasattr(os, "chown"):
                os.chown(draft, before.st_uid, before.st_gid)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def existing(root: Path, paths: Iterable[str]) -> dict[str, File]:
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


def save(root: Path, files: Iterable[File]) -> None:
    """For files whose paths have passed `existing`."""
    for file in files:
        target = root / file.path
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file(target, file.data)
        except OSError as error:
            raise SetupError(f"Cannot write {target}: {error.strerror}") from None
