"""The assertion `expression`."""

import pytest

from tests.evaluation.cases import echo, with_tests

ANSWER = '{"items": [{"price": 3}, {"price": 5, "gift": true}, {"price": 9}], "team": "billing"}'


async def outcomes_of(judge, condition, answer=ANSWER):
    """With `not-` and without."""
    cases = [
        echo(answer, {"type": k, "value": condition}) for k in ("expression", "not-expression")
    ]
    return await judge(with_tests(cases, defaultTest={"vars": {"team": "billing"}}))


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("output.items | length > 2", True),
        ("output.items | length > 3", False),
        ("output.team == team and\noutput.items[0].price < 4", True),
        ("output.items | sum(attribute='price') == 17", True),
        ("output.items | selectattr('gift', 'defined') | length == 1", True),
        ("output.team.startswith('ship')", False),
        ("output.order.id is defined", False),
        ("output.tone | default('warm') == 'warm'", True),
        ("'team' in output.keys()", True),
    ],
)
async def test_a_condition_on_json(judge, condition, holds):
    found = [each["status"] for each in await outcomes_of(judge, condition)]
    assert found == (["passed", "failed"] if holds else ["failed", "passed"])


async def test_an_answer_that_is_not_json_is_text(judge):
    [outcome, _] = await outcomes_of(judge, "output.split() | length == 2", "In Oslo")
    assert outcome["status"] == "passed"
    [outcome, _] = await outcomes_of(judge, "output.items | length < 2", f"```json\n{ANSWER}\n```")
    assert outcome["status"] == "error"


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("output.taem != 'sales'", "there is no output.taem"),
        ("not output.errors", "there is no output.errors"),
        ("output.itmes | length < 9", "there is no output.itmes"),
        ("output.items[7] is not none", "there is no output.items[7]"),
        ("output.items | selectattr('prise', 'eq', 0) | length == 0", "'prise'"),
        ("0 not in output.items | map(attribute='prise')", "'prise'"),
        ("[] | first != 1", "value from 'first'"),
        ("output.items[0].price != (output.items[0].price | string)", "what is not text"),
        ("'7' not in [7, 8]", "what is not text"),
        ("'true' != true", "what is not text"),
        ("[{'a': '7'}] | selectattr('a', 'eq', 7) | length == 0", "what is not text"),
        ("'bill' not in output", "does not look"),
        ("output | length < 200", "is an object"),
        ("output.team | int < 30", "no number"),
        ("[output.team] | map('float') | sum < 30", "no number"),
        ("output.team", "neither true nor false"),
        ("output.items | length", "neither true nor false"),
        ("output.team > 2", "cannot be compared"),
        ("outptu != 'x'", "did you mean 'output'"),
        ("'{{ team }}' not in output", "no braces"),
        ("output.items.length > 2", "there is no output.items.length"),
        ("output.includes('x')", "unknown method"),
        ("output === 1", "cannot be read"),
        ("output.items.pop() != 1", "cannot change"),
        ("range(99999999) | list | length > 0", "--max-"),
    ],
)
async def test_what_cannot_be_decided_passes_nothing(judge, condition, words):
    for outcome in await outcomes_of(judge, condition):
        assert outcome["status"] == "error"
        assert words in outcome["reasons"][0]
