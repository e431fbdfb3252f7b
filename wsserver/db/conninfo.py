"""What libpq is given for a store's URL. No error quotes the URL, as it may hold a password."""

import re
import ssl
from urllib.parse import unquote

import psycopg
from psycopg import pq, sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from wsserver.errors import SetupError

# For each address. libpq's own default is to wait without end.
CONNECT_SECONDS = 3

# As in libpq, the user and the password end at the first `@`, if that comes before any `/`.
_URL = re.compile(r"(\w+://(?:[^@/]*@)?)([^?]*)\??(.*)", re.DOTALL)
_LIBPQ_KEYS = {"ssl", "requiressl", *(each.keyword.decode() for each in pq.Conninfo.parse(b""))}
_KEYS_IN_NAME = ("host=", "hostaddr=", "port=", "dbname=", "service=")
# Hosted databases add these for other drivers.
_IGNORED_KEYS = {
    *("pgbouncer", "connection_limit", "pool_timeout", "socket_timeout", "statement_cache_size"),
    *("prepared_statement_cache_size", "supa", "uselibpqcompat"),
}
_MALFORMED = (
    "--store is not a valid PostgreSQL URL: "
    "check its form, and percent-encode any symbol in the password or in a parameter's value"
)


class Conninfo:
    """libpq reads the URL. The parameters that it does not know are settings of the server."""

    def __init__(self, url: str) -> None:
        [(start, place, query)] = _URL.findall(url)
        for_libpq, settings = [], {}
        for pair in filter(None, query.split("&")):
            key, *values = map(unquote, pair.split("="))
            if key == "ssl" and values != ["true"]:
                raise SetupError(
                    "--store: write sslmode=require or sslmode=disable in place of ssl"
                )
            if key in _LIBPQ_KEYS or len(values) != 1:
                for_libpq.append(pair)
            elif key not in _IGNORED_KEYS:
                settings[key] = values[0]
        self._url = f"{start}{place}?{'&'.join(for_libpq)}"
        try:
            ports = str(conninfo_to_dict(self._url).get("port", ""))
            # Statements for the start of each transaction. A pooler refuses settings at login.
            self.settings = _as_statements(settings)
        except (psycopg.Error, ValueError):
            raise SetupError(_MALFORMED) from None
        # libpq would take some of the password for a host, port or database, and quote it.
        if re.search("[@=]", place) or not re.fullmatch("[0-9,]*", ports):
            raise SetupError(_MALFORMED)
        shown = "&".join(pair for pair in for_libpq if pair.startswith(_KEYS_IN_NAME))
        self.name = f"postgresql://{place}?{shown}".removesuffix("?")
        # Such an `@` may be in a password or at its end, so any part could be the password's.
        if "@" in url.partition("?")[2]:
            self.name = "PostgreSQL"

    def completed(self) -> str:
        """With what the PG variables and a service file add. It reads files, so it may block."""
        # psycopg resolves the hosts and times the attempts itself, but reads no service file.
        # libpq reads it here, and then stops at the invalid option, before it would connect.
        invalid = "ssl_min_protocol_version"
        stopped = pq.PGconn.connect_start(make_conninfo(self._url, **{invalid: "none"}).encode())
        options = {o.keyword.decode(): o.val.decode() for o in stopped.info if o.val is not None}
        stopped.finish()
        options.pop(invalid, None)
        options.setdefault("connect_timeout", str(CONNECT_SECONDS))
        # The OpenSSL that comes with psycopg does not know where the system's authorities are.
        if (options.get("sslrootcert"), options.get("sslmode")) == ("system", "verify-full"):
            options["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
        return make_conninfo(self._url, **options | {"client_encoding": "UTF8"})


def _as_statements(settings: dict[str, str]) -> str:
    values = {name: [value] for name, value in settings.items()}
    # A default would come too late for a transaction that has begun.
    if read_only := values.pop("default_transaction_read_only", None):
        values["transaction_read_only"] = read_only
    # Some providers add `schema=public` to every URL. It leaves the role's own search path.
    if (schema := values.pop("schema", ["public"])) != ["public"]:
        values["search_path"] = schema
    if "search_path" in settings:
        names = re.findall(r'"((?:[^"]|"")*)"|([^",\s]+)', settings["search_path"])
        values["search_path"] = [
            quoted.replace('""', '"') or bare.lower() for quoted, bare in names
        ]
    return "".join(
        f"SET LOCAL {sql.Identifier(name).as_string()} = {', '.join(map(sql.quote, each))}; "
        for name, each in values.items()
    )
