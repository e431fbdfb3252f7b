"""Which hosts are this machine, and which URLs can be trusted with a sign-in."""

import ipaddress
import re
from urllib.parse import urlsplit

from wsserver.errors import SetupError

_DEFAULT_PORTS = {"http": 80, "https": 443}
# With no quote, backslash or blank, so that it can stand in a header.
_PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]{1,255}(/[\w.~%+:@/-]{0,500})?", re.ASCII)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def check_secure(url: str, flag: str) -> None:
    try:
        parts = urlsplit(url)
        is_valid = _PLAIN_URL.fullmatch(url) and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not (parts.scheme == "https" or is_local(url)):
        raise SetupError(
            f"{flag} takes an https:// URL with no query, or http:// on loopback, not {url[:200]!r}"
        )


def server_url(url: str) -> str:
    """The one spelling of a server's address, whichever of its endpoints `url` names."""
    parts = urlsplit(url)
    scheme = parts.scheme.replace("ws", "http")
    host = parts.netloc.lower().removesuffix(f":{_DEFAULT_PORTS[scheme]}")
    return f"{scheme}://{host}{parts.path.rstrip('/').removesuffix('/mcp')}"
