"""Ends PostgreSQL sessions that keep every node from writing.

No server setting does this: statement_timeout and idle_in_transaction_session_timeout both spare
a session whose client fell silent in the middle of a statement.
"""

import logging

from wsserver.db.database import Transaction

logger = logging.getLogger("wsserver")

# Any number that other programs are unlikely to lock.
SCHEMA_LOCK = 0x7773_7365_7276_6572
SILENT_SECONDS = 8.0
# After this long, a rollback also evicts a writer that is making progress.
ROLLBACK_PATIENCE_SECONDS = 15.0
# A session that has only now been given the lock has this long to use it.
GRACE_SECONDS = 1.0

# The sessions that are migrating the store, or have locked rows in any of its tables. One that has
# locked a whole table is taken for a restore.
# Silence counts from the last statement, so that sessions which fell silent while they queued for
# the lock do not each get the whole time again.
_HOLDERS = f"""
    WITH locks AS (
        SELECT * FROM pg_locks WHERE granted AND pid <> pg_backend_pid()
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ), ours AS (
        SELECT pid, mode FROM locks
        WHERE relation IN (
            SELECT oid FROM pg_class
            WHERE starts_with(relname, 'wsserver_') AND pg_table_is_visible(oid)
        )
    )
    SELECT pid, COALESCE(host(client_addr), 'a local socket'), backend_xid::text,
        wait_event IN ('ClientRead', 'ClientWrite') AND now() - query_start > ? * INTERVAL '1 s'
            AND now() - state_change > ? * INTERVAL '1 s',
        EXTRACT(EPOCH FROM now() - xact_start)::float8
    FROM pg_stat_activity
    WHERE pid IN (
        SELECT pid FROM ours WHERE mode IN ('RowExclusiveLock', 'RowShareLock')
        EXCEPT SELECT pid FROM ours WHERE mode = 'AccessExclusiveLock'
        UNION SELECT pid FROM locks WHERE locktype = 'advisory'
            AND (classid::bigint << 32 | objid::bigint) = {SCHEMA_LOCK}
    )
    AND xact_start IS NOT NULL
    AND application_name NOT IN ('pg_restore', 'pg_dump') AND query NOT ILIKE 'COPY %'
"""


async def evict(transaction: Transaction, rollback_has_waited: float) -> None:
    """End the writers that are silent. Sessions of another role are hidden, and so are spared."""
    holders = await transaction.rows(_HOLDERS, SILENT_SECONDS, GRACE_SECONDS)
    writer = None
    if holders and rollback_has_waited > ROLLBACK_PATIENCE_SECONDS:
        # The transaction that has locked the row.
        writer = (await transaction.rows("SELECT MAX(xmax::text) FROM wsserver_head"))[0][0]
    for pid, address, transaction_id, is_silent, age in holders:
        if is_silent:
            cause = "its client went silent in the middle of a write"
        elif writer and transaction_id == writer and age > GRACE_SECONDS:
            cause = f"its write kept a rollback waiting for {rollback_has_waited:.0f} s"
        else:
            continue
        await transaction.rows("SELECT pg_terminate_backend(?)", pid)
        logger.warning(
            "Ended database session %d from %s, which blocked writes: %s", pid, address, cause
        )
