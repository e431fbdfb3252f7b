"""Limits as people write them, and the bounds that they are held to."""

import random

import pytest

from wsserver.canary.buckets import Buckets
from wsserver.canary.intervals import allowance_at, margins, student_quantile
from wsserver.canary.limits import parse_limit, parse_limits
from wsserver.errors import InvalidArguments


@pytest.mark.parametrize(
    ("text", "normal", "base", "bound"),
    [
        ("output_tokens<+25%", "output_tokens<+25%", 200, 250),
        (" score > -5.0 % ", "score>-5%", 0.8, 0.76),
        ("score>-5%", "score>-5%", -2, -2.1),
        ("loss<+100%", "loss<+100%", -3, 0),
        ("loss<+10%", "loss<+10%", 0, 0),
        ("seconds<+.50", "seconds<+0.5", 1, 1.5),
        ("seconds<-0", "seconds<+0", 1, 1),
        ("cost<-10%", "cost<-10%", 1, 0.9),
        ("failures<+2", "failures<+2", 0.05, 0.07),
    ],
)
def test_a_limit_has_one_form_and_a_bound(text, normal, base, bound):
    limit = parse_limit(text)
    assert (str(limit), parse_limit(normal)) == (normal, limit)
    assert limit.bound(base) == pytest.approx(bound)


@pytest.mark.parametrize(
    "texts",
    [
        *([text] for text in ("", "seconds<2", "Score>-5%", "a<=+1", "a<+nan", "a<+1e3", "a<+1\n")),
        *([f"failures{rest}"] for rest in ("<+2%", ">-2", "<+0", "<+101")),
        ["a<+1", "a>-1"],
        [f"a{number}<+1" for number in range(17)],
    ],
)
def test_a_limit_that_could_be_misread_is_refused(texts):
    with pytest.raises(InvalidArguments, match="Invalid limit"):
        parse_limits(texts)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("score<-5%", "score>-5%"),
        ("score<+5%", "score>-5%"),
        ("cost>-5%", "cost<+5%"),
        ("seconds>-0.5", "seconds<+0.5"),
        ("output_tokens>+25%", "output_tokens<+25%"),
    ],
)
def test_a_backwards_limit_is_refused_with_its_likely_meaning(text, meant):
    with pytest.raises(InvalidArguments) as refusal:
        parse_limit(text)
    assert f"did you mean '{meant}'?" in refusal.value.message


@pytest.mark.parametrize(
    ("tail", "freedom", "tabled"), [(0.025, 29, 2.045), (0.0005, 30, 3.646), (0.005, 120, 2.617)]
)
def test_students_quantiles_are_those_of_the_tables(tail, freedom, tabled):
    assert student_quantile(tail, freedom) == pytest.approx(tabled, abs=0.001)


@pytest.mark.parametrize(
    "draw", [lambda chance: chance.lognormvariate(0, 1), lambda chance: chance.random() < 0.03]
)
def test_an_interval_holds_over_all_its_looks(draw):
    chance, runs, misses = random.Random(0), 100, 0
    for _ in range(runs):
        buckets, held, size = Buckets(), [], 0
        for look, grown in enumerate([30, 45, 68, 102, 153], 1):
            new = [*range(size, grown), *range(1000 + 4 * size, 1000 + 4 * grown)]
            buckets.add({bucket: (1, draw(chance)) for bucket in new})
            samples, size = buckets.samples(1000, is_rate=False), grown
            below, above = margins(samples, allowance_at(look, 0.025))
            held.append(-above <= samples.candidate.mean - samples.base.mean <= below)
        misses += not all(held)
    assert misses <= 0.05 * runs
