"""What only git can tell: whether a checkout has moved on from a text, or has yet to get it."""

import hashlib
import os
import re
import subprocess
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from wsserver.formatting import timestamp
from wsserver.prompt.files import File

GIT_SECONDS = 30
# In git's own folder, since it is about this clone alone.
PUSHED = "wsserver-pushed"
PULLED_FILES = "wsserver-pulled-files"
# With -m, a merge's own result is listed too.
_LOG = "log --raw -m --full-history --topo-order --no-abbrev --no-renames --relative --format= -z"
# Two modes, the blobs before and after, a letter, and the path.
_CHANGE = re.compile(rb":\d+ \d+ \w+ (\w+) \w+\0([^\0]+)")
_ENTRY = re.compile(rb"\d+ blob (\w+)\t([^\0]+)")

# By a blob's id and path: how many changes ago it was committed, each time. A deletion has id 0.
_History = dict[tuple[str, str], list[int]]


class Checkout:
    """It runs git, at the first question of each kind."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.is_shallow = False
        self._branch = ""

    def open(self) -> bool:
        """Asks the common questions, and says whether git tracks the folder."""
        self.is_shallow = self._git("rev-parse --is-shallow-repository") == b"true\n"
        self._branch = (
            self._git("symbolic-ref --quiet --short HEAD").decode(errors="replace").strip()
        )
        return bool(self._own)

    def has_committed(self, file: File) -> bool:
        """Whether its own history has had this content at this path."""
        return bool(self._ages_of(file))

    def has_at_head(self, file: File) -> bool:
        return not self._at_head.isdisjoint(_blobs_of(file))

    def has_stayed_past(self, earlier: File, later: File) -> bool:
        """Whether it has committed the later text, and has not gone back to the earlier since."""
        ages = self._ages_of(later)
        return bool(ages) and all(age > max(ages) for age in self._ages_of(earlier))

    @cached_property
    def committed_at(self) -> str:
        """The time of its last commit, as the history writes times."""
        return timestamp(int(self._git("show --no-patch --no-show-signature --format=%ct") or 0))

    def has_never_deleted(self, name: str, path: str) -> bool:
        return self.has_had_file_of(name) and ("0", path) not in self._own

    def has_pushed_from_this_branch(self, digest: str) -> bool:
        return bool(self._branch) and self._branch in self._pushed.get(digest, ())

    def has_pushed_only(self, digest: str, file: File) -> bool:
        """Whether this clone has pushed a version, and committed its file on no branch."""
        return digest in self._pushed and self._of_any_branch.keys().isdisjoint(_blobs_of(file))

    def has_stashed(self, file: File) -> bool:
        return not self._of_the_stash.keys().isdisjoint(_blobs_of(file))

    def has_set_aside(self, file: File) -> bool:
        """Whether the stash, or another branch, has this content."""
        return self.has_stashed(file) or not self._of_any_branch.keys().isdisjoint(_blobs_of(file))

    def tracks(self, path: str) -> bool:
        return any(each == path for _, each in self._at_head)

    def has_had_file_of(self, name: str) -> bool:
        return name in self._stems

    def note_pushed(self, digests: Iterable[str]) -> None:
        if new := [each for each in digests if self._branch not in self._pushed.get(each, ())]:
            with suppress(OSError), self._record.open("a", encoding="utf-8") as record:
                record.writelines(f"{digest} {self._branch}\n" for digest in new)

    def path_for_pulled_files(self) -> Path | None:
        """One for each folder of a repository. None if git does not answer there."""
        answer = self._git(f"rev-parse --git-path {PULLED_FILES} --show-prefix")
        folder, _, prefix = answer.partition(b"\n")
        name = hashlib.sha256(prefix).hexdigest()[:16]
        return self._root / os.fsdecode(folder) / name if answer else None

    def _ages_of(self, file: File) -> list[int]:
        return [age for blob in _blobs_of(file) for age in self._own.get(blob, ())]

    @cached_property
    def _record(self) -> Path:
        return self._root / os.fsdecode(self._git(f"rev-parse --git-path {PUSHED}")).strip()

    @cached_property
    def _pushed(self) -> dict[str, set[str]]:
        """The branches from which each digest was pushed."""
        found = defaultdict(set)
        with suppress(OSError):
            for line in self._record.read_text("utf-8", "replace").splitlines():
                found[line[:64]].add(line[65:])
        return found

    @cached_property
    def _own(self) -> _History:
        return self._history("HEAD")

    @cached_property
    def _at_head(self) -> set[tuple[str, str]]:
        listed = _ENTRY.findall(self._git("ls-tree -r -z HEAD"))
        return {(blob.decode(), os.fsdecode(path)) for blob, path in listed}

    @cached_property
    def _of_any_branch(self) -> _History:
        return self._history("--branches --remotes --tags")

    @cached_property
    def _of_the_stash(self) -> _History:
        commits = self._git("stash list --format=%H").decode()
        return self._history(f"--no-walk {commits}") if commits else {}

    @cached_property
    def _stems(self) -> set[str]:
        return {re.sub(r"(/SKILL|/system|\.prompt)?\.\w+$", "", path) for _, path in self._own}

    def _history(self, commits: str) -> _History:
        found = defaultdict(list)
        for age, (blob, path) in enumerate(_CHANGE.findall(self._git(f"{_LOG} {commits} -- ."))):
            found[blob.decode() if blob.strip(b"0") else "0", os.fsdecode(path)].append(age)
        return dict(found)

    def _git(self, words: str) -> bytes:
        command = ["git", *words.split()]
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.check_output(
                command, cwd=self._root, stderr=subprocess.DEVNULL, timeout=GIT_SECONDS
            )
        return b""


def _blobs_of(file: File) -> Iterable[tuple[str, str]]:
    """A text can be committed with a BOM or with CRLF, which a File has lost."""
    forms = [file.data]
    if file.is_text:
        forms.append(file.data.replace(b"\n", b"\r\n"))
        forms += [BOM_UTF8 + form for form in forms]
    for form in forms:
        for name in ("sha1", "sha256"):
            yield hashlib.new(name, b"blob %d\0%b" % (len(form), form)).hexdigest(), file.path
