"""Gives a value to a target, in `set`, `with` and `for`."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from wsserver.prompt.problems import Location
from wsserver.prompt.template.closures.builder import Builder
from wsserver.prompt.template.rendering import Rendering
from wsserver.prompt.template.runtime import Namespace, type_mismatch
from wsserver.prompt.template.tree import Node

# Takes the scope to assign in, and the value.
Assign = Callable[[Rendering, dict[str, Any], Any], None]


def assigner(node: Node, build: Builder) -> Assign:
    if node["is"] == "unpack":
        return _unpacking([assigner(each, build) for each in node["targets"]], build.location(node))
    name = node["name"]
    if node["is"] == "key":
        return _into_namespace(name, node["key"], build.location(node))
    return lambda rendering, scope, value: scope.__setitem__(name, value)


def _unpacking(parts: list[Assign], location: Location) -> Assign:
    def unpack(rendering: Rendering, scope: dict[str, Any], value: Any) -> None:
        try:
            for assign, item in zip(parts, islice(value, len(parts) + 1), strict=True):
                assign(rendering, scope, item)
        except (TypeError, ValueError):
            hint = "; for an object's keys and values, use .items()" * isinstance(value, str)
            raise type_mismatch(
                location, f"this takes {len(parts)} values at a time{hint}"
            ) from None

    return unpack


def _into_namespace(name: str, key: str, location: Location) -> Assign:
    def assign(rendering: Rendering, scope: dict[str, Any], value: Any) -> None:
        if type(holder := scope.get(name)) is not Namespace:
            raise type_mismatch(location, f"to set {name}.{key}, make '{name}' with namespace()")
        holder[key] = value

    return assign
