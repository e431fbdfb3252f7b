"""The keys of a case, and of the things in it."""

from collections.abc import Collection

from wsserver.prompt.arguments import to_number
from wsserver.prompt.problems import did_you_mean
from wsserver.prompt.yaml_tree import Node

Fields = dict[str, Node]


def fields_of(node: Node, what: str, known: Collection[str]) -> Fields:
    """Those with a value. An unknown key is an error: ignoring `asert` would let the case pass."""
    spellings = {key.lower(): key for key in known}
    fields = {}
    for written, child in pairs_of(node, what).items():
        if written == "todo":
            # An import writes it for what it could not translate.
            notes = child.value if isinstance(child.value, list) else [child]
            texts = [note.value for note in notes if isinstance(note.value, str)]
            what_is_left = "; ".join(texts) or "see its 'todo'"
            raise child.location.error(
                f"{what} is unfinished: {what_is_left[:300]}. Then delete 'todo'"
            )
        if (key := spellings.get(written.lower())) is None:
            hint = did_you_mean(written, known) or f"; the keys are {', '.join(known)}"
            raise child.location.error(f"{what} cannot have '{written[:80]}'{hint}")
        if key in fields:
            raise node.location.error(f"{what} has a key twice")
        fields[key] = child
    return {key: child for key, child in fields.items() if not child.is_null}


def pairs_of(node: Node | None, what: str) -> Fields:
    if node and not isinstance(node.value, dict):
        raise node.location.error(f"{what} must be 'key: value' pairs")
    return node.value if node and isinstance(node.value, dict) else {}


def text_in(node: Node, key: str) -> str:
    if not isinstance(node.value, str):
        raise node.location.error(f"'{key}' must be text")
    return node.value


def number_in(fields: Fields, key: str) -> float | None:
    if key not in fields:
        return None
    try:
        if (number := to_number(fields[key].value)) >= 0:
            return number
    except ValueError:
        pass
    raise fields[key].location.error(f"'{key}' must be a number such as 0.5, and not below 0")
