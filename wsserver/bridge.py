"""Serves a local MCP host from a shared server.

The host's session lives here: its handshake, subscriptions and cancellations. Only the calls
that need prompts go to the server, so to the host a restart of the server is only a delay.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from wsserver.catalog import Catalog
from wsserver.client.channel import Channel
from wsserver.client.connection import Connection
from wsserver.errors import WsserverError
from wsserver.limits import Limits
from wsserver.node import Node
from wsserver.protocol import spec
from wsserver.protocol.mcp_versions import BARE, MODERN_META, ProtocolVersion
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Call, Route, Routes, handles
from wsserver.results import Json
from wsserver.tasks import in_background

FORWARDED = (spec.GET_PROMPT, spec.LIST_PROMPTS, spec.COMPLETE, spec.LIST_TOOLS, spec.CALL_TOOL)
# In the bridge every forwarded call waits for the server, and so does each member of a batch.
MAX_SUSPENDED_CALLS = 4096


@asynccontextmanager
async def bridge(connection: Connection, limits: Limits) -> AsyncIterator[tuple[Service, Routes]]:
    relay = _Relay(connection)
    routes = {
        name: relay.route(route.method) if route.method in FORWARDED else route
        for name, route in ROUTES.items()
        if not name.startswith("wsserver/")
    }
    catalog = Catalog(replace(limits, max_suspended_calls=MAX_SUSPENDED_CALLS))
    service = Service(Node(catalog), offers_tools=await _offers_tools(connection))
    listen = partial(_listen, connection, catalog)
    async with service.running(), in_background("Listening for changes", listen):
        yield service, routes


class _Relay:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._versions: WeakKeyDictionary[Channel, ProtocolVersion] = WeakKeyDictionary()

    def route(self, method: spec.Method[Any, Any]) -> Route:
        async def forward(call: Call, params: Json) -> Json:
            async def send(channel: Channel) -> Json:
                await self._repeat_handshake(channel, call.protocol_version)
                return await channel.call(method.name, params)

            return await self._connection.run(send, is_repeatable=method.is_repeatable)

        return handles(method)(forward)

    async def _repeat_handshake(self, channel: Channel, protocol_version: ProtocolVersion) -> None:
        """So that the server shapes its results for the host's version of MCP."""
        if (
            not protocol_version.modern
            and self._versions.get(channel, BARE) is not protocol_version
        ):
            await channel.call(spec.INITIALIZE.name, {"protocolVersion": protocol_version.date})
            self._versions[channel] = protocol_version


async def _offers_tools(connection: Connection) -> bool:
    """True also if the server is down: a host asks only once, and no tools is a valid answer."""
    if connection.is_connected:
        with suppress(WsserverError):
            found = await connection.call(spec.DISCOVER, spec.Empty(), meta=MODERN_META)
            return "tools" in found["capabilities"]
    return True


async def _listen(connection: Connection, catalog: Catalog) -> None:
    may_have_missed = not connection.is_connected

    def on_notification(method: str, params: Json) -> None:
        if method == spec.LIST_CHANGED or may_have_missed:
            catalog.mark_changed()

    wanted = {"notifications": {"promptsListChanged": True}, "_meta": MODERN_META}
    channel = None
    with suppress(WsserverError):
        while True:
            channel = await connection.next_channel(channel, outlasts_rejection=True)
            with suppress(WsserverError):
                await channel.call(spec.LISTEN.name, wanted, on_notification)
            may_have_missed = True
