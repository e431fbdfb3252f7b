"""A bundle: the trees of a label's prompts in one JSON file, which an app ships with."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from wsserver.errors import InvalidPrompt
from wsserver.prompt.features import KNOWN, needed_by
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import Entry, unpack_description
from wsserver.prompt.program import RunnablePrompt, runnable
from wsserver.prompt.template.tree import Piece, load

FORMAT = 1


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class BundledPrompt(Prompt):
    """Built at its first use. It has no files, so no cache can hold it."""

    # The features that it needs and this release lacks.
    needs: tuple[str, ...]
    load_program: Callable[[], Piece]
    compiled: RunnablePrompt | None = None

    def compile(self) -> RunnablePrompt:
        described = {name: getattr(self, name) for name in Prompt.__dataclass_fields__}
        try:
            prompt = runnable(self.load_program(), **described)
        except (ValueError, LookupError, TypeError):
            raise InvalidPrompt(f"{self.name} is damaged in the bundle; make it again") from None
        object.__setattr__(self, "compiled", prompt)
        return prompt


def bundle_of(
    header: Mapping[str, Any], entries: Sequence[Entry], contents: Mapping[str, bytes]
) -> dict[str, Any]:
    """The bundle of these entries of a watch. It has only the contents that they use."""
    loaded: dict[str, Piece] = {}
    numbers: dict[frozenset[str], int] = {}
    prompts = []
    for entry in sorted(entries, key=lambda entry: entry["name"]):
        if "program" in entry:
            needed = needed_by(load(entry["program"], contents.__getitem__, loaded))
            entry = entry | {"features": numbers.setdefault(needed, len(numbers))}
        prompts.append(entry)
    return {
        "format": FORMAT,
        **header,
        "features": [sorted(each) for each in numbers],
        "prompts": prompts,
        "contents": {digest: contents[digest].decode() for digest in loaded},
    }


def encode(bundle: Mapping[str, Any]) -> str:
    """In ASCII, which no shell's `>` can garble. Each prompt and piece has a line, for diffs."""
    compact = partial(json.dumps, separators=(",", ":"))
    written = {key: compact(value) for key, value in bundle.items() if key != "contents"}
    written["prompts"] = "[\n" + ",\n".join(map(compact, bundle["prompts"])) + "\n]"
    pieces = (f'"{digest}":{compact(text)}' for digest, text in bundle["contents"].items())
    written["contents"] = "{\n" + ",\n".join(pieces) + "\n}"
    return "{\n" + ",\n".join(f'"{key}":{value}' for key, value in written.items()) + "\n}"


def prompts_in(bundle: Mapping[str, Any]) -> dict[str, BundledPrompt]:
    """Raises ValueError, LookupError, TypeError or AttributeError if it is damaged."""
    contents = {digest: text.encode() for digest, text in bundle["contents"].items()}
    if any(hashlib.sha256(data).hexdigest() != digest for digest, data in contents.items()):
        raise ValueError
    lacking = [tuple(sorted(set(each) - KNOWN)) for each in bundle["features"]]
    loaded: dict[str, Piece] = {}
    prompts = {}
    for entry in bundle["prompts"]:
        needs = tuple(entry.get("needs") or lacking[entry["features"]])
        if not (needs or contents.keys() >= {entry["program"], *entry["pieces"]}):
            raise ValueError
        prompts[entry["name"]] = BundledPrompt(
            **vars(unpack_description(entry)),
            needs=needs,
            load_program=partial(load, entry.get("program"), contents.__getitem__, loaded),
        )
    return prompts
