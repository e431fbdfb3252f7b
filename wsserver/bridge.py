"""Serves a local MCP host from a shared server.

The host's session lives here: its handshake, subscriptions and cancellations. Only the calls
that need prompts go to the server, so its restarts are a pause that the host never learns of.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

from wsserver.client.channel import Channel
from wsserver.client.link import Link
from wsserver.errors import WsserverError
from wsserver.limits import Limits
from wsserver.protocol.call import Call, Handler, Outcome
from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.methods import METHODS
from wsserver.protocol.revisions import BARE, LIST_CHANGED, MODERN_META, Revision
from wsserver.protocol.service import Service
from wsserver.registry.catalog import Catalog

FORWARDED = ("prompts/get", "prompts/list", "completion/complete", "tools/list", "tools/call")
# Every call suspends here, each member of a batch too.
MAX_SUSPENDED_CALLS = 4096
_MODERN = {"_meta": MODERN_META}


@asynccontextmanager
async def bridge(link: Link, limits: Limits) -> AsyncIterator[Service]:
    relay = _Relay(link)
    methods = {
        name: replace(method, handler=relay.of(name)) if name in FORWARDED else method
        for name, method in METHODS.items()
        if not name.startswith("wsserver/")
    }
    catalog = Catalog(replace(limits, max_suspended_calls=MAX_SUSPENDED_CALLS), None)
    service = Service(catalog, offers_tools=await _offers_tools(link), methods=methods)
    async with service.running():
        listening = asyncio.create_task(_listen(link, catalog))
        try:
            yield service
        finally:
            listening.cancel()
            await asyncio.wait([listening])


class _Relay:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._agreed: WeakKeyDictionary[Channel, Revision] = WeakKeyDictionary()

    def of(self, method: str) -> Handler:
        def forward(call: Call) -> Outcome:
            async def ask(channel: Channel) -> Json:
                await self._agree(channel, call.revision)
                return await channel.call(method, call.params)

            return lambda: self._link.run(ask, is_read=True)

        return forward

    async def _agree(self, channel: Channel, revision: Revision) -> None:
        """Repeat the host's handshake, so that the server shapes its results for the host."""
        if not revision.modern and self._agreed.get(channel, BARE) is not revision:
            await channel.call("initialize", {"protocolVersion": revision.date})
            self._agreed[channel] = revision


async def _offers_tools(link: Link) -> bool:
    """True if the server cannot say: a host asks once, and an empty list of tools is harmless."""
    if link.is_connected:
        with suppress(WsserverError):
            found = await link.call("server/discover", _MODERN)
            return "tools" in found["capabilities"]
    return True


async def _listen(link: Link, catalog: Catalog) -> None:
    may_have_missed = not link.is_connected

    def on_notification(method: str, params: Json) -> None:
        if method == LIST_CHANGED or may_have_missed:
            catalog.mark_changed()

    wanted = {"notifications": {"promptsListChanged": True}, **_MODERN}
    with suppress(WsserverError):
        async for channel in link.channels():
            with suppress(WsserverError):
                await channel.call("subscriptions/listen", wanted, on_notification)
            may_have_missed = True
