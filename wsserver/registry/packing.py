"""A prompt as plain data, with its files named by digest.

Stores, watch updates and replica caches all hold this form, so it can gain keys but never lose
or change one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from wsserver.limits import Limits
from wsserver.registry.arguments import Argument
from wsserver.registry.budget import Budget
from wsserver.registry.files import File, reader_of
from wsserver.registry.prompt import FilePrompt, Prompt, SourcedPrompt, compile_prompt
from wsserver.registry.result import Result

Entry = dict[str, Any]
# Takes a path and a digest.
FileFinder = Callable[[str, str], File]

# A packed prompt passed the size limits where it was first read, and must load under any others.
_ANY_SIZE = Limits(max_file_bytes=2**62, max_attachment_bytes=2**62, max_render_bytes=2**62)
# Below this much source, compiling takes a few milliseconds at most.
_QUICK_BYTES = 8 * 1024


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PackedPrompt(SourcedPrompt):
    """Compiled at its first use, so that loading ten thousand takes a moment."""

    @cached_property
    def compiled(self) -> FilePrompt:
        prompt = compile_prompt(self.name, self.source, reader_of(self.reached), _ANY_SIZE)
        return replace(prompt, version=self.version)

    def compile_if_slow(self) -> None:
        """Call this off the event loop, so that no first use can hold the loop up."""
        if sum(len(file.data) for file in files_of(self) if file.is_text) > _QUICK_BYTES:
            _ = self.compiled

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        return self.compiled.render(given, budget)


def present(**fields: Any) -> dict[str, Any]:
    """The fields that have a value. The TypeScript SDK refuses a null where a key may be absent."""
    return {key: value for key, value in fields.items() if value is not None}


def pack_argument(argument: Argument) -> Entry:
    return present(
        name=argument.name,
        description=argument.description,
        type=argument.type,
        required=argument.required,
        default=argument.default,
        choices=argument.choices or None,
        suggestions=argument.suggestions or None,
    )


def pack_description(prompt: Prompt) -> Entry:
    return present(
        name=prompt.name,
        digest=prompt.digest,
        version=prompt.version,
        title=prompt.title,
        description=prompt.description,
        tags=prompt.tags,
        arguments=[pack_argument(argument) for argument in prompt.arguments],
    )


def pack_files(prompt: SourcedPrompt) -> Entry:
    return {
        "path": prompt.source.path,
        "source": prompt.source.digest,
        "files": {path: file.digest for path, file in prompt.reached.items()},
    }


def pack(prompt: Prompt) -> Entry:
    """A Python function has no files, and so no `source`."""
    files = pack_files(prompt) if isinstance(prompt, SourcedPrompt) else {}
    return pack_description(prompt) | files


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
        source=find(entry["path"], entry["source"]),
        reached={path: find(path, digest) for path, digest in entry["files"].items()},
    )


def files_of(prompt: Prompt) -> list[File]:
    return [prompt.source, *prompt.reached.values()] if isinstance(prompt, SourcedPrompt) else []
