"""JavaScript gives Python's text, errors and charges, or says that it needs the server."""

import os
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from tests.differential import values
from tests.differential.both import Case
from tests.differential.grammar import FILES, Grammar
from tests.prompt import test_jinja_dialect, test_template_safety
from tests.prompt.compiling import compiled, jinja, taking
from tests.support import ROOT
from wsserver import Limits
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.features import KNOWN, needed_by
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.problems import BrokenFile
from wsserver.sources.folder import Folder

# For a longer run, set these.
SEED = int(os.environ.get("TEMPLATES_SEED", "1"))
COUNT = int(os.environ.get("TEMPLATES_COUNT", "1000"))
CALLS_FOR_EACH = 2
MOST_REFUSED = 0.03
FEWEST_RENDERED = 0.6


def generated(random):
    grammars = [Grammar(random, is_jinja, is_full) for is_jinja in (0, 1) for is_full in (0, 1)]
    texts = [each.any_file() for each in random.choices(grammars, (2, 3, 1, 4), k=COUNT)]
    texts += (text for each in grammars[1::2] for text in each.file_for_each_operation())
    read = reader_of({path: File(path, text.encode()) for path, text in FILES.items()})
    for text in texts:
        # A few are blank, or loop over what is declared as text.
        with suppress(BrokenFile):
            prompt = compile_prompt("p", File("p.md", text.encode()), read, Limits())
            for _ in range(CALLS_FOR_EACH):
                yield Case(prompt, values.arguments(random), values.limits(random))


def test_generated_templates(both):
    cases = [*generated(Random(SEED))]
    assert len(cases) > COUNT * CALLS_FOR_EACH
    assert all(both.can_run(case.prompt) for case in cases)
    compared = both.agreeing(cases)
    outcomes = Counter(
        each.javascript.get("needsServer") or each.javascript.get("error", "text")
        for each in compared
    )
    print(outcomes)
    assert sum(each.is_refused for each in compared) < MOST_REFUSED * len(cases)
    assert outcomes["text"] > FEWEST_RENDERED * len(cases)
    assert outcomes["InvalidArguments"]
    assert outcomes["LimitExceeded"]
    # So that no feature is claimed without proof. test_arguments.py has every type.
    proven = set().union(*(needed_by(c.case.prompt.program) for c in compared if c.is_rendered))
    assert {each for each in both.features - proven if not each.startswith("type:")} == set()


def test_the_starter_prompts_need_no_server(both):
    assert both.features <= KNOWN
    prompts = Folder(ROOT / "prompts", Limits()).load().prompts.values()
    assert prompts
    assert [each.name for each in prompts if not both.can_run(each)] == []


def test_each_construct_of_jinja_renders(both):
    [table] = test_jinja_dialect.test_each_construct_gives_jinjas_text.pytestmark
    prompts = [compiled(jinja(each), test_jinja_dialect.FILES) for each in table.args[1]]
    cases = [Case(each, test_jinja_dialect.DATA) for each in prompts if both.can_run(each)]
    assert len(cases) > 20
    assert all(each.is_rendered for each in both.agreeing(cases))


@pytest.mark.parametrize("source", [jinja, lambda body: taking(body, s="string")])
def test_runaway_work_is_refused_in_a_small_heap(both, source):
    bodies = [
        *test_template_safety.RUNAWAYS,
        *test_template_safety.SLOW_RUNAWAYS,
        "{% for _ in range(30000) %}{{ s }}{% endfor %}",
        "{% for _ in range(3000) %}{{ s }}{% endfor %}",
        "{% set all %}{% for _ in range(3000) %}{{ s }}{% endfor %}{% endset %}.",
    ]
    prompts = filter(both.can_run, (compiled(source(body)) for body in bodies))
    cases = [Case(each, {"s": "x\n" * 50_000}, {"max_loop_steps": 40_000}) for each in prompts]
    assert not any(each.is_rendered for each in both.agreeing(cases))


def test_a_constant_list_is_new_each_time(both):
    prompt = compiled(jinja("{% set all = [1] %}{% do all.append(2) %}{{ all }}"))
    assert all(each.is_rendered for each in both.agreeing([Case(prompt, {})] * 2))


def test_splitting_what_is_absent_leaves_it_absent(both):
    prompt = compiled(taking("{{ s.split(',')[0] | default('none') }}", s="string"))
    [compared] = both.agreeing([Case(prompt, {})])
    assert compared.is_rendered


def test_a_zero_that_is_given_for_a_string_is_not_trimmed(both):
    prompt = compiled(taking("\n{{ s }}\n\n\nrest{% if s %}.{% endif %}", s="string"))
    [compared] = both.agreeing([Case(prompt, {"s": 0})])
    assert compared.javascript["messages"][0]["content"] == "0\n\n\nrest"


def test_long_output_pays_for_its_escapes(both):
    prompt = compiled("{{ s }}")
    texts = [unit * count for unit in ("\x01", "😀") for count in (300_000, 600_000)]
    assert all(each.is_rendered for each in both.agreeing([Case(prompt, {"s": s}) for s in texts]))


def test_no_character_depends_on_the_version_of_unicode(both):
    around_sigma = "('aΣ' ~ c ~ ' ' ~ c ~ 'Σ aΣ' ~ c ~ 'a') | lower"
    uses = ("[c]", "c | upper ~ c | lower", "c | capitalize", around_sigma)
    prompts = [compiled(jinja(f"{{% for c in s %}}{{{{ {use} }}}}{{% endfor %}}")) for use in uses]
    # A character that is refused hides the others in its text, so a longer run takes each alone.
    blocks, size = [(0, 0x3400), (0xA400, 0xAC00), (0xFB00, 0x10000), (0x1F000, 0x1FB00)], 8
    if "TEMPLATES_COUNT" in os.environ:
        blocks, size = [(0, 0xD800), (0xE000, 0x20000)], 1
    starts = [at for start, end in blocks for at in range(start, end, size)]
    texts = ["".join(map(chr, range(at, at + size))) for at in starts]
    compared = both.agreeing([Case(each, {"s": s}) for each in prompts for s in texts])
    assert sum(each.is_rendered for each in compared) > len(compared) / 4
