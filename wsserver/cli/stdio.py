"""The command that serves one MCP host over standard input and output."""

import os
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from wsserver.access.identity import LOCAL
from wsserver.bridge import bridge
from wsserver.cli.options import Token, with_limits
from wsserver.cli.process import log_to_stderr, run_until_stopped
from wsserver.cli.remote import lasting_connection
from wsserver.cli.serving import (
    App,
    LogFormat,
    LogLevel,
    ServedFolder,
    ServedFormat,
    Store,
    Tools,
    load_registry,
)
from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Routes
from wsserver.registry import node_of
from wsserver.transports.stdio import Stdio, claim_standard_streams


@with_limits()
def stdio(
    limits: Limits,
    folder: ServedFolder = None,
    store: Store = None,
    format: ServedFormat = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Bridge to this server instead.")
    ] = None,
    token: Token = None,
    app: App = None,
    tools: Tools = False,
    log_format: LogFormat = "text",
    log_level: LogLevel = "info",
) -> None:
    """Serve one MCP host over standard input and output."""
    if url and (folder or store or format or app or tools):
        raise SetupError("With --url the server decides what is served; drop the other choices")
    # The variable may be meant for other commands, so it never overrides what was asked for here.
    if not (url or folder or store or format or app or tools):
        url = os.environ.get("WSSERVER_URL")
    streams = claim_standard_streams()
    registry = None if url else load_registry(folder, store, format, app, limits)[0]
    log_to_stderr(log_format, log_level)

    async def main() -> None:
        async with AsyncExitStack() as stack:
            routes: Routes = ROUTES
            identity = None
            if registry:
                service = Service(node_of(registry), offers_tools=tools)
                await stack.enter_async_context(service.running())
                identity = await service.access.identify(token) if token else None
                if service.access.demands_token and not identity:
                    raise SetupError(
                        "This store needs a token; pass --token, or set WSSERVER_TOKEN"
                    )
            else:
                # Longer than the server's own limit, so that its explanation arrives first.
                connection = lasting_connection(url or "", token, timeout=limits.call_seconds + 1)
                await stack.enter_async_context(connection)
                service, routes = await stack.enter_async_context(bridge(connection, limits))
            await Stdio(service, routes, *streams, identity or LOCAL).run()

    run_until_stopped(main())
