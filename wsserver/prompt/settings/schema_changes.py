"""How one JSON Schema differs from another, whatever its wording, order and use of `$ref`."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from wsserver.prompt.settings.schemas import HOLDING_ONE, target_of

MAX_STEPS = 100_000
MAX_CHANGES = 10

_WORDING = (
    *("title", "description", "examples", "example", "deprecated", "$comment", "$schema", "$id"),
    *("$defs", "definitions", "propertyOrdering", "discriminator"),
)
_COMBINING = ("$ref", "allOf", "anyOf", "oneOf")
_BY_PATTERN = ("patternProperties", "dependentSchemas")
_COMPARED_APART = (
    *("type", "enum", "const", "properties", "required", "prefixItems"),
    *HOLDING_ONE,
    *_BY_PATTERN,
)
_TYPES_OF_VALUES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}

# One of the things that a schema allows: a schema with at most one type, that combines no others.
_Option = dict[str, Any]
# The path to a field, such as ".lines[].price", and what happens to it.
Change = tuple[str, str]


class _TooIntricate(Exception):
    pass


def is_same(one: Any, other: Any) -> bool:
    """As JSON, in which true is not 1."""
    return _key(one) == _key(other)


def changes_between(old: Any, new: Any, *, is_exact: bool) -> list[Change]:
    """Unless `is_exact`, only those that a reader of the old values would not expect."""
    if is_same(old, new):
        return []
    try:
        return _Comparison(old, new, is_exact).changes(old, new)
    except (_TooIntricate, RecursionError):
        return [("", "changes, and is too intricate to compare")]


class _Comparison:
    def __init__(self, old_root: Any, new_root: Any, is_exact: bool) -> None:
        self._old_root, self._new_root = old_root, new_root
        self._is_exact = is_exact
        self._steps_left = MAX_STEPS
        self._known: dict[tuple[int, int], list[Change]] = {}

    def changes(self, old: Any, new: Any) -> list[Change]:
        key = id(old), id(new)
        if key not in self._known:
            # For a schema that holds itself.
            self._known[key] = []
            found = self._of_options(
                self._options(old, self._old_root), self._options(new, self._new_root)
            )
            self._known[key] = [*dict.fromkeys(islice(found, MAX_CHANGES))]
        return self._known[key]

    def _spend(self, *options: _Option) -> None:
        sizes = (len(each.get(key, ())) for each in options for key in ("properties", "enum"))
        self._steps_left -= 1 + sum(sizes)
        if self._steps_left < 0:
            raise _TooIntricate

    def _options(self, schema: Any, root: Any) -> list[_Option]:
        by_type = [each for option in self._expanded(schema, root) for each in _by_type(option)]
        # A list of choices can also be written as one option for each.
        listing: dict[bytes, _Option] = {}
        for each in by_type:
            if "enum" in each:
                rest = _key({key: value for key, value in each.items() if key != "enum"})
                listing.setdefault(rest, each | {"enum": []})["enum"] += each["enum"]
        return [each for each in by_type if "enum" not in each] + [*listing.values()]

    def _expanded(self, schema: Any, root: Any) -> list[_Option]:
        if not isinstance(schema, dict):
            return [{}] if schema else []
        options = [{k: v for k, v in schema.items() if k not in _WORDING and k not in _COMBINING}]
        self._spend(*options)
        groups = [[each] for each in schema.get("allOf", ())]
        groups += [schema[key] for key in ("anyOf", "oneOf") if key in schema]
        if "$ref" in schema:
            groups.append([target_of(schema["$ref"], root)])
        for group in groups:
            others = [option for each in group for option in self._expanded(each, root)]
            options = [self._both(one, other) for one in options for other in others]
        return options

    def _both(self, one: _Option, other: _Option) -> _Option:
        self._spend(one, other)
        both = one | other
        if "properties" in one and "properties" in other:
            both["properties"] = one["properties"] | other["properties"]
        if "required" in one and "required" in other:
            both["required"] = [*{*one["required"], *other["required"]}]
        return both

    def _of_options(self, old: list[_Option], new: list[_Option]) -> Iterator[Change]:
        before, after = ({each.get("type", "anything") for each in side} for side in (old, new))
        expected = before | ({"integer"} if "number" in before else set())
        if before != after if self._is_exact else not ("anything" in before or after <= expected):
            names = [" or ".join(sorted(each)) or "nothing" for each in (before, after)]
            yield "", f"changes from {names[0]} to {names[1]}"
            return
        if "anything" in before and not self._is_exact and {} in old:
            return
        for option in new:
            alike = [each for each in old if each.get("type") == option.get("type")]
            alike = alike or [each for each in old if each.get("type") in (None, "number")]
            yield from self._fewest((each, option) for each in alike)
        if self._is_exact and len(old) > 1:
            for option in old:
                alike = [each for each in new if each.get("type") == option.get("type")]
                yield from self._fewest((option, each) for each in alike)

    def _fewest(self, pairs: Iterator[tuple[_Option, _Option]]) -> list[Change]:
        """The changes of the pair that is most alike."""
        return min(([*self._of_option(*pair)] for pair in pairs), key=len, default=[])

    def _of_option(self, old: _Option, new: _Option) -> Iterator[Change]:
        self._spend(old, new)
        yield from self._of_choices(old.get("enum"), new.get("enum"))
        yield from self._of_properties(old, new)
        was_closed, is_closed = (each.get("additionalProperties") is False for each in (old, new))
        if self._is_exact and was_closed and not is_closed:
            yield "", "now takes keys that it does not list"
        before, after = _inner_schemas(old), _inner_schemas(new)
        for step in before | after if self._is_exact else before:
            for path, change in self.changes(before.get(step, True), after.get(step, True)):
                yield step + path, change
        for key in old | new if self._is_exact else old.keys() & {"format"}:
            if key not in _COMPARED_APART and not is_same(old.get(key), new.get(key)):
                yield "", f"has another '{key[:80]}'"

    def _of_choices(self, old: list[Any] | None, new: list[Any] | None) -> Iterator[Change]:
        if old is not None and new is None:
            yield "", "is no longer one of a list of choices"
        elif new is not None and old is None:
            if self._is_exact:
                yield "", f"can now only be {_listed({*map(_key, new)})}"
        elif old is not None and new is not None:
            before, after = {*map(_key, old)}, {*map(_key, new)}
            if after - before:
                yield "", f"can now also be {_listed(after - before)}"
            if before - after and self._is_exact:
                yield "", f"can no longer be {_listed(before - after)}"

    def _of_properties(self, old: _Option, new: _Option) -> Iterator[Change]:
        before, after = old.get("properties", {}), new.get("properties", {})
        was_required, is_required = {*old.get("required", ())}, {*new.get("required", ())}
        for name in before | after if self._is_exact else before:
            step = f".{name[:80]}"
            if name not in after or name not in before:
                yield step, "is new" if name in after else "is removed"
                continue
            if name in was_required and name not in is_required:
                yield step, "is no longer required"
            if name in is_required and name not in was_required and self._is_exact:
                yield step, "is now required"
            for path, change in self.changes(before[name], after[name]):
                yield step + path, change


def _by_type(option: _Option) -> Iterator[_Option]:
    values = [option["const"]] if "const" in option else option.get("enum")
    rest = {key: value for key, value in option.items() if key != "const"}
    written = option.get("type") or ("object" if "properties" in option else [])
    types = {written} if isinstance(written, str) else {*written}
    if values is not None and not types:
        types = {_TYPES_OF_VALUES[type(each)] for each in values}
    if not types:
        yield rest
    for kind in sorted(types):
        if kind == "null":
            if values is None or None in values:
                yield {"type": kind}
        elif values is None:
            yield rest | {"type": kind}
        else:
            fitting = (kind, "integer") if kind == "number" else (kind,)
            if own := [each for each in values if _TYPES_OF_VALUES[type(each)] in fitting]:
                yield rest | {"type": kind, "enum": own}


def _inner_schemas(option: _Option) -> dict[str, Any]:
    """By the step that leads to each, but for those of properties."""
    steps = {"items": "[]", "additionalProperties": ".*"}
    inner = {
        steps.get(key, f"({key})"): option[key]
        for key in HOLDING_ONE
        if isinstance(option.get(key), dict)
    }
    for listed in (option.get("prefixItems"), option.get("items")):
        if isinstance(listed, list):
            inner |= {f"[{index}]": each for index, each in enumerate(listed)}
    for key in _BY_PATTERN:
        inner |= {f"({name[:80]})": each for name, each in option.get(key, {}).items()}
    return inner


def _key(value: Any) -> bytes:
    return bytes(memoryview(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)))


def _listed(values: set[bytes]) -> str:
    shown = ", ".join(each.decode()[:80] for each in sorted(values)[:5])
    return shown + f" and {len(values) - 5} more" * (len(values) > 5)
