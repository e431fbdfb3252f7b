"""The one table of methods. It drives dispatch, and a test holds docs/protocol.md to it."""

from dataclasses import dataclass

from wsserver.protocol import lifecycle, prompts, tools
from wsserver.protocol.call import Handler


@dataclass(frozen=True, slots=True)
class Method:
    handler: Handler
    # False if 2026-07-28 removed it.
    modern: bool = True
    batchable: bool = True
    # Whether its result carries cache hints in 2026-07-28.
    cacheable: bool = False
    # Whether it stays unanswered until it is cancelled or the server closes.
    subscription: bool = False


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
    "notifications/cancelled": Method(lifecycle.cancel),
}
