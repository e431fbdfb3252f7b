"""What a label serves to one kind of client, and the update that brings a client to it."""

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import orjson

from wsserver.catalog import Catalog
from wsserver.errors import InternalError
from wsserver.formatting import exact_timestamp
from wsserver.limits import RENDERING_LIMITS, Limits
from wsserver.prompt.canary import Candidate, Split
from wsserver.prompt.levels import KEYS, Features, features_of
from wsserver.prompt.model import DamagedPrompt, FilePrompt, Prompt
from wsserver.prompt.names import Prefixes, within
from wsserver.prompt.packing import (
    Content,
    chosen_files,
    files_of,
    pack,
    pack_description,
    pack_split,
    split_into_parts,
    with_version,
)
from wsserver.prompt.trees import TREE, pack_tree, tree_for, tree_of, why_unrenderable
from wsserver.protocol import public
from wsserver.results import Json
from wsserver.sources.base import Snapshot

# Well within what any WebSocket client takes by default.
FRAME_BYTES = 256 * 1024
MAX_PROBLEMS = 200
_UPDATES_KEPT = 6


class Update:
    """Its frames are encoded as they are first needed, and shared by all who need them."""

    def __init__(self, items: Iterator[tuple[str, Any]], ending: Json, *, is_empty: bool) -> None:
        self.is_empty = is_empty
        self.frames: list[bytes] = []
        self._encoding = _frames(items, ending)
        self._has_failed = False

    def frame(self, index: int) -> bytes | None:
        """A JSON object, or None past the last."""
        while len(self.frames) <= index:
            # A generator that has raised looks finished, and the update is not.
            if self._has_failed:
                raise InternalError("Internal error; the server could not encode an update")
            self._has_failed = True
            frame = next(self._encoding, None)
            self._has_failed = False
            if frame is None:
                return None
            self.frames.append(frame)
        return self.frames[index]


def _frames(items: Iterator[tuple[str, Any]], ending: Json) -> Iterator[bytes]:
    lists: dict[str, list[orjson.Fragment]] = {"put": [], "delete": []}
    size = 0
    for key, item in items:
        encoded = orjson.dumps(item)
        if size and size + len(encoded) > FRAME_BYTES:
            yield orjson.dumps({**lists, "more": True})
            lists, size = {"put": [], "delete": []}, 0
        lists.setdefault(key, []).append(orjson.Fragment(encoded))
        # The least, so that a frame of many short names is no slower to encode than another.
        size += max(len(encoded), 100)
    yield orjson.dumps(ending | lists)


class Audience(NamedTuple):
    """The clients that are sent the same updates."""

    label: str
    # Empty for clients that get only descriptions, and so render nothing.
    features: Features
    prefixes: Prefixes
    has_canaries: bool = False
    # Whether they have the scope use.
    is_public: bool = False


class Moment(NamedTuple):
    """A catalog as it was, for a view that is made later, in a thread."""

    snapshot: Snapshot
    generation: int
    functions: Mapping[str, Prompt]
    limits: Limits
    # When the source was last seen to have nothing newer.
    time: float

    @classmethod
    def of(cls, catalog: Catalog) -> Self:
        checked = time.time() - catalog.source.freshness().age
        functions = dict(catalog.functions)
        return cls(catalog.snapshot, catalog.generation, functions, catalog.limits, checked)


class View:
    """What one label serves at one moment, to one audience."""

    def __init__(self, moment: Moment, audience: Audience) -> None:
        """For an audience of trees it may compile prompts, so make it in a thread."""
        self.audience = audience
        label, features, prefixes, has_canaries, is_public = audience
        self.snapshot, self.generation, functions, self._limits, _ = moment
        self.mark_current_at(moment.time)
        served = self.snapshot.under(label, prefixes)
        self.has_files = bool(served)
        problems = () if is_public else self.snapshot.problems
        self.problems = tuple(p for p in problems if p.file.startswith(prefixes))
        self.prompts: dict[str, Prompt] = {**served, **within(prefixes, functions)}
        # Why, by name. A client keeps the version of these that it has.
        self.withheld: dict[str, str] = {}
        for name, prompt in served.items() if features else ():
            if name not in functions and (reason := _why_withheld(prompt, features)):
                self.withheld[name] = reason
                del self.prompts[name]
        self.candidates: dict[str, Candidate[FilePrompt]] = {}
        running = self.snapshot.candidates.get(label, {}) if has_canaries else {}
        for name, candidate in within(prefixes, running).items():
            if reason := _why_candidate_withheld(candidate, features):
                if features:
                    self.withheld[with_version(candidate.prompt)] = reason
            elif name not in functions:
                self.candidates[name] = candidate
        # A replica keeps these too if it has them, and otherwise misses nothing that is served.
        broken = self.snapshot.broken.difference(self.prompts) if features else ()
        self.broken = frozenset(name for name in broken if name.startswith(prefixes))
        # For people: the files that the audience is told of, and cannot render.
        self.needs_server = None
        if TREE in features:
            held = [*self.prompts.values(), *(each.prompt for each in self.candidates.values())]
            self.needs_server = why_unrenderable(held, features)
        # Identifies this view in later views' caches, without keeping it alive.
        self._key = object()
        self._updates: dict[tuple[object, bool], Update] = {}

    def mark_current_at(self, seconds: float) -> None:
        """`time_field` goes in each frame, so that a replica can tell its cache's age."""
        field = f',"time":"{exact_timestamp(seconds)}",' if self.audience.features else ","
        self.time_field = field.encode()

    def is_current_in(self, catalog: Catalog) -> bool:
        return self.snapshot is catalog.snapshot and self.generation == catalog.generation

    @property
    def is_empty(self) -> bool:
        """Whether the source has nothing under the label. Python prompts do not count."""
        return not (self.has_files or self.broken)

    @cached_property
    def fingerprint(self) -> str:
        """The same on every node that serves the same."""
        digests = sorted((name, prompt.digest) for name, prompt in self.prompts.items())
        return hashlib.sha256(orjson.dumps(digests)).hexdigest()[:16]

    def since(self, before: "View | None", *, reset: bool = False) -> Update:
        key = before and before._key, reset
        if key not in self._updates:
            if len(self._updates) >= _UPDATES_KEPT:
                del self._updates[next(iter(self._updates))]
            have: dict[str, str | None] = {}
            if before:
                have = {name: prompt.digest for name, prompt in before.prompts.items()}
                have |= dict.fromkeys([*before.withheld, *before.broken])
            self._updates[key] = self.since_digests(have, before, reset)
        return self._updates[key]

    def since_digests(
        self, have: Mapping[str, Any], before: "View | None" = None, reset: bool = False
    ) -> Update:
        """For a client that holds these digests, by name. Any thread may call it."""
        prompts, snapshot, withheld = self.prompts, self.snapshot, self.withheld
        put = [
            prompts[name]
            for name in sorted(n for n, prompt in prompts.items() if have.get(n) != prompt.digest)
        ]
        kept = self.broken.union(withheld)
        deleted = [name for name in have if name not in prompts and name not in kept]
        replaced = [before.prompts.get(prompt.name) for prompt in put] if before else []

        ending: Json = {"revision": snapshot.revision, "stamp": snapshot.stamp}
        if reset:
            ending["reset"] = True
        if before is None and not self.audience.is_public:
            ending["limits"] = {name: getattr(self._limits, name) for name in RENDERING_LIMITS}
        if before is None and TREE in self.audience.features:
            ending["trees"] = True
        if withheld:
            ending["withheld"] = withheld
        if self.broken:
            ending["broken"] = sorted(self.broken)
        has_new_problems = self.problems != (before.problems if before else ())
        if has_new_problems:
            worst_first = sorted(self.problems, key=lambda problem: problem.severity)
            ending["problems"] = [problem.as_json() for problem in worst_first[:MAX_PROBLEMS]]
        # The first update of each watch has every candidate, so `have` need not list them.
        known = before.candidates if before else {}
        stepped = [each for name, each in self.candidates.items() if known.get(name) != each]
        ended = [name for name in known if name not in self.candidates]
        changes_prompts = bool(put or deleted or reset or stepped or ended)
        is_empty = before is not None and (withheld, self.broken) == (
            before.withheld,
            before.broken,
        )
        held_splits = {each.split for each in known.values()} if stepped else set()
        return Update(
            _items(put, deleted, stepped, ended, replaced, held_splits, self.audience),
            ending,
            is_empty=is_empty and not (changes_prompts or has_new_problems),
        )


def _why_withheld(prompt: FilePrompt, features: Features) -> str | None:
    if type(prompt) is DamagedPrompt:
        return prompt.problem
    if TREE in features:
        tree = tree_of(prompt)
        return tree if isinstance(tree, str) else None
    if features and not features_of(prompt.level) <= features:
        return f"{with_version(prompt)} needs a later release of wsserver in the client"
    return None


def _why_candidate_withheld(candidate: Candidate[FilePrompt], features: Features) -> str | None:
    if features and candidate.split.plan.chosen and KEYS not in features:
        return (
            f"The canary of {with_version(candidate.prompt)} has chosen keys, "
            "which need a later release of wsserver in the client"
        )
    return _why_withheld(candidate.prompt, features)


def _items(
    put: list[Prompt],
    deleted: list[str],
    stepped: list[Candidate[FilePrompt]],
    ended: list[str],
    replaced: list[Prompt | None],
    held_splits: set[Split],
    audience: Audience,
) -> Iterator[tuple[str, Any]]:
    features = audience.features

    def entry_of(prompt: Prompt) -> Json:
        if audience.is_public:
            return pack_description(prompt)
        return pack_tree(prompt, features) if TREE in features else pack(prompt)

    def held_for(prompt: Prompt | None) -> Sequence[Content]:
        if not (prompt and features):
            return ()
        if TREE not in features:
            return files_of(prompt)
        return tree.pieces if (tree := tree_for(prompt, features)) else ()

    def chosen_for(split: Split) -> Sequence[Content]:
        return chosen_files(split) if KEYS in features else ()

    # A client keeps the contents of a prompt that is replaced, and the chosen keys of its canaries.
    sent = {each.digest for prompt in replaced for each in held_for(prompt)}
    sent.update(each.digest for split in held_splits for each in chosen_for(split))

    def unsent(contents: Sequence[Content]) -> Iterator[tuple[str, Any]]:
        for each in contents:
            if each.digest not in sent:
                sent.add(each.digest)
                yield from (("contents", part) for part in split_into_parts(each))

    yield from (("delete", name) for name in deleted)
    yield from (("ended", name) for name in ended)
    for prompt in put:
        yield "put", entry_of(prompt)
        yield from unsent(held_for(prompt))
    for candidate in stepped:
        if audience.is_public:
            yield "candidates", public.candidate(candidate)
        else:
            split = pack_split(candidate.split, names_chosen=KEYS in features)
            yield "candidates", entry_of(candidate.prompt) | split
            yield from unsent([*held_for(candidate.prompt), *chosen_for(candidate.split)])
