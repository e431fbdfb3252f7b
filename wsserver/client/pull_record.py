"""The file in which a folder notes what it has pulled, so that a later push or pull can merge."""

import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from wsserver.errors import SetupError
from wsserver.prompt.files import File
from wsserver.protocol import spec

PULL_RECORD = ".wsserver-pulled"
_HEADING = "# Written by wsserver pull. Keep it with the prompts, in git too."
_FOLDER = re.compile(
    r"^\s*folder\s+([0-9a-f]{16})\s+([0-9]{1,15})\s*$", re.MULTILINE | re.IGNORECASE
)
_PULLED = re.compile(r"\b([0-9a-f]{64})\b(?: ([a-z]\S* .*\S))?", re.IGNORECASE)


@dataclass
class Record:
    folder: spec.FolderId | None = None
    # Each digest, with its label and name. Either can be absent, or be there twice after a merge.
    pulled: set[tuple[str, str]] = field(default_factory=set)

    @property
    def digests(self) -> set[str]:
        return {digest for digest, _ in self.pulled}

    def digests_of(self, names: set[str]) -> set[str]:
        """With those whose prompt is not noted."""
        return {d for d, where in self.pulled if not where or where.partition(" ")[2] in names}

    def as_params(self, digests: set[str]) -> spec.FromFolder:
        params = spec.FromFolder(pulled=sorted(digests))
        return params | {"folder": self.folder} if self.folder else params

    def after_pull(self, label: str, digests: dict[str, str], revision: int) -> File:
        """`digests` has each pulled prompt's, by name."""
        folder = self.folder or {"id": secrets.token_hex(8), "since": revision}
        new = {f"{label} {name}": digest for name, digest in digests.items()}
        pulled = {(where, digest) for digest, where in self.pulled if where not in new}
        lines = [f"{digest} {where}".strip() for where, digest in sorted(pulled.union(new.items()))]
        lines = [_HEADING, f"folder {folder['id']} {folder['since']}", *lines, ""]
        return File(PULL_RECORD, "\n".join(lines).encode())


def read_record(root: Path) -> Record:
    path = root / PULL_RECORD
    if path.is_symlink():
        raise SetupError(f"{path} must not be a link")
    try:
        text = path.read_text("utf-8-sig", "replace")
    except (FileNotFoundError, NotADirectoryError):
        return Record()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}") from None
    pulled = {(digest.lower(), where) for digest, where in _PULLED.findall(text)}
    found = _FOLDER.search(text)
    return Record(found and {"id": found[1].lower(), "since": int(found[2])}, pulled)
