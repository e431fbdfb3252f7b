"""A variable that is written in another way gets a question, and a fix that answers it."""

import pytest

from tests.prompt.compiling import compiled, jinja, problem, taking
from tests.support import request
from wsserver.prompt.compiler import likely_slips
from wsserver.prompt.problems import BrokenFile


def first_problem(text):
    try:
        return next(iter(likely_slips(compiled(text))), None)
    except BrokenFile as broken:
        return broken.problem


@pytest.mark.parametrize(
    "wrap",
    [str, jinja, lambda body: taking(body, customer_name="string")],
    ids=["bare", "jinja", "declared"],
)
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{{ customer name }}", "{{ customer_name }}"),
        ("{{Customer Name}}", "{{ customer_name }}"),
        ("{{ customer-name }}", "{{ customer_name }}"),
        ("{{ $customer_name }}", "{{ customer_name }}"),
        ("{{ customer_name }", "{{ customer_name }}"),
        ("{customer_name}", "{{ customer_name }}"),
        ("${customer_name}", "{{ customer_name }}"),
        ("{ customer_name }}", "{{ customer_name }}"),
    ],
)
def test_the_fix_mends_the_line(wrap, written, meant):
    text = wrap(f"Hello.\nDear {written},\nthanks.")
    found = first_problem(text)
    assert found.message.endswith(f"; did you mean '{meant}'?")
    assert found.as_json()["fix"] == {"old": written, "new": meant}
    lines = text.split("\n")
    lines[found.line - 1] = lines[found.line - 1].replace(written, meant)
    mended = "\n".join(lines)
    assert first_problem(mended) is None
    assert [each.name for each in compiled(mended).arguments] == ["customer_name"]


def test_a_near_name_is_offered_in_a_partial_too():
    text = taking('{% include "_a.md" %}', customer_name="string")
    found = problem(text, {"_a.md": "Hello\n{{ custmer_name | upper }}"})
    assert (found.file, found.line) == ("_a.md", 2)
    assert found.fix == ("{{ custmer_name | upper }}", "{{ customer_name | upper }}")


@pytest.mark.parametrize(
    "text",
    [
        'Answer as {"name": 1} or { }, `{name}`, \\text{name}, x_{name} or {any few words}',
        "```\nf'{name}'\n```\n{% raw %}{name} {{ a-b }}{% endraw %}{{ '{name}' }}",
        "---\ntemplate: false\n---\n{name}",
        taking("{{ total-paid }}", total="number", paid="number"),
    ],
)
def test_braces_that_are_meant_are_left_alone(text):
    assert first_problem(text) is None


def test_a_guess_is_for_the_writer_and_fails_no_check():
    assert compiled("Dear {name}").warnings == ()


async def test_a_preview_has_the_guesses(ws):
    reply = await ws.ask(request("wsserver/preview", {"name": "p", "text": "Dear {name}"}))
    answer = reply["result"]
    assert [each["fix"] for each in answer["problems"]] == [{"old": "{name}", "new": "{{ name }}"}]
