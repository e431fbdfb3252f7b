"""The correction for skew gives power, and keeps to the allowance for error."""

import random

import pytest

from wsserver.canary.buckets import Buckets, Samples
from wsserver.canary.intervals import margins

TAIL, RUNS, KEYS = 0.025, 1000, 40


def sample_of(values):
    buckets = Buckets()
    buckets.add({bucket: (1, value) for bucket, value in enumerate(values)})
    return buckets.samples(len(values), is_rate=False).candidate


@pytest.mark.parametrize("sign", [1, -1], ids=["tail above", "tail below"])
def test_the_short_side_of_a_skewed_mean_uses_its_allowance_and_no_more(sign):
    chance, errors = random.Random(0), 0

    def draw(count):
        return sample_of([sign * chance.expovariate(1) for _ in range(count)])

    for _ in range(RUNS // 50):
        base = draw(19 * KEYS)
        for candidate in map(draw, [KEYS] * 50):
            margin = margins(Samples(base, candidate), TAIL)[sign < 0]
            errors += sign * (candidate.mean - base.mean) > margin
    assert TAIL / 2 < errors / RUNS <= TAIL
