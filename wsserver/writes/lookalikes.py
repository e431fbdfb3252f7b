"""Finds a file that comes back with changes only where no model sees them."""

import asyncio
import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from wsserver.prompt import yaml_tree
from wsserver.prompt.packing import files_of
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.reading import Reading
from wsserver.sources.store import contents
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.past import NameAndLabel
from wsserver.sources.store.undone import OWN_FILE, VERSION, Piece, pieces_of
from wsserver.tasks import paced

_ABOUT = ("tests", "defaultTest", "title", "description", "tags")
_DATA_SUFFIXES = (".json", ".yaml", ".yml")
_FRONT_MATTER = re.compile(r"--- *\n(.*?)^--- *$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"\{#[^#]*+#\}")
# Text is the user's until a marker says otherwise.
_NEEDLESS_MARKER = re.compile(r"\A\s*+<!--\s*+role\s*+:\s*+user\s*+-->", re.IGNORECASE)
# Blanks and the marks that trim them are left out, so `{{- name }}` has the words of `{{name}}`.
_TRIM_MARK = re.compile(r"(?<=\{[{%])[-+]|[-+](?=[}%]\})")
_POINT_ZERO = re.compile(r"(?<=\d)\.0\b")
_WORD = re.compile(r"\w+|\S")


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
    if not alike:
        return
    paths = {digest: old[0] for _, old, *others in alike for digest in (old[1], *others)}
    data = await contents.unchecked(commit.transaction, paths.keys())
    created = (commit.created[name][1] for name, _ in taken if name in commit.created)
    data |= {file.digest: file.data for prompt in created for file in files_of(prompt)}
    gists = await asyncio.to_thread(
        lambda: {digest: _gist(path, data.get(digest, b"")) for digest, path in paths.items()}
    )
    for key, old, new, held in alike:
        if gists[new] == gists[old[1]] != gists[held]:
            gained[key].add(old)


def _gist(path: str, file: bytes) -> tuple[str, list[str]]:
    """The values of its YAML, less what describes or tests a prompt, and the words of its text."""
    front, text = "", file.decode(errors="surrogateescape")
    if path.endswith(_DATA_SUFFIXES):
        front, text = text, ""
    elif found := _FRONT_MATTER.match(text):
        front, text = found[1], text[found.end() :]
    with suppress(BrokenFile):
        tree = yaml_tree.parse(front, Location(path, 1), Reading())
        values = tree.data() if tree else {}
        if isinstance(values, dict):
            about = _ABOUT if path == OWN_FILE else ()
            # Deeper keys keep their order, which a model's answer follows.
            values = [(key, values[key]) for key in sorted(values) if key not in about]
        front = _POINT_ZERO.sub("", repr(values))
    for unseen in (_COMMENT, _NEEDLESS_MARKER, _TRIM_MARK):
        text = unseen.sub("", text)
    return front, _WORD.findall(text)
