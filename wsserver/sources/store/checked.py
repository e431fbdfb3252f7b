"""Prompts that a push has compiled and not stored, so that the next push need not compile them.

That follows a dry run or a refusal. A client also dry-runs a large folder in parts as it reads it.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable

from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import Entry, files_of, pack_files
from wsserver.tasks import paced

# After this long with no new one, they are all dropped.
KEPT_SECONDS = 60.0
MOST_BYTES = 48 * 1024 * 1024
# What a prompt takes besides its files, and what each of its cases does.
_OVERHEAD = 2048


class CheckedPrompts:
    """The last one of each name. The oldest make room."""

    def __init__(self) -> None:
        self._prompts: OrderedDict[str, FilePrompt] = OrderedDict()
        self._bytes = 0
        self._expiry: asyncio.TimerHandle | None = None

    def find(self, name: str, entry: Entry) -> FilePrompt | None:
        """The caller must have checked that its client may use the entry's contents."""
        if prompt := self._prompts.get(name):
            held = pack_files(prompt)
            if all(held[key] == entry[key] for key in ("path", "source", "files")):
                return prompt
        return None

    async def keep(self, prompts: Iterable[FilePrompt]) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._expiry = asyncio.get_running_loop().call_later(KEPT_SECONDS, self._clear)
        async for prompt in paced(prompts):
            self._drop(prompt.name)
            self._prompts[prompt.name] = prompt
            self._bytes += _size(prompt)
            while self._bytes > MOST_BYTES:
                self._drop(next(iter(self._prompts)))

    async def drop(self, names: Iterable[str]) -> None:
        async for name in paced(names):
            self._drop(name)

    def _drop(self, name: str) -> None:
        if prompt := self._prompts.pop(name, None):
            self._bytes -= _size(prompt)

    def _clear(self) -> None:
        self._prompts, self._bytes = OrderedDict(), 0


def _size(prompt: FilePrompt) -> int:
    parts = 1 + (len(prompt.suite.cases) if prompt.suite else 0)
    return _OVERHEAD * parts + sum(len(file.data) for file in files_of(prompt))
