"""MCP's protocol versions: what each can carry, and how a message shows which one it uses."""

import base64
from dataclasses import dataclass
from importlib.metadata import version as installed_version
from typing import Any

from wsserver.errors import INVALID_PARAMS, ProtocolError
from wsserver.results import Json

HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
# Everything that we add to MCP's objects goes under this one key of their `_meta`.
OUR_KEY = "wsserver/prompt"
SERVER_INFO = {"name": "wsserver", "version": installed_version("wsserver")}


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ProtocolVersion:
    date: str
    # No handshake: each request says its protocol version, and each result its type.
    modern: bool = False
    titles: bool = True
    listing_meta: bool = True
    audio: bool = True
    links: bool = True
    completions_capability: bool = True
    http_batches: bool = False
    # Whether an error for an unreadable id has `"id": null`, or no id at all.
    null_id: bool = True


MODERN = ProtocolVersion(date="2026-07-28", modern=True, null_id=False)
NEWEST_LEGACY = ProtocolVersion(date="2025-11-25", null_id=False)
LEGACY = {
    protocol_version.date: protocol_version
    for protocol_version in (
        NEWEST_LEGACY,
        ProtocolVersion(date="2025-06-18"),
        ProtocolVersion(
            date="2025-03-26", titles=False, listing_meta=False, links=False, http_batches=True
        ),
        ProtocolVersion(
            date="2024-11-05",
            titles=False,
            listing_meta=False,
            audio=False,
            links=False,
            completions_capability=False,
            http_batches=True,
        ),
    )
}
# A request with no handshake and no version. Our own clients are such peers, hence the `_meta`.
BARE = ProtocolVersion(date="2025-03-26", titles=False, links=False, http_batches=True)
SUPPORTED_VERSIONS = [MODERN.date]
MODERN_META: Json = {VERSION_KEY: MODERN.date, CAPABILITIES_KEY: {}}

MODERN_METHODS = frozenset(("server/discover", "subscriptions/listen"))
_NAMED_METHODS = frozenset(("prompts/get", "tools/call"))


@dataclass(slots=True)
class RoutingHeaders:
    """The HTTP headers that repeat parts of a message. Each is listed as often as it came."""

    versions: list[str]
    methods: list[str]
    names: list[str]


def is_modern(method: str, params: Json) -> bool:
    # `_meta` alone proves nothing: older clients put a progress token there.
    meta = params.get("_meta")
    return method in MODERN_METHODS or (
        type(meta) is dict and (VERSION_KEY in meta or CAPABILITIES_KEY in meta)
    )


def mark_complete(body: Json) -> None:
    """Add what every result has in the modern version."""
    body["resultType"] = "complete"
    body.setdefault("_meta", {})[SERVER_INFO_KEY] = SERVER_INFO


class IncompleteMeta(ProtocolError):
    code = INVALID_PARAMS


def check_modern(method: str, params: Json, routing: RoutingHeaders | None) -> None:
    meta = params.get("_meta")
    if not (
        type(meta) is dict
        and type(version := meta.get(VERSION_KEY)) is str
        and type(meta.get(CAPABILITIES_KEY)) is dict
    ):
        raise IncompleteMeta(
            f"Invalid params: _meta needs {VERSION_KEY} (a string) "
            f"and {CAPABILITIES_KEY} (an object)"
        )
    if routing:
        _check_header("MCP-Protocol-Version", routing.versions, version)
        _check_header("Mcp-Method", routing.methods, method)
        if method in _NAMED_METHODS:
            _check_header("Mcp-Name", list(map(_unwrap, routing.names)), params.get("name"))
    if version not in SUPPORTED_VERSIONS:
        raise ProtocolError(
            f"Unsupported protocol version: {version}; use {MODERN.date}, or send initialize",
            code=UNSUPPORTED_VERSION,
            data={"supported": SUPPORTED_VERSIONS, "requested": version},
        )


def _check_header(header: str, values: list[Any], expected: Any) -> None:
    if values != [expected]:
        fault = "does not match the body" if len(values) == 1 else "must be sent exactly once"
        raise ProtocolError(f"Header mismatch: {header} {fault}", code=HEADER_MISMATCH)


def _unwrap(name: str) -> str:
    if not (name.startswith("=?base64?") and name.endswith("?=")):
        return name
    try:
        return base64.b64decode(name[9:-2], validate=True).decode()
    except ValueError:
        raise ProtocolError(
            "Header mismatch: Mcp-Name is not valid base64 of UTF-8", code=HEADER_MISMATCH
        ) from None
