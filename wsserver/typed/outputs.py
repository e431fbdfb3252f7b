"""A JSON Schema as named types, for either language to write.

A type takes every value that its schema does. What it cannot say, such as a pattern, it leaves out.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from wsserver.prompt.settings.schemas import target_of
from wsserver.typed.identifiers import pascal_case

# Of lists and unions within one type. A checker is slow on much more, and Python's parser stops.
MAX_DEPTH = 20


@dataclass(frozen=True)
class Plain:
    """`string`, `integer`, `number`, `boolean`, `null` or `any`."""

    kind: str


@dataclass(frozen=True)
class Constant:
    value: str | float
    # Since 1 equals True.
    kind: str


@dataclass(frozen=True)
class ListOf:
    item: "Type"


@dataclass(frozen=True)
class MapOf:
    value: "Type"


@dataclass(frozen=True)
class Named:
    name: str


# The members of a union. There is at least one.
Type = tuple[Plain | Constant | ListOf | MapOf | Named, ...]


class Field(NamedTuple):
    key: str
    type: Type
    required: bool
    description: str


# A list is an object's fields.
Definitions = dict[str, Type | list[Field]]

ANY: Type = (Plain("any"),)
NULL: Type = (Plain("null"),)
_KINDS = {str: "string", int: "integer", float: "number", bool: "boolean"}


def constants(values: Iterable[Any]) -> Type:
    return _union(map(_constant, values))


def definitions_of(schema: Any, name: str) -> Definitions:
    """The schema's own type is the first, and has `name`. The other names start with it."""
    return _Reader(schema, name).read()


def _constant(value: Any) -> Type:
    if isinstance(value, list):
        return (ListOf(ANY),)
    if isinstance(value, dict):
        return (MapOf(ANY),)
    return NULL if value is None else (Constant(value, _KINDS[type(value)]),)


def _union(types: Iterable[Type]) -> Type:
    members = tuple(dict.fromkeys(member for each in types for member in each))
    return ANY if not members or ANY[0] in members else members


def _part(schema: Any, key: str, kind: type[Any]) -> Any:
    """Empty if it is absent or malformed."""
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else kind()


def _options(schema: Any) -> Any:
    return _part(schema, "anyOf", list) or _part(schema, "oneOf", list)


class _Reader:
    def __init__(self, root: Any, name: str) -> None:
        self._root, self._name = root, name
        # By a schema's id, and whether the name is for only its fields.
        self._names: dict[tuple[int, bool], Named] = {}
        self._uses: Counter[str] = Counter()
        # A queue, so that no chain of references can overflow the stack.
        self._waiting: deque[tuple[str, Any, bool]] = deque()

    def read(self) -> Definitions:
        self._named(self._root, "")
        found: Definitions = {}
        while self._waiting:
            name, schema, is_object = self._waiting.popleft()
            found[name] = self._fields(schema) if is_object else self._type(schema, "", 0)
        return {name: _without_loops(name, found) for name in found}

    def _named(self, schema: Any, hint: str, only_fields: bool = False) -> Type:
        is_object = only_fields or self._is_only_object(schema)
        if (key := (id(schema), is_object)) not in self._names:
            name = f"{self._name}_{pascal_case(hint) or 'Item'}" if self._names else self._name
            self._uses[name] += 1
            name += f"_{self._uses[name]}" if self._uses[name] > 1 else ""
            self._names[key] = Named(name)
            self._waiting.append((name, schema, is_object))
        return (self._names[key],)

    def _is_only_object(self, schema: Any) -> bool:
        return self._has_fields(schema) and schema.get("type", "object") == "object"

    def _has_fields(self, schema: Any) -> bool:
        if not (_part(schema, "properties", dict) or _part(schema, "allOf", list)):
            return False
        return any(_part(each, "properties", dict) for each in self._conjoined(schema))

    def _type(self, schema: Any, hint: str, depth: int) -> Type:
        if not isinstance(schema, dict) or depth > MAX_DEPTH:
            return ANY
        return self._strict_type(schema, hint, depth + 1)

    def _strict_type(self, schema: dict[str, Any], hint: str, depth: int) -> Type:
        """A value meets every keyword, so the one that says the most is enough."""
        if "const" in schema:
            return _constant(schema["const"])
        if values := _part(schema, "enum", list):
            # YAML reads an unquoted 1 as a number, which a string can never be.
            texts = [each for each in values if isinstance(each, str)]
            return constants(texts if texts and schema.get("type") == "string" else values)
        has_fields = self._has_fields(schema)
        if not has_fields:
            if target := self._target(schema):
                return self._named(*target)
            said = [_union(self._type(each, hint, depth) for each in _options(schema))]
            said += [self._type(each, hint, depth) for each in _part(schema, "allOf", list)]
            if found := next((each for each in said if each != ANY), None):
                return found
        kinds = schema.get("type", "object" if has_fields else None)
        kinds = dict.fromkeys(map(str, kinds if isinstance(kinds, list) else [kinds]))
        return _union(self._of_kind(kind, schema, hint, depth) for kind in kinds)

    def _of_kind(self, kind: str, schema: dict[str, Any], hint: str, depth: int) -> Type:
        if kind == "array":
            # `items` says nothing of the first items if `prefixItems` does.
            items = None if "prefixItems" in schema else schema.get("items")
            return (ListOf(self._type(items, hint, depth)),)
        if kind == "object" and self._has_fields(schema):
            return self._named(schema, _part(schema, "title", str) or hint, only_fields=True)
        if kind == "object":
            values = None if "patternProperties" in schema else schema.get("additionalProperties")
            return (MapOf(self._type(values, hint, depth)),)
        return (Plain(kind),) if kind in (*_KINDS.values(), "null") else ANY

    def _fields(self, schema: dict[str, Any]) -> list[Field]:
        parts = [*self._conjoined(schema)]
        required = {str(key): None for each in parts for key in _part(each, "required", list)}
        fields: dict[str, Field] = {}
        for part in parts:
            for key, value in _part(part, "properties", dict).items():
                if key not in fields or fields[key].type == ANY:
                    description = _part(value, "description", str)
                    fields[key] = Field(
                        key, self._type(value, key, 0), key in required, description
                    )
        options = [option for part in parts for option in _options(part)]
        in_options = [
            key
            for option in options
            for part in self._conjoined(option)
            for key in _part(part, "properties", dict)
        ]
        for key in [*required, *in_options]:
            fields.setdefault(key, Field(key, ANY, key in required, ""))
        return [*fields.values()]

    def _conjoined(self, schema: Any) -> Iterator[Any]:
        """It, and the schemas that its values must also meet."""
        seen, waiting = set(), deque([schema])
        while waiting:
            if id(each := waiting.popleft()) not in seen:
                seen.add(id(each))
                yield each
                waiting += _part(each, "allOf", list)
                if target := self._target(each):
                    waiting.append(target[0])

    def _target(self, schema: Any) -> tuple[Any, str] | None:
        """What its `$ref` points to in this document, and the key that it has there."""
        reference = _part(schema, "$ref", str)
        target = target_of(reference, self._root)
        return None if target is None else (target, reference.rpartition("/")[2])


def _without_loops(name: str, found: Definitions) -> Type | list[Field]:
    """No checker takes a union that is its own member, so such a one lists what it reaches."""
    own = found[name]
    if isinstance(own, list):
        return own
    reached, seen, waiting = [], set(), deque(own)
    while waiting:
        member = waiting.popleft()
        if not (isinstance(member, Named) and isinstance(alias := found[member.name], tuple)):
            reached.append((member,))
        elif member.name not in seen:
            seen.add(member.name)
            waiting += alias
    return _union(reached) if name in seen else own
