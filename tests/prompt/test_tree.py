"""A prompt's tree, as JSON, renders as the prompt does, and names what it needs."""

import orjson
import pytest

from wsserver.errors import LimitExceeded
from wsserver.limits import Budget, Limits
from wsserver.prompt import features
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.program import runnable
from wsserver.prompt.template.tree import load

JINJA = "---\ntemplate: jinja\n---\n"
FILES = {
    path: File(path, data)
    for path, data in {
        "_part.md": b"{% for x in [1.0, 2] %}{{ x }} {% endfor %}",
        "_base.md": b"{% block is %}Base{% endblock %}",
        "dot.png": b"\x89PNG\r\n\x1a\n",
    }.items()
}


def compiled(text):
    return compile_prompt("p", File("p.md", text.encode()), reader_of(FILES), Limits())


def sent(prompt):
    data = {piece.digest: piece.data for piece in prompt.program.reached()}
    program = load(prompt.program.digest, data.__getitem__, {})
    return runnable(program, name="p", digest=prompt.digest, arguments=prompt.arguments)


@pytest.mark.parametrize(
    "text",
    [
        '<!-- role: system, cache -->\n{% include "_part.md" %}\n<!-- attach: dot.png -->\n',
        JINJA + '{% extends "_base.md" %}{% block is %}{{ super() }} {{ 2 ** 70 }}{% endblock %}',
        "---\nconfig: {temperature: 1.0}\narguments: [{name: n, type: number, default: 1.0}]\n---\n"
        "{{ n }} {{ 12345678901234567890 }} {{ -0.0 }}",
        "---\ntemplate: false\n---\n\n {{ kept }}\n\n",
        f"{JINJA}Deep{{% if m %}}{'{% call m() %}' * 55}{'{% endcall %}' * 55}{{% endif %}}",
    ],
)
def test_a_tree_that_was_sent_renders_the_same(text):
    prompt = compiled(text)
    assert sent(prompt).render({}, Budget(Limits())) == prompt.render({}, Budget(Limits()))


def test_prompts_share_a_partial_and_hold_no_case():
    cases = "---\ntests: [{assert: [{type: contains, value: Secret}]}]\n---\n"
    first, second = (compiled(f'{top}{{% include "_part.md" %}}').program for top in ("", cases))
    [_, partial], [_, same] = first.reached(), second.reached()
    assert partial.digest == same.digest
    assert b"Secret" not in second.data


def test_a_piece_that_was_changed_is_refused():
    program = compiled("Hello").program
    changed = orjson.dumps(orjson.loads(program.data) | {"steps": 1})
    with pytest.raises(ValueError, match="does not match its digest"):
        load(program.digest, lambda digest: changed, {})


def test_a_tree_names_what_it_needs():
    text = (
        '{% include "_part.md" %}{{ a | map("select", "odd") | join(",") }}{{ b.split() * 2 }}'
        "{% if a %}{{ range(2) | apps_own }}{% endif %}"
    )
    needed = features.needed_by(compiled(JINJA + text).program)
    assert {each for each in needed if not each.startswith("node:")} == {
        *("dialect:jinja", "type:any", "filter:map", "filter:select", "test:odd", "filter:join"),
        *("method:split", "operator:*", "function:range"),
    }
    assert {"node:for", "node:float", "node:include"} <= needed


@pytest.mark.parametrize(("value", "text"), [(0, "0"), (False, "false")])
def test_a_false_value_is_not_trimmed_with_the_blank_lines(value, text):
    prompt = compiled("\n{{ t }}\n\n{% if t %}Yes{% endif %}\nRest")
    assert prompt.render({"t": value}, Budget(Limits())).text == f"{text}\n\nRest"


def test_an_indent_is_paid_for_even_with_nothing_to_indent():
    with pytest.raises(LimitExceeded):
        compiled(JINJA + "{{ 1 | tojson(9007199254740991) }}").render({}, Budget(Limits()))
