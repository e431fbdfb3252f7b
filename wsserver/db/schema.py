"""The tables, as numbered migrations. A released migration keeps its effect: add the next."""

from wsserver.db.database import Database, Transaction, incomplete, unavailable
from wsserver.errors import SetupError

# Every table's name starts with `wsserver_`, which is how eviction finds them.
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
    -- Unused since schema 3. Nodes of schema 2 read it while they serve on.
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

# Restoring a backup of schema 1 over schema 2 leaves these tables in place, hence IF NOT EXISTS.
_SECOND = """
CREATE INDEX IF NOT EXISTS wsserver_moves_by_revision ON wsserver_moves (revision);

-- What each node last said of itself and its clients. Times are the database's, in seconds.
CREATE TABLE IF NOT EXISTS wsserver_nodes (
    id TEXT PRIMARY KEY,
    heard BIGINT NOT NULL,
    -- A JSON object.
    node TEXT NOT NULL,
    -- Changes whenever `clients` does.
    edition BIGINT NOT NULL,
    clients {bytes} NOT NULL
);

CREATE TABLE IF NOT EXISTS wsserver_renders (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    servers BIGINT NOT NULL,
    replicas BIGINT NOT NULL,
    last TEXT NOT NULL,
    PRIMARY KEY (name, digest)
);
-- One row: when the renders began to be counted.
CREATE TABLE IF NOT EXISTS wsserver_counting (since BIGINT NOT NULL);
INSERT INTO wsserver_counting (since)
    SELECT {now} WHERE NOT EXISTS (SELECT 1 FROM wsserver_counting);

-- For each webhook, by a hash of its URL: the last revision delivered, and the node that delivers.
-- `stamp` has that revision's stamp and then its time.
CREATE TABLE IF NOT EXISTS wsserver_webhooks (
    id TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    stamp TEXT NOT NULL,
    holder TEXT NOT NULL,
    expires BIGINT NOT NULL
);

-- The last verdict on each content's cases. `model` is empty for cases that need none.
CREATE TABLE IF NOT EXISTS wsserver_verdicts (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    model TEXT NOT NULL,
    passed INTEGER NOT NULL,
    failures BIGINT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    PRIMARY KEY (name, digest, model)
);

-- The moves that are steps of a canary. A label runs one while its last move is such a step that
-- has not finished it, so any move that has no row here ends it.
-- One that is here belongs to the history that a restore has replaced, and may have later columns.
DROP TABLE IF EXISTS wsserver_steps;
CREATE TABLE wsserver_steps (
    id BIGINT PRIMARY KEY,
    event TEXT NOT NULL,
    candidate INTEGER NOT NULL,
    salt TEXT NOT NULL,
    share INTEGER NOT NULL,
    since BIGINT NOT NULL,
    is_guarded INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS wsserver_steps_by_salt ON wsserver_steps (salt, since);

CREATE TABLE IF NOT EXISTS wsserver_sides (
    salt TEXT NOT NULL,
    since BIGINT NOT NULL,
    side TEXT NOT NULL,
    renders BIGINT NOT NULL,
    reports BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    failed_keys BIGINT NOT NULL,
    PRIMARY KEY (salt, since, side)
);
-- The salted hash of each key that has failed, so that it counts once across all nodes.
CREATE TABLE IF NOT EXISTS wsserver_failed_keys (
    salt TEXT NOT NULL,
    since BIGINT NOT NULL,
    hash BIGINT NOT NULL,
    PRIMARY KEY (salt, since, hash)
);
"""

_THIRD = """
-- The codes of the findings that the author accepted, with spaces between them.
ALTER TABLE wsserver_writes ADD COLUMN accepted TEXT;
-- With a write id: a hash of what was asked for.
ALTER TABLE wsserver_writes ADD COLUMN request TEXT;
-- For a push: the id in its folder's pull record, and the revision at which the folder got it.
ALTER TABLE wsserver_writes ADD COLUMN folder TEXT;
ALTER TABLE wsserver_writes ADD COLUMN folder_since BIGINT;
-- For a push from a folder with no id: a hash of its machine and its path.
ALTER TABLE wsserver_writes ADD COLUMN place TEXT;
-- 1 for a push from a folder with no record and no git, which cannot know what it replaces.
ALTER TABLE wsserver_writes ADD COLUMN is_blind INTEGER;
-- For a push from git: the prompts whose served version its branch never had, as a JSON list.
ALTER TABLE wsserver_writes ADD COLUMN lacked TEXT;
CREATE INDEX wsserver_writes_by_write_id ON wsserver_writes (SUBSTR(stamp, 1, 16));
-- For a day, the receipts of writes with an id that say more than the history does, as JSON.
CREATE TABLE IF NOT EXISTS wsserver_receipts (
    id TEXT PRIMARY KEY,
    request TEXT NOT NULL,
    receipt TEXT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS wsserver_receipts_by_expiry ON wsserver_receipts (expires);
DELETE FROM wsserver_receipts;

-- 1 if it ended a canary, or took its label back. Reverting an undoing goes forward again.
ALTER TABLE wsserver_moves ADD COLUMN is_undoing INTEGER NOT NULL DEFAULT 0;
UPDATE wsserver_moves SET is_undoing = 1
WHERE revision IN (SELECT revision FROM wsserver_writes WHERE action IN ('rollback', 'revert'))
AND (
    id IN (SELECT id FROM wsserver_steps WHERE event = 'ended')
    OR (COALESCE(back, 0), to_version IS NOT NULL) < (
        SELECT COALESCE(back, 0), to_version IS NOT NULL FROM wsserver_moves AS earlier
        WHERE earlier.name = wsserver_moves.name AND earlier.label = wsserver_moves.label
            AND earlier.id < wsserver_moves.id
        ORDER BY earlier.id DESC LIMIT 1
    )
);
CREATE INDEX wsserver_undoings ON wsserver_moves (label, name) WHERE is_undoing = 1;

-- The outcomes of each content's cases, as JSON. `failures` is that of its verdict at the time,
-- and `serial` orders the rows of one name.
CREATE TABLE IF NOT EXISTS wsserver_outcomes (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    model TEXT NOT NULL,
    failures BIGINT NOT NULL,
    serial BIGINT NOT NULL,
    outcomes TEXT NOT NULL,
    PRIMARY KEY (name, digest, model)
);
DELETE FROM wsserver_outcomes;

-- The guard's evidence on each canary, as JSON. It is null until a key has failed.
CREATE TABLE IF NOT EXISTS wsserver_evidence (salt TEXT PRIMARY KEY, rounds TEXT);
-- The salted hash of each key that has failed in a running canary, with the share and the round in
-- which it last did. The guard moves here what nodes of schema 2 put in wsserver_failed_keys.
CREATE TABLE IF NOT EXISTS wsserver_failures (
    salt TEXT NOT NULL,
    hash BIGINT NOT NULL,
    since BIGINT NOT NULL,
    round BIGINT NOT NULL,
    PRIMARY KEY (salt, hash)
);
CREATE INDEX IF NOT EXISTS wsserver_failures_by_round ON wsserver_failures (salt, round);
-- Any that are here belong to the history that a restore has replaced.
DELETE FROM wsserver_evidence;
DELETE FROM wsserver_failures;
-- Schema 2 kept those that came after their canary had finished.
DELETE FROM wsserver_failed_keys WHERE salt NOT IN (
    SELECT salt FROM wsserver_steps JOIN wsserver_labels ON last_move = id
    WHERE event IN ('started', 'changed')
);

-- Null for an author with no token, and before schema 3.
ALTER TABLE wsserver_writes ADD COLUMN author_id TEXT;
-- Making, approving and rejecting a proposal are each a revision, which has its id. Making one
-- moves only `latest`, if anything, and rejecting it nothing. Only an approval has an approver; its
-- author, action, message and folder are those of the write that was held.
ALTER TABLE wsserver_writes ADD COLUMN proposal BIGINT;
ALTER TABLE wsserver_writes ADD COLUMN approver TEXT;
ALTER TABLE wsserver_writes ADD COLUMN approver_id TEXT;

-- One row. `edition` changes with the tokens or the policy. A null policy is the default one.
-- These three tables outlast the restore of an older backup, which must not let everyone in.
CREATE TABLE IF NOT EXISTS wsserver_access (
    edition TEXT NOT NULL,
    policy TEXT,
    demands_token INTEGER NOT NULL
);
INSERT INTO wsserver_access SELECT '', NULL, 0 WHERE NOT EXISTS (SELECT 1 FROM wsserver_access);
-- Tokens and sign-ins. `expires` and `last_used` are in seconds, and `prefixes` and `claims` JSON.
CREATE TABLE IF NOT EXISTS wsserver_tokens (
    sha256 TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    scope TEXT NOT NULL,
    created TEXT NOT NULL,
    prefixes TEXT NOT NULL,
    label TEXT,
    may_report INTEGER NOT NULL,
    expires BIGINT,
    last_used BIGINT,
    -- 1 for a secret that a rotation has replaced. It works until its grace expires.
    is_replaced INTEGER NOT NULL DEFAULT 0,
    person TEXT,
    claims TEXT,
    -- A sign-in that was ended keeps its row until it expires, as its issuer still vouches for it.
    is_ended INTEGER NOT NULL DEFAULT 0
);
-- `revision` is the newest at the time, and `details` is JSON.
CREATE TABLE IF NOT EXISTS wsserver_audit (
    id BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    time TEXT NOT NULL,
    event TEXT NOT NULL,
    actor TEXT NOT NULL,
    subject TEXT NOT NULL,
    details TEXT NOT NULL
);
-- Sign-ins that have begun, as JSON, by the hash of a secret. Any node can take the next step.
CREATE TABLE IF NOT EXISTS wsserver_logins (
    id TEXT PRIMARY KEY,
    expires BIGINT NOT NULL,
    data TEXT NOT NULL
);

-- Writes that wait for approval. `authors` and `details` are JSON.
CREATE TABLE IF NOT EXISTS wsserver_proposals (
    id BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    time TEXT NOT NULL,
    author TEXT NOT NULL,
    author_id TEXT,
    action TEXT NOT NULL,
    message TEXT,
    accepted TEXT NOT NULL,
    plan TEXT NOT NULL,
    move_count INTEGER NOT NULL,
    authors TEXT NOT NULL,
    state TEXT NOT NULL,
    decided_revision BIGINT,
    decided_time TEXT,
    decided_by TEXT,
    decided_message TEXT,
    details TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS wsserver_open_proposals ON wsserver_proposals (id) WHERE state = 'open';
-- Their moves, as JSON: `way` is what an approval applies, and `shown` its form in a receipt.
CREATE TABLE IF NOT EXISTS wsserver_proposed (
    proposal BIGINT NOT NULL,
    place INTEGER NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    way TEXT NOT NULL,
    shown TEXT,
    PRIMARY KEY (proposal, place)
);
-- For an open proposal that gives a canary chosen keys: their salted hashes.
CREATE TABLE IF NOT EXISTS wsserver_proposed_keys (
    proposal BIGINT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    data {bytes} NOT NULL
);

-- A canary's ramp, limits and number of chosen keys, as JSON. It is null if it has none of them.
ALTER TABLE wsserver_steps ADD COLUMN plan TEXT;
-- The salted hashes of a running canary's chosen keys, 8 bytes each.
CREATE TABLE IF NOT EXISTS wsserver_chosen (salt TEXT PRIMARY KEY, data {bytes} NOT NULL);
DELETE FROM wsserver_chosen;
-- Each ramp that is running and not paused. `stepped` is the time of its last step, in seconds.
CREATE TABLE IF NOT EXISTS wsserver_ramps (
    salt TEXT PRIMARY KEY,
    stepped BIGINT NOT NULL,
    is_approved INTEGER NOT NULL,
    accepted TEXT NOT NULL,
    announced TEXT NOT NULL,
    refusal TEXT NOT NULL
);
DELETE FROM wsserver_ramps;

-- For each share of a canary and each metric: a count and a sum for every bucket of keys.
CREATE TABLE IF NOT EXISTS wsserver_buckets (
    salt TEXT NOT NULL,
    since BIGINT NOT NULL,
    metric TEXT NOT NULL,
    data {bytes} NOT NULL,
    PRIMARY KEY (salt, since, metric)
);
DELETE FROM wsserver_buckets;
-- What the looks at that share's metrics have shown so far, as JSON.
CREATE TABLE IF NOT EXISTS wsserver_looks (
    salt TEXT NOT NULL,
    since BIGINT NOT NULL,
    looks TEXT NOT NULL,
    PRIMARY KEY (salt, since)
);
DELETE FROM wsserver_looks;
-- A count and a sum for each metric of a content, as JSON.
CREATE TABLE IF NOT EXISTS wsserver_metrics (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    sums TEXT NOT NULL,
    PRIMARY KEY (name, digest)
);
"""
MIGRATIONS = [_FIRST, _SECOND, _THIRD]


async def version_in(transaction: Transaction) -> int:
    [(version,)] = await transaction.rows("SELECT MAX(version) FROM wsserver_schema")
    if version is None:
        raise incomplete()
    return int(version)


async def check_known(transaction: Transaction) -> None:
    """For a write: a later release may have rules on moving labels that this one would skip."""
    if (version := await version_in(transaction)) > len(MIGRATIONS):
        raise unavailable(
            f"a later release has migrated it to schema {version}, so this node only reads it; "
            f"upgrade this node, or write through another"
        )


async def migrate(database: Database) -> None:
    """Bring the schema up to date in one transaction, or refuse it with nothing changed."""

    async def work(transaction: Transaction, has_tables: bool) -> None:
        version = 0
        if has_tables:
            version = await version_in(transaction)
        if version > len(MIGRATIONS):
            raise SetupError(
                f"{database.name} has schema {version}, and this wsserver knows up to "
                f"{len(MIGRATIONS)}; upgrade wsserver. The store was left untouched"
            )
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            script = migration.format(bytes=transaction.bytes_type, now=transaction.now)
            for statement in script.split(";\n"):
                if statement.strip():
                    await transaction.rows(statement)
            await transaction.rows("UPDATE wsserver_schema SET version = ?", number)

    await database.change_schema(work)
