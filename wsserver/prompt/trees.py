"""A prompt as a tree, for a client that has no parser, and what a client lacks to render one."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from weakref import WeakKeyDictionary, WeakValueDictionary

from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.features import needed_by
from wsserver.prompt.levels import Features, features_of
from wsserver.prompt.model import DamagedPrompt, FilePrompt, Prompt
from wsserver.prompt.packing import Entry, PackedPrompt, pack_description, with_version
from wsserver.prompt.problems import BrokenFile, summary

# A client that lists it is sent trees in place of files.
TREE = "tree"
# What a Python function needs. No client has it.
PYTHON = "python"


@dataclass(eq=False, slots=True, weakref_slot=True)
class EncodedPiece:
    digest: str
    data: bytes
    is_text: bool = True


@dataclass(frozen=True, eq=False, slots=True)
class Tree:
    """Only bytes: the closures of 10,000 prompts would make each garbage collection a pause."""

    program: str
    pieces: tuple[EncodedPiece, ...]
    features: Features


# Each prompt's tree, or why it has none.
_TREES: WeakKeyDictionary[FilePrompt, Tree | str] = WeakKeyDictionary()
_PIECES: WeakValueDictionary[str, EncodedPiece] = WeakValueDictionary()


@lru_cache(maxsize=1024)
def shared(features: Features) -> Features:
    """An equal set that is already held, since thousands of prompts and clients have the same."""
    return features


def tree_of(prompt: FilePrompt, recent: deque[object] | None = None) -> Tree | str:
    """Or why it has none. The first call for a prompt may compile it, so make that in a thread.

    Its partials join `recent`, which keeps them compiled for the next prompts that use them.
    """
    found = _TREES.get(prompt)
    if found is None:
        found = _TREES[prompt] = _made_from(prompt, recent)
    return found


def _made_from(prompt: FilePrompt, recent: deque[object] | None) -> Tree | str:
    if isinstance(prompt, DamagedPrompt):
        return prompt.problem
    if type(prompt) is FilePrompt:
        # A push keeps only the files of what it has checked.
        prompt = PackedPrompt(**{each.name: getattr(prompt, each.name) for each in fields(prompt)})
    if isinstance(prompt, PackedPrompt):
        try:
            # A copy is compiled, so that the server keeps closures only for what it renders.
            prompt = prompt.compiled or replace(prompt).compile()
        except BrokenFile as broken:
            assert isinstance(prompt, PackedPrompt)
            return prompt.why_uncompilable(broken)
    assert isinstance(prompt, CompiledPrompt)
    if recent is not None and prompt.partials:
        recent.append(prompt.partials)
    program = prompt.program
    pieces = [
        _PIECES.setdefault(each.digest, EncodedPiece(each.digest, each.data))
        for each in program.reached()
    ]
    return Tree(program.digest, tuple(pieces), shared(needed_by(program)))


def lacking(prompt: Prompt, features: Features) -> Features:
    """What a client with these features lacks to render a prompt. It may call `tree_of`."""
    if not isinstance(prompt, FilePrompt):
        return frozenset([PYTHON])
    if TREE not in features:
        return features_of(prompt.level) - features
    tree = tree_of(prompt)
    return tree.features - features if isinstance(tree, Tree) else frozenset()


def why_unrenderable(prompts: Iterable[Prompt], features: Features) -> str | None:
    """Names the files that such a client cannot render. No client can render a Python function."""
    reasons = [
        f"{with_version(prompt)} needs {', '.join(sorted(lacks))}"
        for prompt in prompts
        if isinstance(prompt, FilePrompt) and (lacks := lacking(prompt, features))
    ]
    return summary(reasons) or None


def tree_for(prompt: Prompt, features: Features) -> Tree | None:
    """None unless a client with these features can render it."""
    tree = tree_of(prompt) if isinstance(prompt, FilePrompt) else None
    return tree if isinstance(tree, Tree) and tree.features <= features else None


def pack_tree(prompt: Prompt, features: Features) -> Entry:
    if tree := tree_for(prompt, features):
        pieces = [each.digest for each in tree.pieces]
        return pack_description(prompt) | {"program": tree.program, "pieces": pieces}
    return pack_description(prompt) | {"needs": sorted(lacking(prompt, features))}
