"""Values as promptfoo has them, which is as JavaScript types, prints and compares them."""

import json
import math
import re
from decimal import Decimal
from typing import Any

from wsserver.prompt.yaml_tree import Node

# What `trim` and `\s` take. Python's has \x1c-\x1f and \x85 too, and lacks the BOM.
SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
NOT_JSON = object()
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,15}|0o[0-7]{1,20}")
_BOOLEANS = ("true", "True", "TRUE", "false", "False", "FALSE")


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def data_of(node: Node) -> Any:
    """Like `Node.data`, but for the few words that promptfoo's YAML types differently."""
    if isinstance(node.value, dict):
        return {key: data_of(each) for key, each in node.value.items()}
    if isinstance(node.value, list):
        return [*map(data_of, node.value)]
    if node.plain and _OTHER_BASE.fullmatch(node.value):
        return int(node.value, 0)
    data = node.data()
    return node.value if isinstance(data, bool) and node.value not in _BOOLEANS else data


def text_of(value: Any) -> str:
    """`String(value)`, with nothing for null. Raises ValueError for an object."""
    if isinstance(value, dict):
        raise ValueError("would print an object as '[object Object]'; name a key, or add '| dump'")
    if isinstance(value, list):
        return ",".join(map(text_of, value))
    return value if isinstance(value, str) else "" if value is None else json_of(value)


def json_of(value: Any, *, is_exact: bool = False) -> str:
    """`JSON.stringify(value)`. With `is_exact`, a long integer keeps its digits."""
    if isinstance(value, dict):
        pairs = (
            f"{json_of(key)}:{json_of(each, is_exact=is_exact)}" for key, each in value.items()
        )
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{','.join(json_of(each, is_exact=is_exact) for each in value)}]"
    if not is_number(value) or (is_exact and type(value) is int):
        return json.dumps(value, ensure_ascii=False)
    if not math.isfinite(value):
        return "null"
    digits = Decimal(repr(float(value) + 0)).normalize()
    return f"{digits:f}" if value == 0 or 1e-6 <= abs(value) < 1e21 else f"{digits:e}"


def parsed(text: str) -> Any:
    """`JSON.parse(text)`, or NOT_JSON. Raises RecursionError."""
    try:
        return DECODER.decode(text)
    except ValueError:
        return NOT_JSON


def has_a_key_twice(text: str) -> bool:
    """Whether it is JSON that does, at any depth. Parsers differ in which value they keep."""
    repeats: list[bool] = []
    try:
        json.loads(text, object_pairs_hook=lambda p: repeats.append(len(p) > len(dict(p))))
    except ValueError:
        return False
    return any(repeats)


def _integer(digits: str) -> int | float:
    """JavaScript would round a long id, and so take a wrong one for the right one."""
    return int(digits) if len(digits) < 300 else float(digits)


def _no_constant(word: str) -> None:
    raise ValueError(f"JSON has no {word}")


DECODER = json.JSONDecoder(parse_int=_integer, parse_constant=_no_constant)


def is_same(wanted: Any, found: Any, *, in_part: bool = False) -> bool:
    """As JSON, where true is not 1. With `in_part`, an object may have more keys than wanted."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        fits = wanted.keys() <= found.keys() if in_part else wanted.keys() == found.keys()
        return fits and all(is_same(wanted[key], found[key], in_part=in_part) for key in wanted)
    if isinstance(wanted, list) and isinstance(found, list):
        pairs = zip(wanted, found, strict=False)
        return len(wanted) == len(found) and all(is_same(*p, in_part=in_part) for p in pairs)
    if is_number(wanted) and is_number(found):
        return bool(wanted == found)
    return type(wanted) is type(found) and bool(wanted == found)
