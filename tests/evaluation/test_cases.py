"""How cases are read, checked and judged."""

import json
import re
from xml.etree import ElementTree

import pytest

from tests.evaluation.cases import echo, with_tests
from tests.evaluation.streaming import last_text
from tests.prompt.compiling import compiled
from tests.support import write, wsserver
from tests.timing import seconds
from wsserver import Limits
from wsserver.evaluation import matcher
from wsserver.evaluation.case_run import problems_of_cases

SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"pattern": "^x"}}}
# An assertion, a text that it holds for, and one that it does not.
ASSERTIONS = [
    ({"type": "equals", "value": "Hi"}, "Hi", "Hi "),
    ({"type": "equals", "value": {"a": 1}}, '{"a": 1}', '{"a": 2}'),
    ({"type": "equals", "value": {"a": [1]}}, '{"a": [1.0]}', '{"a": [true]}'),
    ({"type": "contains", "value": "{% raw %}{{ q }}{% endraw %}"}, "a {{ q }}", "a"),
    ({"type": "regex", "value": "/api/"}, "/api/a", "api"),
    ({"type": "contains", "value": "b"}, "abc", "aBc"),
    ({"type": "contains", "value": "{{ q }}"}, "abc", None),
    ({"type": "icontains", "value": "B"}, "abc", "ac"),
    ({"type": "contains-any", "value": ["x", 3.1]}, "3.1", "abc"),
    ({"type": "contains-all", "value": "a, c"}, "abc", "ab"),
    ({"type": "contains-any", "value": '"a, b", "c"'}, "a, b", "ab"),
    ({"type": "contains", "value": "\n"}, "a\nb", "ab"),
    ({"type": "starts-with", "value": "a"}, "abc", "bac"),
    ({"type": "regex", "value": "b+c"}, "abbcd", "acb"),
    ({"type": "is-json"}, "[1]", "```json\n[1]\n```"),
    ({"type": "is-json", "value": SCHEMA}, '{"a": "x"}', '{"a": "y"}'),
]


async def test_each_type_and_its_negation(judge, provider):
    cases, expected = [], []
    for assertion, holding, failing in ASSERTIONS:
        negated = assertion | {"type": f"not-{assertion['type']}"}
        cases += [echo(holding, assertion), echo(holding, negated)]
        cases += [echo(failing, assertion), echo(failing, negated)] if failing else []
        expected += ["passed", "failed", *(["failed", "passed"] if failing else [])]
    assert [each["status"] for each in await judge(with_tests(cases))] == expected
    assert provider.bodies == []


async def test_latency_and_repeats_ask_the_model_each_time(judge, provider):
    cases = [
        {"vars": {"q": "x"}, "assert": [{"type": "latency", "threshold": limit}]}
        for limit in (100_000, 0)
    ]
    outcomes = await judge(with_tests(cases), repeat=2)
    assert [(each["attempt"], each["status"]) for each in outcomes] == [
        *((1, "passed"), (2, "passed")),
        *((1, "failed"), (2, "failed")),
    ]
    assert len(provider.bodies) == 4


@pytest.mark.parametrize(
    ("said", "plain", "negated"),
    [
        ('Well: {"reason": "It has a } in it", "pass": true}', "passed", "failed"),
        ('```json\n{"pass": false, "reason": "Rude"}\n```', "failed", "passed"),
        ('{"reason": "Fine"}', "error", "error"),
        ('{"pass": "false"}', "failed", "passed"),
        ('{"pass": "partly"}', "error", "error"),
        ("{'pass': True, 'reason': 'Warm',}", "passed", "failed"),
        ('{"pass": true, "reason": "Warm"}\nI hope that helps.', "passed", "failed"),
        ('{"reason": "<one sentence>", "pass": true} It is rude.', "error", "error"),
        ('{"pass": true, "reason": "It is', "error", "error"),
        ('{"score": 0.1}', "error", "error"),
        ('{"score": 8}', "error", "error"),
        ('{"score": 1}', "passed", "failed"),
        ('<thinking>Or {"pass": true}. No.</thinking>It is rude.', "error", "error"),
        ('{"pass": true} Correction: it does not meet the rubric.', "error", "error"),
        ('Verdict: FAIL\n{"score": 1}', "error", "error"),
        ('If it were kind, I would say {"pass": true}. It is not.', "error", "error"),
        ('{"pass": true} or {"pass": false}', "error", "error"),
        (
            '{"pass": true}\nRather: {"pass": false, "reason": "it said "go" to me"}',
            "error",
            "error",
        ),
        ('{"pass": false, "reason": "Rude"\n{"pass": true}', "error", "error"),
        ('{"score": 1}\n{"score": 0, "reason": "Rud', "error", "error"),
        ('<think>Or {"pass": true}</think>I cannot tell.', "error", "error"),
        ('<think>Or {"pass": true}</think>{"pass": false}', "failed", "passed"),
        ('The format is {"pass": true, "reason": "..."}. It is rude.', "error", "error"),
        ('{"pass": false, "pass": true}', "error", "error"),
        (500, "error", "error"),
    ],
)
async def test_a_judge_that_gives_no_verdict_passes_nothing(judge, provider, said, plain, negated):
    provider.answer = lambda body: said
    cases = [
        echo("Hello", {"type": kind, "value": "Kind"}) for kind in ("llm-rubric", "not-llm-rubric")
    ]
    assert [each["status"] for each in await judge(with_tests(cases))] == [plain, negated]
    assert "Rubric: Kind" in last_text(provider.bodies[0])


async def test_no_pattern_hangs_and_no_schema_is_fetched(judge, provider, monkeypatch):
    monkeypatch.setattr(matcher, "MATCH_SECONDS", seconds(1.5))
    slow, text = "(a+)+$", "a" * 60 + "!"
    address = provider.environment["ANTHROPIC_BASE_URL"] + "/v1/messages"
    outcomes = await judge(
        with_tests(
            [
                echo(text, {"type": "not-regex", "value": slow}),
                echo(f'"{text}"', {"type": "is-json", "value": {"pattern": slow}}),
                echo("1", {"type": "is-json", "value": {"$ref": address}}),
                echo("1", {"type": "not-is-json", "value": {"type": "nmber"}}),
                echo("a", {"type": "regex", "value": "a"}),
            ]
        )
    )
    assert [each["status"] for each in outcomes] == [*["error"] * 4, "passed"]
    assert "was stopped" in outcomes[0]["reasons"][0]
    assert "Unresolvable" in outcomes[2]["reasons"][0]


async def test_an_answer_that_was_cut_short_is_an_error_unless_only_that_is_asked(judge, provider):
    async def cut():
        yield "Well"
        yield {"openai": "length"}

    provider.answer = lambda body: cut()
    is_cut, is_kind = (
        {"type": "finish-reason", "value": "length"},
        {"type": "not-contains", "value": "z"},
    )
    asked = [[], [is_kind], [is_cut, is_kind], [is_cut], [is_cut | {"value": "stop"}]]
    source = with_tests([{"vars": {"q": "x"}, "assert": each} for each in asked])
    assert [each["status"] for each in await judge(source)] == ["error"] * 5
    own = source.replace("tests:", "config: {max_tokens: 5}\ntests:")
    outcomes = await judge(own)
    assert [each["status"] for each in outcomes] == [*["error"] * 3, "passed", "failed"]
    paid = outcomes[0]
    assert (paid["answer"], paid["stop"], paid["outputTokens"]) == ("Well", "length", 7)


@pytest.mark.parametrize(
    ("text", "stop", "words"),
    [("Well", "content_filter", "stopped with 'content_filter'"), (" ", "stop", "empty answer")],
)
async def test_what_is_no_answer_is_no_pass(judge, provider, text, stop, words):
    async def answer():
        yield text
        yield {"openai": stop}

    provider.answer = lambda body: answer()
    case = {"vars": {"q": "x"}, "assert": [{"type": "not-contains", "value": "guarantee"}]}
    [outcome] = await judge(with_tests([case]))
    assert outcome["status"] == "error"
    assert words in outcome["reasons"][0]


@pytest.mark.parametrize(
    ("tests", "words"),
    [
        ("cases.jsonl", "YAML, JSON or CSV"),
        ("{first: {vars: {q: x}}}", "cannot have 'first'"),
        ("[{vars: {q: x}}]\ndefault_test: {assert: []}", "'default_test' is not read"),
        ("\ndefaultTest: {assert: []}", "beside a 'tests'"),
        ("[{vars: {q: x}}]\ndefaultTest: {asert: []}", "did you mean 'assert'"),
        ("short.csv", "fewer cells"),
        ("|\n  - assert: []", "only text"),
    ],
)
async def test_assertions_that_would_be_lost_are_an_error(judge, tests, words):
    [outcome] = await judge(with_tests(tests), {"short.csv": "q,__expected\nx\n"})
    assert outcome["status"] == "error"
    assert words in outcome["reasons"][0]


@pytest.mark.parametrize(
    ("path", "variable", "body"),
    [
        ("a.md", "input", "$ARGUMENTS"),
        ("a.prompt.md", "q", "${input:q}"),
        ("a.prompty", "q", "user:\n{{ q }}"),
    ],
)
async def test_other_tools_files_have_cases_too(tmp_path, path, variable, body):
    case = "  - {provider: echo, vars: {NAME: 3.10}, assert: [{type: equals, value: %s}]}"
    case = case.replace("NAME", variable)
    front = ["description: D", "tests:", case % "3.10", case % "No", "  - more.csv", "mode: agent"]
    front += ["inputs: {q: {type: string}}"]
    more = f"{variable},__provider,__expected\nx,echo,x\n"
    write(tmp_path, {path: "\n".join(["---", *front, "---", body]), "more.csv": more})
    done = await wsserver("test", tmp_path)
    assert done.stdout.endswith("2 passed, 1 failed, 0 errors\n")
    assert f"{path}:5\n" in done.stdout


async def test_a_skill_finds_the_cases_beside_it(tmp_path):
    files = {"s/SKILL.md": "---\ntests: c.yaml\n---\nHi", "s/c.yaml": "- provider: echo"}
    assert "1 passed" in (await wsserver("test", write(tmp_path, files))).stdout


@pytest.mark.parametrize("rest", ["", "]\ntests:\n  - provider: echo"], ids=["unclosed", "twice"])
async def test_cases_that_are_not_yaml_fail_in_another_tools_file(tmp_path, rest):
    write(tmp_path, {"a.md": f"---\ntests:\n  - assert: [{{type: is-json}}{rest}\n---\n$ARGUMENTS"})
    done = await wsserver("test", tmp_path)
    assert (done.returncode, "YAML is invalid" in done.stdout) == (1, True)


async def test_a_run_that_does_not_finish_leaves_a_report_that_says_so(tmp_path):
    report = tmp_path / "junit.xml"
    assert (await wsserver("test", tmp_path / "absent", "--junit", report)).returncode
    assert ElementTree.parse(report).find(".//error").get("message") == "The run did not finish"


async def test_a_model_that_is_not_listed_is_not_tested_on_the_other_providers(provider, tmp_path):
    config = {"openai": {"model": "gpt-typo"}, "anthropic": {"model": "b"}}
    write(tmp_path / "p", {"a.md": with_tests([{"vars": {"q": "x"}}], config=config)})
    command = "test", tmp_path / "p", "--model", "anthropic:b"
    assert (await wsserver(*command)).returncode == 0
    done = await wsserver(*command, "--model", "openai:a")
    assert (done.returncode, "names openai:gpt-typo" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    "config",
    [
        "{extra_body: {model: gpt-5.4}}",
        "{model: gpt-4.1, openai: {model: gpt-5.4}}",
        "{model: gpt-4.1, openai: {extra_body: {model: gpt-5.4}}}",
    ],
)
async def test_the_model_that_is_tested_is_the_one_in_a_request(provider, tmp_path, config):
    own = with_tests([{"vars": {"q": "x"}}]).replace("tests:", f"config: {config}\ntests:")
    command = "test", write(tmp_path / "p", {"a.md": own}), "--model", "openai:gpt-4.1"
    done = await wsserver(*command)
    assert done.returncode == 1
    assert re.search(r"names \S*gpt-5.4, which is not listed", done.stderr)
    await wsserver(*command, "--model", "openai:gpt-5.4")
    assert [body["model"] for body in provider.bodies] == ["gpt-5.4"]


async def test_the_command_says_what_it_passes_over(provider, tmp_path):
    own = with_tests([{"vars": {"q": "x"}}]).replace("tests:", "config: {model: big}\ntests:")
    write(tmp_path / "p", {"a.md": own, "b.md": with_tests("cases.yam")})
    done = await wsserver("test", tmp_path / "p", "--model", "openai:a")
    assert (done.returncode, "cannot read 'cases.yam'" in done.stdout) == (1, True)
    assert "config names big, which is not among the listed models" in done.stdout


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (echo("x", {"type": "not-contains", "value": "{{ qq }}"}), "not one of the case's vars"),
        (echo("x", {"type": "not-contains", "value": "{{ q | urlencode }}"}), "differently"),
        (echo("x", {"type": "not-regex", "value": "/X/i"}), "no /slashes/"),
        (echo("x", {"type": "not-regex", "value": "\bx\b"}), "single quotes"),
        (echo("x", {"type": "not-contains-any", "value": ["file://a.txt"]}), "cannot read 'a.txt'"),
        (echo("x", {"type": "not-contains-any", "value": '"x" y, z'}), "as a list"),
        (echo("x", {"type": "not-contains", "value": "x\n"}), "ends with a line break"),
        (echo("", {"type": "contains", "value": "{{ q }}"}), "would look for nothing"),
        ({"vars": {"q": "x"}, "assert": None}, "'assert' is empty"),
        (echo("x", {"type": "icontain", "value": "x"}), "did you mean 'icontains'"),
        (echo("x", {"type": "not-javascript", "value": "x"}), "type: expression"),
        (echo("x", {"type": "contains"}), "needs text"),
        (echo("x", {"type": "contains-all", "value": []}), "needs a list"),
        (echo("x", {"type": "regex", "value": "("}), "cannot read"),
        (echo("x", {"type": "latency"}), "needs a 'threshold'"),
        (
            echo("x", {"type": "contains", "value": "x", "transform": "f"}),
            "cannot have 'transform'",
        ),
        ({"vars": {"q": "x"}, "asert": []}, "did you mean 'assert'"),
        ({"vars": {"q": "x"}, "provider": "openai:a"}, "can only be 'echo'"),
        ({"vars": {"q": "x", "C": {}}}, "no argument 'C'"),
        ({"vars": {"q": "x", "c": {"nmae": "x"}}}, "prints c.name"),
        ({"vars": {}}, "Missing required argument: q"),
        ("absent.csv", "cannot read 'absent.csv'"),
        ("file://../outside.yaml", "outside"),
    ],
)
async def test_a_faulty_case_is_an_error_and_is_found_with_no_model(judge, provider, case, words):
    arguments = "arguments: [q, {name: c, type: object, required: false}]\ntests:"
    source = with_tests([case], "{{ q }}{{ c.name }}").replace("tests:", arguments)
    [outcome] = await judge(source)
    assert (outcome["status"], provider.bodies) == ("error", [])
    [problem] = problems_of_cases(compiled(source), Limits())
    assert words in outcome["reasons"][0]
    assert words in problem.message


async def test_a_name_in_another_letter_case_is_named_beside_the_one_that_is_missing(judge):
    [outcome] = await judge(with_tests([{"vars": {"Question": "x"}}], "{{ question }}"))
    assert outcome["reasons"] == [
        "Missing required argument: question",
        "the prompt has no argument 'Question'; did you mean 'question'?",
    ]


@pytest.mark.parametrize("tests", ["true", "see the wiki", "[unit, manual]", "{owner: qa}"])
def test_tests_of_another_shape_fail_and_the_prompt_is_served(tests):
    prompt = compiled(with_tests(tests))
    assert {case.problem.line for case in prompt.suite.cases} == {3}


def test_a_number_that_loses_digits_is_warned_of_and_a_list_argument_is_one_value():
    source = (
        "---\narguments: [q, {name: l, type: list}, doc]\n"
        "tests: [{vars: {q: 3.10, l: [a, b], doc: 'file://_doc.txt'}}]\n"
        "---\n{{ q }}{{ l }}{{ doc }}"
    )
    prompt = compiled(source, {"_doc.txt": "Text"})
    [case] = prompt.suite.cases
    assert case.arguments == {"q": "3.1", "l": ["a", "b"], "doc": "Text"}
    assert ["3.10 is read as the number 3.1" in each.message for each in prompt.warnings] == [True]
    assert [*prompt.dependencies] == ["_doc.txt"]


CSV = 'q,__expected,__expected1\n"a, b",icontains: A,not-is-json\nc,Answer: c,latency(500)\n'
YAML = """
- vars: {q: "a, b"}
  assert: [{type: icontains, value: A}, {type: not-is-json}]
- vars: {q: c}
  assert: [{type: equals, value: "Answer: c"}, {type: latency, threshold: 500}]
"""


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "Our cases,,\n\n" + CSV + ",,\n",
        "sep=;\nq; __Expected; __EXPECTED1\na, b; icontains: A; not-is-json\n"
        "c;Answer: c;latency(500)",
        "q\t__expected\t__expected1\t\na, b\ticontains:A\tnot-is-json\t\n"
        "c\tAnswer: c\tlatency(500)",
    ],
)
def test_a_csv_as_people_save_it_gives_the_cases_of_the_yaml(saved):
    table = compiled(with_tests("c.csv"), {"c.csv": saved})
    listed = compiled(with_tests("file://c.yaml"), {"c.yaml": YAML})
    assert table.warnings == listed.warnings == ()
    assert [each.digest for each in table.suite.cases] == [
        each.digest for each in listed.suite.cases
    ]
    assert table.digest != compiled(with_tests("c.csv"), {"c.csv": CSV + "d,,"}).digest


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ("q,__expected\na,similar(0.8): a", "unknown assertion type 'similar'"),
        ("q,__expected\na,is-sql", "unknown assertion type"),
        ("q,__expected\na, b,contains: a", "has no heading"),
        ("q,Expected\na,contains: a", "nothing is checked"),
        ("q,__expectd\na,a", "unknown column"),
        ('q,__expected\n"a,a', "invalid CSV"),
        ("q,__expected\n", "has no cases"),
    ],
)
def test_a_faulty_csv_names_its_cause(saved, words):
    [problem] = problems_of_cases(compiled(with_tests("c.csv"), {"c.csv": saved}), Limits())
    assert problem.file == "c.csv"
    assert words in problem.message


async def test_check_fails_on_a_faulty_case(tmp_path):
    write(tmp_path, {"a.md": with_tests([echo("x", {"type": "equal", "value": "x"})])})
    done = await wsserver("check", tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 prompt, 1 error, 0 warnings")


async def test_the_command_tells_a_failure_from_an_error(tmp_path, provider):
    provider.answer = lambda body: 429 if last_text(body) == "busy" else "No\x1b <b>"
    wants_yes = [{"type": "contains", "value": "Yes"}]
    cases = [{"description": q, "vars": {"q": q}, "assert": wants_yes} for q in ("refund", "busy")]
    folder = write(tmp_path / "p", {"a.md": with_tests(cases), "b.md": with_tests([echo("x")])})
    report = tmp_path / "out/junit.xml"
    done = await wsserver("test", folder, "--model", "anthropic:b", "--junit", report)
    assert done.returncode == 1
    assert '    expected contains "Yes"\n    | No\\x1b <b>\n' in done.stdout
    assert "anthropic:b is limiting calls" in done.stdout
    assert done.stdout.endswith("1 passed, 1 failed, 1 error\n")
    root = ElementTree.parse(report).getroot()
    assert root.attrib == {"tests": "3", "failures": "1", "errors": "1"}
    assert root.find(".//testcase[@name='refund']/failure").text.endswith("<b>")

    done = await wsserver("test", folder, "--only", "b", "--repeat", "2", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["passed"], len(found["prompts"][0]["outcomes"])) == (0, True, 2)
    for arguments, words in [
        (["--only", "c"], "No prompt c has cases"),
        ([], "No model is listed"),
    ]:
        done = await wsserver("test", folder, *arguments)
        assert (done.returncode, words in done.stdout + done.stderr) == (1, True)
