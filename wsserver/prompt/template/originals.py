"""Values that became text on their way here. Each prints as that text, and acts as it did before.

Where it cannot, it raises an error that names its argument, since acting as text would be wrong.
"""

import decimal
import ipaddress
import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn
from uuid import UUID

from wsserver.errors import InvalidArguments

# Python's defaults, whatever a program has set, but with a range that is cheap to print.
MAX_EXPONENT = 999
DECIMALS = decimal.Context(
    prec=28,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=-MAX_EXPONENT,
    Emax=MAX_EXPONENT,
    capitals=1,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)
MAX_LENGTH = 400
_DURATION = re.compile(r"(-?)P(?:(\d+)Y)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?")
_TIMES = ("datetime", "date", "time")
_NUMBERS = ("decimal", "number")
_ATTRIBUTES = {
    *("year", "month", "day", "hour", "minute", "second", "microsecond"),
    *("days", "seconds", "microseconds", "hex", "version"),
}


def _decimal(text: str) -> Decimal:
    value = Decimal(text, DECIMALS)
    if value.is_snan() or abs(value.adjusted()) > MAX_EXPONENT:
        raise ValueError
    return value


def _duration(text: str) -> timedelta:
    if not (found := _DURATION.fullmatch(text)):
        raise ValueError
    years, days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    span = timedelta(days=years * 365 + days, hours=hours, minutes=minutes, seconds=seconds)
    return -span if found[1] else span


_READERS: dict[str, Callable[[str], Any]] = {
    "decimal": _decimal,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "duration": _duration,
    "uuid": UUID,
    "address": ipaddress.ip_address,
}


class Origin(NamedTuple):
    argument: str
    # Whether the prompt takes it for its JSON form, so that it may equal that.
    equals_its_json: bool

    def refuse(self, kind: str, what: str) -> NoReturn:
        raise InvalidArguments(
            f"Invalid argument: {self.argument} holds a value ({kind}) that a template cannot "
            f"{what}; work that out in your program, or pass the value as text or a number",
            data={"argument": self.argument},
        )

    def check_may_equal_json(self, kind: str) -> None:
        if not self.equals_its_json:
            self.refuse(kind, "compare with what it prints as, since in Jinja the two differ")


class _Enumerated(NamedTuple):
    name: Any
    value: Any
    is_plain: bool


def _arithmetic(apply: Callable[[Any, Any], Any], is_reflected: bool = False) -> Any:
    def operate(self: "Original", other: Any) -> Any:
        is_text = isinstance(other, str) and type(other) is not Original
        if is_text and apply is operator.add:
            return other + str(self) if is_reflected else str(self) + other
        if is_text and apply is operator.mod and is_reflected:
            return NotImplemented
        operands = (other, self) if is_reflected else (self, other)
        if apply is operator.pow and abs(value_of(operands[1])) not in range(MAX_EXPONENT):
            self.refuse("raise to this power")
        return self.computed(apply, *operands)

    return operate


def _ordering(compare: Callable[[Any, Any], bool]) -> Any:
    def order(self: "Original", other: Any) -> bool:
        # ISO 8601 is in order as text too.
        if self.kind in _TIMES and isinstance(other, str) and type(other) is not Original:
            return compare(str(self), str(other))
        if self.kind == "enum" and self.origin.equals_its_json and isinstance(other, str):
            return compare(str(self), str(other))
        with suppress(TypeError, ArithmeticError):
            if self.kind in _READERS:
                return compare(self.value, value_of(other))
        return self.refuse("put in order with the other value")

    return order


class Original(str):
    """`value` is what it stood for, if its kind is one that can be read back."""

    kind: str
    value: Any
    origin: Origin

    @classmethod
    def of(cls, text: str, kind: str, value: Any, origin: Origin) -> "Original":
        made = cls(text)
        made.kind, made.value, made.origin = kind, value, origin
        return made

    def refuse(self, what: str) -> NoReturn:
        self.origin.refuse(self.kind, what)

    def computed(self, apply: Callable[..., Any], *operands: Any) -> Any:
        with suppress(TypeError, ValueError, ArithmeticError), decimal.localcontext(DECIMALS):
            values = [*map(value_of, operands)]
            if self.kind == "decimal" and all(isinstance(v, Decimal | int) for v in values):
                outcome = apply(*values)
                is_decimal = type(outcome) is Decimal
                return (
                    self.of(str(outcome), "decimal", outcome, self.origin)
                    if is_decimal
                    else outcome
                )
        return self.refuse("compute with in this way")

    def attribute(self, name: str) -> Any:
        if self.kind == "enum" and name in ("name", "value"):
            return getattr(self.value, name)
        if name not in _ATTRIBUTES or not hasattr(self.value, name):
            self.refuse(f"read '{name[:80]}' of")
        return getattr(self.value, name)

    def __bool__(self) -> bool:
        if self.kind == "number":
            self.refuse("test")
        return bool(self.value) if self.kind in _READERS else True

    def __eq__(self, other: object) -> bool:
        if type(other) is Original and (self.kind == other.kind or self.kind in _READERS):
            is_read = self.kind in _READERS or self.kind == "enum"
            return bool(self.value == other.value) if is_read else str(self) == str(other)
        if isinstance(other, str):
            if is_same := str(self) == str(other):
                self.origin.check_may_equal_json(self.kind)
            return is_same
        if self.kind == "number" and isinstance(other, int | float):
            self.refuse("compare with a number")
        return self.kind == "decimal" and not self.value.is_nan() and self.value == value_of(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        # Those that equal a value with another text. The rest can find a key that is their text.
        has_other_texts = self.kind == "decimal" or (self.kind == "datetime" and self.value.tzinfo)
        return hash(self.value) if has_other_texts else str.__hash__(self)

    def __iter__(self) -> Iterator[str]:
        self.refuse("loop over")

    def __contains__(self, part: object) -> bool:
        if type(part) is Original:
            self.refuse("search for another such value")
        return str.__contains__(self, part)  # type: ignore[operator]

    def __format__(self, spec: str) -> str:
        if not spec or self.kind not in (*_NUMBERS, *_TIMES):
            return format(str(self), spec)
        if self.kind == "number" or "%Z" in spec:
            self.refuse("format in this way")
        with decimal.localcontext(DECIMALS):
            return format(self.value, spec)

    def lower(self) -> str:
        """Jinja's filters sort and compare text by this."""
        return self.of(str.lower(self), self.kind, self.value, self.origin)

    def __int__(self) -> int:
        return int(self.computed(int, self))

    def __float__(self) -> float:
        return float(self.computed(float, self))

    def __round__(self, *digits: int) -> Any:
        return self.computed(round, self, *digits)

    def __ceil__(self) -> Any:
        return self.computed(math.ceil, self)

    def __floor__(self) -> Any:
        return self.computed(math.floor, self)

    def __abs__(self) -> Any:
        return self.computed(abs, self)

    def __neg__(self) -> Any:
        return self.computed(operator.neg, self)

    def __pos__(self) -> Any:
        return self.computed(operator.pos, self)

    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)
    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, True)
    __pow__, __rpow__ = _arithmetic(operator.pow), _arithmetic(operator.pow, True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, True)


class _Member:
    """Of an enum that is also text or a number, and so acts as its value does."""

    member: _Enumerated
    origin: Origin

    def attribute(self, name: str) -> Any:
        if name not in ("name", "value"):
            self.origin.refuse("enum", f"read '{name[:80]}' of")
        return getattr(self.member, name)


class _TextMember(_Member, str):
    pass


class _NumberMember(_Member, int):
    pass


class _PlainNumberMember(_NumberMember):
    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Member):
            return self.member == other.member
        if is_same := self.member.value == other:
            self.origin.check_may_equal_json("enum")
        return bool(is_same)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


HAVE_ATTRIBUTES = (Original, _Member)


def is_plain_member(value: Any) -> bool:
    return type(value) is _PlainNumberMember


def value_of(value: Any) -> Any:
    return value.value if type(value) is Original else getattr(value, "exact", value)


def original_of(text: str, kind: str, origin: Origin) -> Original:
    with suppress(LookupError, ValueError, ArithmeticError):
        if len(text) <= MAX_LENGTH:
            return Original.of(text, kind, _READERS[kind](text), origin)
    unread = "number" if kind in (*_NUMBERS, "duration") else "path" if kind == "path" else "object"
    return Original.of(text, unread, None, origin)


def member_of(name: str | None, value: Any, is_plain: bool, origin: Origin) -> Any:
    member = _Enumerated(name, value, is_plain)
    made: _Member
    if not isinstance(member.value, str):
        made = (_PlainNumberMember if member.is_plain else _NumberMember)(member.value)
    elif member.is_plain:
        return Original.of(member.value, "enum", member, origin)
    else:
        made = _TextMember(member.value)
    made.member, made.origin = member, origin
    return made
