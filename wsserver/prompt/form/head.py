"""The front matter as JSON, and edits of that JSON as edits of its text."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from wsserver.prompt import front_matter, unread_cases, yaml_tree
from wsserver.prompt.cases import reader
from wsserver.prompt.cases.javascript import data_of
from wsserver.prompt.form.changes import is_same
from wsserver.prompt.form.edits import Edit, Pairs, apply, refusal, tracked
from wsserver.prompt.form.yaml_editing import Rewriter
from wsserver.prompt.form.yaml_spans import spans_in
from wsserver.prompt.form.yaml_writing import inline
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.reading import Reading
from wsserver.prompt.template.dialect import JINJA
from wsserver.prompt.yaml_tree import Node
from wsserver.results import Json

_KEYS = (*front_matter.KEYS, *JINJA.extra_keys)
_TEXT_KEYS = ("title", "description", "result_description")
# JavaScript would round a larger one.
_LARGEST_INTEGER = 2**53
# Anyone who may read can ask for a form, so its cost is bounded: this is about a second's worth.
MAX_MARKS = 50_000
_BEFORE_A_VALUE = ("\n", ",", ":", "- ", "? ", "[", "{")
_NOWHERE = Location("")


def parse_head(source: str, start: Location = _NOWHERE) -> Node | None:
    if sum(map(source.count, _BEFORE_A_VALUE)) > MAX_MARKS:
        raise start.error(
            "the front matter is too long for a form; move its cases or its tools to a file"
        )
    tree = yaml_tree.parse(source, start, Reading())
    if tree and not isinstance(tree.value, dict):
        raise tree.location.error(
            "the front matter must be 'key: value' pairs, with a space after the colon"
        )
    return tree


def head_of(tree: Node | None) -> Json:
    """Every key in the file's order, with the values that the server reads."""
    head: Json = {}
    for key, node in _by_known_keys(tree, _KEYS).items():
        if node.is_null:
            head[key] = None
        elif key in _TEXT_KEYS:
            head[key] = _as_text(node)
        elif key == "tags" and isinstance(node.value, str):
            head[key] = [*filter(None, map(str.strip, node.value.split(",")))]
        elif key == "tags":
            head[key] = _as_text(node)
        elif key == "arguments" and isinstance(node.value, list):
            head[key] = [*map(_argument, node.value)]
        elif key == "tests":
            head[key] = [*map(_case, _listed(node))]
        elif key == unread_cases.DEFAULTS:
            head[key] = _case(node)
        else:
            head[key] = _data(node)
    return head


def unfit_keys(head: Json) -> dict[str, str]:
    def is_list_of(value: Any, kinds: Any) -> bool:
        return isinstance(value, list) and all(isinstance(each, kinds) for each in value)

    shapes = {key: (isinstance(head.get(key), str), "text") for key in _TEXT_KEYS} | {
        "tags": (is_list_of(head.get("tags"), str), "a list of texts"),
        "arguments": (is_list_of(head.get("arguments"), dict), "a list of arguments"),
        "config": (isinstance(head.get("config"), dict), "'key: value' pairs"),
        "tests": (is_list_of(head.get("tests"), dict | str), "a list of cases and paths"),
    }
    return {
        key: f"'{key}' is not {shape}"
        for key, (fits, shape) in shapes.items()
        if head.get(key) is not None and not fits
    }


def edited_head(source: str, tree: Node | None, edits: Sequence[Edit]) -> tuple[str, Node | None]:
    old = head_of(tree)
    new = tracked(old)
    for edit in edits:
        apply(edit, new)
    _put_new_keys_in_place(new)
    wanted = head_of(_tree_of(new))
    root = spans_in(yaml_tree.as_parsed(source))
    for quotes_all in (False, True):
        written = Rewriter(source, quotes_all).document(root, old, new)
        with suppress(BrokenFile):
            read = tree if written == source else parse_head(written)
            if _agrees(head_of(read), wanted):
                return written, read
    raise refusal(
        "the front matter cannot take this change as it is written; make it in the source"
    )


def _put_new_keys_in_place(head: Pairs) -> None:
    """So that a description does not end up under a hundred cases."""
    ranks = {key: rank for rank, key in enumerate(_KEYS[: _KEYS.index("tests") + 1])}
    keys = [key for key in head if key in head.origins or key not in ranks]
    for key in (key for key in ranks if key in head and key not in head.origins):
        later = (at for at, other in enumerate(keys) if ranks.get(other, -1) > ranks[key])
        keys.insert(next(later, len(keys)), key)
    for key in keys:
        head[key] = head.pop(key)


def _agrees(read: Any, wanted: Any) -> bool:
    """An untouched `5` is text or a number, by the type that its argument now has."""
    if isinstance(read, dict) and isinstance(wanted, dict):
        return read.keys() == wanted.keys() and all(_agrees(read[k], wanted[k]) for k in read)
    if isinstance(read, list) and isinstance(wanted, list):
        return len(read) == len(wanted) and all(map(_agrees, read, wanted))
    if isinstance(read, str) != isinstance(wanted, str):
        read, wanted = (
            Node(_NOWHERE, each, True).data() if isinstance(each, str) else each
            for each in (read, wanted)
        )
    return is_same(read, wanted)


def _tree_of(data: Any) -> Node:
    if isinstance(data, dict):
        return Node(_NOWHERE, {key: _tree_of(each) for key, each in data.items()})
    if isinstance(data, list):
        return Node(_NOWHERE, [*map(_tree_of, data)])
    return Node(_NOWHERE, data) if isinstance(data, str) else Node(_NOWHERE, inline(data), True)


def _by_known_keys(node: Node | None, known: Collection[str]) -> dict[str, Node]:
    """The server reads `Result-Description` as `result_description`."""
    spellings = {key.lower(): key for key in known}
    pairs = node.value if node and isinstance(node.value, dict) else {}
    named: dict[str, Node] = {}
    for written, child in pairs.items():
        key = spellings.get(written.lower().replace("-", "_"), written)
        named[written if key in pairs or key in named else key] = child
    return named


def _listed(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]


def _data(node: Node, is_of_a_case: bool = False) -> Any:
    if isinstance(node.value, dict):
        return {key: _data(each, is_of_a_case) for key, each in node.value.items()}
    if isinstance(node.value, list):
        return [_data(each, is_of_a_case) for each in node.value]
    value = data_of(node) if is_of_a_case else node.data()
    if type(value) is int:
        return value if abs(value) <= _LARGEST_INTEGER else node.value
    return value


def _as_text(node: Node) -> Any:
    if isinstance(node.value, list):
        return [*map(_as_text, node.value)]
    return node.value if isinstance(node.value, str) else _data(node)


def _argument(node: Node) -> Any:
    if not isinstance(node.value, dict):
        is_name = isinstance(node.value, str) and ":" not in node.value
        return {"name": node.value} if is_name else _data(node)
    fields = _by_known_keys(node, front_matter.ARGUMENT_KEYS)
    kind = fields.get("type")
    type_name = str(kind.value).lower() if kind and not kind.is_null else "string"
    texts = {"name", "description", "type", "suggestions"}
    texts |= {"string": {"default", "choices"}, "list": {"choices"}}.get(type_name, set())
    return {
        key: _as_text(each) if key in texts and not each.is_null else _data(each)
        for key, each in fields.items()
    }


def _case(node: Node) -> Any:
    if not isinstance(node.value, dict):
        return _data(node)
    case: Json = {}
    for key, each in _by_known_keys(node, reader.KEYS).items():
        if each.is_null:
            case[key] = None
        elif key == "description":
            case[key] = _as_text(each)
        elif key == "assert":
            case[key] = [_data(item, is_of_a_case=True) for item in _listed(each)]
        else:
            case[key] = _data(each, is_of_a_case=True)
    return case
