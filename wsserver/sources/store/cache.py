"""Versions in memory. Each is loaded and checked once, and a file that several use is shared."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from weakref import WeakValueDictionary

from wsserver.db.database import Transaction
from wsserver.prompt.files import File
from wsserver.prompt.model import DamagedPrompt, FilePrompt
from wsserver.prompt.names import SUFFIX
from wsserver.prompt.packing import PackedPrompt, files_of, unpack
from wsserver.prompt.problems import summary
from wsserver.sources.store import contents, queries
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

logger = logging.getLogger("wsserver")

# By path and digest.
SharedFiles = WeakValueDictionary[tuple[str, str], File]

# For versions that no label points to.
CACHE_BYTES = 32 * 1024 * 1024
_PROMPT_OVERHEAD = 16 * 1024


@dataclass
class Fetched:
    """What `build` needs. Building comes after the transaction, which it would hold open."""

    prompts: dict[Key, FilePrompt] = field(default_factory=dict)
    versions: list[Version] = field(default_factory=list)
    files: dict[tuple[str, str], File] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)


class VersionCache:
    """Valid for one history only: after a restore, the same number may be another version."""

    def __init__(self) -> None:
        self.files = SharedFiles()
        self._prompts: WeakValueDictionary[Key, PackedPrompt] = WeakValueDictionary()
        self._recent: OrderedDict[FilePrompt, int] = OrderedDict()
        self._recent_bytes = 0
        # For each version found damaged, the digest of a bad content, or None for a bad entry.
        self._damage: dict[Key, str | None] = {}

    def in_memory(self, key: Key) -> PackedPrompt | None:
        prompt = self._prompts.get(key)
        if prompt is not None and prompt in self._recent:
            self._recent.move_to_end(prompt)
        return prompt

    async def fetch(self, transaction: Transaction, keys: Iterable[Key]) -> Fetched:
        fetched, wanted, needed = Fetched(), set(), set()
        async for key in paced(keys):
            if prompt := self._prompts.get(key):
                fetched.prompts[key] = prompt
            else:
                wanted.add(key)
        fetched.versions = await queries.versions(transaction, wanted)
        async for version in paced(fetched.versions):
            for path, digest in version.files():
                if file := self.files.get((path, digest)):
                    fetched.files[path, digest] = file
                else:
                    needed.add(digest)
        fetched.contents = await contents.unchecked(transaction, needed)
        return fetched

    def build(self, fetched: Fetched) -> dict[Key, FilePrompt]:
        """A prompt for each key, damaged or not. This hashes, so call it off the event loop."""
        news = []
        while fetched.versions:
            version = fetched.versions.pop()
            was_damaged = version.key in self._damage
            prompt = fetched.prompts[version.key] = self._checked(version, fetched)
            if isinstance(prompt, DamagedPrompt) and not was_damaged:
                news.append(prompt.problem)
        if news:
            logger.error("%s", summary(sorted(news)))
        return fetched.prompts

    async def repaired(self, transaction: Transaction, damaged: Collection[Key]) -> set[Key]:
        """Those that are worth loading again. A content that many share is checked once."""
        causes = {key: self._damage.get(key) async for key in paced(damaged)}
        mended = await contents.intact(transaction, {each for each in causes.values() if each})
        versions = await queries.versions(transaction, [k for k in causes if not causes[k]])
        found = {version.key async for version in paced(versions) if version.entry}
        return found | {key for key, digest in causes.items() if digest in mended}

    def retain(self, prompt: FilePrompt) -> None:
        if prompt not in self._recent:
            size = _PROMPT_OVERHEAD + sum(len(file.data) for file in files_of(prompt))
            self._recent[prompt] = size
            self._recent_bytes += size
        while self._recent_bytes > CACHE_BYTES:
            self._recent_bytes -= self._recent.popitem(last=False)[1]

    def _checked(self, version: Version, fetched: Fetched) -> FilePrompt:
        if version.entry is None:
            return self._damaged(version, None, None)
        files = fetched.files
        for path, digest in version.files():
            if (path, digest) not in files:
                files[path, digest] = File(path, fetched.contents.get(digest) or b"")
            if files[path, digest].digest != digest:
                return self._damaged(version, path, digest)
            self.files[path, digest] = files[path, digest]
        self._damage.pop(version.key, None)
        prompt = unpack(version.entry, lambda path, digest: files[path, digest])
        self._prompts[version.key] = prompt
        return prompt

    def _damaged(self, version: Version, path: str | None, digest: str | None) -> DamagedPrompt:
        self._damage[version.key] = digest
        return DamagedPrompt(
            name=version.name,
            digest=version.digest,
            version=version.number,
            source=File(version.entry["path"] if version.entry else version.name + SUFFIX, b""),
            dependencies={},
            problem=version.problem(path),
        )


async def load_sound(
    transaction: Transaction, versions: Collection[Version]
) -> dict[Key, PackedPrompt]:
    """For a check on a write, which reads inside its transaction. The damaged are left out."""
    needed = {digest for version in versions for _, digest in version.files()}
    data = await contents.unchecked(transaction, needed)

    def build() -> dict[Key, PackedPrompt]:
        find = cache(lambda path, digest: File(path, data.get(digest) or b""))
        return {
            version.key: unpack(version.entry, find)
            for version in versions
            if version.entry and all(find(*file).digest == file[1] for file in version.files())
        }

    return await asyncio.to_thread(build)
