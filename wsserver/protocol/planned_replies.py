"""The reply to a get that a prompt's plan has rendered. Its constant parts are encoded once."""

import re

import orjson

from wsserver.prompt.model import Result
from wsserver.prompt.plan import Filled, Plan
from wsserver.protocol import jsonrpc
from wsserver.protocol.mcp_objects import prompt_result
from wsserver.protocol.mcp_versions import ProtocolVersion, mark_complete

# JSON text never holds this byte.
_GAP = b"\0"


def planned_reply(
    plan: Plan, filled: Filled, request_id: jsonrpc.Id, protocol_version: ProtocolVersion
) -> bytes:
    # A result that is only text is the same in all the versions that are not modern.
    form = plan.replies.get(protocol_version.modern)
    if form is None:
        form = _reply_with_gaps(plan.result_of(filled), protocol_version)
        plan.replies[protocol_version.modern] = form
    pieces, at = form.copy(), 1
    pieces[at] = orjson.dumps(request_id)
    for text in filled[2:]:
        if text is not None:
            pieces[at := at + 2] = orjson.dumps(text)
    return b"".join(pieces)


def _reply_with_gaps(result: Result, protocol_version: ProtocolVersion) -> list[bytes]:
    """Every second piece is a gap: for the id, any description, and each message's text."""
    body, gap = prompt_result(result, protocol_version), orjson.Fragment(_GAP)
    if "description" in body:
        body["description"] = gap
    for message in body["messages"]:
        message["content"]["text"] = gap
    if protocol_version.modern:
        mark_complete(body)
    return re.split(b"(%b)" % _GAP, jsonrpc.result(gap, body))
