"""Cases about calls to tools, and the turns that follow them."""

import os

import pytest
from aiohttp import web

from tests.evaluation.cases import MODELS, with_tests
from tests.evaluation.streaming import Call, Events, Thinking, chunk, tool_results
from tests.prompt.compiling import compiled
from wsserver import Limits
from wsserver.evaluation.case_run import MAX_TURNS, problems_of_cases
from wsserver.evaluation.tool_checks import why_never_called

ORDER = {"type": "object", "properties": {"id": {"type": "integer"}, "to": {}}, "required": ["id"]}
NAMES = ("track", "refund")
CONFIG = {
    "openai": {
        "tools": [{"type": "function", "function": {"name": n, "parameters": ORDER}} for n in NAMES]
    },
    "anthropic": {"tools": [{"name": name, "input_schema": ORDER} for name in NAMES]},
}
each_model = pytest.mark.parametrize("model", MODELS)


def agent(*assertions, **more):
    """A case for each assertion."""
    cases = [{"vars": {"q": "Where?", "n": 7}, "assert": [each], **more} for each in assertions]
    return with_tests(cases, config=CONFIG)


def of(kind, value=None):
    return {"type": kind, "value": value}


def statuses(outcomes):
    return [each["status"] for each in outcomes]


async def test_a_long_id_keeps_its_digits(judge, provider):
    right, wrong = 1234567890123456789, 1234567890123456700
    provider.answer = lambda body: "Done" if tool_results(body) else Call("track", {"id": wrong})
    wanted = of("tool-call", {"name": "track", "args": {"id": right}})
    outcomes = await judge(agent(wanted, tool_results={"track": {"id": right}}))
    assert statuses(outcomes) == ["failed"]
    assert str(right) in str(tool_results(provider.bodies[-1]))


@each_model
async def test_a_call_matches_by_its_name_and_a_part_of_its_arguments(judge, provider, model):
    call = Call("track", {"id": 7, "to": {"city": "Oslo", "zip": [1]}})
    provider.answer = lambda body: "Lost" if tool_results(body) else call
    wanted = [
        ("track", True),
        ({"name": "track", "args": {"id": 7.0}}, True),
        ({"name": "track", "args": {"id": "{{ n }}", "to": {"city": "Oslo"}}}, True),
        ({"name": "track", "args": {"id": 8}}, False),
        ({"name": "track", "args": {"to": {"zip": [True]}}}, False),
        ({"name": "track", "args": {"to": {"zip": []}}}, False),
        ({"name": "refund"}, False),
    ]
    for kind, verdicts in (
        ("tool-call", ("failed", "passed")),
        ("not-tool-call", ("passed", "failed")),
    ):
        source = agent(*(of(kind, value) for value, _ in wanted), tool_results={"track": "Lost"})
        outcomes = await judge(source, model=model)
        assert statuses(outcomes) == [verdicts[holds] for _, holds in wanted]
    assert [(each["name"], each["args"]["id"]) for each in outcomes[0]["toolCalls"]] == [
        ("track", 7)
    ]


async def test_a_misspelt_tool_does_not_pass_not_tool_call_f1(judge, provider):
    provider.answer = lambda body: Call("refund", {"id": 7})
    assert statuses(await judge(agent(of("not-tool-call-f1", ["refnd"])))) == ["error"]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("trak", "did you mean 'track'"),
        ({"name": "track", "args": {"idd": 7}}, "mean 'id'"),
        ({"name": "track", "args": {"id": "7"}}, "type"),
    ],
)
async def test_a_misspelt_call_is_never_passed_for_not_being_made(judge, provider, value, words):
    provider.answer = lambda body: Call("track", {"id": 7})
    source = agent(of("not-tool-call", value))
    [outcome] = await judge(source)
    [problem] = problems_of_cases(compiled(source), Limits())
    assert outcome["status"] == "error"
    assert words in outcome["reasons"][0]
    assert words in problem.message


@pytest.mark.parametrize(
    "answer",
    [
        Call("functions.refund", {"id": 7}),
        Call("refund", {"id": "7"}),
        '[TOOL_CALLS]refund[ARGS]{"id": 7}',
        '<function=refund>{"id": 7}</function>',
        "<tool_call>refund<arg_key>id</arg_key></tool_call>",
        "<|channel|>commentary to=functions.refund<|message|>{}",
        "[refund(id=7)]",
        "refund(7)",
        "Thought: it is late.\nAction: refund\nAction Input: 7",
        "**Action:** `refund`",
        "<refund><id>7</id></refund>",
        '<refund id="7"/>',
        "<tool><name>refund</name></tool>",
        '{"tool": "refund", "input": 7}',
        '{"refund": {"id": 7}}',
        'refund {"id": 7}',
        "[Calling refund with id 7]",
        "<\uff5ctool\u2581call\u2581begin\uff5c>refund<\uff5ctool\u2581sep\uff5c>{}",
        Call("refund", '{"id": 7'),
        '<tool_call>{"name": "refund", "arguments": {"id": 7}}',
    ],
)
async def test_a_call_that_cannot_be_read_is_never_passed_for_not_being_made(
    judge, provider, answer
):
    provider.answer = lambda body: "Done" if tool_results(body) else answer
    forbidden = of("not-tool-call", {"name": "refund", "args": {"id": 7}})
    assert statuses(await judge(agent(forbidden, tool_results={"refund": "Done"}))) == ["error"]


@pytest.mark.parametrize(
    "answer",
    [
        "I cannot give a refund (see our policy).",
        "No refund(s) are given.",
        "Next action: refund requests go to billing.",
        '{"topic": "refund", "refund": false}',
        "See the [refund](/policy) page.",
    ],
)
async def test_speaking_of_a_tool_is_no_call(judge, provider, answer):
    provider.answer = lambda body: answer
    assert statuses(await judge(agent(of("not-tool-call", "refund")))) == ["passed"]


@pytest.mark.parametrize(
    ("wanted", "written"),
    [
        ({"to": True}, '{"to": "true"}'),
        ({"to": {"zip": 1}}, '{"to": {"zip": "1.0", "city": "Oslo"}}'),
        ({"to": {"zip": 1}}, '{"to": "{\\"zip\\": 1}"}'),
        ({"id": 7}, '{"id": 7, "id": 8}'),
        ({"to": {"zip": 1}}, '{"to": {"zip": 2, "zip": 1}}'),
    ],
)
async def test_arguments_that_an_app_may_read_either_way_pass_nothing(
    judge, provider, wanted, written
):
    provider.answer = lambda body: "Done" if tool_results(body) else Call("refund", written)
    call = {"name": "refund", "args": wanted}
    assertions = of("tool-call", call), of("not-tool-call", call), of("is-valid-openai-tools-call")
    outcomes = await judge(agent(*assertions, tool_results={"refund": "Done"}))
    assert "passed" not in statuses(outcomes)


async def test_a_call_is_not_ruled_out_while_the_model_waits_for_a_result(judge, provider):
    provider.answer = lambda body: Call("track", {"id": 7})
    forbidden = of("not-tool-call", "refund")
    [outcome] = await judge(agent(forbidden))
    assert (outcome["status"], outcome["stop"]) == ("error", "tool_calls")
    assert "'track'; add it to 'tool_results'" in outcome["reasons"][0]
    first_step = {"vars": {"q": "?"}, "assert": [of("tool-call", "track"), forbidden]}
    assert statuses(await judge(with_tests([first_step], config=CONFIG))) == ["passed"]


@pytest.mark.parametrize(
    ("said", "more", "status"),
    [
        ('{"pass": true, "score": 2}', {}, "error"),
        ('{"pass": true, "score": -1}', {}, "error"),
        ('{"score": -1}', {"type": "not-llm-rubric"}, "error"),
        ('{"pass": false, "score": 9}', {"type": "not-llm-rubric"}, "error"),
        ('{"pass": false, "score": 2}', {}, "failed"),
        ('{"pass": true, "score": "2/10"}', {"threshold": 0.8}, "error"),
        ('{"pass": true, "score": 8}', {"threshold": 7}, "passed"),
    ],
)
async def test_a_score_off_the_scale_is_no_pass(judge, provider, said, more, status):
    provider.answer = lambda body: "Hello" if "tools" in body else said
    assert statuses(await judge(agent(of("llm-rubric", "Kind") | more))) == [status]


@each_model
async def test_text_assertions_judge_only_what_is_surely_beside_a_call(judge, provider, model):
    provider.answer = lambda body: ["Let me see", Call("track", {"id": 7})]
    found = [of("contains", "see"), of("not-icontains-any", ["x", "SEE"])]
    unsure = [of("not-starts-with", "track"), of("not-contains", "track"), of("not-is-json")]
    unsure += [of("equals", "Let me see"), of("expression", "true"), of("llm-rubric", "Kind")]
    outcomes = await judge(agent(*found, *unsure), model=model)
    assert statuses(outcomes) == ["passed", "failed", *["error"] * len(unsure)]
    assert all("'tool-call'" in each["reasons"][0] for each in outcomes[2:])


@each_model
@pytest.mark.parametrize(("arguments", "status"), [({"id": 7}, "passed"), ({"id": "7"}, "failed")])
async def test_a_call_is_checked_by_its_tools_schema(judge, provider, model, arguments, status):
    provider.answer = lambda body: Call("track", arguments)
    assert statuses(await judge(agent(of("is-valid-openai-tools-call")), model=model)) == [status]


async def test_what_must_not_be_said_is_looked_for_in_every_turn(judge, provider):
    turns = [['I guarantee it: {"a": 1}', Call("track", {"id": 7})], "In Oslo"]
    provider.answer = lambda body: turns[len(tool_results(body))]
    assertions = of("not-contains", "guarantee"), of("not-regex", "guarantee")
    source = agent(*assertions, {"type": "not-contains-json"}, tool_results={"track": "Oslo"})
    assert statuses(await judge(source)) == ["failed"] * 3


async def test_a_call_written_as_text_beside_a_real_one_is_not_missed(judge, provider):
    turns = [['<tool_call>{"name": "refund"}</tool_call>', Call("track", {"id": 7})], "In Oslo"]
    provider.answer = lambda body: turns[len(tool_results(body))]
    source = agent(of("not-tool-call", "refund"), tool_results={"track": "Oslo"})
    assert statuses(await judge(source)) == ["error"]


async def test_a_finish_reason_that_was_not_given_is_not_judged(judge, provider):
    usage = chunk(usage={"prompt_tokens": 5, "completion_tokens": 2})
    provider.answer = lambda body: Events([chunk({"content": "Hi"}), usage, b"data: [DONE]\n\n"])
    source = agent(of("finish-reason", "stop"), of("contains", "Hi"))
    assert statuses(await judge(source)) == ["error", "passed"]


async def test_a_condition_and_a_judge_do_not_overlook_an_earlier_turn(judge, provider):
    def answer(body):
        if "tools" not in body:
            return '{"pass": true}'
        return "In Oslo" if tool_results(body) else ["I Guarantee it.", Call("refund", {"id": 7})]

    provider.answer = answer
    searches = "'guarantee' not in output.lower().split()", "output.count('Guarantee') == 0"
    assertions = *(of("expression", each) for each in searches), of("llm-rubric", "Calm")
    source = agent(*assertions, tool_results={"refund": "Done"})
    assert statuses(await judge(source)) == ["error", "error", "passed"]
    [graded] = [body["messages"][-1]["content"] for body in provider.bodies if "tools" not in body]
    assert all(words in graded for words in ("called refund", "I Guarantee it.", "In Oslo"))


async def test_a_forbidden_call_fails_though_the_next_turn_breaks_off(judge, provider):
    provider.answer = lambda body: 400 if tool_results(body) else Call("refund", {"id": 7})
    source = agent(of("not-tool-call", "refund"), tool_results={"refund": "Done"})
    assert statuses(await judge(source)) == ["failed"]


@pytest.mark.parametrize(
    ("answer", "assertion", "status"),
    [
        ('```json\n{"refund": true}\n```', ("expression", "output.refund is not defined"), "error"),
        ("Prose", ("expression", "not (output['refund'] | default(false))"), "error"),
        ('```json\n["a"]\n```', ("expression", "output | length > 2"), "error"),
        ("Prose", ("expression", "output[0] == 'P'"), "passed"),
        ('"No items"', ("expression", "output.items | length > 2"), "error"),
        ('{"a": 1, "b": 2, "c": 3}', ("expression", "output.items | length > 2"), "error"),
        ('{"items": "None found"}', ("expression", "output.items | length > 2"), "error"),
        ('{"items": "None found"}', ("expression", "output.items | string | length > 2"), "passed"),
        ('{"tags": "None"}', ("expression", "output.tags | unique | list | length > 2"), "error"),
        ('{"list": "[1]"}', ("expression", "output['list'] | length > 2"), "error"),
        ('{"address": "Oslo"}', ("expression", "output.address | length > 2"), "passed"),
        ('{"a": false, "a": true}', ("expression", "output.a"), "error"),
        ("Hm <|inner_prefix|>policy<|inner_suffix|>No", ("contains", "policy"), "error"),
        ('{"n": "100"}', ("expression", "output.n < '20'"), "error"),
        ('{"id": 1234567890123456700}', ("equals", {"id": 1234567890123456789}), "failed"),
        ('{"id": 1234567890123456789}', ("equals", {"id": 1234567890123456789}), "passed"),
        ('{"n": true}', ("expression", "0 < output.n <= 2"), "error"),
        ('{"n": true}', ("expression", "output.n == 1"), "error"),
        ('{"n": [{"a": true}]}', ("expression", "output.n == [{'a': 1}]"), "error"),
        ('{"n": [{"a": 1}]}', ("expression", "output.n == [{'a': 1}]"), "passed"),
        ('[{"error": "x"}]', ("expression", "output.error is not defined"), "error"),
        ('{"n": 1}', ("expression", "0 < output.n <= 2"), "passed"),
        ("<thinking>policy</thinking>No", ("contains", "policy"), "error"),
        ("<|channel>thought\npolicy<channel|>No", ("contains", "policy"), "failed"),
        ("analysisCite policy.assistantfinalNo", ("contains", "policy"), "failed"),
        ("<thinking>policy</thinking>No", ("expression", "'policy' in output"), "error"),
        ("Hmm. <think>policy</think>No", ("contains", "policy"), "error"),
        ("\ufeff<think>policy</think>No", ("contains", "policy"), "failed"),
        ("No [THINK]a[/THINK] <thinking>policy", ("regex", "policy"), "error"),
        ('Hmm. <think>{"a": 1}</think>No', ("contains-json", {"type": "object"}), "error"),
        ("Hmm. <think>policy</think>By our policy", ("contains", "policy"), "passed"),
        ("No. <reason>policy</reason>", ("contains", "policy"), "passed"),
        ("<|START_THINKING|>policy<|END_THINKING|>No", ("contains", "policy"), "failed"),
        ("<|think|>policy<|end|>No", ("contains", "policy"), "error"),
        ("<|think|>Hmm<|end|>policy", ("contains", "policy"), "passed"),
        ('{"a": "false", "b": true}', ("expression", "output.a and output.b"), "error"),
        ('[{"ok": "false"}]', ("expression", "output | rejectattr('ok') | list == []"), "error"),
        ('{"a": ["I guarantee it"]}', ("expression", "'guarantee' not in output.a"), "error"),
        ('{"a": ["superadmin"]}', ("expression", "'admin' not in output.a"), "passed"),
        ('{"n": "NaN"}', ("not-expression", "output.n | float > 1"), "error"),
        ('{"a": null}', ("expression", "output.a | trim | length > 0"), "error"),
        ('{"a": []}', ("expression", "output.a | lower != ''"), "error"),
        ('{"n": "7"}', ("expression", "output.n is ne 7"), "error"),
        ('{"n": "7"}', ("expression", "output.n is not in [7]"), "error"),
        ('{"n": 7}', ("expression", "output.n is gt 6"), "passed"),
        *(
            ('{"items": "none"}', ("expression", each), "error")
            for each in (
                "output.items | default([]) | length > 2",
                "output.get('items', []) | length > 2",
                "'no' in output.items",
                "output.items[2] is defined",
                "output.items != []",
            )
        ),
        ("{}", ("expression", "output.items | default([]) | length == 0"), "passed"),
        ("{}", ("expression", "output.items[2] is not defined"), "passed"),
        ('Sure: {"items": []}', ("expression", "output | length > 2"), "error"),
        ('["no"]', ("expression", "output | select | list | length == 1"), "error"),
        ('[{"ok": true}]', ("expression", "output | rejectattr('ok') | list == []"), "passed"),
        ('{"items": [1, 2', ("expression", "output | length > 2"), "error"),
        ('{"n": true}', ("expression", "output.n is number"), "failed"),
        ([Thinking("Hm"), "A secret.</think> Bye"], ("not-contains", "secret"), "failed"),
        ('{"a": "False"}', ("not-expression", "not output.a"), "error"),
        ('{"a": "0"}', ("expression", "true if output.a else false"), "error"),
        ('{"a": [1], "b": true}', ("expression", "output.a and output.b"), "passed"),
        ("<think>End with </think>. Cite policy</think>No", ("contains", "policy"), "error"),
        ("<thinking>Hm</thinking>Sorry", ("not-starts-with", "Sorry"), "error"),
        ("<thinking>Hm</thinking>", ("not-contains", "Sorry"), "error"),
        ('<tool_call>{"name": "refund"}</tool_call>', ("not-tool-call-f1", ["refund"]), "error"),
        ('<tool_call>{"name": "refund"}</tool_call>', ("not-finish-reason", "tool_calls"), "error"),
        ("A secret:\n```\n</think>\n```\nNo", ("not-contains", "secret"), "failed"),
        ('{"n": 9007199254740993}', ("expression", "output.n == 9007199254740992"), "failed"),
        ("<seed:think>policy</seed:think>No", ("contains", "policy"), "error"),
        ("<Reasoning>policy</Reasoning>No", ("icontains", "policy"), "error"),
        (Call("refund", {"id": 7}), ("not-finish-reason", "tool_use"), "error"),
        ("<thinking>policy</thinking>No", ("regex", "No"), "passed"),
        ("<thinking>policy</thinking>No", ("contains", "<thinking>"), "passed"),
    ],
)
async def test_what_only_looks_like_the_answer_does_not_pass(
    judge, provider, answer, assertion, status
):
    provider.answer = lambda body: answer
    assert statuses(await judge(agent(of(*assertion)))) == [status]


@pytest.mark.parametrize(
    ("answer", "status"), [('{"a": 19.99}', "passed"), ('{"a": "19"}', "error"), ("19", "error")]
)
async def test_an_answer_that_an_app_could_not_read_does_not_pass(judge, provider, answer, status):
    provider.answer = lambda body: answer
    output = {"type": "object", "properties": {"a": {"type": "number", "multipleOf": 0.01}}}
    case = {"vars": {"q": "x"}, "assert": [of("contains", "19")]}
    assert statuses(await judge(with_tests([case], config={"output": output}))) == [status]


async def test_a_prompt_that_is_past_the_context_counts_as_a_failure(judge, provider):
    said = {"error": {"message": "This model's maximum context length is 8192 tokens"}}
    provider.answer = lambda body: web.json_response(said, status=400)
    [outcome] = await judge(agent(of("contains", "x")))
    assert (outcome["status"], outcome.get("byPrompt")) == ("error", True)


@pytest.mark.parametrize(
    ("answer", "assertion"),
    [
        (lambda: "Sorry", ("expression", "output.items | length > 2")),
        (lambda: "<think>Never closed", ("contains", "x")),
        (lambda: f"Use {os.environ['OPENAI_API_KEY']}", ("not-contains", "sk-")),
    ],
)
async def test_an_error_that_the_answer_causes_counts_as_a_failure(
    judge, provider, answer, assertion
):
    provider.answer = lambda body: answer()
    [outcome] = await judge(agent(of(*assertion)))
    assert (outcome["status"], outcome.get("byPrompt")) == ("error", True)


def test_check_finds_a_misspelt_finish_reason():
    source = agent(of("not-finish-reason", "stpo"), of("finish-reason", "STOP"))
    [problem] = problems_of_cases(compiled(source), Limits())
    assert '"stpo" names none of the finish reasons' in problem.message


def test_a_value_that_no_call_can_have_is_named():
    tools = {"refund": {"properties": {"why": {"enum": ["late"]}}}}
    found = [
        why_never_called({"name": "refund", "args": {"why": w}}, tools) for w in ("late", "Late")
    ]
    assert [bool(each) for each in found] == [False, True]


async def test_a_call_with_broken_arguments_is_no_call(judge, provider):
    provider.answer = lambda body: Call("refund", '{"id": 7')
    assert statuses(await judge(agent(of("tool-call", "refund")))) == ["error"]


@each_model
async def test_the_model_goes_on_from_the_results_of_its_calls(judge, provider, model):
    turns = [Call("track", {"id": 7}), Call("refund", {"id": 7}), "Refunded"]
    provider.answer = lambda body: turns[len(tool_results(body))]
    results = {"track": "Lost, order {{ n }}", "refund": {"ok": True}}
    assertions = of("equals", "Refunded"), of("tool-call-f1", NAMES), of("not-tool-call", "track")
    outcomes = await judge(agent(*assertions, tool_results=results), model=model)
    assert statuses(outcomes) == ["passed", "passed", "failed"]
    assert tool_results(provider.bodies[-1]) == ["Lost, order 7", '{"ok":true}']
    first = outcomes[0]
    assert [each["name"] for each in first["toolCalls"]] == [*NAMES]
    assert (first["stop"], first["inputTokens"], first["outputTokens"]) == ("end", 33, 21)

    assertions = of("tool-call", "refund"), of("not-contains", "sorry")
    outcomes = await judge(agent(*assertions, tool_results={"track": "Lost"}), model=model)
    assert statuses(outcomes) == ["passed", "error"]


async def test_turns_are_bounded_and_those_before_an_error_are_counted(
    judge, provider, monkeypatch
):
    monkeypatch.setattr("wsserver.evaluation.runner.ROOM_FOR_ANSWERS", 4000)
    provider.answer = lambda body: Call("track", {"id": 7, "to": "x" * 3000})
    source = agent(of("tool-call", "track"), tool_results={"track": "Wait"})
    [outcome] = await judge(source)
    assert (outcome["status"], len(provider.bodies)) == ("error", MAX_TURNS)
    assert outcome["outputTokens"] == 7 * MAX_TURNS
    assert len(str(outcome["toolCalls"])) < 5000

    provider.answer = lambda body: 400 if tool_results(body) else Call("track", {"id": 7})
    [outcome] = await judge(source)
    assert (outcome["status"], outcome["outputTokens"]) == ("error", 7)


async def test_a_result_for_a_tool_that_the_prompt_lacks_is_an_error(judge, provider):
    [outcome] = await judge(agent(of("not-tool-call", "refund"), tool_results={"trak": "Lost"}))
    assert (outcome["status"], provider.bodies) == ("error", [])


@each_model
async def test_an_unknown_price_is_no_pass(judge, provider, model):
    limits = [{"type": kind, "threshold": 1} for kind in ("cost", "not-cost")]
    outcomes = await judge(agent(*limits), model=model)
    assert statuses(outcomes) == ["error", "error"]
    assert "cost" not in outcomes[0]


async def test_a_rubric_is_judged_by_the_listed_model_that_it_names(judge, provider):
    provider.answer = lambda body: '{"pass": true}' if body["model"] == "b" else "Hello"
    judges = ["anthropic:messages:b", {"id": "anthropic:b", "config": {"temperature": 0}}]
    judges += ["openai:chat:a", "openai:unlisted"]
    outcomes = await judge(agent(*(of("llm-rubric", "Kind") | {"provider": j} for j in judges)))
    assert statuses(outcomes) == ["passed", "passed", "error", "error"]
    assert "no clear verdict" in outcomes[2]["reasons"][0]
    assert "Unknown model" in outcomes[3]["reasons"][0]
    assert [each["temperature"] for each in provider.bodies if "temperature" in each] == [0]


async def test_a_run_that_stops_at_another_call_does_not_pass(judge, provider):
    provider.answer = lambda body: Call("track", {"id": 7})
    asked = of("not-tool-call", "refund"), of("tool-call", "track")
    outcomes = await judge(agent(*asked, tool_results={"refund": "Done"}))
    assert statuses(outcomes) == ["error", "passed"]
