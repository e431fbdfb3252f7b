"""A value that travels as text gives Jinja's answer, or an error that names its argument."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from fractions import Fraction
from ipaddress import ip_address, ip_network
from pathlib import PurePosixPath
from uuid import UUID

import jinja2
import orjson
import pydantic
import pytest

from tests.prompt.compiling import DEFAULT_LIMITS, compiled, jinja, rendered, taking
from wsserver import InvalidArguments
from wsserver.limits import Budget
from wsserver.prompt.shapes import SHAPES_KEY
from wsserver.prompt.values import as_json_arguments

Tone = Enum("Tone", {"WARM": "warm", "NONE": ""})
Rank = Enum("Rank", {"LOW": 0, "HIGH": 1})
Word = StrEnum("Word", {"YES": "yes", "NO": ""})
Level = IntEnum("Level", {"OFF": 0, "ON": 1})
EAST = timezone(timedelta(hours=9))

PAIRS = [
    (Decimal(9), Decimal(10)),
    (Decimal("0.00"), Decimal(0)),
    (Decimal("19.90"), Decimal("-2.5")),
    (Decimal("1E+2"), 100),
    (Fraction(0), Fraction(1, 3)),
    (1j, 0j),
    (date(2030, 1, 2), date(2029, 12, 31)),
    (datetime(2030, 1, 2, 8, tzinfo=EAST), datetime(2030, 1, 2, 1, tzinfo=UTC)),
    (datetime(2030, 1, 2, 9, tzinfo=EAST), datetime(2030, 1, 2, 0, tzinfo=UTC)),
    (time(0), time(9, 30)),
    (timedelta(0), timedelta(days=400)),
    (timedelta(hours=9), timedelta(hours=10)),
    (UUID(int=0), UUID(int=10)),
    (PurePosixPath("a/b.txt"), PurePosixPath("a-b")),
    (ip_address("10.0.0.9"), ip_address("10.0.0.10")),
    (ip_address("10.0.0.9"), ip_network("10.0.0.0/24")),
    *[tuple(kind) for kind in (Tone, Rank, Word, Level)],
    (Tone.WARM, "warm"),
    (Rank.LOW, 0),
    (date(2030, 1, 2), "2030-01-02"),
    (1, {1: "a", 10: "b", 9: "c"}),
    ("1", {1: "a"}),
    (True, {True: "a", None: "b", 1.5: "c"}),
    *[(key, {key: "a"}) for key in (date(2030, 1, 2), UUID(int=1), Tone.WARM, Rank.LOW, Level.ON)],
]
# None prints a value whole, since that gives its JSON form by design.
EXPRESSIONS = [
    *(f"a {operator} b" for operator in ("==", "!=", "<", ">=", "in", "+", "-", "*", "/", "%")),
    *("not a", "not b", "a * 2", "2 * a", "a + 1", "-a", "a ** 2", "a // 2", "a > 5", "a == 0"),
    *("[a, b] | max == a", "[a, b] | min == a", "([a, b] | sort)[0] == a", "[a, b] | sum"),
    *("[a, b] | unique | list | length", "[a, b] | select | list | length", "a in [b]"),
    *("a | int", "a | float", "a | abs", "a | round(1)", "a | round(0, 'ceil')"),
    *("'%.2f' | format(a)", "'%d' % a", "'{:.1f}'.format(a)", "'{:%Y}'.format(a)"),
    *("a is string", "a is number", "a is sequence", "a is odd", "a | string is string"),
    *("a.year", "b.days", "a.name", "a.value", "a.suffix", "a.hex", "b[a]", "b.get(a)"),
    *("[a] | map(attribute='name') | join", "b | dictsort | map('last') | join"),
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_it_is_jinjas_answer_or_an_error_that_names_the_argument(expression):
    body = f"<{{{{ {expression} }}}}>"
    ours, theirs = compiled(jinja(body)), jinja2.Template(body)
    wrong, compared = [], 0
    for a, b in PAIRS:
        try:
            expected = theirs.render(a=a, b=b)
        except (TypeError, ValueError, ArithmeticError, AttributeError, jinja2.TemplateError):
            continue
        try:
            got = ours.render(as_json_arguments({"a": a, "b": b}), Budget(DEFAULT_LIMITS)).text
        except InvalidArguments as error:
            got = expected if (error.data or {}).get("argument") in ("a", "b") else error.message
        compared += 1
        wrong += [(a, b, got, expected)] * (got != expected)
    assert (wrong, compared > 0) == ([], True)


@dataclass
class Line:
    price: Decimal | None


class Order(pydantic.BaseModel, serialize_by_alias=True):
    lines: list[Line] = pydantic.Field(serialization_alias="rows")
    sizes: set[Decimal]
    by_id: dict[int, date]


def text_of(source, **arguments):
    return rendered(source, as_json_arguments(arguments)).text


def test_it_holds_at_any_depth():
    lines = [Line(Decimal("1.10")), Line(None), Line(Decimal("2.20"))]
    order = Order(lines=lines, sizes={9, 10}, by_id={7: date(2030, 1, 2)})
    body = (
        "{{ o.rows | map(attribute='price') | select | sum }} {{ o.sizes | max }} "
        "{{ o.by_id[7].year }} {{ more[0].price * 2 }}{% do o.rows.clear() %}"
    )
    assert text_of(jinja(body), o=order, more=iter(lines)) == "3.30 10 2030 2.20"


def test_what_the_manual_calls_text_still_works_as_text():
    body = (
        "{{ o.day[:4] }} {{ o.day < '2031' }} {{ o.tone == 'warm' }} {{ '$' + o.price }} "
        "{{ {'warm': 1}[o.tone] }} {{ o.ids[id] }} {{ o.tone | upper }} {{ o.ids }} {{ o.rank }}"
    )
    given = {"day": date(2030, 1, 2), "tone": Tone.WARM, "price": Decimal("1.50"), "ids": {7: "x"}}
    assert (
        text_of(taking(body, o="object", id="string"), o=given | {"rank": Rank.HIGH}, id=7)
        == '2030 true true $1.50 1 x WARM {"7":"x"} 1'
    )


@pytest.mark.parametrize("body", ["{{ a ** 999999 }}", "{{ (a ** 900) ** 900 }}", "{{ a * 1.5 }}"])
def test_costly_or_inexact_arithmetic_is_refused(body):
    with pytest.raises(InvalidArguments, match="Invalid argument: a "):
        text_of(jinja(body), a=Decimal(10))


@pytest.mark.parametrize(
    "shapes",
    [
        *(5, {"a": 5}, {"a": {"items": ["decimal"], "of": [9, {}]}}, {"a": {"items": ["date"]}}),
        *({"a": {"items": [{"values": {}, "keys": {"[": "json"}}]}}, {"a": {"items": ["decimal"]}}),
    ],
)
def test_a_shape_that_does_not_fit_changes_no_text(shapes):
    given = {"a": ["sNaN", {"[": 1}], SHAPES_KEY: shapes}
    result = rendered(taking("{{ a }}", a="list"), given)
    assert (result.text, result.ignored) == ('["sNaN",{"[":1}]', ())


@pytest.mark.parametrize("value", [False, True, 0, 0.0, 5, [], ["x"], {}])
def test_data_for_a_string_is_tested_as_data_and_never_computed_with_as_text(value):
    def text(body):
        return rendered(taking(body, a="string", b="string"), {"a": value, "b": value}).text

    assert text("{% if a %}yes{% else %}no{% endif %}") == ("yes" if value else "no")
    assert text("{% if true %}{{ '<' + a | upper }}{% endif %}") == "<" + text("{{ a }}").upper()
    for body in ("{{ a * 2 }}", "{{ a + b }}", "{{ a < '5' }}"):
        with pytest.raises(InvalidArguments, match="a is declared as a string"):
            text(body)


@pytest.mark.parametrize("dialect", ["", "template: jinja\n"])
@pytest.mark.parametrize("value", [False, 0, 12, 1.5, [], ["x"], {"k": "v"}])
def test_in_all_else_it_acts_as_its_text(dialect, value):
    def outcome(expression, given):
        head = f"---\n{dialect}arguments: [a]\n---\n"
        try:
            return rendered(f"{head}{{% set x = {expression} %}}<{{{{ x }}}}>", {"a": given}).text
        except InvalidArguments:
            return None

    filters = "length upper trim tojson int float string first list title indent wordcount"
    expressions = [f"a | {name}" for name in filters.split()] + [
        *("a", "a ~ 1", "a + '!'", "'!' + a", "a == '12'", "a in ['0']", "'x' in a", "a[:1]"),
        *("{'12': 'found'}[a]", "a.split('.')", "[a, a] | join('-')", "a | replace('1', '2')"),
        *("a is string", "a | default('none')", "'%s' % a", "[a] | unique | list", "a.zfill(5)"),
    ]
    text = orjson.dumps(value).decode()
    assert {e: outcome(e, value) for e in expressions} == {e: outcome(e, text) for e in expressions}


@pytest.mark.parametrize("dialect", ["", "template: jinja\n"])
@pytest.mark.parametrize(
    "expression",
    [
        "[x, y] | max",
        "[y, x] | sort | first",
        "x > y",
        "x < 10",
        "x == 9",
        "x != 9",
        "y in [9, 10]",
    ],
)
def test_numbers_for_strings_compare_as_numbers(dialect, expression):
    file = f"---\n{dialect}arguments: [x, y]\n---\n{{{{ {expression} }}}}"
    expected = jinja2.Template(f"{{{{ {expression} }}}}").render(x=9, y=10)
    assert rendered(file, {"x": 9, "y": 10}).text.lower() == expected.lower()


@pytest.mark.parametrize("digits", ["19.90", "12345678901234567.89", "-7", "0.00", "1E+2"])
def test_a_decimal_for_a_number_keeps_its_digits_and_computes_exactly(digits):
    expressions = [
        *("x", "x * 3", "1 - x", "x / 3", "x // 2", "x % 2", "x ** 2", "-x", "x | abs", "x ~ ''"),
        *("[x, x, x] | sum", "[x, 5] | max", "x | round(1)", "x | int", "x | float", "x + y"),
        *("'%.2f' % x", "'{:,.2f}'.format(x)", "1 if x > y and x is number else 0", "y * x"),
    ]
    body, given = " ".join(f"{{{{ {each} }}}}" for each in expressions), Decimal(digits)
    expected = jinja2.Template(body).render(x=given, y=Decimal("0.1"))
    for file in (taking(body, x="number", y="any"), taking(body, x="number", y="number")):
        for source in (file, file.replace("---\n", "---\ntemplate: jinja\n", 1)):
            assert text_of(source, x=given, y=Decimal("0.1")) == expected


def test_a_decimal_for_a_number_still_works_with_floats_and_as_json():
    body = (
        "{{ x * 1.5 }} {{ 0.1 + x }} {{ x == 19.9 }} {{ {'a': x} | tojson }} {{ n ** 0.5 }} "
        "{{ 'ab' * n }} {{ range(n) | length }} {{ '{:d}'.format(n) }}"
    )
    assert (
        text_of(taking(body, x="number", n="number"), x=Decimal("19.90"), n=Decimal(4))
        == '29.850 20.00 true {"a":19.90} 2.0 abababab 4 4'
    )
