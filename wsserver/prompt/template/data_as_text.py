"""A boolean, a number or other data that was given for an argument of the type string."""

import operator
from collections.abc import Callable
from typing import Any

from wsserver.errors import InvalidArguments


def _ordering(compare: Callable[[Any, Any], bool]) -> Any:
    def order(self: "DataAsText", other: Any) -> bool:
        pair = self.given, other.given if isinstance(other, DataAsText) else other
        is_numeric = all(isinstance(each, int | float) for each in pair)
        return compare(*pair) if is_numeric else bool(self._refuse(other))

    return order


class DataAsText(str):
    """It is text, except where acting as text would quietly give a wrong answer."""

    argument: str
    given: Any

    @classmethod
    def of(cls, text: str, argument: str, given: Any) -> "DataAsText":
        made = cls(text)
        made.argument, made.given = argument, given
        return made

    def __bool__(self) -> bool:
        return bool(self.given)

    def _refuse(self, _: object) -> Any:
        raise InvalidArguments(
            f"Invalid argument: {self.argument} is declared as a string, so the template cannot "
            f"compute with it; declare its type, or pass it as text",
            data={"argument": self.argument},
        )

    __mul__ = __rmul__ = _refuse
    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, str) else bool(self.given == other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def lower(self) -> str:
        """Jinja's filters sort and compare text by this."""
        return self.of(str.lower(self), self.argument, self.given)

    def __add__(self, other: str) -> str:
        return self._refuse(other) if isinstance(other, DataAsText) else str(self) + other


# What a caller's string can be. Other kinds of text stand for something else.
GIVEN_TEXT = (str, DataAsText)
