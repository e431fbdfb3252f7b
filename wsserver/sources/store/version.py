"""A stored version, and how to tell that it is damaged."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import orjson

from wsserver.db.database import Transaction
from wsserver.prompt.cases.model import Suite
from wsserver.prompt.compiler import digest_of
from wsserver.prompt.files import is_digest
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import Entry, digests_in, pack, unpack_description
from wsserver.sources.store import contents
from wsserver.tasks import paced

Key = tuple[str, int]


@dataclass(frozen=True)
class Version:
    """With only a name and a number, it stands for one whose row is missing."""

    name: str
    number: int
    digest: str = ""
    encoded_entry: str = ""
    is_unpushed: bool = False

    @property
    def key(self) -> Key:
        return self.name, self.number

    @cached_property
    def entry(self) -> Entry | None:
        """None if it is damaged."""
        try:
            entry: Entry = orjson.loads(self.encoded_entry)
            is_sound = self._is_described_by(entry)
        except (ValueError, LookupError, TypeError, AttributeError):
            return None
        return {**entry, "version": self.number} if is_sound else None

    @property
    def level(self) -> int:
        """Of the template language."""
        return int((self.entry or {}).get("level", 1))

    def _is_described_by(self, entry: Entry) -> bool:
        if (entry["name"], entry["digest"]) != (self.name, self.digest):
            return False
        if "checksum" in entry:
            return self.encoded_entry == _sealed(self.encoded_entry.rpartition(',"checksum"')[0])
        # Entries written under schema 1 have no checksum.
        unpack_description(entry)
        return (
            isinstance(entry["path"], str)
            and all(map(is_digest, digests_in(entry)))
            and digest_of(entry["source"], entry["files"]) == self.digest
        )

    def files(self) -> list[tuple[str, str]]:
        """The path and digest of each, the source first. None are known if the entry is damaged."""
        entry = self.entry
        return [(entry["path"], entry["source"]), *entry["files"].items()] if entry else []

    def problem(self, path: str | None) -> str:
        """For damage to the file at `path`, or with None, to the entry."""
        what = "its entry is not as it was written"
        if path is not None:
            what = f"{path} does not match its digest"
        return (
            f"{self.name}@{self.number} is damaged in the store: {what}. "
            f"Push or publish the same files to repair it, or restore a backup"
        )


def encode_entry(
    prompt: FilePrompt,
    parents: Collection[int] | None = None,
    lacks: Collection[int] = (),
    *,
    is_baseless: bool = False,
) -> str:
    """With a checksum, since the digest covers the files and not their description."""
    entry = pack(prompt) | ({} if parents is None else {"parents": sorted(parents)})
    if lacks:
        # The versions that its branch in git was known not to have.
        entry["lacks"] = sorted(lacks)
    if parents and is_baseless:
        # Its parent is only the version that it replaced.
        entry["baseless"] = True
    if prompt.suite:
        entry["suite"] = outline_of(prompt.suite)
    return _sealed(orjson.dumps(entry).decode().removesuffix("}"))


def outline_of(suite: Suite) -> Entry:
    """What the checks on a write need of the cases, so that they parse none under the lock."""
    problem = next((case.problem for case in suite.cases if case.problem), None)
    return {
        "cases": [[case.title[:80], case.digest] for case in suite.cases],
        "files": list(suite.own_files),
        "unread": problem and f"{problem.file}:{problem.line}: {problem.message}"[:300],
        "asserts": any(case.can_fail for case in suite.cases),
        "models": list(suite.named_models) if suite.needs_model else None,
    }


def _sealed(unclosed: str) -> str:
    return f'{unclosed},"checksum":"{hashlib.sha256(unclosed.encode()).hexdigest()[:16]}"}}'


async def damage_in(transaction: Transaction, versions: Collection[Version]) -> dict[Key, str]:
    """The problem of each version that has one."""
    needed = {digest async for version in paced(versions) for _, digest in version.files()}
    absent = needed - await contents.intact(transaction, needed)
    problems = {}
    async for version in paced(versions):
        paths = [path for path, digest in version.files() if digest in absent]
        if paths or version.entry is None:
            problems[version.key] = version.problem(paths[0] if paths else None)
    return problems
