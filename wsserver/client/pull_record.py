"""The file in which a folder notes what it has pulled, so that a later push or pull can merge."""

import hashlib
import platform
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.prompt.files import File
from wsserver.protocol import spec

PULL_RECORD = ".wsserver-pulled"
_HEADING = "# Written by wsserver pull and push. Keep it with the prompts, in git too."
_FOLDER = re.compile(
    r"^\s*folder\s+([0-9a-f]{16})\s+([0-9]{1,15})\s*$", re.MULTILINE | re.IGNORECASE
)
_PULLED = re.compile(r"\b([0-9a-f]{64})\b(?: ([a-z]\S* .*\S))?", re.IGNORECASE)
_FILE = re.compile(r"^file ([0-9a-f]{32}) (\S+) (.*\S)", re.MULTILINE)

# The label that each file was pulled from, by its path and the start of its digest.
FileNotes = dict[tuple[str, str], str]


@dataclass
class Record:
    is_in_git: bool = False
    folder: spec.FolderId | None = None
    # Each digest, with its label and name. Those can be absent, or be there twice after a merge.
    pulled: set[tuple[str, str]] = field(default_factory=set)
    root: Path = Path()
    files: FileNotes = field(default_factory=dict)

    @property
    def digests(self) -> set[str]:
        return {digest for digest, _ in self.pulled}

    @cached_property
    def versions(self) -> set[tuple[str, str]]:
        """Each digest and its prompt's name, which is empty if it was not noted."""
        return {(digest, where.partition(" ")[2]) for digest, where in self.pulled}

    def without(self, digests: set[str]) -> "Record":
        return replace(self, pulled={each for each in self.pulled if each[0] not in digests})

    def forgetting(self, names: set[str]) -> "Record":
        kept = {each for each in self.pulled if each[1].partition(" ")[2] not in names}
        return replace(self, pulled=kept)

    def identify(self, revision: int) -> None:
        self.folder = self.folder or {"id": secrets.token_hex(8), "since": revision}

    def as_params(self, versions: Iterable[tuple[str, str]]) -> spec.FromFolder:
        params = spec.FromFolder(pulled=sorted(" ".join(each).strip() for each in versions))
        params["place"] = self._hashed_with_path(platform.node())
        if self.folder:
            params["folder"] = {**self.folder, "inGit": self.is_in_git}
            if not self.is_in_git:
                # A copy of the folder has this file too, and must not pass for the original.
                params["folder"]["id"] = self._hashed_with_path(self.folder["id"])
        return params

    def _hashed_with_path(self, text: str) -> str:
        return hashlib.sha256(text.encode() + bytes(self.root)).hexdigest()[:16]

    def noting(self, label: str, digests: dict[str, str]) -> File:
        """The file, once the folder has had these prompts of a label. `digests` is by name."""
        new = {f"{label} {name}": digest for name, digest in digests.items()}
        pulled = {(where, digest) for digest, where in self.pulled if where not in new}
        lines = [f"{digest} {where}".strip() for where, digest in sorted(pulled.union(new.items()))]
        if self.folder:
            lines.insert(0, f"folder {self.folder['id']} {self.folder['since']}")
        lines = [_HEADING, *lines, *file_lines(self.files), ""]
        return File(PULL_RECORD, "\n".join(lines).encode())


def file_key(file: File) -> tuple[str, str]:
    """With half of the digest, since any whole one in a record is read as a version's."""
    return file.path, file.digest[:32]


def file_lines(notes: FileNotes) -> list[str]:
    return [f"file {digest} {label} {path}" for (path, digest), label in sorted(notes.items())]


def file_notes_in(text: str) -> FileNotes:
    return {(path, digest): label for digest, label, path in _FILE.findall(text)}


def read_record(root: Path) -> Record:
    path = root / PULL_RECORD
    is_in_git = any((folder / ".git").exists() for folder in path.absolute().parents)
    if path.is_symlink():
        raise SetupError(f"{path} must not be a link")
    try:
        text = path.read_text("utf-8-sig", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return Record(is_in_git, root=root.resolve())
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}") from None
    pulled = {(digest.lower(), where) for digest, where in _PULLED.findall(text)}
    found = _FOLDER.search(text)
    folder = found and spec.FolderId(id=found[1].lower(), since=int(found[2]))
    return Record(is_in_git, folder, pulled, root.resolve(), file_notes_in(text))
