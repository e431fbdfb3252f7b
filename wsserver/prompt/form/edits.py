"""The edits that a caller may ask for, and what each does to JSON data."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from wsserver.errors import InvalidArguments
from wsserver.prompt.yaml_tree import MAX_DEPTH

Step = str | int
END = "-"
# What each takes besides its path.
_OPERANDS = {"set": {"value"}, "insert": {"value"}, "remove": set(), "move": {"to"}}


class Edit(NamedTuple):
    op: str
    path: Sequence[Step]
    value: Any = None
    to: Any = None


class Items(list[Any]):
    """A list from the file. `origins` has each item's index there, or None for a new one."""

    origins: list[int | None]


class Pairs(dict[str, Any]):
    """An object from the file. `origins` has the key that each had there, unless it is new."""

    origins: dict[str, str]


def refusal(reason: str) -> InvalidArguments:
    return InvalidArguments(f"Invalid edit: {reason}")


def checked(edit: object) -> Edit:
    if not isinstance(edit, dict) or not isinstance(op := edit.get("op"), str):
        raise refusal('each is an object with an "op" and a "path"')
    if op not in _OPERANDS:
        raise refusal(f'"op" is one of {", ".join(_OPERANDS)}')
    if edit.keys() != {"op", "path", *_OPERANDS[op]}:
        raise refusal(f"{op} takes exactly {' and '.join(['path', *_OPERANDS[op]])}")
    path = edit["path"]
    if not (isinstance(path, list) and all(type(step) in (str, int) for step in path)):
        raise refusal('"path" is a list of keys and indexes')
    if len(path) < 2 or path[0] not in ("head", "blocks"):
        raise refusal('"path" leads to something inside "head" or "blocks"')
    if not _fits_depth(edit.get("value"), MAX_DEPTH + 1 - len(path)):
        raise refusal(f"the front matter cannot be nested more than {MAX_DEPTH} levels deep")
    return Edit(**edit)


def _fits_depth(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return levels >= 0
    children = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_fits_depth(each, levels - 1) for each in children)


def tracked(data: Any) -> Any:
    """A copy that remembers where its parts were, so that comments can follow them."""
    if isinstance(data, list):
        items = Items(map(tracked, data))
        items.origins = [*range(len(data))]
        return items
    if isinstance(data, dict):
        pairs = Pairs((key, tracked(each)) for key, each in data.items())
        pairs.origins = {key: key for key in data}
        return pairs
    return data


def apply(edit: Edit, root: Any) -> None:
    """Changes `root`, which is what the first step of the path names."""
    parent, steps = root, edit.path[1:]
    for step, following in pairwise(steps):
        child = _child(parent, step)
        if child is None:
            if edit.op == "remove" and isinstance(parent, dict):
                return
            if edit.op not in ("set", "insert"):
                raise _nothing_at(step)
            is_list = isinstance(following, int) or (following == END and edit.op == "insert")
            child = [] if is_list else {}
            _change(parent, step, Edit("set", (), child))
        parent = child
    _change(parent, steps[-1], edit)


def _child(parent: Any, step: Step) -> Any:
    if isinstance(parent, dict) and isinstance(step, str):
        return parent.get(step)
    if isinstance(parent, list) and isinstance(step, int) and 0 <= step <= len(parent):
        return parent[step] if step < len(parent) else None
    raise _nothing_at(step)


def _change(parent: Any, step: Step, edit: Edit) -> None:
    if isinstance(parent, list):
        _change_list(parent, len(parent) if step == END else step, edit)
    elif isinstance(parent, dict) and isinstance(step, str):
        _change_object(parent, step, edit)
    else:
        raise _nothing_at(step)


def _change_list(items: list[Any], index: Step, edit: Edit) -> None:
    last = len(items) if edit.op in ("set", "insert") else len(items) - 1
    if not (isinstance(index, int) and 0 <= index <= last):
        raise _nothing_at(index)
    untracked: list[int | None] = [None] * len(items)
    origins = items.origins if isinstance(items, Items) else untracked
    if edit.op == "set" and index < len(items):
        items[index] = edit.value
    elif edit.op in ("set", "insert"):
        items.insert(index, edit.value)
        origins.insert(index, None)
    elif edit.op == "remove":
        del items[index], origins[index]
    elif type(edit.to) is int and 0 <= edit.to <= last:
        items.insert(edit.to, items.pop(index))
        origins.insert(edit.to, origins.pop(index))
    else:
        raise refusal(f'"to" is an index from 0 to {last}')


def _change_object(pairs: dict[str, Any], key: str, edit: Edit) -> None:
    origins = pairs.origins if isinstance(pairs, Pairs) else {}
    if edit.op == "set":
        pairs[key] = edit.value
    elif edit.op == "remove":
        pairs.pop(key, None)
        origins.pop(key, None)
    elif edit.op == "insert":
        raise refusal("insert adds to a list; to add a key, use set")
    elif key not in pairs:
        raise _nothing_at(key)
    elif not isinstance(edit.to, str):
        raise refusal('"to" is the new name of the key')
    elif edit.to != key:
        if edit.to in pairs:
            raise refusal(f"there is already a '{edit.to[:80]}'")
        renamed = [(edit.to if each == key else each, value) for each, value in pairs.items()]
        pairs.clear()
        pairs.update(renamed)
        if key in origins:
            origins[edit.to] = origins.pop(key)


def _nothing_at(step: Step) -> InvalidArguments:
    return refusal(f"the path leads to nothing at {repr(step)[:80]}")
