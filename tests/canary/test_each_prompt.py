"""A ramp of several prompts waits until each of them has been measured."""

import pytest

from wsserver.canary.needs import prompt_unmeasured
from wsserver.prompt.canary import Plan, Split

SPLIT = Split("salt", 5000, 1, True, Plan(shares=(5000,), limits=("output_tokens<+25%",)))


def tally(base, candidate):
    return [base, 0, base, 0, candidate, 0, candidate, 0]


@pytest.mark.parametrize(
    ("reports", "tokens", "words"),
    [
        ((90, 80), (90, 80), None),
        ((90, 80), None, None),
        ((20, 20), (20, 20), "reports from 30 calls of minor"),
        ((200, 200), (200, 0), "output_tokens from 30 calls of minor"),
        ((200, 200), (200, 100), "output_tokens of minor from both sides alike"),
        ((100, 50), (100, 50), "reports of minor from both sides alike"),
    ],
)
def test_a_small_prompt_is_not_hidden_by_a_large_one(reports, tokens, words):
    main = dict.fromkeys(("failures", "output_tokens"), tally(4000, 4000))
    minor = {"failures": tally(*reports)} | ({"output_tokens": tally(*tokens)} if tokens else {})
    need = prompt_unmeasured(SPLIT, {"main": main, "minor": minor})
    assert (need and need.words[: len(words or "")]) == words
