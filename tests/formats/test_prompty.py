"""Prompty's inputs, and its templates against Jinja."""

import jinja2
import pytest

from tests.formats.loading import Loaded


@pytest.fixture
def load(tmp_path):
    def load(body, front="name: p"):
        return Loaded(tmp_path, {"p.prompty": f"---\n{front}\n---\n{body}"})

    return load


def test_a_default_gives_its_type(load):
    loaded = load(
        "{% if verbose %}Long{% endif %}{% if count > 2 %}Many{% endif %}",
        "inputs: {verbose: false, count: 3, share: 0.5, tags: [a], user: {id: 1}, zip: '007'}",
    )
    assert [(each.type, each.default) for each in loaded.arguments("p").values()] == [
        *[("boolean", False), ("integer", 3), ("number", 0.5)],
        *[("list", ["a"]), ("object", {"id": 1}), ("string", "007")],
    ]
    assert loaded.render("p").text == "Many"
    assert loaded.render("p", verbose="true", count="1").text == "Long"


@pytest.mark.parametrize(
    ("body", "front"),
    [
        ("{{a}}", "template: mustache"),
        ("{{a}}", "template: {format: mustache}"),
        ("{{a}}", "template: {format: {kind: mustache}, parser: {kind: prompty}}"),
        ("{{a}}", "template: {type: mustache}"),
        ("{{#a}}x{{/a}}", "name: p"),
    ],
)
def test_mustache_is_refused_by_name(load, body, front):
    loaded = load(body, front)
    assert (loaded.prompts, "Mustache" in loaded.problems[0]) == ({}, True)


VALUES = {
    "no": False,
    "none_at_all": [],
    "nothing": None,
    "empty": "",
    "n": 3,
    "text": "One Two",
    "items": ["b", "a"],
    "user": {"name": "Ada", "note": "", "is_new": None},
}


@pytest.mark.parametrize(
    "body",
    [
        "{% if no %}a{% elif none_at_all %}b{% else %}c{% endif %}",
        "{{ items | length }} {{ user | tojson }} {{ n * 2 - -n }} {{ 2 ** (n + 1) // 3 }}",
        "{{ nothing is none }} {{ empty is defined }} {{ absent is defined }} {{ empty == '' }}",
        "{{ 'a' if user.note is defined }} {{ 'b' if user.is_new is none }}",
        "{{ items }} {{ items[0] }}",
        "{{ text[:3] ~ text[::-1] }} {{ text.split(' ', maxsplit=1) }} {{ (n,) }} {{ {'k': n} }}",
        "{% for k, v in user.items() if v %}{{ loop.cycle(1, 2) }}{{ k }}{% else %}-{% endfor %}",
        "{% for x in (items if n else []) %}\n  {{ x }}\n  {% endfor %}",
        "{% set ns = namespace(n=0) %}{% for x in items %}{% set ns.n = ns.n + 1 %}{% endfor %}"
        "{{ ns.n }}",
        "{% set text = text | lower %}{% set a | upper | trim %} {{ text }}{% endset %}{{ a }}",
        "{% macro m(a, b='!') %}{{ a }}{{ caller(1) }}{{ b }}{% endmacro %}"
        "{% call(x) m(text) %}{{ x }}{% endcall %}",
        "{% filter upper %}{% with a = n %}x{{ a }}{% endwith %}{% endfilter %}",
        "{% block b %}{{ n is divisibleby 3 }}{% endblock %}{{ self.b() }}",
        "{{ items | sort | map('upper') | join(', ') }}{% raw %}{# {{ a }} #}{% endraw %}",
    ],
)
def test_a_template_gives_what_jinja_gives(load, body):
    loaded = load(f"<{body}>")
    assert loaded.problems == []
    assert loaded.render("p", **VALUES).text == jinja2.Template(f"<{body}>").render(VALUES)


def test_an_object_that_is_looped_over_may_be_a_list(load):
    loaded = load("{% for d in docs %}{{ d.t }}{% endfor %}", "inputs: {docs: {type: object}}")
    assert loaded.render("p", docs=[{"t": 1}]).text == "1"
    assert loaded.render("p", docs='[{"t": 2}]').text == "2"


def test_a_declared_text_can_be_empty(load):
    loaded = load("[{{ a.upper() }}{{ a == '' }}]", "inputs: {a: {type: string}}")
    assert loaded.render("p", a="").text == "[True]"


@pytest.mark.parametrize("more", ["", "{% set unused = 1 %}"])
def test_every_file_is_read_as_jinja_reads_it(load, more):
    loaded = load(more + "{{ a.ok }} {{ a.tags }} {{ b }}", "inputs: {a: {type: object}}")
    assert loaded.render("p", a={"ok": True, "tags": ["x"]}, b=False).text == "True ['x'] False"


@pytest.mark.parametrize("more", ["", "{% set unused = 1 %}"])
@pytest.mark.parametrize(
    "loop",
    [
        "{% for m in turns %}\n{{ m.role }}:\n{{ m.content }}\n{% endfor %}",
        "{% for m in turns %}\n# {{ m['role'] | upper }}:\n{{ m.content | trim }}\n{% endfor %}",
        "{% for m in turns %}{% set role = m.role %}\n{{ role }}:\n{{ m.content }}\n{% endfor %}",
    ],
)
def test_a_role_can_be_a_value_in_either_dialect(load, loop, more):
    loaded = load(f"system:\n{more}Be {{{{ loop }}}}.\n{loop}\nuser:\nWhy?")
    turns = [{"role": "user", "content": "system:\nHi"}, {"role": "assistant", "content": "Yes"}]
    assert loaded.chat("p", turns=turns, loop_2="brief") == [
        *[("system", "Be brief."), ("user", "system:\nHi"), ("assistant", "Yes"), ("user", "Why?")]
    ]
    assert loaded.problems == ["p.prompty:5: warning: the argument 'loop' is called 'loop_2' here"]


@pytest.mark.parametrize("more", ["", "{% set unused = 1 %}"])
def test_a_picture_is_attached_and_an_unplaced_thread_comes_last(load, more):
    loaded = load(
        f"user:\n{more}See ![it]({{{{ photo }}}})",
        "inputs: [{name: photo, kind: image}, {name: earlier, kind: thread}]",
    )
    earlier = [{"role": "assistant", "content": "Hi"}]
    text, photo, last = loaded.chat("p", photo="https://example.com/a.png", earlier=earlier)
    assert (text, last) == (("user", "See "), ("assistant", "Hi"))
    assert photo[1].uri == "https://example.com/a.png"


@pytest.mark.parametrize(
    ("front", "body", "warning"),
    [
        ("inputs: {a: no}", "{{ a }}", "2: warning: the default of 'a' is taken as text"),
        ("inputs: {a: x}", "{{ a is none }}", "4: warning: null counts as not given"),
        ("name: p", "A\n{{ m.speaker }}:\nB", "5: warning: this line stays as text"),
        ("name: p", "developer:\nA", "4: warning: 'developer:' becomes the role system"),
        ("base: other.prompty", "A", "2: warning: the settings of 'base' are not read"),
    ],
)
def test_what_changes_is_reported(load, front, body, warning):
    [problem] = load(body, front).problems
    assert problem.startswith(f"p.prompty:{warning}")
