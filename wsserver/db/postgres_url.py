"""Reads a PostgreSQL URL as libpq and hosted databases write it, for asyncpg.

asyncpg sends every parameter that it does not know to the server, as a setting.
"""

import logging
import os
import ssl
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from wsserver.errors import SetupError

logger = logging.getLogger("wsserver")

_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
# They tune another driver or its pool, and change neither what is reached nor how safely.
_IGNORED = {
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("sslcompression", "sslsni", "gssdelegation", "load_balance_hosts"),
    *("min_protocol_version", "max_protocol_version", "fallback_application_name"),
    *("pgbouncer", "connection_limit", "pool_timeout", "socket_timeout", "statement_cache_size"),
    *("prepared_statement_cache_size", "supa", "uselibpqcompat"),
}
# asyncpg cannot honour these, except with the values given.
_UNENFORCED = {
    "channel_binding": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "sslaccept": ("accept_invalid_certs",),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
    "hostaddr": (),
}


@dataclass(frozen=True, repr=False)
class Address:
    # Safe to print.
    name: str
    url: str
    connect_seconds: int | None
    # None leaves TLS to the URL's own parameters.
    tls: ssl.SSLContext | None


def read_url(url: str) -> Address:
    """Raises SetupError, and never quotes the password."""
    parts, given = _split(url)
    host = parts.netloc.rpartition("@")[2]
    # An `@` in the query may end a password that has a `?`, so the host may be part of that.
    name = "PostgreSQL" if "@" in parts.query else f"postgresql://{host}{parts.path}"
    seconds = given.pop("connect_timeout", "0")
    if not (seconds.isascii() and seconds.isdigit()):
        raise _invalid("connect_timeout must be a whole number of seconds")
    if not host and "host" not in given and "hostaddr" in given:
        given["host"] = given.pop("hostaddr")
    if (schema := given.pop("schema", "public")) != "public":
        given.setdefault("search_path", '"{}"'.format(schema.replace('"', '""')))
    tls = _take_tls(given)
    for key, honoured in _UNENFORCED.items():
        if key in given and given.pop(key) not in honoured:
            logger.warning(
                "%s in the store's URL is not enforced, as asyncpg lacks it. "
                "To be sure of the server, use sslmode=verify-full.",
                key,
            )
    query = urlencode({key: value for key, value in given.items() if key not in _IGNORED})
    return Address(name, f"{url.partition('?')[0]}?{query}", int(seconds) or None, tls)


def _split(url: str) -> tuple[SplitResult, dict[str, str]]:
    malformed = _invalid("check its form, and percent-encode any symbol in the password")
    try:
        parts = urlsplit(url)
        given = dict(parse_qsl(parts.query, strict_parsing=True))
    except ValueError:
        raise malformed from None
    if "#" in url or "@" in parts.path or parts.netloc.count("@") > 1:
        raise malformed
    for host in parts.netloc.rpartition("@")[2].split(","):
        port = host.rpartition("]")[2].partition(":")[2]
        if port and not (port.isascii() and port.isdigit() and int(port) < 2**16):
            raise malformed
    return parts, given


def _take_tls(given: dict[str, str]) -> ssl.SSLContext | None:
    """Check the parameters on encryption, and leave in `given` those that asyncpg reads."""
    if given.pop("gssencmode", "") == "require":
        raise _invalid("gssencmode=require is not supported; use sslmode=verify-full")
    switches = {given.pop("ssl", ""), given.pop("requiressl", "")}
    mode = given.get("sslmode") or os.environ.get("PGSSLMODE")
    if not mode and (switches & {"true", "1"} or given.get("channel_binding") == "require"):
        given["sslmode"] = "require"
    elif not mode and (named := switches.difference(["", "false", "0"])):
        mode = given["sslmode"] = named.pop()
    if mode and mode not in _SSL_MODES:
        raise _invalid(f"sslmode must be one of {', '.join(_SSL_MODES)}")
    trusts_system = given.get("sslrootcert") == "system"
    if trusts_system:
        del given["sslrootcert"]
    for key in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        if key in given and not os.access(given[key], os.R_OK):
            raise _invalid(f"the file that {key} names is missing, or cannot be read")
    if not trusts_system:
        return None
    if mode not in (None, "verify-full"):
        raise _invalid("sslrootcert=system needs sslmode=verify-full")
    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    if "sslcert" in given:
        try:
            password = given.get("sslpassword", "")
            context.load_cert_chain(given["sslcert"], given.get("sslkey"), password)
        except ssl.SSLError:
            raise _invalid("sslcert, sslkey and sslpassword do not make a certificate") from None
    return context


def _invalid(reason: str) -> SetupError:
    return SetupError(f"--store is not a valid PostgreSQL URL: {reason}")
