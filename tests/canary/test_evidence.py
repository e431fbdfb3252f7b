"""How often the guard is right, in seeded traffic through its real tables."""

import math
from contextlib import closing
from statistics import median

import pytest

from tests.canary.simulation import FIVE_STEPS, SKEWED, Simulation, keys_needed_after, until_ended
from wsserver.canary import evidence
from wsserver.canary.evidence import ENOUGH, Evidence, Failed, Round


@pytest.mark.parametrize("share", [1, 500, 5000, 9999])
def test_one_key_never_decides_and_no_count_overflows(share):
    found, last_round = Evidence(), None
    for _ in range(100):
        last_round = found.add(share, True, last_round)
    assert found.strongest()[0] < ENOUGH / 5
    assert math.isfinite(evidence.likelihood_ratio({share: Failed(0, 100_000)}))


def test_all_rounds_together_have_one_allowance():
    assert 0.95 < sum(Round(number).weight for number in range(100_000)) < 1


@pytest.mark.parametrize(
    ("rate", "options"),
    [
        (0.02, {}),
        (0.02, {"weights": SKEWED}),
        (0.02, {"shares": FIVE_STEPS, "users": range(100)}),
        (0.005, {"users": range(100)}),
    ],
    ids=["even", "skewed", "five steps", "better"],
)
@pytest.mark.slow
async def test_a_harmless_canary_is_seldom_ended(rate, options):
    runs = [await until_ended(seed, rate, 2500, **options) for seed in range(60)]
    assert sum(each is not None for each in runs) <= 0.05 * len(runs)


async def test_a_bad_canary_is_ended_soon():
    assert median([(await until_ended(seed, 0.5, 2000)).calls for seed in range(50)]) <= 100


@pytest.mark.slow
async def test_it_does_not_tire():
    assert await keys_needed_after(0, 20_000) <= 30


async def test_it_sees_a_fault_after_every_key_has_failed():
    with closing(Simulation(0)) as canary:
        await canary.play(range(1000), 1, 1, checks=False)
        assert (await canary.play(range(1000), 0.5)).keys <= 30
        assert "of the last" in canary.ending


async def test_it_forgets_the_oldest_keys_and_still_sees(monkeypatch):
    monkeypatch.setattr(evidence, "ROUNDS_KEPT", 20)
    with closing(Simulation(0)) as canary:
        await canary.play(range(2000), 1, 1, checks=False)
        [(kept,)] = await canary.database.rows("SELECT COUNT(*) FROM wsserver_failures")
        assert 0 < kept <= 20 * evidence.KEYS_PER_ROUND
        assert (await canary.play(range(2000), 0.5)).keys <= 30
