"""Schema 3 works out which moves of an older history were undoings."""

import pytest

from tests.writes.choices import WEIGHTS
from tests.writes.deployment import Deployment, run_sql
from tests.writes.run import Run
from wsserver.db.location import database_at
from wsserver.db.schema import migrate

UNDOINGS = ["SELECT revision, name, label FROM wsserver_moves WHERE is_undoing = 1 ORDER BY id"]
ADDED_TO_WRITES = (
    "accepted request folder folder_since author_id proposal approver approver_id lacked place "
    "is_blind"
)
BACK_TO_SCHEMA_2 = [
    "DROP INDEX wsserver_undoings",
    "DROP INDEX wsserver_writes_by_write_id",
    "ALTER TABLE wsserver_moves DROP COLUMN is_undoing",
    "ALTER TABLE wsserver_steps DROP COLUMN plan",
    *(f"ALTER TABLE wsserver_writes DROP COLUMN {column}" for column in ADDED_TO_WRITES.split()),
    "UPDATE wsserver_schema SET version = 2",
]


@pytest.mark.slow
@pytest.mark.timeout(300)
async def test_the_migration_finds_the_undoings_that_the_writes_recorded(store, tmp_path):
    async with Deployment(store, tmp_path) as deployment:
        run = Run(deployment, seed=6)
        run.choices.weights = WEIGHTS | {"revert": 50, "rollback": 20, "promote_all": 30}
        moves = []
        while not {move.kind for move in moves} >= {"undo", "redo", "end"}:
            await run.play(30)
            moves = [move for plan in run.model.log for move in plan.moves]
        [recorded] = await deployment.sql(UNDOINGS)
        undoings = {(m.revision, m.at.name, m.at.label) for m in moves if m.is_undoing}
        assert {each for each in recorded if each[2] != "latest"} == undoings

    database = database_at(store)
    async with database.opened():
        await migrate(database)
        await run_sql(database, *([statement] for statement in BACK_TO_SCHEMA_2))
    async with Deployment(store, tmp_path) as deployment:
        await deployment.restart(is_gated=False)
        assert await deployment.sql(UNDOINGS) == [recorded]
