"""What a condition checks as it runs, wherever a template would go on with a doubtful value."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from wsserver.errors import InvalidArguments
from wsserver.limits import Budget
from wsserver.prompt.cases.javascript import NOT_JSON, is_number, parsed
from wsserver.prompt.template.dialect import NATIVE
from wsserver.prompt.template.runtime import is_undefined, items_of, look_up

_PART_OF_JSON = re.compile(r"""\{\s*+["'][\w -]++["']\s*+:|\A\s*+\[\s*+(?:["'{\[]|\d++\s*+,)""")
_PLURAL = re.compile(r"(?<![isu])s\W*\Z")


@dataclass(frozen=True)
class Guards:
    """Each method takes two values, and raises InvalidArguments."""

    output: Any
    # What the model said beside its calls, in the turns before the last.
    earlier_text: str
    budget: Budget

    def present(self, value: Any, path: str) -> Any:
        if is_undefined(value):
            raise InvalidArguments(f"there is no {path}; if it may be absent, ask 'is defined'")
        return value

    def each_has(self, items: Any, path: Any) -> Any:
        for item in items_of(self.budget, items):
            for key in str(path).replace(",", ".").split(".")[: 1 if "," in str(path) else None]:
                item = self.present(_under(item, key), f"'{path}' in one of the items")
        return items

    def is_data(self, value: Any, key: Any) -> Any:
        if not isinstance(value, dict) and isinstance(key, str):
            raise InvalidArguments(f"the answer is no JSON object, so it has no key '{key}'")
        return value

    def has_a_length(self, value: Any, name: str) -> Any:
        """Of the answer itself, whose characters, items or keys could be meant."""
        if isinstance(value, dict):
            raise InvalidArguments(f"the answer is an object; use 'output.keys() | {name}'")
        if isinstance(value, str) and value.lstrip().startswith("```"):
            inner = value.strip().strip("`").removeprefix("json")
            if parsed(inner) is not NOT_JSON:
                raise InvalidArguments("the answer is JSON in a code fence, which is only text")
        if isinstance(value, str) and _PART_OF_JSON.search(value):
            raise InvalidArguments("the answer has JSON in it, and is not valid JSON as a whole")
        return value

    def is_no_list_as_text(self, value: Any, path: str) -> Any:
        """`"items": "None found"` has a length too."""
        is_text = isinstance(value, str) and not is_undefined(value)
        if is_text and (_PLURAL.search(path) or isinstance(parsed(value), list)):
            raise InvalidArguments(
                f"{path} is text, and no list; if text is meant, add '| string' after it"
            )
        return value

    def is_text(self, value: Any, path: str) -> Any:
        """A filter of text would read null as the word, and so as not blank."""
        if value is None or isinstance(value, bool | list | dict):
            raise InvalidArguments(f"{path} is no text; if its JSON is meant, add '| string'")
        return value

    def is_number(self, value: Any, name: str) -> Any:
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(float(value)):
                return value
        raise InvalidArguments(f"'{name}' was given what is no number")

    def are_numbers(self, items: Any, name: str) -> list[Any]:
        return [self.is_number(item, name) for item in items_of(self.budget, items)]

    def equal(self, left: Any, right: Any) -> bool:
        for one, other in ((left, right), (right, left)):
            if isinstance(one, str) and isinstance(other, int | float) and parsed(one) == other:
                raise InvalidArguments(f"it compares the text '{one}' with what is not text")
            if isinstance(one, str) and isinstance(other, list | dict):
                raise InvalidArguments("it compares text with a list or an object")
            if isinstance(one, bool) and type(other) in (int, float) and one == other:
                raise InvalidArguments("it compares true or false with a number")
            if isinstance(one, float) and abs(one) >= 2**53 and isinstance(other, int | float):
                raise InvalidArguments("a number of the answer is too large to compare exactly")
        if isinstance(left, dict) and isinstance(right, dict):
            return left.keys() == right.keys() and all(self.equal(left[k], right[k]) for k in left)
        if isinstance(left, list) and isinstance(right, list):
            return len(left) == len(right) and all(map(self.equal, left, right))
        return bool(left == right)

    def is_plainly_true_or_false(self, value: Any, _: None) -> Any:
        if isinstance(value, str) and value.strip().lower() in ("false", "no", "null", "none", "0"):
            raise InvalidArguments(f"the text '{value[:20]}' would count as true; compare it")
        return value

    def has_an_order(self, value: Any, _: None) -> Any:
        if isinstance(value, bool):
            raise InvalidArguments("it compares true or false with a number")
        if isinstance(value, str) and is_number(parsed(value)):
            raise InvalidArguments(f"it would order '{value[:20]}' as text; add '| float' after it")
        return value

    def each_is_like(self, items: Any, test: list[Any]) -> Any:
        path, wanted = test
        for item in self._each_under(items, path):
            self.equal(item, wanted)
        return items

    def each_is_plainly_true_or_false(self, items: Any, path: Any) -> Any:
        for item in self._each_under(items, path):
            self.is_plainly_true_or_false(item, None)
        return items

    def is_no_boolean(self, value: Any, _: None) -> Any:
        """To Jinja, true and false are numbers."""
        return None if isinstance(value, bool) else value

    def _each_under(self, items: Any, path: Any) -> Iterator[Any]:
        for item in items_of(self.budget, items):
            for key in str(path).split(".") if path else ():
                item = _under(item, key)
            yield item

    def is_in(self, wanted: Any, whole: Any) -> bool:
        if isinstance(whole, list | tuple):
            is_found = any(self.equal(wanted, item) for item in items_of(self.budget, whole))
        else:
            try:
                is_found = wanted in whole
            except TypeError:
                raise InvalidArguments("'in' needs two texts, a list or an object") from None
        if not is_found and isinstance(wanted, str):
            # Below the top, not as part of a word: `'admin' not in output.roles` is a fair test.
            pattern = re.escape(wanted) if whole is self.output else rf"\b{re.escape(wanted)}\b"
            if re.search(pattern, str(whole)):
                raise InvalidArguments(f"'{wanted}' is inside the data, where 'in' does not look")
            self.not_said_earlier(wanted, None)
        return is_found

    def not_said_earlier(self, wanted: Any, _: None) -> Any:
        """`output` is only the last turn, so a search of it would miss that."""
        folded = wanted.lower() if isinstance(wanted, str) else ""
        if folded in self.earlier_text.lower() and folded not in str(self.output).lower():
            raise InvalidArguments(f"'{wanted}' is in an earlier turn; use 'not-contains'")
        return wanted


NAMES = [name for name in vars(Guards) if not name.startswith("_")]


def _under(item: Any, key: str) -> Any:
    return look_up(item, int(key) if key.isdecimal() else key, NATIVE)
