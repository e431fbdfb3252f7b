"""Whether callers written against one version of a prompt still work with another."""

from collections.abc import Iterator, Sequence

from wsserver.registry.arguments import Argument
from wsserver.registry.values import as_text

# Besides `string`, which takes any value.
_WIDENINGS = {("integer", "number"), ("messages", "list")}


def breaks(before: Sequence[Argument], after: Sequence[Argument]) -> list[str]:
    """Each way in which a call that `before` accepts could be refused by `after`."""
    known = {argument.name: argument for argument in before}
    return [reason for new in after for reason in _breaks(known.get(new.name), new)]


def _breaks(old: Argument | None, new: Argument) -> Iterator[str]:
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
