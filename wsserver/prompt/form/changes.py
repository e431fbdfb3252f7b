"""Which entry of a collection in the file each entry of its new value comes from."""

import json
from collections import defaultdict, deque
from typing import Any, NamedTuple

from wsserver.prompt.form.edits import Items, Pairs


class Change(NamedTuple):
    """One entry of a collection, as it is to be."""

    # Its index before, unless it is new.
    origin: int | None
    key: str | None
    new: Any
    old: Any = None
    is_renamed: bool = False


def is_same(old: Any, new: Any) -> bool:
    """Unlike `==`, it tells true from 1."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(is_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_same, old, new))
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def changes_between(old: Any, new: Any) -> list[Change]:
    if isinstance(new, list):
        origins = new.origins if isinstance(new, Items) else _likely_origins(old, new)
        return [
            Change(origin, None, each, None if origin is None else old[origin])
            for origin, each in zip(origins, new, strict=True)
        ]
    indexes = {key: index for index, key in enumerate(old)}
    if isinstance(new, Pairs):
        were = {key: new.origins.get(key) for key in new}
    else:
        # The order of a caller's keys says nothing, so that of the file stays.
        were = {key: key for key in old if key in new} | {k: None for k in new if k not in old}
    return [
        Change(None, key, new[key])
        if was is None
        else Change(indexes[was], key, new[key], old[was], was != key)
        for key, was in were.items()
    ]


def _likely_origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """For a list that was set as a whole: equal items first, and then the rest in order."""
    is_in_place = len(old) == len(new)
    unmoved = {at for at, item in enumerate(new) if is_in_place and is_same(old[at], item)}
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, item in enumerate(old):
        if index not in unmoved:
            places[json.dumps(item, sort_keys=True)].append(index)
    origins: list[int | None] = []
    for index, item in enumerate(new):
        equal = places[json.dumps(item, sort_keys=True)]
        origins.append(index if index in unmoved else equal.popleft() if equal else None)
    unused = iter(sorted(index for each in places.values() for index in each))
    return [next(unused, None) if origin is None else origin for origin in origins]


def is_untouched(old: Any, new: Any) -> bool:
    """Equal items that changed places take their comments with them."""
    if isinstance(new, Items):
        return new.origins == [*range(len(old))] and all(map(is_untouched, old, new))
    if isinstance(new, Pairs):
        were = [new.origins.get(key) for key in new]
        return were == [*old] == [*new] and all(map(is_untouched, old.values(), new.values()))
    return is_same(old, new)
