"""The one table of methods. It drives dispatch and access, and the docs are held to it."""

from dataclasses import dataclass

from wsserver.access.identity import Scope
from wsserver.protocol import inspecting, lifecycle, prompts, tools, watching, writing
from wsserver.protocol.call import Handler


@dataclass(frozen=True, slots=True)
class Method:
    handler: Handler
    # A write that turns out to change what production serves also takes PROMOTE.
    scope: Scope = Scope.READ
    # False if 2026-07-28 removed it.
    modern: bool = True
    batchable: bool = True
    # Whether its result carries cache hints in 2026-07-28.
    cacheable: bool = False
    # Whether it stays unanswered until it is cancelled or the server closes.
    subscription: bool = False
    # False for what a client sends to say who it is, or to ask for less.
    rate_limited: bool = True


METHODS = {
    "prompts/get": Method(prompts.get_prompt),
    "prompts/list": Method(prompts.list_prompts, cacheable=True),
    "completion/complete": Method(prompts.complete),
    "tools/list": Method(tools.list_tools, cacheable=True),
    "tools/call": Method(tools.call_tool),
    "initialize": Method(lifecycle.initialize, modern=False, batchable=False),
    "ping": Method(lifecycle.acknowledge, modern=False),
    "server/discover": Method(lifecycle.discover, cacheable=True),
    "subscriptions/listen": Method(lifecycle.listen, batchable=False, subscription=True),
    "notifications/initialized": Method(lifecycle.acknowledge),
    "notifications/cancelled": Method(lifecycle.cancel, rate_limited=False),
    "wsserver/authenticate": Method(
        inspecting.authenticate, Scope.NONE, batchable=False, rate_limited=False
    ),
    "wsserver/status": Method(inspecting.status),
    "wsserver/watch": Method(watching.watch, batchable=False, subscription=True),
    "wsserver/pull": Method(watching.pull),
    "wsserver/history": Method(inspecting.history),
    "wsserver/diff": Method(inspecting.diff),
    "wsserver/source": Method(inspecting.source),
    "wsserver/missing": Method(writing.missing),
    "wsserver/preview": Method(inspecting.preview, Scope.WRITE),
    "wsserver/upload": Method(writing.upload, Scope.WRITE),
    "wsserver/push": Method(writing.push, Scope.WRITE),
    "wsserver/publish": Method(writing.publish, Scope.WRITE),
    "wsserver/promote": Method(writing.promote, Scope.WRITE),
    "wsserver/rollback": Method(writing.rollback, Scope.WRITE),
    "wsserver/unlabel": Method(writing.unlabel, Scope.WRITE),
    "wsserver/archive": Method(writing.archive, Scope.WRITE),
}
