"""Random sequences of every write on a real store, checked against a plain model of its labels.

For a longer run, set MODEL_HISTORIES=200 or so. MODEL_SEED is the first history's seed.
"""

import os
from collections import Counter
from contextlib import nullcontext

import pytest

from tests.writes.deployment import Deployment
from tests.writes.rules import ACCEPTABLE
from tests.writes.run import Run
from wsserver.findings import WEIGHTS

FIRST_SEED = int(os.environ.get("MODEL_SEED", 0))
HISTORIES = int(os.environ.get("MODEL_HISTORIES", 6))
# More are played only while some code or kind of write has not come up.
MOST_HISTORIES = HISTORIES + 20
STEPS = 60
EVERYTHING = {
    *WEIGHTS,
    *(f"accepted {code}" for code in ACCEPTABLE),
    *("push", "push with prune", "publish with a base", "publish with no base"),
    *("promote by label", "promote by number", "promote_all", "promote_all with prune"),
    *("canary start", "canary widen", "canary narrow", "canary complete"),
    *("ramp start", "ramp widen", "ramp pause"),
    *("canary end by guard", "canary end by rollback", "canary end by revert"),
    *("rollback", "revert with a revision", "revert with no revision", "revert of an undoing"),
    *("unlabel", "archive", "dry run", "lost reply", "second revert", "restart"),
}


@pytest.mark.slow
@pytest.mark.timeout(20 * MOST_HISTORIES)
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_every_write_agrees_with_the_model(database, request, tmp_path):
    met = Counter()
    for played, seed in enumerate(range(FIRST_SEED, FIRST_SEED + MOST_HISTORIES)):
        if played >= HISTORIES and met.keys() >= EVERYTHING:
            break
        empty = nullcontext(str(tmp_path / f"{seed}.db"))
        if database == "postgres":
            empty = request.getfixturevalue("cluster").borrowed_database()
        with empty as store:
            async with Deployment(store, tmp_path) as deployment:
                run = Run(deployment, seed)
                await run.play(STEPS)
                met += run.met
    assert EVERYTHING - met.keys() == set()
