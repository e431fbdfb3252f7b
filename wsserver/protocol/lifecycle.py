"""MCP's methods for opening, listening and cancelling."""

from importlib.metadata import version

from wsserver.errors import ProtocolError
from wsserver.protocol import jsonrpc
from wsserver.protocol.call import Call, Outcome, optional, required
from wsserver.protocol.feeds import ListChanges
from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.revisions import (
    LEGACY,
    LIST_CHANGED,
    NEWEST_LEGACY,
    SUBSCRIPTION_KEY,
    SUPPORTED_VERSIONS,
    Revision,
)

SERVER_INFO = {"name": "wsserver", "version": version("wsserver")}


def initialize(call: Call) -> Json:
    asked = optional(call.params, "protocolVersion", str)
    revision = LEGACY.get(asked or "", NEWEST_LEGACY)
    call.session.initialize(revision)
    return {
        "protocolVersion": revision.date,
        "capabilities": _capabilities(call, revision),
        "serverInfo": SERVER_INFO,
    }


def discover(call: Call) -> Json:
    return {
        "supportedVersions": SUPPORTED_VERSIONS,
        "capabilities": _capabilities(call, call.revision),
    }


def _capabilities(call: Call, revision: Revision) -> Json:
    capabilities: Json = {"prompts": {"listChanged": True}}
    if revision.completions_capability:
        capabilities["completions"] = {}
    if call.session.service.offers_tools:
        capabilities["tools"] = {}
    return capabilities


def acknowledge(call: Call) -> Json:
    return {}


def cancel(call: Call) -> Json:
    request_id = jsonrpc.id_of({"id": call.params.get("requestId")})
    if request_id is not None:
        call.session.cancel(request_id)
    return {}


def listen(call: Call) -> Outcome:
    if call.id is None:
        raise ProtocolError("Invalid request: subscriptions/listen needs an id")
    session = call.session
    wants_prompts = required(call.params, "notifications", dict).get("promptsListChanged") is True
    tag = {SUBSCRIPTION_KEY: call.id}
    # Made now, so that a change before the task starts is not missed.
    feed = ListChanges(session.service.catalog, jsonrpc.notification(LIST_CHANGED, {"_meta": tag}))

    async def stay_subscribed() -> Json:
        honoured = {"promptsListChanged": True} if wants_prompts else {}
        session.peer.deliver(
            jsonrpc.notification(
                "notifications/subscriptions/acknowledged",
                {"notifications": honoured, "_meta": tag},
            )
        )
        with session.feeding(feed if wants_prompts else None):
            await session.service.closing.wait()
        return {"_meta": dict(tag)}

    return stay_subscribed
