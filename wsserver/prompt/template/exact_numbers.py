"""A `Decimal` that was given for an argument of the type number.

It keeps its digits and computes as a decimal. To all else it is the float or integer nearest to it.
"""

import decimal
import math
import operator
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from wsserver.prompt.template.originals import DECIMALS, MAX_EXPONENT, Origin, value_of


def _operation(apply: Callable[..., Any], is_reflected: bool = False) -> Any:
    def operate(self: "_Exact", *others: Any) -> Any:
        if not all(isinstance(each, int | float) for each in others):
            return NotImplemented
        # A float is taken as it is written: 0.1, and not the binary fraction nearest to that.
        given = [Decimal(repr(each)) if type(each) is float else value_of(each) for each in others]
        operands = [*given, self.exact] if is_reflected else [self.exact, *given]
        if apply is operator.pow and not (
            abs(operands[1]) < MAX_EXPONENT and operands[1] == int(operands[1])
        ):
            return apply(*map(float, operands))
        with suppress(ArithmeticError, TypeError), decimal.localcontext(DECIMALS):
            return exact_number(apply(*operands), self.origin)
        return self.origin.refuse("decimal", "compute with in this way")

    return operate


class _Exact:
    exact: Decimal
    origin: Origin

    def __repr__(self) -> str:
        return str(self.exact)

    def __format__(self, spec: str) -> str:
        with suppress(ValueError), decimal.localcontext(DECIMALS):
            return format(self.exact, spec)
        return super().__format__(spec)

    def __hash__(self) -> int:
        return super().__hash__()

    __eq__, __ne__ = _operation(operator.eq), _operation(operator.ne)
    __lt__, __le__ = _operation(operator.lt), _operation(operator.le)
    __gt__, __ge__ = _operation(operator.gt), _operation(operator.ge)
    __int__, __round__, __abs__ = _operation(int), _operation(round), _operation(abs)
    __ceil__, __floor__ = _operation(math.ceil), _operation(math.floor)
    __neg__, __pos__ = _operation(operator.neg), _operation(operator.pos)
    __add__, __radd__ = _operation(operator.add), _operation(operator.add, True)
    __sub__, __rsub__ = _operation(operator.sub), _operation(operator.sub, True)
    __mul__, __rmul__ = _operation(operator.mul), _operation(operator.mul, True)
    __mod__, __rmod__ = _operation(operator.mod), _operation(operator.mod, True)
    __pow__, __rpow__ = _operation(operator.pow), _operation(operator.pow, True)
    __truediv__, __rtruediv__ = _operation(operator.truediv), _operation(operator.truediv, True)
    __floordiv__, __rfloordiv__ = _operation(operator.floordiv), _operation(operator.floordiv, True)


class _ExactFloat(_Exact, float):
    pass


class _ExactInteger(_Exact, int):
    pass


def exact_number(value: Any, origin: Origin) -> Any:
    """Anything but a `Decimal` is returned as it is."""
    if type(value) is not Decimal:
        return value
    if not value.is_finite():
        raise ArithmeticError
    is_integer = value.as_tuple().exponent == 0 and abs(int(value)) < 2**63
    made: _Exact = _ExactInteger(value) if is_integer else _ExactFloat(value)
    made.exact, made.origin = value, origin
    return made
