"""No template reaches a Python object, changes a caller's value, or works before it pays."""

import copy
import tracemalloc
from contextlib import suppress

import pytest

from tests.prompt.compiling import compiled, jinja, rendered, taking
from wsserver import InvalidArguments, LimitExceeded, Limits
from wsserver.limits import Budget
from wsserver.prompt.problems import BrokenFile

DOUBLING = (
    "{% set ns = namespace(v=START) %}{% for _ in range(99) %}{% set ns.v = STEP %}{% endfor %}"
)
# A list that holds another twice, 99 levels deep: small in memory, and vast when it is read.
VAST = DOUBLING.replace("START", "[1]").replace("STEP", "[ns.v, ns.v]")
HUGE = 10**12
RUNAWAYS = [
    f"{{{{ 'x' * {HUGE} }}}}",
    f"{{{{ {HUGE} * [1] }}}}",
    "{{ 9 ** (9 ** 9) }}",
    f"{{{{ range({HUGE}) | list }}}}",
    f"{{% for i in range({HUGE}) %}}{{% endfor %}}.",
    "{{ s.replace('', s) }}",
    "{{ s | replace('x', s) }}",
    "{{ s.join(s) }}",
    "{{ s | list | join(s) }}",
    f"{{{{ s.center({HUGE}) }}}}",
    f"{{{{ s | center({HUGE}) }}}}",
    f"{{{{ s | indent({HUGE}) }}}}",
    f"{{{{ '\t'.expandtabs({HUGE}) }}}}",
    f"{{{{ '%{HUGE}s' % 1 }}}}",
    f"{{{{ '%.{HUGE}f' | format(1) }}}}",
    f"{{{{ '{{:{HUGE}}}'.format(1) }}}}",
    f"{{{{ '{{:{{}}}}'.format(1, {HUGE}) }}}}",
    f"{{{{ [1] | batch({HUGE}, 0) | list }}}}",
    f"{{{{ [1] | slice({HUGE}) | list }}}}",
    f"{{{{ [[1]] | tojson(indent={HUGE}) }}}}",
    "{{ s | wordwrap(1, wrapstring=s) }}",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
    "{% block a %}{{ self.a() }}{% endblock %}",
    "{% set l = [1] %}{% do l.append(l) %}{{ l }}",
    "{% set l = [1] %}{% for _ in range(99) %}{% do l.extend(l) %}{% endfor %}.",
    *(
        DOUBLING.replace("START", start).replace("STEP", step) + "."
        for start, step in [("s", "ns.v ~ ns.v"), ("[1]", "ns.v + ns.v"), ("3", "ns.v * ns.v")]
    ),
]
# These use up their budget in many small steps, each of which tracemalloc makes slow.
SLOW_RUNAWAYS = [
    "{% macro m(k) %}{{ m(k - 1) ~ m(k - 1) if k }}{% endmacro %}{{ m(50) }}",
    *(
        f"{VAST}{{{{ {use} }}}}"
        for use in ("ns.v", "ns", "ns.v | tojson", "ns.v == ns.v[0]", "ns.v | sort", "'%s' % ns.v")
    ),
]


@pytest.mark.parametrize(
    "body",
    [*RUNAWAYS, *(pytest.param(each, marks=pytest.mark.slow) for each in SLOW_RUNAWAYS)],
    ids=lambda body: body[-50:],
)
@pytest.mark.parametrize("source", [jinja, lambda body: taking(body, s="string")])
def test_runaway_work_is_refused_before_it_takes_memory(source, body):
    tracemalloc.start()
    try:
        with pytest.raises((LimitExceeded, InvalidArguments), match=r"limit|nested|an indent"):
            rendered(source(body), {"s": "x\n" * 50_000})
        assert tracemalloc.get_traced_memory()[1] < 100_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "expression",
    [
        "x.__class__",
        "x['__class__']",
        "x.a.__class__.__mro__",
        "x.items.__self__",
        "'{0.__class__}'.format(x)",
        "'{0[a].__class__}'.format(x)",
        "'{a.__class__}'.format_map(x)",
        "[x] | map(attribute='__class__') | list",
        "[x] | map('attr', '__class__') | list",
        "[x] | join(attribute='__class__')",
        "[x] | groupby('__class__')",
        "[x] | sum(attribute='__hash__')",
        "(x | tojson).__class__",
        "range(1).__class__",
        "namespace().__init__",
        "cycler(1).next.call",
        "self.__init__",
        "lipsum.__globals__",
    ],
)
def test_python_objects_are_out_of_reach(expression):
    text = ""
    with suppress(BrokenFile, InvalidArguments):
        text = rendered(jinja(f"[{{{{ {expression} }}}}]"), {"x": {"a": "b"}}).text
    assert [
        word for word in ("class", "built-in", "function", "method", " at 0x") if word in text
    ] == []


@pytest.mark.parametrize(
    "change", ["x.l.append(1)", "x.l.sort()", "x.update(a=1)", "x.pop('l')", "d.append(1)"]
)
def test_a_callers_value_and_a_default_are_never_changed(change):
    source = (
        "---\ntemplate: jinja\narguments: [{name: d, type: list, default: [0]}]\n---\n"
        "{% include '_p.md' %}{{ x }}{{ d }}"
    )
    given = {"x": {"l": [2, 1]}}
    before = copy.deepcopy(given)
    prompt = compiled(source, {"_p.md": f"{{% do {change} %}}"})
    texts = {rendered_again(prompt, given) for _ in range(2)}
    assert given == before
    assert len(texts) == 1
    assert texts != {"{'l': [2, 1]}[0]"}


def rendered_again(prompt, given):
    return prompt.render(given, Budget(Limits())).text


@pytest.mark.parametrize(
    ("body", "level"),
    [
        ("{% for a in l %}{{ a | upper }}{{ loop.last }}{% endfor %}{{ [1, 2] }}", 1),
        ("{{ l[1:] }}", 3),
        ("{{ l | first }}", 3),
        ("{{ l | join(attribute='a') }}", 3),
        ("{{ l is defined }}", 3),
        ("{{ [l] }}", 3),
        ("{% for a, b in l %}{% endfor %}.", 3),
        ("{% for a in l if a %}{% endfor %}.", 3),
        ("{% for a in l %}{{ loop.previtem }}{% endfor %}", 3),
        ("{% include '_set.md' %}.", 3),
    ],
)
def test_what_an_older_replica_cannot_compile_raises_the_level(body, level):
    assert compiled(taking(body, l="list"), {"_set.md": "{% set a = 1 %}"}).level == level
