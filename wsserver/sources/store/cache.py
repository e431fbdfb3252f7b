"""Versions in memory. Each is loaded once, and a file that several use is shared."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from weakref import WeakValueDictionary

from wsserver.prompt.files import File
from wsserver.prompt.packing import PackedPrompt, files_of, unpack
from wsserver.sources.store import queries
from wsserver.sources.store.database import Transaction
from wsserver.sources.store.queries import Version

Key = tuple[str, int]

# For versions that no label points to.
CACHE_BYTES = 32 * 1024 * 1024
_PROMPT_OVERHEAD = 16 * 1024


class VersionCache:
    """Valid for one history only: after a restore, the same number may be another version."""

    def __init__(self) -> None:
        self._prompts: WeakValueDictionary[Key, PackedPrompt] = WeakValueDictionary()
        self._files: WeakValueDictionary[tuple[str, str], File] = WeakValueDictionary()
        self._recent: OrderedDict[PackedPrompt, int] = OrderedDict()
        self._recent_bytes = 0

    def in_memory(self, key: Key) -> PackedPrompt | None:
        prompt = self._prompts.get(key)
        if prompt is not None and prompt in self._recent:
            self._recent.move_to_end(prompt)
        return prompt

    async def load(self, transaction: Transaction, keys: Iterable[Key]) -> dict[Key, PackedPrompt]:
        """Those of `keys` that exist."""
        wanted = set(keys)
        found = {key: prompt for key in wanted if (prompt := self._prompts.get(key))}
        versions = await queries.versions(transaction, wanted - found.keys())
        if not versions:
            return found
        needed = await asyncio.to_thread(_files_in, versions)
        files = {key: file for key in needed if (file := self._files.get(key))}
        absent = needed - files.keys()
        data = await queries.contents(transaction, [digest for _, digest in absent])

        def build() -> None:
            for path, digest in absent:
                files[path, digest] = self._files[path, digest] = File(path, data[digest])
            for version in versions:
                key = version.name, version.number
                prompt = unpack(version.entry, lambda path, digest: files[path, digest])
                prompt.compile_if_slow()
                found[key] = self._prompts[key] = prompt

        await asyncio.to_thread(build)
        return found

    def retain(self, prompt: PackedPrompt) -> None:
        if prompt not in self._recent:
            size = _PROMPT_OVERHEAD + sum(len(file.data) for file in files_of(prompt))
            self._recent[prompt] = size
            self._recent_bytes += size
        while self._recent_bytes > CACHE_BYTES:
            self._recent_bytes -= self._recent.popitem(last=False)[1]


def _files_in(versions: list[Version]) -> set[tuple[str, str]]:
    entries = [version.entry for version in versions]
    sources = {(entry["path"], entry["source"]) for entry in entries}
    return sources.union(*(entry["files"].items() for entry in entries))
