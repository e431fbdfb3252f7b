"""Makes JSON data act as the values that it was, going by its shape."""

from contextlib import suppress
from typing import Any

import orjson

from wsserver.limits import Budget
from wsserver.prompt.template.containers import Defaulting, Keyed, Listed, Row
from wsserver.prompt.template.originals import MAX_LENGTH, Origin, member_of, original_of


def restored(data: Any, shape: Any, origin: Origin, budget: Budget) -> Any:
    """A copy of `data` whose parts act as `shape` says. One that does not fit is ignored."""
    budget.take_time(2)
    made = _with_parts_restored(data, shape, origin, budget)
    match shape, made:
        case {"kind": "tuple" | "set" as kind}, list():
            return Listed(made, kind, origin)
        case {"kind": "tuple" | "row" | "partial row" as kind}, dict():
            return Row(made, kind, origin)
        case {"missing": list(missing)}, dict():
            return Defaulting(made, missing, origin)
    return made


def _with_parts_restored(data: Any, shape: Any, origin: Origin, budget: Budget) -> Any:
    match shape, data:
        case str(), str():
            return original_of(data, shape, origin)
        case {"enum": str() | None as name, "plain": bool(is_plain)}, str() | int():
            return member_of(name, data, is_plain, origin)
        case {"items": [*shapes]}, list() if shapes:
            order = shape.get("of", [0] * len(data))
            if type(order) is list and len(order) == len(data):
                return [
                    restored(item, shapes[at], origin, budget)
                    if type(at) is int and 0 <= at < len(shapes)
                    else item
                    for item, at in zip(data, order, strict=True)
                ]
        case {"values": dict(shapes)}, dict():
            budget.take_time(len(data))
            values = {
                key: restored(item, shapes[key], origin, budget) if key in shapes else item
                for key, item in data.items()
            }
            if type(keys := shape.get("keys")) is not dict:
                return values
            own = {key: _key(key, keys[key], origin, budget) for key in data if key in keys}
            return Keyed(((own.get(key, key), item) for key, item in values.items()), own, origin)
    return data


def _key(text: str, shape: Any, origin: Origin, budget: Budget) -> Any:
    key: Any = text
    if shape == "json" or (type(shape) is dict and "json" in shape):
        with suppress(ValueError):
            if len(text) <= MAX_LENGTH and not text.lstrip().startswith(("[", "{")):
                key = orjson.loads(text)
    return key if shape == "json" else restored(key, shape, origin, budget)
