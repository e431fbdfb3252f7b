"""How two versions of a prompt differ: in their text, and for their callers."""

from collections.abc import Iterator, Sequence
from difflib import unified_diff

from wsserver.prompt.arguments import Argument, as_text
from wsserver.prompt.files import File
from wsserver.prompt.model import FilePrompt

# difflib's time grows with the product of the two lengths, or faster.
MAX_LINE_PAIRS = 4_000_000
CONTEXT_LINES = 3


def diff_files(before: FilePrompt, after: FilePrompt) -> dict[str, str]:
    """The hunks of a unified diff for each path that differs, the source first."""
    pairs: dict[str, tuple[File | None, File | None]] = {
        after.source.path: (before.source, after.source)
    }
    for path in sorted({*before.dependencies, *after.dependencies}):
        pairs.setdefault(path, (before.dependencies.get(path), after.dependencies.get(path)))
    return {
        path: "".join(_hunks(old, new))
        for path, (old, new) in pairs.items()
        if not (old and new and old.digest == new.digest)
    }


def _hunks(old: File | None, new: File | None) -> Iterator[str]:
    if any(file and not file.is_text for file in (old, new)):
        sizes = [f"{len(file.data):,} bytes" if file else "absent" for file in (old, new)]
        yield f"Binary file: {sizes[0]}, then {sizes[1]}\n"
        return
    left, right = _lines(old), _lines(new)
    # Most edits are in one place, so leave out the long runs before and after it.
    start = max(_common(left, right) - CONTEXT_LINES, 0)
    end = max(_common(left[start:][::-1], right[start:][::-1]) - 2 * CONTEXT_LINES, 0)
    left, right = left[start : len(left) - end], right[start : len(right) - end]
    if len(left) * len(right) > MAX_LINE_PAIRS:
        lines = [f"@@ -1,{len(left)} +1,{len(right)} @@\n"]
        lines += ["-" + line for line in left] + ["+" + line for line in right]
    else:
        lines = list(unified_diff(left, right, n=CONTEXT_LINES))[2:]
    for line in lines:
        if line.startswith("@@"):
            yield _shifted(line, start)
        else:
            yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(file: File | None) -> list[str]:
    # As bytes, which split at line feeds only.
    return [line.decode() for line in file.data.splitlines(keepends=True)] if file else []


def _common(left: list[str], right: list[str]) -> int:
    unequal = (index for index, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(unequal, min(len(left), len(right)))


def _shifted(header: str, by: int) -> str:
    ranges = []
    for side in header.split()[1:3]:
        first, comma, length = side[1:].partition(",")
        ranges.append(f"{side[0]}{int(first) + by}{comma}{length}")
    return f"@@ {' '.join(ranges)} @@\n"


# Besides `string`, which takes any value.
_WIDENINGS = {("integer", "number"), ("messages", "list")}


def breaking_changes(before: Sequence[Argument], after: Sequence[Argument]) -> list[str]:
    """Each way in which a call that `before` accepts could be refused by `after`."""
    known = {argument.name: argument for argument in before}
    return [reason for new in after for reason in _breaking_changes(known.get(new.name), new)]


def _breaking_changes(old: Argument | None, new: Argument) -> Iterator[str]:
    if old is None:
        if new.required:
            yield f"'{new.name}' is a new required argument"
        return
    if new.required and not old.required:
        yield f"'{new.name}' is now required"
    if new.type not in (old.type, "string") and (old.type, new.type) not in _WIDENINGS:
        yield f"'{new.name}' changes from {old.type} to {new.type}"
    elif new.choices:
        kept = [as_text(choice) for choice in new.choices]
        if not old.choices or (old.type == "list") != (new.type == "list"):
            yield f"'{new.name}' now takes only: {', '.join(kept)}"
        elif lost := set(map(as_text, old.choices)).difference(kept):
            yield f"'{new.name}' no longer takes: {', '.join(sorted(lost))}"
