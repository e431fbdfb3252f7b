"""A schema of a config, for Python's jsonschema package to read as JavaScript does."""

import re
from typing import Any

from wsserver.prompt.settings.schemas import HOLDING_A_LIST, HOLDING_BY_NAME, HOLDING_ONE

_ASCII = {"d": "0-9", "w": "A-Za-z0-9_"}
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_SET_OR_ESCAPE = re.compile(r"\[(?:\\.|[^\]\\])*+\]?|\\(.)", re.DOTALL)


def for_validation(schema: Any) -> Any:
    """A copy in draft 2020-12, which has other names for some of draft 7's keywords."""
    if isinstance(schema, list):
        return [*map(for_validation, schema)]
    if not isinstance(schema, dict):
        return schema
    new = {key: value for key, value in schema.items() if key != "$schema"}
    if isinstance(new.get("items"), list):
        new["prefixItems"], new["items"] = new["items"], new.pop("additionalItems", True)
    for name, needed in new.pop("dependencies", {}).items():
        key = "dependentRequired" if isinstance(needed, list) else "dependentSchemas"
        new[key] = new.get(key, {}) | {name: needed}
    for key in new.keys() & {*HOLDING_ONE, *HOLDING_A_LIST}:
        new[key] = for_validation(new[key])
    for key in new.keys() & HOLDING_BY_NAME:
        spelt = _pattern if key == "patternProperties" else str
        new[key] = {spelt(name): for_validation(each) for name, each in new[key].items()}
    if isinstance(new.get("pattern"), str):
        new["pattern"] = _pattern(new["pattern"])
    if isinstance(new.get("multipleOf"), float):
        new["multipleOf"] = _Step(new["multipleOf"])
    return new


def _pattern(written: str) -> str:
    r"""In a schema, `\w` and `\d` are ASCII. pydantic's engine has no flag for that."""

    def spelt_out(found: re.Match[str]) -> str:
        if not (letter := found[1]):
            return _ESCAPE.sub(lambda inner: _ASCII.get(inner[1], inner[0]), found[0])
        members = _ASCII.get(letter.lower())
        return f"[{'^' * letter.isupper()}{members}]" if members else found[0]

    return _SET_OR_ESCAPE.sub(spelt_out, written)


class _Step(float):
    """The validator divides by it, and 19.99 / 0.01 would be 1998.9999999999998."""

    def __rtruediv__(self, value: float) -> float:
        return float(f"{value / float(self):.15g}")
