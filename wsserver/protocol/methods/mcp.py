"""MCP's methods for prompts, and for opening, listening and cancelling."""

from functools import partial

from wsserver.deferred import Deferred, InThread, then
from wsserver.prompt.canary import as_key
from wsserver.prompt.model import Result
from wsserver.protocol import jsonrpc, public, spec
from wsserver.protocol.feeds import ListChanges
from wsserver.protocol.mcp_objects import our_meta, prompt_result, slow_prompt_result
from wsserver.protocol.mcp_versions import (
    LEGACY,
    NEWEST_LEGACY,
    OUR_KEY,
    SERVER_INFO,
    SUBSCRIPTION_KEY,
    SUPPORTED_VERSIONS,
    ProtocolVersion,
)
from wsserver.protocol.methods.fleet import may_report
from wsserver.protocol.planned_replies import planned_reply
from wsserver.protocol.session import Call, handles
from wsserver.results import Json

MAX_COMPLETIONS = 100


@handles(spec.GET_PROMPT)
def get_prompt(call: Call, params: spec.GetParams) -> Json | bytes | Deferred[Json]:
    if call.session.identity.label or ("_meta" in params and our_meta(params)):
        return _get_as_asked(call, params)
    catalog, name, given = call.service.catalog, params["name"], params.get("arguments") or {}
    if call.id is not None and (
        planned := catalog.fill(name, given, call.budget, bool(call.batch))
    ):
        return planned_reply(planned[0], planned[1], call.id, call.protocol_version)
    rendered = catalog.render(name, given, call.budget)
    if type(rendered) is Result:
        return prompt_result(rendered, call.protocol_version)
    return then(rendered, partial(slow_prompt_result, protocol_version=call.protocol_version))


def _get_as_asked(call: Call, params: spec.GetParams) -> Json | Deferred[Json]:
    ours, label = our_meta(params), call.session.identity.label
    key, revision = as_key(ours.get("key")), call.service.catalog.snapshot.revision
    is_counted = ours.get("counted") is not False
    rendered = render(call, params["name"], params.get("arguments", {}), key, is_counted)

    def shaped(result: Result) -> Json:
        shape = slow_prompt_result if callable(rendered) else prompt_result
        body = shape(result, call.protocol_version)
        if key is not None:
            # Either version may be right, so only this shows a client that the node is behind.
            body["_meta"][OUR_KEY]["revision"] = revision
        if label:
            body["_meta"][OUR_KEY] = public.result_meta(body["_meta"][OUR_KEY], label)
        return body

    return then(rendered, shaped)


def render(
    call: Call, reference: str, arguments: Json, key: str | None, is_counted: bool = True
) -> Result | Deferred[Result]:
    """Under the caller's label, and counted only if the caller's reports are."""
    is_counted &= call.session.identity.may_report
    return call.service.catalog.render(
        _under_label(call, reference), arguments, call.budget, is_counted, key, may_report(call)
    )


def _under_label(call: Call, reference: str) -> str:
    label = call.session.identity.label
    return call.service.catalog.reference_under(label, reference) if label else reference


@handles(spec.LIST_PROMPTS)
def list_prompts(call: Call, params: spec.ListParams) -> Json | Deferred[Json]:
    listing, identity = call.service.listing, call.session.identity
    cursor, label = params.get("cursor"), identity.label_for()
    page = partial(
        listing.page, cursor, label, identity.prefixes, call.protocol_version, call.budget
    )
    return page() if listing.is_quick(label, call.protocol_version) else InThread(page)


@handles(spec.COMPLETE)
def complete(call: Call, params: spec.CompleteParams) -> Json | Deferred[Json]:
    call.service.completions.spend(call.session.rate_key)
    argument = params["argument"]
    others = params.get("context", {}).get("arguments", {})
    values = call.service.catalog.complete(
        _under_label(call, params["ref"]["name"]),
        argument["name"],
        argument.get("value", ""),
        others,
    )
    return then(values, _completion)


def _completion(values: list[str]) -> Json:
    first = values[:MAX_COMPLETIONS]
    return {"completion": {"values": first, "total": len(values), "hasMore": first != values}}


@handles(spec.INITIALIZE)
def initialize(call: Call, params: spec.InitializeParams) -> Json:
    agreed = LEGACY.get(params.get("protocolVersion", ""), NEWEST_LEGACY)
    call.session.initialize(agreed)
    return {
        "protocolVersion": agreed.date,
        "capabilities": _capabilities(call, agreed),
        "serverInfo": SERVER_INFO,
    }


@handles(spec.DISCOVER)
def discover(call: Call, params: spec.Empty) -> Json:
    return {
        "supportedVersions": SUPPORTED_VERSIONS,
        "capabilities": _capabilities(call, call.protocol_version),
    }


def _capabilities(call: Call, protocol_version: ProtocolVersion) -> Json:
    capabilities: Json = {"prompts": {"listChanged": True}}
    if protocol_version.completions_capability:
        capabilities["completions"] = {}
    if call.service.offers_tools:
        capabilities["tools"] = {}
    return capabilities


@handles(spec.PING)
def ping(call: Call, params: spec.Empty) -> spec.Empty:
    return {}


@handles(spec.INITIALIZED)
def initialized(call: Call, params: spec.Empty) -> spec.Empty:
    return {}


@handles(spec.CANCEL)
def cancel(call: Call, params: spec.CancelParams) -> spec.Empty:
    request_id = jsonrpc.id_of({"id": params.get("requestId")})
    if request_id is not None:
        call.session.cancel(request_id)
    return {}


@handles(spec.LISTEN)
def listen(call: Call, params: spec.ListenParams) -> Deferred[Json]:
    session = call.session
    wants_prompts = params["notifications"].get("promptsListChanged") is True
    tag = {SUBSCRIPTION_KEY: call.id}
    # Made now, so that a change before the task starts is not missed.
    changed = jsonrpc.notification(spec.LIST_CHANGED, {"_meta": tag})
    feed = ListChanges(call.service.views, session.identity, changed)

    async def stay_subscribed() -> Json:
        honoured = {"promptsListChanged": True} if wants_prompts else {}
        session.peer.deliver(
            jsonrpc.notification(
                "notifications/subscriptions/acknowledged",
                {"notifications": honoured, "_meta": tag},
            )
        )
        await (session.send_until_closing(feed) if wants_prompts else call.service.closing.wait())
        return {"_meta": dict(tag)}

    return stay_subscribed
