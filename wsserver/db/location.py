"""Which database `--store` names. No error here quotes it, as it may hold a password."""

import re

from wsserver.db.database import Database
from wsserver.db.sqlite import Sqlite
from wsserver.errors import SetupError

# Taken for a path, each of these would make an empty store in a file named after a password.
_MEANT_FOR_A_SERVER = re.compile(
    r"""
    ://
    | ^\W*(jdbc:)?postgres(ql)?(\+\w+)?(:|//)
    | (^|//)[^/\\]{2,}:.*@
    | (^|[\s;"'])(host|hostaddr|server|port|dbname|database|user|password|service|sslmode)\s*=
    """,
    re.IGNORECASE | re.VERBOSE,
)


def database_at(location: str) -> Database:
    if location.startswith(("postgresql://", "postgres://")):
        try:
            from wsserver.db.postgres import Postgres
        except ImportError:
            raise SetupError(
                "PostgreSQL needs psycopg; install wsserver with its extra 'postgres'"
            ) from None
        return Postgres(location)
    if _MEANT_FOR_A_SERVER.search(location):
        raise SetupError(
            "--store takes the path of a SQLite file, or a postgresql:// URL, "
            "as in postgresql://user:password@host:5432/database?sslmode=require"
        )
    return Sqlite(location)
