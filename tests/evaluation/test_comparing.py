"""`wsserver test --against`, the outcomes that it reuses, and its reports."""

import json
import random
from itertools import cycle
from xml.etree import ElementTree

import pytest

from tests.evaluation.streaming import last_text, streaming
from tests.support import write, wsserver
from wsserver import Untested
from wsserver.client.cases import PROMPTS_AT_ONCE
from wsserver.client.connection import Connection
from wsserver.evaluation import noise, outcomes
from wsserver.evaluation.json_in_text import verdict_in
from wsserver.protocol import spec

MODELS = "openai:gpt-5-mini", "openai:local"


def case(title, word=None, **more):
    check = {"type": "contains", "value": word or title}
    return {"description": title, "vars": {"q": "?"}, "assert": [check], **more}


def text(says, cases=("red", "green", "blue"), config=None):
    """The stand-in answers with the prompt."""
    listed = [case(each) if isinstance(each, str) else each for each in cases]
    tests = f"tests: {json.dumps(listed)}\n" * bool(listed)
    return f"---\nconfig: {json.dumps(config or {})}\n{tests}---\n{says} {{{{ q }}}}"


@pytest.fixture
async def client(node, store, provider):
    provider.answer = last_text
    client = await node(store, models=MODELS, require_tests=True)
    await client.publish("p", text("red green"), accept=["untested"])
    return client


@pytest.fixture
def test(client):
    async def test(*words):
        return await wsserver("test", *words, "--against", "production", "--url", client.server.url)

    return test


async def call(client, method, params):
    async with Connection(client.server.url, token=None, timeout=60) as connection:
        return await connection.call(method, params)


async def compared(test, *words):
    done = await test(*words, "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["comparisons"]


def changes(comparison):
    return {each["title"]: each["change"] for each in comparison["cases"]}


async def test_it_says_what_got_worse_and_better_and_what_it_costs(client, test):
    await client.publish("p", text("green blue"), label="staging")
    done = await test("--label", "staging")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert "worse red passed -> failed" in lines
    assert "better blue failed -> passed" in lines
    assert "pass rate 66.7% 66.7%" in lines
    assert any(line.startswith("cost $0.0") for line in lines)
    assert lines[-1] == "Against production: 1 case worse, 1 better, 1 the same"


async def test_each_model_is_compared_and_an_unknown_price_is_not_zero(client, test):
    await client.publish("p", text("red green blue"), label="staging")
    priced, local = await compared(test, "--label", "staging", "--each-model")
    assert [each[side]["model"] for each in (priced, local) for side in ("before", "after")] == [
        model for model in MODELS for _ in "ab"
    ]
    assert priced["figures"]["cost"]["after"] > 0
    assert local["figures"]["cost"] == {"before": None, "after": None}
    assert local["figures"]["outputTokens"]["after"] > 0


async def test_an_unchanged_side_is_paid_for_once_on_any_node(client, test, provider, tmp_path):
    async def calls_of(*words):
        provider.bodies.clear()
        await test(*words)
        return len(provider.bodies)

    await client.test("production")
    await client.publish("p", text("red green blue"), label="staging")
    assert await calls_of("--label", "staging") == 3
    assert await calls_of("--label", "staging") == 0
    assert await calls_of("--label", "staging", "--rerun") == 6
    assert await calls_of("--label", "staging", "--repeat", "2") == 12
    await client.test("staging")
    assert await calls_of("--label", "staging", "--repeat", "2") == 0
    folder = write(tmp_path / "work", {"p.md": text("red", ["red", "green", "blue", "pink"])})
    assert await calls_of(folder, "--model", MODELS[0]) == 4 + 1
    await client.promote("p@staging", "production")
    assert await calls_of("--label", "staging", "--rerun") == 3


async def test_both_sides_are_judged_on_the_new_cases(client, test):
    source = text("green pink", ["green", "pink", case("bare", "green", vars={})])
    arguments = "arguments: [{name: q, default: why}]\nconfig:"
    await client.publish("p", source.replace("config:", arguments), label="staging")
    [found] = await compared(test, "--label", "staging")
    assert changes(found) == {
        "green": "same",
        "pink": "better",
        "bare": "new",
        "red": "dropped",
        "blue": "dropped",
    }
    assert found["figures"]["passRate"] == {"before": 0.5, "after": 1}
    [suite] = (await call(client, spec.SUITES, {}))["suites"]
    assert "verdict" not in suite


async def test_prompts_that_come_go_or_get_their_first_cases(client, test, tmp_path):
    await client.publish("first", text("red", [], {"model": "local"}))
    files = {"first.md": text("red green blue"), "fresh.md": text("red green blue")}
    folder = write(tmp_path / "work", files)
    await client.push(folder, label="staging")
    for words in (["--label", "staging"], [folder, "--model", MODELS[0], "--model", MODELS[1]]):
        first, fresh, gone = await compared(test, *words)
        assert changes(first) == {"red": "same", "green": "better", "blue": "better"}
        assert (first["before"]["model"], first["after"]["model"]) == MODELS[::-1]
        assert ("before" in fresh, "after" in gone) == (False, False)
        assert "has cases in production, and none in" in (await test(*words)).stdout


async def test_an_error_is_neither_worse_nor_better_nor_stored(client, test, provider, tmp_path):
    await client.publish("p", text("red green blue"), label="staging")
    provider.answer = lambda body: last_text(body) if "blue" in last_text(body) else 400
    [found] = await compared(test, "--label", "staging")
    assert (set(changes(found).values()), found["figures"]) == ({"unjudged"}, {})
    done = await test("--label", "staging", "--markdown", "--junit", tmp_path / "junit.xml")
    assert done.returncode == 1
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("errors") == "1"
    assert done.stdout.startswith("### The prompts' cases could not all be compared")
    assert "could not be judged on production" in done.stderr
    provider.answer = last_text
    [found] = await compared(test, "--label", "staging")
    assert changes(found)["blue"] == "better"


async def test_an_error_that_the_prompt_causes_is_worse_and_takes_a_pass_away(
    client, test, provider
):
    async def cut_short():
        yield "red"
        yield {"openai": "length"}

    await client.publish("p", text("red now", ["red"], {"max_tokens": 5}), label="staging")
    await client.test("staging")
    provider.answer = lambda body: cut_short() if "now" in last_text(body) else "red"
    assert "worse  red  passed -> error" in (await test("--label", "staging", "--rerun")).stdout
    with pytest.raises(Untested, match="failed its cases"):
        await client.promote("p@staging", "production")


async def test_a_change_of_model_alone_is_compared_on_both_models(client, test, provider, tmp_path):
    provider.answer = lambda body: "red" if body["model"] == "gpt-5-mini" else "no"
    folder = write(tmp_path / "work", {"p.md": text("red green", config={"model": "local"})})
    await client.push(folder, label="staging")
    for words in (["--label", "staging"], [folder, "--model", MODELS[0], "--model", MODELS[1]]):
        [found] = await compared(test, *words)
        assert (found["before"]["model"], found["after"]["model"]) == MODELS
        assert changes(found)["red"] == "worse"


async def test_empty_answers_are_not_hidden(client, test, provider):
    await client.publish("p", text("red now", ["red"]), label="staging")
    answers = cycle(["red", " "])
    provider.answer = lambda body: next(answers) if "now" in last_text(body) else "red"
    [found] = await compared(test, "--label", "staging", "--repeat", "2")
    assert found["figures"]["passRate"]["after"] == 0.5


async def test_a_renamed_optional_argument_is_no_improvement(client, test):
    optional = "arguments: [{name: q, required: false}]\nconfig:"
    await client.publish("p", text("red").replace("config:", optional), accept=["untested"])
    source = text("", [case("blue", vars={"topic": "blue"})]).replace("{{ q }}", "{{ topic }}")
    await client.publish("p", source, label="staging")
    [found] = await compared(test, "--label", "staging")
    assert [each["change"] for each in found["cases"]] == ["new", *["dropped"] * 3]


async def test_forbidding_a_new_tool_is_no_improvement(client, test):
    forbidding = case("calm") | {"assert": [{"type": "not-tool-call", "value": {"name": "pay"}}]}
    tools = {"tools": [{"type": "function", "function": {"name": "pay"}}]}
    await client.publish("p", text("red", [forbidding], tools), label="staging")
    [found] = await compared(test, "--label", "staging")
    assert changes(found)["calm"] == "new"


async def test_outcomes_from_another_address_are_not_reused(client, test, monkeypatch, tmp_path):
    await client.test("production")
    async with streaming() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.environment["OPENAI_BASE_URL"])
        await test(write(tmp_path / "work", {"p.md": text("red green")}), "--model", MODELS[0])
    assert len(other.bodies) == 3


@pytest.mark.parametrize(
    "reply",
    [
        '{"Pass": false, "score": 0.9}',
        '{"result": {"pass": false}, "score": 1}',
        '{"pass": null, "score": 1}',
        '{"passed": false, "score": 0.6}',
        '{"verdict": "FAIL", "score": 0.6}',
        '{"pass": true} Wait, actually pass: false',
        'It is rude, so it fails. A polite one would get {"pass": true, "score": 1}.',
        '{"pass": true}\nNo.',
        'I would give {"pass": true} to a good one.',
        'It gets {"pass": true} only if it is good, and it is not.',
        'I cannot say {"pass": true} here. FAIL.',
    ],
)
def test_a_judges_no_is_never_a_pass(reply):
    verdict = verdict_in(reply, "An answer")
    assert verdict is None or verdict["holds"] is False


def test_a_quotation_of_the_answer_is_no_verdict():
    assert verdict_in('It says {"pass":true} to that.', '{\n  "pass": true\n}') is None


async def test_stored_repeats_that_disagree_are_all_shown(client, test, provider):
    await client.publish("p", text("new", ["red"]), label="staging")
    answers = cycle(["red", "red", "red", "no"])
    provider.answer = lambda body: next(answers) if "new" in last_text(body) else "red"
    await test("--label", "staging", "--repeat", "4")
    provider.bodies.clear()
    for repeat in ("1", "2", "4"):
        shown = (await test("--label", "staging", "--repeat", repeat)).stdout
        assert f"3 of 4 on {MODELS[0]}, 4 reused" in shown
        assert "1 failed, 0 errors (4 reused from an earlier run; --rerun" in shown
    assert provider.bodies == []


async def test_a_run_that_cannot_start_still_gives_its_report(tmp_path):
    folder = write(tmp_path / "work", {"p.md": text("{% if")})
    done = await wsserver("test", folder, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["problems"][0]["file"]) == (1, False, "p.md")
    shown = (await wsserver("test", folder, "--markdown")).stdout
    assert shown.startswith("### The prompts' cases could not be run")
    assert "- `p.md:5: template syntax" in shown
    write(folder, {"p.md": "Hi"})
    assert "No prompt has" in json.loads((await wsserver("test", folder, "--json")).stdout)["error"]


async def test_a_new_failure_is_not_mixed_with_older_passes(client, provider):
    await client.publish("p", text("red", ["red"]), label="staging")
    await client.test("staging", repeat=3)
    provider.answer = lambda _: "no"
    await client.test("staging")
    reused = await call(client, spec.TEST, {"name": "p@staging", "reuse": True})
    assert [each["status"] for each in reused["outcomes"]] == ["failed"]


async def test_stored_passes_do_not_undo_a_later_failure(client, provider):
    await client.publish("p", text("red", ["red"]), label="staging")
    asked = {"name": "p@staging", "reuse": True}
    assert (await call(client, spec.TEST, asked))["recorded"]
    for answers in map(iter, (["red", "no"], [400, "no"])):
        provider.answer = lambda _, each=answers: next(each, "no")
        await client.test("staging", repeat=2)
        assert (await call(client, spec.TEST, asked))["status"] == "failed"
        provider.answer = last_text
        await client.test("staging")


async def test_a_stored_pass_does_not_undo_another_judges_failure(client, node, store, provider):
    other = await node(store, models=MODELS[::-1])
    case = "{assert: [{type: llm-rubric, value: Kind}]}"
    source = f"---\nconfig: {{model: '{MODELS[0]}'}}\ntests: [{case}]\n---\nHi"
    await client.publish("judged", source, label="staging")
    for each, said in ((client, '{"pass": true}'), (other, '{"pass": false}')):
        provider.answer = lambda _, said=said: said
        await each.test("staging", only=["judged"])
    asked = {"name": "judged@staging", "reuse": True}
    assert (await call(client, spec.TEST, asked))["status"] == "failed"


async def test_a_difference_within_the_noise_is_called_so(client, test, provider):
    await client.publish("p", text("new", ["red"]), label="staging")
    flaky = {False: cycle(["red", "red", "no"]), True: cycle(["red", "no"])}
    provider.answer = lambda body: next(flaky["new" in last_text(body)])
    done = await test("--label", "staging", "--repeat", "6")
    assert "4 of 6 -> 3 of 6, within the noise" in done.stdout
    provider.answer = last_text
    done = await test("--label", "staging", "--repeat", "3", "--rerun")
    assert "3 of 3 -> 0 of 3\n" in done.stdout
    assert "-100 points\n" in done.stdout


@pytest.mark.parametrize(("cases", "repeat"), [(1, 3), (1, 10), (5, 2), (20, 3)])
def test_noise_is_taken_for_a_difference_one_time_in_twenty(cases, repeat):
    chance = random.Random(1)

    def share(differ, draw, shift):
        def pairs():
            return [[[draw(by) for _ in range(repeat)] for by in (0, shift)] for _ in range(cases)]

        return sum(differ(pairs()) for _ in range(600)) / 600

    for differ, draw, shift in (
        (noise.passes_differ, lambda by: chance.random() < 0.5 + by, 0.5),
        (noise.means_differ, lambda by: chance.gauss(by, 1), 5),
    ):
        assert share(differ, draw, 0) < 0.07
        assert share(differ, draw, shift) > (0.7 if cases * repeat > 3 else 0.1)


async def test_what_is_stored_is_bounded(client, provider, monkeypatch):
    async def stored(version):
        digest = (await client.get(f"p@{version}", {"q": "?"})).digest
        asked = {"name": "p", "digest": digest, "model": MODELS[0]}
        return (await call(client, spec.OUTCOMES, asked))["cases"]

    monkeypatch.setattr(outcomes, "MAX_STORED_BYTES", 2000)
    provider.answer = lambda _: "red " * 500
    await client.test("production")
    assert [len(each["answer"]) for [each] in (await stored(1)).values()] == [203] * 3
    for number in range(outcomes.MOST_KEPT + 2):
        await client.publish("p", text(number, ["red"]), label="staging")
        await client.test("staging")
    assert [bool(await stored(version)) for version in (1, 2, 3)] == [True, False, True]


async def test_markdown_keeps_users_text_as_text(client, test):
    title = "@all <img src=x> `a` | b"
    await client.publish("p", text("blue", [case(title, "red")]), label="staging")
    done = await test("--label", "staging", "--markdown")
    assert done.stdout.startswith("### The prompts' cases do not pass")
    assert f"- **worse** `` {title} `` passed -> failed" in done.stdout
    assert "| pass rate | 100% | 0% | -100 points |" in done.stdout


async def test_a_first_release_is_compared_with_nothing(node, provider, tmp_path):
    client = await node(tmp_path / "first.db", models=MODELS)
    await client.push(folder := write(tmp_path / "work", {"p.md": text("red")}), label="staging")
    for words in (["--label", "staging"], [folder, "--model", MODELS[0]]):
        done = await wsserver("test", *words, "--against", "production", "--url", client.server.url)
        assert "0 cases worse, 0 better, 0 the same" in done.stdout, done.stderr


async def test_a_default_model_that_is_not_the_servers_is_pointed_out(client, provider, tmp_path):
    words = write(tmp_path / "work", {"p.md": text("red, too")}), "--model", "openai:other"
    done = await wsserver("test", *words, "--against", "production", "--url", client.server.url)
    assert f"runs on openai:other here, and on {MODELS[0]} on the server" in done.stderr


async def test_a_mistyped_label_costs_nothing(client, provider, tmp_path):
    folder = write(tmp_path / "work", {"p.md": text("red")})
    for words in (["--label", "production"], [folder, "--model", MODELS[0]]):
        done = await wsserver("test", *words, "--against", "stagin", "--url", client.server.url)
        assert (done.returncode, "Unknown label" in done.stderr) == (1, True)
    assert provider.bodies == []


async def test_a_wrong_key_stops_the_run(client, provider, tmp_path):
    many = text("x", [f"case {number}" for number in range(10)])
    folder = write(tmp_path / "work", {f"p{number}.md": many for number in range(20)})
    await client.push(folder, label="staging")
    provider.answer = lambda _: 401
    for words in (
        ["--label", "staging", "--url", client.server.url],
        [folder, "--model", "openai:a"],
    ):
        provider.bodies.clear()
        done = await wsserver("test", *words)
        assert done.stdout.endswith("0 passed, 0 failed, 200 errors\n")
        # Only the prompts that had begun are asked, and of each only the calls that had begun.
        assert len(provider.bodies) <= PROMPTS_AT_ONCE * 10
    provider.bodies.clear()
    await wsserver("test", *words, "--only", "p0", "--max-model-calls", "2")
    assert len(provider.bodies) <= 2


async def test_a_model_that_went_unused_is_named(provider, tmp_path):
    provider.answer = last_text
    folder = write(tmp_path / "work", {"p.md": text("red", ["red"])})
    words = "test", folder, "--model", "openai:a", "--model", "openai:b"
    assert "nothing was tested on openai:b" in (await wsserver(*words)).stderr
    assert "nothing was tested" not in (await wsserver(*words, "--each-model")).stderr
    write(folder, {"p.md": text("red", [case("red", provider="echo")])})
    assert (await wsserver(*words)).stderr == ""
    write(folder, {"p.md": text("red", ["red"], {"model": "big"})})
    assert (await wsserver(*words, "--each-model")).returncode == 1


async def test_junit_names_are_distinct_and_paths_are_as_printed(provider, tmp_path):
    twins = [case("twin", word) for word in ("a", "b")] + [case("twin (2)")]
    folder = write(tmp_path / "work", {"p.md": text("red", twins)})
    models = "--model", "openai:a", "--model", "openai:b", "--each-model"
    await wsserver("test", folder, *models, "--junit", tmp_path / "junit.xml")
    found = [each.attrib for each in ElementTree.parse(tmp_path / "junit.xml").iter("testcase")]
    assert len({(each["classname"], each["name"]) for each in found}) == 6
    assert {each["file"] for each in found} == {str(folder / "p.md")}
