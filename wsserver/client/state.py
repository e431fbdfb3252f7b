"""What a client holds of a label, and how an update changes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeGuard
from weakref import WeakValueDictionary

from wsserver.errors import ProtocolError
from wsserver.limits import RENDERING_LIMITS, Limits
from wsserver.prompt.bundle import BundledPrompt
from wsserver.prompt.canary import Canary, Candidate
from wsserver.prompt.files import File
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import (
    PackedPrompt,
    files_of,
    join_parts,
    unpack,
    unpack_description,
    unpack_split,
)
from wsserver.prompt.problems import BrokenFile
from wsserver.results import Json

# This much of an update's text is compiled when it arrives, to check that it compiles. More could
# delay the next update by seconds. The rest is compiled at its first use, and the server has
# already withheld whatever needs a feature that the client lacks.
MAX_BYTES_CHECKED = 256 * 1024

# So that replicas in one process hold, and compile, each version once.
_SHARED: WeakValueDictionary[tuple[object, ...], PackedPrompt] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class State:
    """Replaced whole, so that no thread can see half of a revision."""

    prompts: Mapping[str, Prompt] = field(default_factory=dict)
    revision: int = 0
    stamp: str = ""
    # When it was known to be current, by the server's clock. 0 if no one said.
    time: float = 0
    limits: Limits = field(default_factory=Limits)
    # How many updates have said `reset`.
    resets: int = 0
    # Why a prompt is missing, or is at an earlier version, by name.
    held_back: Mapping[str, str] = field(default_factory=dict)
    # The held-back versions that were received. Later updates may build on their files.
    uncompilable: Mapping[str, tuple[PackedPrompt, str]] = field(default_factory=dict)
    # Both are by name. `canaries` has only the candidates that a replica can render.
    candidates: Mapping[str, Candidate[Prompt]] = field(default_factory=dict)
    canaries: Mapping[str, Canary[PackedPrompt]] = field(default_factory=dict)
    # Whether it is a cache with a newer bundle's changes, and so of no one revision.
    is_mixed: bool = False


def can_render(prompt: Prompt) -> TypeGuard[PackedPrompt | BundledPrompt]:
    return not prompt.needs if isinstance(prompt, BundledPrompt) else type(prompt) is PackedPrompt


def apply(
    state: State,
    frames: list[Json],
    *,
    contents: bool,
    is_whole: bool = False,
    compiles: bool = False,
) -> State:
    """The state after one update. With `is_whole`, the update lists all that there is.

    With `compiles`, a prompt that does not compile is held back, and its last good version stays.
    """
    last = frames[-1]
    reset, withheld = last.get("reset", False), dict(last.get("withheld", {}))
    for name in state.prompts.keys() & last.get("broken", ()):
        withheld[name] = f"The file of {name} on the server is broken"
    prompts, uncompilable = dict(state.prompts), dict(state.uncompilable)
    received, new_candidates = _unpacked(state, frames, contents)
    candidates = {} if reset or is_whole else dict(state.candidates)
    if reset or is_whole:
        prompts = {name: prompts[name] for name in prompts if name in withheld or name in received}
        uncompilable = {}
    for frame in frames:
        for name in frame["delete"]:
            prompts.pop(name, None)
            uncompilable.pop(name, None)
        for name in frame.get("ended", ()):
            candidates.pop(name, None)
    candidates |= new_candidates
    room, counted = MAX_BYTES_CHECKED if compiles else 0, set[str]()
    # Prompts that are already held are checked first: they have a good version to lose.
    for name in sorted(received, key=lambda name: name not in prompts):
        prompt = received[name]
        uncompilable.pop(name, None)
        texts = {file.digest: len(file.data) for file in files_of(prompt) if file.is_text}
        size = sum(length for digest, length in texts.items() if digest not in counted)
        if size <= room and isinstance(prompt, PackedPrompt):
            room -= size
            counted.update(texts)
            try:
                prompt.compile()
            except BrokenFile as broken:
                uncompilable[name] = prompt, prompt.why_uncompilable(broken)
                continue
        prompts[name] = prompt
    held_back = {name: reason for name, (_, reason) in uncompilable.items()} | withheld
    canaries = {}
    for name, (candidate, split) in candidates.items():
        base = prompts.get(name)
        if isinstance(base, PackedPrompt) and isinstance(candidate, PackedPrompt):
            canaries[name] = Canary(base, Candidate(candidate, split))
    return State(
        prompts=prompts,
        revision=last["revision"],
        stamp=last["stamp"],
        time=datetime.fromisoformat(last["time"]).timestamp() if last.get("time") else 0,
        limits=limits_in(last["limits"]) if last.get("limits") else state.limits,
        resets=state.resets + reset,
        held_back=held_back,
        uncompilable=uncompilable,
        candidates=candidates,
        canaries=canaries,
    )


def limits_in(sent: Json) -> Limits:
    return Limits(**{name: sent[name] for name in RENDERING_LIMITS if name in sent})


def _unpacked(
    state: State, frames: list[Json], contents: bool
) -> tuple[dict[str, Prompt], dict[str, Candidate[Prompt]]]:
    entries = {entry["name"]: entry for frame in frames for entry in frame["put"]}
    replaced = [state.prompts[name] for name in entries if name in state.prompts]
    replaced += [prompt for prompt, _ in state.uncompilable.values()]
    files = {(file.path, file.digest): file for prompt in replaced for file in files_of(prompt)}
    data: dict[str, bytes] = {}

    def find(path: str, digest: str) -> File:
        if (path, digest) not in files:
            # Only now, since another replica in this process may have unpacked it all.
            if not data:
                data.update((file.digest, file.data) for file in files.values())
                data.update(join_parts(p for frame in frames for p in frame.get("contents", ())))
            files[path, digest] = File(path, data[digest])
            if files[path, digest].digest != digest:
                raise ProtocolError(f"The content of {path} does not match its digest")
        return files[path, digest]

    def unpacked(entry: Json) -> Prompt:
        if not (contents and "source" in entry):
            return unpack_description(entry)
        key = entry["name"], entry["path"], entry["digest"], entry.get("version")
        return _SHARED.get(key) or _SHARED.setdefault(key, unpack(entry, find))

    candidates = {
        entry["name"]: Candidate(unpacked(entry), unpack_split(entry, find))
        for frame in frames
        for entry in frame.get("candidates", ())
    }
    return {name: unpacked(entry) for name, entry in entries.items()}, candidates


@dataclass(frozen=True, slots=True)
class Change:
    revision: int
    # The prompts that are new, different or in a canary that took a step; and those that are gone.
    put: list[Prompt]
    deleted: list[str]
    # Whether the source's history was replaced, so that `revision` may be lower than before.
    reset: bool


def change_between(before: State, after: State) -> Change:
    def differs(prompt: Prompt) -> bool:
        old = before.prompts.get(prompt.name)
        old_candidate = before.candidates.get(prompt.name)
        new_candidate = after.candidates.get(prompt.name)
        if (old_candidate and old_candidate.split) != (new_candidate and new_candidate.split):
            return True
        return old is None or (old.digest, old.version) != (prompt.digest, prompt.version)

    put = sorted(filter(differs, after.prompts.values()), key=lambda prompt: prompt.name)
    deleted = sorted(before.prompts.keys() - after.prompts.keys())
    return Change(after.revision, put, deleted, after.resets != before.resets)
