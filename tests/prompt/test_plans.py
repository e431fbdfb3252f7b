"""Holds a prompt's fixed plan to its closures: the same result, reply and charges, or nothing."""

from dataclasses import astuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.prompt.compiling import DEFAULT_LIMITS, compiled, jinja, taking
from tests.prompt.test_like_jinja import one_of, spelled
from tests.support import ROOT
from wsserver import WsserverError
from wsserver.limits import Budget
from wsserver.prompt.plan import NO_PLAN
from wsserver.protocol import jsonrpc
from wsserver.protocol.mcp_objects import prompt_result
from wsserver.protocol.mcp_versions import BARE, LEGACY, MODERN, mark_complete
from wsserver.protocol.planned_replies import planned_reply

ARGUMENTS = """arguments:
  - {name: s}
  - {name: t, required: false}
  - {name: tone, default: " é", choices: [a, "", " é"]}
  - {name: n, type: integer, default: 1}
  - {name: x, type: number, required: false}
  - {name: flag, type: boolean, required: false}
"""
fronts = one_of(
    "",
    "description: 100% of %b\n",
    "result_description: ' For {{ t }} {% if flag %}é{% endif %}'\n",
    "result_description: '{{ t }}'\n",
    "config: {model: 'é%s', temperature: 1.0}\n",
    "config: {model: m, max_completion_tokens: 5}\n",
)
names = one_of("s", "t", "tone", "n", "x", "flag")
atoms = names | one_of("'a'", "' '", "''", "0", "true")
conditions = st.recursive(
    names
    | spelled("%s %s %s", names, one_of("==", "!="), one_of("'a'", "''", "1", "true", "none"))
    | spelled("%s %s %s", one_of("n", "x"), one_of("<", "<=", ">", ">="), one_of("0", "1"))
    | spelled("%s %s ['a', '', 1]", names, one_of("in", "not in")),
    lambda inner: (
        spelled("not (%s)", inner) | spelled("(%s) %s (%s)", inner, one_of("and", "or"), inner)
    ),
    max_leaves=3,
)
values = st.one_of(
    atoms,
    conditions,
    spelled("%s if %s", atoms, conditions),
    spelled("%s if %s else %s", atoms, conditions, atoms),
    spelled("%s | %s", names, one_of("upper", "lower", "trim", "fence", "default")),
    spelled("%s | %s(%s)", names, one_of("fence", "default"), atoms),
    spelled("%s | default(%s, true)", names, atoms),
)
text = st.lists(one_of(" ", "\n", "\n\n", "\u2003", "a", "é", "%", "'\\"), max_size=4).map("".join)
runs = st.lists(text | spelled("{{ %s }}", values), max_size=4).map("".join)
blocks = st.recursive(
    runs | st.just("{% include '_part.md' %}"),
    lambda inner: (
        spelled("%s{%% if %s %%}%s{%% endif %%}%s", runs, conditions, inner, runs)
        | spelled(
            "{%% if %s %%}%s{%% elif %s %%}%s{%% else %%}%s{%% endif %%}",
            *(conditions, inner, conditions, inner, runs),
        )
    ),
    max_leaves=2,
)
roles = one_of("", *(f"\n<!-- role: {each} -->\n" for each in ("system", "user, cache", "user")))
bodies = st.lists(spelled("%s%s", roles, blocks), min_size=1, max_size=3).map("".join)

strings = one_of("", "a", " a\n", "\n", "ß\x01", "a```b", "``` " * 70, "é" * 300)
ordinary = st.fixed_dictionaries(
    {"s": strings},
    optional={
        "t": strings,
        "tone": one_of("a", "", " é"),
        "n": one_of(0, 2, "1", 3.0, "", 2**63),
        "x": one_of(0, 1.5, "1e30"),
        "flag": one_of(True, False, "no"),
    },
)
unusual = st.dictionaries(
    names | one_of("unknown", "wsserver/shapes"),
    one_of(None, 0, 7, 2**64, 0.5, False, "z", [], {"s": "enum"}),
    min_size=1,
    max_size=1,
)
calls = ordinary | st.builds(dict.__or__, ordinary, unusual)


def takes(prompt, arguments):
    """Whether the plan takes the call. If it does, it must do all that the closures do."""
    plan, budget = prompt.plan or prompt.make_plan(), Budget(DEFAULT_LIMITS)
    filled = plan.fill(arguments, budget.bytes, budget.steps)
    if filled is None:
        return False
    size, steps = filled[:2]
    expected = prompt.render(arguments, budget)
    assert repr(astuple(plan.result_of(filled))) == repr(astuple(expected))
    assert size == DEFAULT_LIMITS.max_render_bytes - budget.bytes
    assert steps == DEFAULT_LIMITS.max_loop_steps - budget.steps
    assert budget.values == DEFAULT_LIMITS.max_message_values
    assert plan.fill(arguments, size - 1, steps) is None
    assert plan.fill(arguments, size + 1, steps - 1) is None
    for version in (BARE, MODERN, *LEGACY.values()):
        body = prompt_result(expected, version)
        if version.modern:
            mark_complete(body)
        assert planned_reply(plan, filled, '%"', version) == jsonrpc.result('%"', body)
    return True


def test_a_plan_does_what_the_closures_do():
    taken = []

    @settings(max_examples=150)
    @given(fronts, bodies.filter(str.strip), runs, st.lists(calls, min_size=4, max_size=4))
    def check(front, body, partial, some_calls):
        prompt = compiled(f"---\n{front}{ARGUMENTS}---\n{body}", {"_part.md": partial})
        taken.extend(takes(prompt, each) for each in some_calls)

    check()
    assert sum(taken) > len(taken) / 4


@pytest.mark.parametrize("value", [0, -7, 2**63, 2**64, 0.5, False, "", "0", None, [], {}])
@pytest.mark.parametrize("body", ["Say {{ a }}", "Say {% if a %}{{ a }}{% endif %}"])
@pytest.mark.parametrize("kind", ["string", "integer", "number", "boolean"])
def test_a_value_of_another_type_is_converted_alike(kind, body, value):
    prompt = compiled(taking(body, a=kind))
    try:
        prompt.render({"a": value}, Budget(DEFAULT_LIMITS))
    except WsserverError:
        assert prompt.make_plan().fill({"a": value}, 1000, 1000) is None
    else:
        assert takes(prompt, {"a": value}) or value not in ("", "0")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("code-review", {"code": "x = 1\n", "language": "python"}),
        ("summarize", {"text": "Ünïcode ", "max_length": "1"}),
    ],
)
def test_the_starter_prompts_have_plans(name, arguments):
    assert takes(compiled((ROOT / f"prompts/{name}.md").read_text()), arguments)


@pytest.mark.parametrize(
    "source",
    [
        taking("{% for each in a %}{{ each }}{% endfor %}", a="list"),
        taking("{% if a %}\n<!-- role: system -->\n{% endif %}Hi", a="boolean"),
        taking("{{ a | indent(2) }}", a="string"),
        taking("{{ a < 1 }}", a="string"),
        taking("{{ a in 'text' }}", a="string"),
        taking(f"{{{{ a == '{'a' * 256}' }}}}", a="string"),
        jinja("{{ a }}"),
        pytest.param("{{ a }} " * 1000, id="many slots"),
        pytest.param("a" * 200_000, id="long text"),
    ],
)
def test_what_is_not_simple_has_no_plan(source):
    assert compiled(source).make_plan() is NO_PLAN


def test_a_plan_leaves_large_work_to_the_closures():
    prompt = compiled("{{ a }}" * 40)
    assert takes(prompt, {"a": "a" * 1000})
    assert not takes(prompt, {"a": "a" * 40_000})


@pytest.mark.parametrize(("name", "slow"), [("upper", "ß"), ("fence", "``` ")])
def test_a_plan_leaves_a_filters_slow_work_to_the_closures(name, slow):
    prompt = compiled(taking(f"{{{{ a | {name} }}}}", a="string"))
    assert takes(prompt, {"a": "a" * 100_000})
    assert not takes(prompt, {"a": slow * 100_000})


def test_a_plan_is_made_however_deep_the_template_nests():
    assert takes(
        compiled(taking("{% if a %}" * 55 + "Hi" + "{% endif %}" * 55, a="string")), {"a": "a"}
    )
    assert takes(compiled(taking("{{ " + "not " * 55 + "a }}", a="string")), {})


def test_nothing_from_a_file_is_run_as_python():
    prompt = compiled("''' \\\n{{ size }} {{ given }} {{ \"') + 1 / 0 + ('\" }} {{ len }}")
    assert takes(prompt, {"size": "1", "given": "2", "len": "3"})


def test_results_share_nothing():
    plan = compiled("---\nconfig: {stop: [a]}\n---\nHi").make_plan()
    filled = plan.fill({}, 1000, 1000)
    first = plan.result_of(filled)
    first.config["stop"].clear()
    first.messages[0].content = ""
    second = plan.result_of(filled)
    assert (second.config, second.text) == ({"stop": ["a"]}, "Hi")
