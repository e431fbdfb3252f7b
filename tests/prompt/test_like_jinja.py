"""Holds our engine to Jinja's own output, and to never failing in any way but its own."""

from contextlib import suppress

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Environment

from tests.prompt.compiling import rendered, taking
from wsserver import WsserverError
from wsserver.prompt.problems import BrokenFile

JINJA = Environment(
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    finalize=lambda value: value if isinstance(value, str) else orjson.dumps(value).decode(),
)
TYPES = {"s": "string", "n": "integer", "flag": "boolean", "items": "list", "data": "object"}


def spelled(pattern, *parts):
    return st.tuples(*parts).map(lambda values: pattern % values)


def one_of(*words):
    return st.sampled_from(words)


strings = st.recursive(
    one_of("s", "'a'", "data.key", "data['key']", "items | join(', ')", "data.absent | default(s)"),
    lambda inner: spelled(
        "(%s) | %s", inner, one_of("upper", "lower", "trim", "indent(2)", "indent(1, true)")
    ),
    max_leaves=3,
)
numbers = one_of("n", "0", "-1", "items | length") | spelled("(%s) | length", strings)
conditions = st.recursive(
    one_of("flag", "items", "s")
    | spelled("%s %s %s", numbers, one_of("<", "<=", "==", "!=", ">", ">="), numbers)
    | spelled("%s %s %s", strings, one_of("in", "not in"), strings | one_of("items", "data")),
    lambda inner: (
        spelled("not (%s)", inner) | spelled("(%s) %s (%s)", inner, one_of("and", "or"), inner)
    ),
    max_leaves=3,
)
values = strings | numbers | conditions | spelled("%s if %s else %s", strings, conditions, numbers)
text = st.text(" \n\ta-}é", max_size=5)
trim = one_of("", "", "-", "+")
templates = st.recursive(
    text
    | spelled("{{%s %s }}", one_of("", "-"), values)
    | spelled("{%% raw %%}{{%s{%% endraw %%}", text),
    lambda inner: (
        spelled("%s%s%s", inner, text, inner)
        | spelled("{%%%s if %s %s%%}%s{%% endif %%}", trim, conditions, trim, inner)
        | spelled(
            "{%% if %s %%}%s{%% elif %s %%}%s{%% else %%}%s{%% endif %%}",
            *(conditions, inner, conditions, inner, inner),
        )
        | spelled(
            "{%% for s in %s %%}%s{{ loop.%s }}{%% else %%}%s{%% endfor %%}",
            *(
                one_of("items", "data"),
                inner,
                one_of("index", "revindex0", "last", "length"),
                inner,
            ),
        )
    ),
    max_leaves=6,
)
words = st.text("aB \n{", min_size=1, max_size=4)
arguments = st.fixed_dictionaries(
    {
        "s": words,
        "n": st.integers(-2, 4),
        "flag": st.booleans(),
        "items": st.lists(words, max_size=3),
        "data": st.fixed_dictionaries({"key": words}),
    }
)


@settings(max_examples=400)
@given(templates, arguments)
def test_output_equals_jinjas(template, values):
    # The brackets keep our trimming of a message's blank lines out of the comparison.
    template = f"[{template}]"
    expected = JINJA.from_string(template).render(values)
    assert rendered(taking(template, **TYPES), values).text == expected


PIECES = (
    "{{ }} {% %} {%- raw endraw if else endif for in endfor include '_p.md' s n items data loop "
    "| . [ ] ( ) , = - 0 1e999 '\\ud800' none not < fence join indent tojson length default "
    '\n --- : <!-- role: attach: messages: --> user arguments: name: * & ! "'
)


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=12), st.booleans(), arguments)
def test_any_file_renders_or_is_refused(pieces, in_tag, values):
    body = " ".join(pieces)
    for source in (
        body,
        f"---\n{body}\n---\nx",
        taking(f"{{{{ s {body} }}}}" if in_tag else body, **TYPES),
    ):
        with suppress(BrokenFile, WsserverError):
            assert orjson.dumps(rendered(source, values, {"_p.md": "{{ s }}"}).text)
