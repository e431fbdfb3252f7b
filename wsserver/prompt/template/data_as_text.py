"""A boolean, a number or other data that was given for an argument of the type string."""

from typing import Any

from wsserver.errors import InvalidArguments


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

    __mul__ = __rmul__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse

    def __add__(self, other: str) -> str:
        return self._refuse(other) if isinstance(other, DataAsText) else str(self) + other


# What a caller's string can be. Other kinds of text stand for something else.
GIVEN_TEXT = (str, DataAsText)
