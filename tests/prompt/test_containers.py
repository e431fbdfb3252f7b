"""A tuple, row, set or counter gives Jinja's answer, or an error that names its argument."""

import sqlite3
from collections import ChainMap, Counter, defaultdict, namedtuple
from contextlib import closing

import jinja2
import pytest

from tests.prompt.compiling import jinja, taking
from tests.prompt.test_originals import text_of
from wsserver import InvalidArguments

Line = namedtuple("Line", "name count_")


def row(query):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute(query).fetchone()


PAIRS = [
    (Line(1, 2), Line(1, 3)),
    (Line(1, 2), (1, 2)),
    ((1, 2), Line(0, 5)),
    ((1, 2), [1, 2]),
    ((1, 2), (1, 3)),
    (row("select 1 as name, 2 as n"), row("select 1 as name, 2 as n")),
    (row("select 1 as name, 2 as n"), row("select 1 as x, 2 as y")),
    (row("select 1 as name, 2 as name"), (1, 2)),
    ({1, 3}, {2}),
    ({1, 3}, frozenset({1, 2, 3})),
    ({1, 2}, [1, 2]),
    (Counter({1: 2}), Counter({2: 1})),
    (ChainMap({"x": 1}), {"x": 1}),
]
EXPRESSIONS = [
    *(f"a {operator} b" for operator in ("==", "!=", "<", ">=", "in")),
    *("a == (1, 2)", "(1, 2) != a", "a < (1, 3)", "a in [(1, 2)]", "1 in a", "'name' in a"),
    *("a | join(',')", "a | first", "a | last", "a | sum", "a | max", "a | reverse | join"),
    *("(a + b) | join", "(a + (3,)) == (1, 2, 3)", "(a * 2) | join", "(a - b) | join"),
    *("a[1:] == (2,)", "a[::-1] | join", "a.index(2)", "a is mapping", "'%s-%s' % a"),
    *("{(1, 2): 'found'}[a]", "[a, b] | unique | list | length", "[a, b] | max | join"),
    *("dict([a])[1]", "[a, b] | map('first') | join", "a.keys() | first", "a.missing ~ ''"),
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_it_is_jinjas_answer_or_an_error_that_names_the_argument(expression):
    body, wrong, answered = f"<{{{{ {expression} }}}}>", [], 0
    for a, b in PAIRS:
        try:
            expected = jinja2.Template(body).render(a=a, b=b)
        except (TypeError, ValueError, LookupError, jinja2.TemplateError):
            continue
        try:
            got = text_of(jinja(body), a=a, b=b)
            answered += 1
        except InvalidArguments as error:
            got = expected if (error.data or {}).get("argument") in ("a", "b") else error.message
        wrong += [(a, b, got, expected)] * (got != expected)
    assert (wrong, answered > 0 or "-" in expression) == ([], True)


@pytest.mark.parametrize("line", [Line("tea", 2), row("select 'tea' as name, 2 as count_")])
def test_a_row_has_positions_and_names_and_prints_as_an_object(line):
    body = "{% for n, q in rows %}{{ n }}={{ q }}{% endfor %} {{ rows[0][0] }} {{ rows[0].name }} "
    assert text_of(jinja(body + "{{ rows[0] }}"), rows=[line]) == (
        "tea=2 tea tea {'name': 'tea', 'count_': 2}"
    )
    body += "{{ rows[0] }} {{ rows[0] == ('tea', 2) }}"
    assert text_of(taking(body, rows="list"), rows=[line]) == (
        'tea=2 tea tea {"name":"tea","count_":2} true'
    )


def test_a_missing_key_has_its_default_if_that_is_known():
    source = taking("{{ a.x }} {{ b.x }} {{ a }}", a="object", b="object")
    assert text_of(source, a=Counter("y"), b=defaultdict(list)) == '0 [] {"y":1}'
    with pytest.raises(InvalidArguments, match="Invalid argument: b "):
        text_of(source, a={}, b=defaultdict(lambda: "none"))
