"""What is read from `tests` and `defaultTest`, and the digests and titles that cases get."""

import json

import pytest

from tests.evaluation.cases import with_tests
from tests.prompt.compiling import compiled
from tests.support import write, wsserver
from wsserver import Limits
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.reading import FIRST_READING

USUAL = """---
arguments: [q, {name: l, type: list, required: false}]
tests:
  - vars:
      q: |
        Two
        lines
      l: [b, a]
    assert:
      - {type: not-contains-any, value: "a, b"}
      - {type: is-json, value: {type: object, required: [a]}}
      - {type: latency, threshold: 500}
  - {provider: echo, vars: {q: 5}, assert: [{type: equals, value: "<{{ q }}>"}]}
  - {vars: {q: "file://doc.txt"}, assert: [{type: llm-rubric, value: Kind}]}
  - c.csv
---
{{ q }}{{ l }}"""
USUAL_FILES = {"doc.txt": "Text\n", "c.csv": "q,__expected\nx,icontains: X\n"}
# Release 2 read a.py, b.txt and c.csv, and none of the others.
ODD = """---
tests:
  - vars: {q: "file://a.py", r: "file://b.txt"}
  - {threshold: 1, vars: {q: "file://d.txt"}}
  - assert: [{type: contains, value: "file://e.txt"}]
  - c.csv
---
{{ q }}"""
ODD_FILES = dict.fromkeys(("a.py", "b.txt", "d.txt", "e.txt", "f.txt"), "x")
ODD_FILES["c.csv"] = "q\nfile://f.txt\n"


def cases_of(tests, files=None, body="{{ q }}", **more):
    return compiled(with_tests(tests, body, **more), files).suite.cases


def test_a_case_that_uses_nothing_new_keeps_the_digest_that_stores_hold():
    assert [each.digest for each in compiled(USUAL, USUAL_FILES).suite.cases] == [
        "16d10ea96618ef25",
        "7872557aed902615",
        "72c5f086a1be8fd3",
        "4194d26167f9b345",
    ]


def test_a_stored_version_keeps_its_files_and_its_digest():
    stored = {path: File(path, ODD_FILES[path].encode()) for path in ("a.py", "b.txt", "c.csv")}
    source = File("p.md", ODD.encode())
    prompt = compile_prompt("p", source, reader_of(stored), Limits(), FIRST_READING)
    assert prompt.dependencies == stored
    assert prompt.digest == "26f53330d5833ba2074380338b78ac3c1fa63f07bb9acf39d77230e338dec69d"
    assert all(case.problem for case in prompt.suite.cases)


def test_whatever_can_change_a_verdict_changes_the_digest():
    rubric = {"type": "llm-rubric", "value": "Kind"}
    changes = [{}, {"threshold": 0.5}, {"tool_results": {"a": "b"}}, {"tool_results": {"a": "c"}}]
    changes += [{"vars": {"q": text}} for text in ("x", "x\n\n")]
    judged = [{"provider": "a"}, {"provider": {"id": "a", "config": {"seed": 1}}}]
    changes += [{"assert": [rubric | each]} for each in ({"weight": 0}, {"threshold": 1}, *judged)]
    cases = cases_of([{"assert": [rubric]} | each for each in changes])
    assert len({each.digest for each in cases}) == len(changes)


def test_cases_that_differ_have_titles_that_differ_in_any_order():
    start = "I ordered a kettle three weeks ago, and it has still not come. "
    written = [{"vars": {"q": start + end}} for end in ("Refund it.", "Where is it?")]
    written += [{"description": "Same", "assert": [{"type": "equals", "value": v}]} for v in "ab"]
    titles = [each.title for each in cases_of(written)]
    assert len(set(titles)) == 4
    assert titles[1].endswith("[Where is it?]")
    assert [each.title for each in cases_of(written[::-1])] == titles[::-1]


def test_the_defaults_of_the_front_matter_and_of_a_file_both_apply():
    def default(word):
        return {"vars": {"q": word, word: 1}, "assert": [{"type": "contains", "value": word}]}

    alone = {"options": {"disableDefaultAsserts": True}}
    files = {"c.json": json.dumps({"defaultTest": default("b"), "tests": [default("c"), alone]})}
    files["d.json"] = json.dumps(default("a"))
    cases = cases_of(["c.json", {}], files, defaultTest="file://d.json")
    assert [[each.value for each in case.assertions] for case in cases] == [[*"abc"], [], ["a"]]
    assert [case.arguments["q"] for case in cases] == ["c", "b", "a"]


async def test_another_tools_file_has_defaults_too(tmp_path):
    front = ["defaultTest:", "  assert: [{type: contains, value: No}]", "mode: agent", "tests:"]
    write(tmp_path, {"a.prompt.md": "\n".join(["---", *front, "  - provider: echo", "---", "Yes"])})
    done = await wsserver("test", tmp_path)
    assert 'expected contains "No"' in done.stdout
    assert "a.prompt.md:6\n" in done.stdout


@pytest.mark.parametrize(("body", "count"), [("{{ q }}", 2), ("{{ q | join }}", 1)])
def test_a_list_makes_a_case_of_each_text_unless_the_prompt_takes_a_list(body, count):
    assert len(cases_of([{"vars": {"q": ["a", "b"]}}], body=body, template="jinja")) == count


def test_a_heading_names_an_argument_in_any_letter_case():
    table = "FIRST NAME,Wanted,__EXPECTED,__expected1\nAda,A,equals: {{Wanted}},{{ wanted }}\n"
    [case] = cases_of("c.csv", {"c.csv": table}, "{{ first_name }}")
    assert case.arguments == {"first_name": "Ada", "Wanted": "A"}
    assert [each.value for each in case.assertions] == ["A", "A"]


BILLION = "".join(f"  - &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))
LOOPS = "{% for a in l %}" * 5 + "{% endfor %}" * 5


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (f"- metadata:\n  - &a0 x\n{BILLION}", "aliases repeat too much"),
        (json.dumps([{"vars": {name: [*"abcd"] for name in "qrstuvw"}}]), "more than 1,000"),
        (json.dumps([{"vars": {"l": [1] * 99, "q": LOOPS.replace("a in", "b in")}}]), "loop steps"),
        (json.dumps([{"vars": {"q": "{{ q }}" * 100_000}}]), "too large"),
        (
            json.dumps({"defaultTest": {"vars": {"q": "x" * 10**5}}, "tests": [{}] * 999}),
            "too much",
        ),
    ],
    ids=["aliases", "lists", "loops", "itself", "defaults"],
)
def test_a_small_file_cannot_grow_without_bound(written, words):
    assert words in cases_of("c.yaml", {"c.yaml": written})[-1].problem.message
