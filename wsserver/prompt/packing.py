"""A prompt as plain data, with its files named by digest.

Stores, watch updates and replica caches all hold this form, so it can gain keys but never lose
or change one.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.limits import Budget, Limits
from wsserver.prompt.arguments import Argument
from wsserver.prompt.canary import Candidate, Plan, Split
from wsserver.prompt.files import File, is_digest, reader_of
from wsserver.prompt.model import DamagedPrompt, FilePrompt, Prompt, Result
from wsserver.prompt.problems import BrokenFile
from wsserver.prompt.reading import FIRST_READING, Reading

if TYPE_CHECKING:
    from wsserver.prompt.cases.model import Suite
    from wsserver.prompt.compiler import CompiledPrompt

Entry = dict[str, Any]
# Takes a path and a digest.
FileFinder = Callable[[str, str], File]

# A packed prompt passed the size limits where it was first read, and must load under any others.
ANY_SIZE = Limits(max_file_bytes=2**62, max_attachment_bytes=2**62, max_render_bytes=2**62)

# The chosen keys that some replica holds, by digest. An update does not send those again.
_CHOSEN: WeakValueDictionary[str, frozenset[int]] = WeakValueDictionary()


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PackedPrompt(FilePrompt):
    """Compiled at its first use, so that loading ten thousand takes a moment."""

    # Not a cached_property: in Python 3.11 that has one lock for all instances, so a slow
    # compilation in a thread would hold up the event loop.
    compiled: "CompiledPrompt | None" = None
    # Whether a store lists cases for it. The earliest entries list none.
    has_outline: bool = False

    def compile(self) -> "CompiledPrompt":
        """Raises BrokenFile if it needs a later release."""
        if self.compiled is not None:
            return self.compiled
        # Imported late, so that a client with no replica loads neither Jinja nor YAML.
        from wsserver.prompt.compiler import compile_despite_doubts

        # Doubts are refused where a prompt is written. One that a folder serves must compile here.
        read, reading = reader_of(self.dependencies), Reading(self.reading)
        prompt = compile_despite_doubts(self.name, self.source, read, ANY_SIZE, reading)
        prompt = replace(prompt, version=self.version, digest=self.digest)
        object.__setattr__(self, "compiled", prompt)
        return prompt

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        prompt = self.compiled
        if prompt is None:
            # At worst, compiling a byte takes as long as a step.
            budget.take_time(sum(len(file.data) for file in files_of(self)))
            try:
                prompt = self.compile()
            except BrokenFile as broken:
                raise InvalidPrompt(self.why_uncompilable(broken)) from None
        return prompt.render(given, budget)

    def why_uncompilable(self, broken: BrokenFile) -> str:
        return (
            f"This release of wsserver cannot compile {with_version(self)}, so upgrade it: "
            f"{broken.problem.message}"
        )


def may_have_cases(text: bytes) -> bool:
    """A quick look at a prompt's own file, which spares compiling most."""
    return b"tests" in (lowered := text.lower()) or b"defaulttest" in lowered


def suite_of(prompt: Prompt) -> "Suite | None":
    """It may compile the prompt, so call it in a thread. Raises InvalidPrompt."""
    if isinstance(prompt, DamagedPrompt):
        raise InvalidPrompt(prompt.problem)
    if not isinstance(prompt, PackedPrompt):
        return prompt.suite if isinstance(prompt, FilePrompt) else None
    if not (prompt.has_outline or may_have_cases(prompt.source.data)):
        return None
    try:
        return prompt.compile().suite
    except BrokenFile as broken:
        raise InvalidPrompt(prompt.why_uncompilable(broken)) from None


def with_version(prompt: Prompt) -> str:
    return prompt.name if prompt.version is None else f"{prompt.name}@{prompt.version}"


def without_none(**fields: Any) -> dict[str, Any]:
    """The fields that have a value. The TypeScript SDK refuses a null where a key may be absent."""
    return {key: value for key, value in fields.items() if value is not None}


def pack_argument(argument: Argument) -> Entry:
    return without_none(
        name=argument.name,
        description=argument.description,
        type=argument.type,
        required=argument.required,
        default=argument.default,
        choices=argument.choices or None,
        suggestions=argument.suggestions or None,
    )


def pack_description(prompt: Prompt) -> Entry:
    return without_none(
        name=prompt.name,
        digest=prompt.digest,
        version=prompt.version,
        title=prompt.title,
        description=prompt.description,
        tags=prompt.tags,
        arguments=[pack_argument(argument) for argument in prompt.arguments],
    )


def pack_files(prompt: FilePrompt) -> Entry:
    return {
        "digest": prompt.digest,
        "path": prompt.source.path,
        "source": prompt.source.digest,
        "files": {path: file.digest for path, file in prompt.dependencies.items()},
    }


def pack(prompt: Prompt) -> Entry:
    """A Python function has no files, and so no `source`."""
    files = pack_files(prompt) if isinstance(prompt, FilePrompt) else {}
    if isinstance(prompt, FilePrompt) and prompt.level > 1:
        files["level"] = prompt.level
    if isinstance(prompt, FilePrompt) and prompt.reading > FIRST_READING:
        files["reading"] = prompt.reading
    return pack_description(prompt) | files


def pack_candidate(candidate: Candidate[Prompt]) -> Entry:
    return pack(candidate.prompt) | pack_split(candidate.split, names_chosen=True)


def pack_split(split: Split, *, names_chosen: bool) -> Entry:
    """The chosen keys are named by the digest of `chosen_files`, which all its prompts share."""
    salt, share, since, is_guarded, _ = split
    canary = {"salt": salt, "share": share, "since": since, "guard": is_guarded}
    for file in chosen_files(split) if names_chosen else ():
        canary["chosen"] = file.digest
    return {"canary": canary}


def chosen_files(split: Split) -> list[File]:
    """One that lists the hashes of its chosen keys, or none."""
    return [_file_of_chosen(split.plan.chosen)] if split.plan.chosen else []


@lru_cache(maxsize=32)
def _file_of_chosen(chosen: frozenset[int]) -> File:
    return File("chosen.txt", " ".join(f"{each:016x}" for each in sorted(chosen)).encode())


def unpack_split(entry: Entry, find: FileFinder) -> Split:
    # The scope use is sent only `since`. It has no templates, so it never picks a side.
    sent = {"salt": "", "share": 0, "guard": False} | entry["canary"]
    chosen = frozenset[int]()
    if digest := sent.get("chosen"):
        chosen = _CHOSEN.get(digest) or _CHOSEN.setdefault(
            digest, frozenset(int(each, 16) for each in find("chosen.txt", digest).data.split())
        )
    return Split(sent["salt"], sent["share"], sent["since"], sent["guard"], Plan(chosen=chosen))


def digests_in(entry: Entry) -> list[str]:
    return [entry["source"], *entry["files"].values()]


def unpack_arguments(entry: Entry) -> tuple[Argument, ...]:
    return tuple(
        Argument(
            each["name"],
            each.get("description"),
            each["type"],
            each["required"],
            each.get("default"),
            tuple(each.get("choices", ())),
            tuple(each.get("suggestions", ())),
        )
        for each in entry["arguments"]
    )


def _described(entry: Entry) -> dict[str, Any]:
    fields = {key: entry.get(key) for key in ("name", "digest", "version", "title", "description")}
    return fields | {"tags": tuple(entry["tags"]), "arguments": unpack_arguments(entry)}


def unpack_description(entry: Entry) -> Prompt:
    return Prompt(**_described(entry))


def unpack(entry: Entry, find: FileFinder) -> PackedPrompt:
    return PackedPrompt(
        **_described(entry),
        level=entry.get("level", 1),
        reading=entry.get("reading", FIRST_READING),
        has_outline="suite" in entry,
        source=find(entry["path"], entry["source"]),
        dependencies={path: find(path, digest) for path, digest in entry["files"].items()},
    )


def files_of(prompt: Prompt) -> list[File]:
    return [prompt.source, *prompt.dependencies.values()] if isinstance(prompt, FilePrompt) else []


# A multiple of three, so that the base64 of the parts joins into that of the whole.
PART_BYTES = 96 * 1024


class Part(NamedTuple):
    """A piece of a file's content, as uploads, updates and replica caches carry it."""

    digest: str
    start: int
    data: bytes


class Content(Protocol):
    """A file, or a piece of a tree."""

    digest: str
    data: bytes
    is_text: bool


def split_into_parts(content: Content, size: int = PART_BYTES) -> Iterator[dict[str, Any]]:
    """Text that fits in one part stays readable."""
    digest, data = content.digest, content.data
    if content.is_text and len(data) <= size:
        yield {"digest": digest, "start": 0, "text": data.decode()}
        return
    for start in range(0, len(data) or 1, size):
        encoded = b64encode(data[start : start + size]).decode()
        yield {"digest": digest, "start": start, "base64": encoded}


def read_part(fields: object) -> Part:
    match fields:
        case {"digest": digest, "start": int(start), **rest} if is_digest(digest):
            if 0 <= start < 2**40 and (data := content_in(rest)) is not None:
                return Part(digest, int(start), data)
    raise InvalidArguments('Invalid params: a part needs "digest", "start", and "text" or "base64"')


def content_in(fields: Mapping[Any, Any]) -> bytes | None:
    match fields:
        case {"text": str(text)}:
            return text.encode()
        case {"base64": str(encoded)}:
            with suppress(ValueError):
                return b64decode(encoded, validate=True)
    return None


def join_parts(parts: Iterable[object]) -> dict[str, bytes]:
    """Each content by its digest, from parts that are in order."""
    pieces: dict[str, list[bytes]] = defaultdict(list)
    for part in map(read_part, parts):
        pieces[part.digest].append(part.data)
    return {digest: b"".join(each) for digest, each in pieces.items()}
