"""The tables, as numbered migrations. A released migration is never edited: add the next."""

from wsserver.errors import SetupError
from wsserver.sources.store.database import Database, Transaction, incomplete

_FIRST = """
CREATE TABLE wsserver_schema (version INTEGER NOT NULL);
INSERT INTO wsserver_schema VALUES (0);

-- One row. Every write locks it first, so revisions commit in order and a follower misses none.
CREATE TABLE wsserver_head (revision BIGINT NOT NULL, stamp TEXT NOT NULL);
INSERT INTO wsserver_head VALUES (0, '');

-- The change log: who, when and why for each revision, and then each label that it moved.
CREATE TABLE wsserver_writes (
    revision BIGINT PRIMARY KEY,
    stamp TEXT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    message TEXT
);
CREATE TABLE wsserver_moves (
    id BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    from_version INTEGER,
    to_version INTEGER,
    is_new_version INTEGER NOT NULL,
    -- The earlier move whose to_version a rollback from here returns to.
    back BIGINT
);
CREATE INDEX wsserver_moves_by_name ON wsserver_moves (name, id);

CREATE TABLE wsserver_versions (
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    digest TEXT NOT NULL,
    entry TEXT NOT NULL,
    -- 1 from a publish that made it, until a push brings the same content.
    is_unpushed INTEGER NOT NULL,
    PRIMARY KEY (name, version),
    UNIQUE (name, digest)
);

-- A removed label keeps its row, with no version, so that followers and rollbacks find it.
CREATE TABLE wsserver_labels (
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    version INTEGER,
    revision BIGINT NOT NULL,
    last_move BIGINT,
    -- A JSON list of the versions rolled back from, since the last move of another kind.
    rejected TEXT NOT NULL,
    PRIMARY KEY (name, label)
);
CREATE INDEX wsserver_labels_by_revision ON wsserver_labels (revision);

CREATE TABLE wsserver_contents (digest TEXT PRIMARY KEY, data {bytes} NOT NULL);

-- Parts of contents on their way to a push. They are here so that any node can take the next.
CREATE TABLE wsserver_uploads (
    digest TEXT NOT NULL,
    start BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    data {bytes} NOT NULL,
    PRIMARY KEY (digest, start)
);
"""
MIGRATIONS = [_FIRST]


async def migrate(database: Database) -> None:
    """Bring the schema up to date in one transaction, or refuse it with nothing changed."""

    async def work(transaction: Transaction, has_tables: bool) -> None:
        version = 0
        if has_tables:
            [(version,)] = await transaction.rows("SELECT MAX(version) FROM wsserver_schema")
        if version is None:
            raise incomplete()
        if version > len(MIGRATIONS):
            raise SetupError(
                f"{database.name} has schema {version}, and this wsserver knows up to "
                f"{len(MIGRATIONS)}; upgrade wsserver. The store was left untouched"
            )
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            for statement in migration.format(bytes=transaction.bytes_type).split(";\n"):
                if statement.strip():
                    await transaction.rows(statement)
            await transaction.rows("UPDATE wsserver_schema SET version = ?", number)

    await database.change_schema(work)
