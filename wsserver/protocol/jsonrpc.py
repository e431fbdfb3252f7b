"""JSON-RPC 2.0 as pure functions."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from wsserver.errors import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    PARSE_ERROR,
    ProtocolError,
    WsserverError,
    to_wire,
)
from wsserver.formatting import printable
from wsserver.prompt.values import as_json_data
from wsserver.results import Json

Id = int | str

# In a call's `_meta`, this asks for the kind of any error.
ERROR_KIND_KEY = "wsserver/errorKind"

_ID = rb'\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*'
_OTHER_KEY = rb'\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*'
_LEADING_ID = re.compile(rb"[\s\[]*\{(?:%b,)*%b," % (_OTHER_KEY, _ID))
_TRAILING_ID = re.compile(rb",%b(?:,%b)*\}\s*\Z" % (_ID, _OTHER_KEY))


class _IllFormed(dict[str, Any]):
    """A message with half of a surrogate pair in it, of which only the id is trusted."""


def decode(data: bytes) -> Any:
    """Raises ProtocolError."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "surrogate" in error.msg and (document := _decode_with_surrogates(data)) is not None:
            return document
        raise ProtocolError(f"Parse error: {error}", code=PARSE_ERROR) from None


def _decode_with_surrogates(data: bytes) -> Any:
    """JavaScript writes `\\ud83d` after cutting an emoji, and orjson then refuses the document.

    An error without an id reaches no caller, so find the message at fault and answer the rest.
    """
    try:
        document = json.loads(data.decode())
    except (ValueError, RecursionError):
        return None

    def checked(message: Any) -> Any:
        try:
            return as_json_data(message)
        except TypeError:
            if not isinstance(message, dict):
                return None
            request_id = message.get("id")
            is_writable = not isinstance(request_id, str) or request_id.isprintable()
            return _IllFormed(id=request_id if is_writable else None)

    return list(map(checked, document)) if isinstance(document, list) else checked(document)


def id_of(message: Any) -> Id | None:
    """The id to answer with, or None if there is no valid one."""
    if isinstance(message, dict):
        request_id = message.get("id")
        # By exact type: True is an int to Python, and orjson reads a huge integer as a float.
        if type(request_id) is str or (type(request_id) is int and -(2**63) <= request_id < 2**64):
            return request_id
    return None


def first_id(data: bytes) -> Id | None:
    """The id of a message, or of a batch's first, if it can be found without decoding it."""
    if found := _LEADING_ID.match(data[:300]) or _TRAILING_ID.search(data[-300:]):
        with suppress(orjson.JSONDecodeError):
            return id_of({"id": orjson.loads(found[1])})
    return None


def is_response(message: Any) -> bool:
    return (
        isinstance(message, dict)
        and "method" not in message
        and ("result" in message or "error" in message)
    )


def read_call(message: Any) -> tuple[Id | None, str, Any]:
    """The id, method and params of a request or a notification. Raises ProtocolError."""
    if type(message) is not dict:
        if isinstance(message, _IllFormed):
            raise ProtocolError(
                "Invalid params: a string holds half of a surrogate pair, as when an emoji is cut",
                code=INVALID_PARAMS,
            )
        raise ProtocolError("Invalid request: a message must be a JSON object")
    if message.get("jsonrpc") != "2.0":
        raise ProtocolError('Invalid request: "jsonrpc" must be "2.0"')
    method = message.get("method")
    if type(method) is not str:
        raise ProtocolError('Invalid request: "method" must be a string')
    request_id = message.get("id")
    # orjson reads an integer that it cannot write back as a float.
    if type(request_id) is not int and type(request_id) is not str and "id" in message:
        raise ProtocolError('Invalid request: "id" must be a string or a 64-bit integer')
    params = message.get("params")
    if type(params) is dict:
        return request_id, method, params
    if params is not None and type(params) is not list:
        raise ProtocolError('Invalid request: "params" must be an object')
    # Some clients send `[]` for no params.
    return request_id, method, params or {}


def asks_for_error_kind(params: Any) -> bool:
    meta = params.get("_meta") if isinstance(params, dict) else None
    return isinstance(meta, dict) and meta.get(ERROR_KIND_KEY) is True


def asking_for_error_kind(params: Json) -> Json:
    meta = params.get("_meta")
    return {**params, "_meta": {**(meta if isinstance(meta, dict) else {}), ERROR_KIND_KEY: True}}


def result(request_id: Id | orjson.Fragment, body: Json) -> bytes:
    return orjson.dumps({"jsonrpc": "2.0", "id": request_id, "result": body})


def error(
    request_id: Id | None, failure: WsserverError, *, null_id: bool = True, with_kind: bool = False
) -> bytes:
    envelope: Json = {"jsonrpc": "2.0"}
    if request_id is not None or null_id:
        envelope["id"] = request_id
    body = to_wire(failure, with_kind=with_kind)
    try:
        return orjson.dumps({**envelope, "error": body})
    except TypeError as reason:
        # A Python prompt can put anything in an error, and its caller still needs a reply.
        body.pop("data", None)
        body["message"] = f"{printable(str(failure.message))} (its data is left out: {reason})"
        body["code"] = failure.code if type(failure.code) is int else INTERNAL_ERROR
        return orjson.dumps({**envelope, "error": body})


def request(request_id: Id, method: str, params: Mapping[str, object]) -> bytes:
    return orjson.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})


def notification(method: str, params: Json | None = None) -> bytes:
    body = {"jsonrpc": "2.0", "method": method}
    return orjson.dumps(body if params is None else {**body, "params": params})


def batch(members: list[bytes]) -> bytes | None:
    """An array of encoded messages. JSON-RPC never sends an empty one."""
    if not members:
        return None
    # Joined in one go, since each copy of a large reply holds up the event loop.
    pieces = [b","] * (2 * len(members) + 1)
    pieces[0], pieces[1::2], pieces[-1] = b"[", members, b"]"
    return b"".join(pieces)
