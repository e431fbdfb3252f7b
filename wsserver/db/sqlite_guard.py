"""Notices that a SQLite file was replaced while it was open. SQLite itself does not."""

import os
import sqlite3
import threading
from pathlib import Path

from wsserver.db.database import unavailable
from wsserver.errors import Unavailable

# What reading a file gives while it is being overwritten.
_UNREADABLE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_CONTENT = (
    "SELECT (SELECT * FROM pragma_schema_version), (SELECT * FROM pragma_page_count), "
    "(SELECT MAX(stamp) FROM wsserver_head)"
)


class FileGuard:
    """Any thread may call it. Once it has noticed, every check fails."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._sqlite = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._file = path.stat()
        self._data_version: int | None = None
        self._content: object = None
        self._is_replaced = False

    def check(self) -> None:
        with self._lock:
            self._is_replaced = self._is_replaced or self._is_moved() or self._is_overwritten()
        if self._is_replaced:
            raise replaced()

    def close(self) -> None:
        with self._lock:
            self._sqlite.close()

    def _is_moved(self) -> bool:
        try:
            return not os.path.samestat(self._path.stat(), self._file)
        except OSError:
            return True

    def _is_overwritten(self) -> bool:
        """Whether the content has changed though no connection, in any process, has committed."""
        run = self._sqlite.execute
        try:
            run("PRAGMA shrink_memory")  # so that the file is read, and not the page cache
            run("BEGIN")
            [content] = run(_CONTENT).fetchall()
            [(data_version,)] = run("PRAGMA data_version").fetchall()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in _UNREADABLE:
                return True
            raise
        finally:
            self._sqlite.rollback()
        if data_version != self._data_version:
            self._data_version, self._content = data_version, content
        return bool(content != self._content)


def replaced() -> Unavailable:
    return unavailable("its file was replaced, removed or damaged while in use; restart the server")
