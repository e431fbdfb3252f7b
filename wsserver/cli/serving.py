"""The commands that run a server."""

import os
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated

import typer

import wsserver
from wsserver.bridge import bridge
from wsserver.cli.loading import load_registry
from wsserver.cli.options import Format, Token, setting, with_limits
from wsserver.cli.output import count, log_to_stderr, say, warn
from wsserver.cli.running import allow_open_files, run_until_stopped
from wsserver.client.link import Link
from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.protocol.service import Service
from wsserver.transports.stdio import Stdio, claim_standard_streams

# Files, watches and connections that are being refused also need descriptors.
SPARE_FILES = 1024

Folder = Annotated[
    Path | None,
    typer.Argument(
        metavar="DIR",
        envvar="WSSERVER_DIR",
        show_envvar=False,
        help="The prompt folder. Without one: ./prompts, or else the starter library.",
    ),
]
App = Annotated[
    str | None, setting("app", "Also serve a Registry written in Python.", metavar="MODULE:NAME")
]
Store = Annotated[
    str | None,
    setting("store", "Serve a SQLite file or a postgresql:// URL, not a folder.", metavar="STORE"),
]
Tools = Annotated[bool, setting("tools", "Also offer the prompts as two MCP tools.")]


@with_limits()
def serve(
    limits: Limits,
    folder: Folder = None,
    store: Store = None,
    format: Format = None,
    host: Annotated[
        str, setting("host", "The address to listen on.", metavar="HOST")
    ] = "127.0.0.1",
    port: Annotated[int, setting("port", "The port; 0 picks a free one.", metavar="PORT")] = 8080,
    app: App = None,
    tools: Tools = False,
    tokens: Annotated[
        Path | None, setting("tokens", "Admit only the tokens in this file.", metavar="FILE")
    ] = None,
    public: Annotated[bool, setting("public", "With no tokens, let anyone read.")] = False,
    allow_host: Annotated[
        list[str] | None, setting("allow_host", "Another name of this server.", metavar="NAME")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        setting("allow_origin", "An origin whose pages may connect.", metavar="ORIGIN"),
    ] = None,
) -> None:
    """Serve prompts over WebSocket and HTTP, live from a folder or a store."""
    registry, origin = load_registry(folder, store, format, app, limits)
    if tokens and public:
        warn("--public has no effect with --tokens: every caller needs a token")
    log_to_stderr()
    allow_open_files(registry._catalog.limits.max_connections + SPARE_FILES)

    async def main() -> None:
        async with wsserver.serve(
            registry,
            host=host,
            port=port,
            tools=tools,
            tokens=tokens,
            public=public,
            allow_hosts=allow_host or (),
            allow_origins=allow_origin or (),
        ) as server:
            say(
                "Serving ", (count(len(await registry.list()), "prompt"), "bold"), f" from {origin}"
            )
            say("  Playground  ", (server.http_url, "cyan"))
            say("  WebSocket   ", (server.url, "cyan"))
            say("  MCP         ", (f"{server.http_url}/mcp", "cyan"))
            await server.serve_forever()

    run_until_stopped(main())


@with_limits()
def stdio(
    limits: Limits,
    folder: Folder = None,
    store: Store = None,
    format: Format = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Bridge to this server instead.")
    ] = None,
    token: Token = None,
    app: App = None,
    tools: Tools = False,
) -> None:
    """Serve one MCP host over standard input and output."""
    if url and (folder or store or format or app or tools):
        raise SetupError("With --url the server decides what is served; drop the other choices")
    # The variable may be meant for other commands, so it never overrides what was asked for here.
    if not (url or folder or store or format or app or tools):
        url = os.environ.get("WSSERVER_URL")
    streams = claim_standard_streams()
    registry = None if url else load_registry(folder, store, format, app, limits)[0]
    log_to_stderr()

    async def main() -> None:
        async with AsyncExitStack() as stack:
            if registry:
                service = Service(registry._catalog, offers_tools=tools)
                await stack.enter_async_context(service.running())
            else:
                # Longer than the server's own limit, so that its explanation arrives first.
                link = Link(url or "", token=token, timeout=limits.call_seconds + 1)
                await stack.enter_async_context(link)
                service = await stack.enter_async_context(bridge(link, limits))
            await Stdio(service, *streams).run()

    run_until_stopped(main())
