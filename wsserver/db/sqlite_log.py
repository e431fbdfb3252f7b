"""Empties SQLite's write-ahead log, and copies from it only while no one can write.

Before SQLite 3.51.3, a checkpoint during another connection's commit can lose later commits:
https://sqlite.org/wal.html#walresetbug. A TRUNCATE checkpoint is not safe by itself, since it goes
on without the write lock when it cannot get that in time.
"""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

# How long each step waits for other connections.
WAIT_SECONDS = 0.02


class Log:
    """Only the thread that made it may use it."""

    def __init__(self, path: Path) -> None:
        self._writer, self._reader = (
            sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None) for _ in range(2)
        )
        self._reader.execute("PRAGMA synchronous = FULL")

    def try_to_empty(self) -> bool:
        """What was committed is safe in the log if this fails, as on a full disk."""
        with suppress(sqlite3.DatabaseError):
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                return self._copy_all() and self._truncate()
            finally:
                self._writer.rollback()
                self._reader.rollback()
        return False

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def _copy_all(self) -> bool:
        """A reader of an older state holds some back, and this kind of checkpoint never waits."""
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            [(is_busy, logged, copied)] = self._reader.execute("PRAGMA wal_checkpoint(PASSIVE)")
            if not is_busy and copied == logged:
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(0.001)

    def _truncate(self) -> bool:
        # A read that begins when all is copied uses only the file. Until it ends, SQLite copies
        # nothing more there, even if a writer gets in first, but it can still truncate the log.
        self._reader.execute("BEGIN")
        self._reader.execute("SELECT COUNT(*) FROM sqlite_master").fetchall()
        self._writer.rollback()
        [(is_busy, _, _)] = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_busy
