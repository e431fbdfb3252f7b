"""What must hold for any text at all."""

import re
from contextlib import suppress

import jinja2
import orjson
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from wsserver import Limits
from wsserver.formats import langfuse, prompts_csv, prompty
from wsserver.formats.detection import READERS
from wsserver.formats.loading import compile_translation
from wsserver.formats.translation import Translation
from wsserver.limits import Budget
from wsserver.prompt.problems import BrokenFile
from wsserver.prompt.template import dialect

FRAGMENTS = [
    *("{", "}", "{{", "}}", "{%", "%}", "{#", "{% raw %}", "{% endraw %}", "-", "+", '"', "\\"),
    *("<!--", " role: user ", "-->", "\n", "\r", " ", "\t", "\0", "---", "$1", "${", "é😀", "\x85"),
]
awkward = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)
data = st.recursive(
    awkward | st.sampled_from(["1e3", "null", "0x1", "~", "nan", None, True, 1.5e-7, -3]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=5,
)


def render(translation, **arguments):
    prompt = compile_translation(translation, "p.md", Limits())
    return prompt.render(arguments, Budget(Limits()))


dialects = st.sampled_from([dialect.NATIVE, dialect.JINJA])


@pytest.mark.slow
@settings(max_examples=500)
@given(st.lists(awkward, min_size=1, max_size=4), awkward.filter(bool), data, dialects)
def test_literal_text_and_settings_survive_translation(literals, value, setting, written_in):
    # An empty value could leave a blank line at an end, which every message loses.
    translation = Translation("p", config={"setting": setting}, dialect=written_in)
    text = "\uf8ff".join(each.replace("\uf8ff", "") for each in literals)
    assume(text.strip())
    for _ in translation.exact_placeholders(re.compile("\uf8ff"), text):
        translation.variable("x")
    result = render(translation, x=value)
    assert (result.text, result.config) == (text.replace("\uf8ff", value), {"setting": setting})


@given(awkward.filter(lambda text: "\r" not in text and "\0" not in text), awkward)
def test_each_reader_keeps_text_around_its_placeholder(literal, value):
    text = f"A{literal.replace('$', '$ ')}."
    for format, source in [
        ("claude", f"{text}$ARGUMENTS{text}"),
        ("copilot", f"{text}${{input:input}}{text}"),
        ("gemini", "prompt = " + orjson.dumps(text + "{{args}}" + text).decode()),
    ]:
        translation = READERS[format](
            source.replace("\x7f", "\\u007f" if format == "gemini" else "\x7f"), "p"
        )
        assert render(translation, input=value).text == text + value + text


JINJA = st.recursive(
    st.sampled_from(["text", " ", "\n", "  \n ", "{{ a }}", "{{- a }}", "{# c #}", "{{ '{{' }}"])
    | st.sampled_from(["{% set a = a ~ 1 %}", "{{ a.lower() }}", "{% raw %}{#{% endraw %}"]),
    lambda inner: (
        st.lists(inner, max_size=4).map("".join)
        | st.tuples(
            st.sampled_from(["{% if a %}", "{%- if not a -%}", "{% for x in b %}", "{% raw %}"]),
            inner,
        ).map(lambda pair: f"{pair[0]}{pair[1]}{{% end{re.search('[a-z]+', pair[0])[0]} %}}")
    ),
    max_leaves=10,
)


@settings(max_examples=300)
@given(JINJA)
def test_a_prompty_body_renders_as_jinja_renders_it(body):
    arguments = {"a": "A", "b": [1, 2]}
    with suppress(jinja2.TemplateSyntaxError):  # raw inside raw
        expected = jinja2.Template(f"<{body}>").render(arguments)
        assert render(prompty.translate(f"<{body}>", "p"), **arguments).text == expected


PIECES = [
    *FRAGMENTS,
    *(
        "inputs:",
        "model:",
        "sample:",
        "name: a",
        "  ",
        "- ",
        "[",
        "]",
        ",",
        ":",
        "*a",
        "kind: thread",
    ),
    *(
        "{{ a.role }}:",
        "{% for a in b %}",
        "{% endfor %}",
        "user:",
        "prompt",
        " = ",
        "'",
        "act,prompt",
    ),
]


@pytest.mark.slow
@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_translated_or_refused_with_a_reason(text):
    for source in (text, f"---\n{text}\n---\n{text}"):
        for read in READERS.values():
            with suppress(BrokenFile):
                if translation := read(source, "p"):
                    assert compile_translation(translation, "p.md", Limits()).name == "p"
    with suppress(BrokenFile):
        prompts_csv.records(f"act,prompt\n{text}", "p")
    with suppress(BrokenFile):
        langfuse.records(orjson.dumps([{"name": text, "prompt": text}]).decode(), "p", 1000)
