"""Whether a git checkout has the work that a label serves.

Its history says so for a text that was committed. After a rebase, a stash or a pull that was never
committed, only the lines can.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Collection, Iterable
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import IntEnum

from wsserver.access.policy import Policy
from wsserver.client.checkout import Checkout
from wsserver.client.connection import Connection
from wsserver.client.pull_record import PULL_RECORD, Record
from wsserver.client.served import files_on_disk, on_disk
from wsserver.errors import InvalidPrompt, NotFound
from wsserver.prompt.files import File
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.packing import files_of
from wsserver.protocol import spec
from wsserver.results import HistoryEntry

MOST_MOVES_FOLLOWED = 20


class Presence(IntEnum):
    """What a local file has made of a change, or of the part of it that fared worst."""

    # It has the earlier lines, just as they were.
    ABSENT = 0
    OVERWRITTEN = 1
    REWORDED = 2
    WHOLE = 3


@dataclass
class Ancestry:
    """Each answer is None where git cannot tell."""

    connection: Connection
    checkout: Checkout
    record: Record
    # The one that is pushed to, or pulled.
    label: str
    policy: Policy
    # The files of a protected label that this branch pushed, never committed, and has dropped.
    dropped: set[tuple[str, str]] = field(default_factory=set)
    # A shared file is looked into once.
    _known: dict[tuple[str, str, str, bool], bool | None] = field(default_factory=dict)
    _gone_back: dict[tuple[str, str], bool] = field(default_factory=dict)

    async def has(self, prompt: Prompt, label: str, local: Iterable[File]) -> bool | None:
        answers = (await self.has_files(prompt, label, local)).values()
        return False if False in answers else None if None in answers else True

    def lacks_removal(self, name: str, path: str) -> bool:
        checkout = self.checkout
        is_known = not (
            checkout.is_shallow or checkout.has_pushed_from_this_branch(removal_of(name))
        )
        return is_known and checkout.has_never_deleted(name, path)

    async def has_files(
        self, prompt: Prompt, label: str, local: Iterable[File]
    ) -> dict[str, bool | None]:
        """By path, for those of the prompt's texts that differ from the `local` ones."""
        copies, found = {file.path: file for file in local}, {}
        same = {file.digest for file in copies.values()}
        is_pulled = not self.record.versions.isdisjoint(
            (prompt.digest, n) for n in (prompt.name, "")
        )
        for stored, file in zip(files_of(prompt), files_on_disk(prompt), strict=True):
            # Git may keep a picture elsewhere, and hold only a pointer to it.
            if file.is_text and file.digest not in same:
                if (key := (label, file.path, file.digest, is_pulled)) not in self._known:
                    copy = copies.get(file.path)
                    self._known[key] = await self._has(prompt, label, stored, file, copy, is_pulled)
                found[file.path] = self._known[key]
        return found

    async def _has(
        self,
        prompt: Prompt,
        label: str,
        stored: File,
        file: File,
        copy: File | None,
        is_pulled: bool,
    ) -> bool | None:
        checkout = self.checkout
        moves = await self._moves(prompt, label) if copy else []
        # To have had a text once is not to have the revert in git that went back to it.
        if copy and moves and _is_going_back(moves[0]):
            left = await self._base_of(prompt, stored, moves[:1])
            if left and checkout.has_stayed_past(file, left):
                return await asyncio.to_thread(presence_of, file, left, copy) < Presence.REWORDED
        if checkout.has_committed(file):
            return True
        # To put a text in the stash is to set it aside, and not to take it back.
        if checkout.has_pushed_from_this_branch(prompt.digest) and not checkout.has_stashed(file):
            if copy and checkout.has_committed(copy) and self.policy.protects(label):
                base = await self._base_of(prompt, stored, moves)
                if base and base.digest == copy.digest:
                    self.dropped.add((file.path, file.digest))
            return True
        is_seen = is_pulled or await asyncio.to_thread(
            checkout.has_pushed_only, prompt.digest, file
        )
        base = await self._base_of(prompt, stored, moves)
        presence = Presence.REWORDED
        if base and copy:
            presence = await asyncio.to_thread(presence_of, base, file, copy)
        if is_seen:
            # Git throws a record that it tracks away with the pull, so these lines were rewritten.
            is_kept = (
                is_pulled and checkout.tracks(PULL_RECORD) and not checkout.has_set_aside(file)
            )
            return presence >= (Presence.OVERWRITTEN if is_kept else Presence.REWORDED)
        if base and presence == Presence.WHOLE and checkout.has_committed(base):
            return True
        is_pushed = bool(moves) and moves[0]["action"] == "push"
        if is_pushed and presence > Presence.ABSENT and base and not self.policy.protects(label):
            # A branch's preview, whose lines were changed again before it was squashed.
            return None
        if not checkout.is_shallow:
            return False
        # With no history, only its date tells a revert from an old commit that is pushed again.
        is_back = base and copy and base.digest == copy.digest and label == self.label
        if is_back and checkout.committed_at < moves[0]["time"]:
            return False
        # Otherwise only what was pushed straight to production is protected, as a hotfix is.
        if not (label == PRODUCTION and is_pushed):
            return None
        # Where releases go straight there too, most replace words of the one before.
        allowed = Presence.OVERWRITTEN if self.label == PRODUCTION else Presence.REWORDED
        return None if presence >= allowed else False

    async def has_gone_back(self, prompt: Prompt, stored: File, copy: File) -> bool:
        """Whether the local copy is an earlier text of the label's, and git has had a later one."""
        if (key := (copy.path, copy.digest)) not in self._gone_back:
            self._gone_back[key] = has_later = False
            async for earlier in self._earlier(
                prompt, stored, await self._moves(prompt, self.label)
            ):
                if earlier.digest == copy.digest:
                    self._gone_back[key] = has_later
                    break
                has_later = has_later or self.checkout.has_committed(earlier)
        return self._gone_back[key]

    async def _moves(self, prompt: Prompt, label: str) -> list[HistoryEntry]:
        asked = spec.HistoryParams(name=prompt.name, label=label, limit=MOST_MOVES_FOLLOWED)
        return (await self.connection.call(spec.HISTORY, asked))["changes"]

    async def _base_of(
        self, prompt: Prompt, stored: File, moves: Collection[HistoryEntry]
    ) -> File | None:
        """The label's last copy of the file that git has, or else the one before this."""
        before = None
        async for earlier in self._earlier(prompt, stored, moves):
            if self.checkout.has_committed(earlier):
                return earlier
            before = before or earlier
        return before

    async def _earlier(
        self, prompt: Prompt, stored: File, moves: Collection[HistoryEntry]
    ) -> AsyncIterator[File]:
        """The other copies of the file that the moves replaced, the newest first."""
        is_own = stored is files_of(prompt)[0]
        for version in dict.fromkeys(move["from"] for move in moves if "from" in move):
            asked = spec.SourceParams(name=f"{prompt.name}@{version}")
            if not is_own:
                asked["path"] = stored.path
            try:
                text = (await self.connection.call(spec.SOURCE, asked))["text"]
            except (NotFound, InvalidPrompt):
                continue
            if (earlier := File(stored.path, text.encode())).digest != stored.digest:
                yield on_disk(earlier) if is_own else earlier


def _is_going_back(move: HistoryEntry) -> bool:
    return move["action"] in ("push", "promote") and move.get("from", 0) > move.get("to", 0)


def removal_of(name: str) -> str:
    """Stands for a prompt's removal, among the digests that a clone has pushed."""
    return File("", name.encode()).digest


def presence_of(base: File, changed: File, local: File) -> Presence:
    old, theirs, ours = (file.data.splitlines() for file in (base, changed, local))
    own_changes = _changes(old, ours)
    found = Presence.WHOLE
    for start, end, lines in _changes(old, theirs):
        meeting = [(a, b, new) for a, b, new in own_changes if a <= end and start <= b]
        if not meeting:
            return Presence.ABSENT
        kept = set(range(start, end)).difference(*(range(a, b) for a, b, _ in meeting))
        written = [*(line for _, _, new in meeting for line in new), *(old[at] for at in kept)]
        before, after, now = _words(old[start:end]), _words(lines), _words(written)
        added, removed = after - before, before - after
        is_back = len(removed & now) * 2 > len(removed)
        if len(added & now) * 2 < len(added) or (is_back and not added):
            found = Presence.OVERWRITTEN
        elif kept or is_back or not set(lines) <= set(written):
            found = min(found, Presence.REWORDED)
    return found


def _words(lines: list[bytes]) -> set[str]:
    return set(re.findall(r"\w+", b" ".join(lines).decode().lower()))


def _changes(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, list[bytes]]]:
    """Each range of the old lines that is replaced, and what takes its place."""
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return [(a, b, new[c:d]) for kind, a, b, c, d in steps if kind != "equal"]
