"""Finds a file that comes back with changes only where no model sees them."""

import re
from collections.abc import Collection, Mapping

from wsserver.prompt.packing import files_of
from wsserver.sources.store import contents
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.past import NameAndLabel
from wsserver.sources.store.undone import VERSION, Piece, pieces_of
from wsserver.tasks import paced

_ABOUT = re.compile(
    rb"\n(?:tests|defaultTest|title|description|tags):.*+(?:\n(?:[ #-].*+|(?=\n)))*+"
)
_COMMENT = re.compile(rb"\n[ \t]*+(?:#.*+)?(?=\n|\Z)| # .*+")


async def add_lookalikes(
    commit: Commit,
    gained: dict[NameAndLabel, set[Piece]],
    taken: Mapping[NameAndLabel, Collection[Piece]],
) -> None:
    """Add to `gained` each piece of `taken` that it has a lookalike of, as that fixes nothing."""
    alike = [
        (key, old, new[1], dict(pieces_of(commit.label(*key).version)).get(old[0], ""))
        async for key, pieces in paced(taken.items())
        for old in pieces
        for new in gained[key]
        if (new[0] == old[0] or new[1] == old[1]) and old[0] != VERSION and new != old
    ]
    digests = {digest for _, old, *others in alike for digest in (old[1], *others)}
    data = await contents.unchecked(commit.transaction, digests)
    created = (commit.created[name][1] for name, _ in taken if name in commit.created)
    data |= {file.digest: file.data for prompt in created for file in files_of(prompt)}
    gists = {digest: _gist(data.get(digest, b"")) async for digest in paced(digests)}
    for key, old, new, held in alike:
        if gists[new] == gists[old[1]] != gists[held]:
            gained[key].add(old)


def _gist(file: bytes) -> tuple[bytes, bytes]:
    """Its front matter less comments and what describes or tests it, and its trimmed text."""
    text, front = b"\n".join(map(bytes.rstrip, file.rstrip().splitlines())), b""
    if text.startswith(b"---\n"):
        front, _, text = text[3:].partition(b"\n---\n")
    return _ABOUT.sub(b"", _COMMENT.sub(b"", front)).strip(), text.lstrip(b"\n")
