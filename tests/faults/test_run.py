import pytest

from tests import postgres
from tests.faults import checkers
from tests.faults.run import run


@pytest.fixture
def own_cluster():
    """The run restarts it."""
    with postgres.cluster(fsync=False) as cluster:
        yield cluster


@pytest.mark.slow
@pytest.mark.timeout(240)
async def test_every_guarantee_holds_through_one_episode_of_faults(own_cluster, tmp_path):
    history = await run(own_cluster, tmp_path, faults=100, seed=1)
    assert checkers.violations(history) == {}
    assert {state.moves_production for state in history.store} == {True, False}
    assert history.injected.total() >= 100
    assert {kind for _, kind in history.injected} >= {
        *("partition", "black hole", "slow link", "cut in an update", "kill", "freeze"),
        *("database restart", "empty database", "damaged cache", "fork"),
    }
    assert history.injected["replica", "freeze"]
    gave_a_candidate = {
        life.partition("-")[0]
        for life, spans in history.lives.items()
        if any(">" in span.prompts.get("d", "") for span in spans)
    }
    assert gave_a_candidate == {"async", "blocking", "javascript"}
    assert any(rollback.receipt for rollback in history.rollbacks)
