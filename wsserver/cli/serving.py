"""The commands that run a server."""

import logging
import os
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

import wsserver
from wsserver.bridge import bridge
from wsserver.cli.loading import load_registry
from wsserver.cli.logs import log_to_stderr
from wsserver.cli.options import Format, Token, setting, with_limits
from wsserver.cli.output import count, say, write_json
from wsserver.cli.running import allow_open_files, run_until_stopped, tune_interpreter
from wsserver.client.link import Link
from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.protocol.service import Service
from wsserver.terminal import printable
from wsserver.transports.stdio import Stdio, claim_standard_streams

# Files, watches and connections that are being refused also need descriptors.
SPARE_FILES = 128

logger = logging.getLogger("wsserver")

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
LogFormat = Annotated[
    Literal["text", "json"],
    setting("log_format", "For people, or a line of JSON each.", case_sensitive=False),
]
LogLevel = Annotated[
    Literal["info", "warning", "error"],
    setting("log_level", "The least that is logged.", case_sensitive=False),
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
    tls_cert: Annotated[
        Path | None, setting("tls_cert", "A PEM certificate chain.", metavar="FILE")
    ] = None,
    tls_key: Annotated[Path | None, setting("tls_key", "Its private key.", metavar="FILE")] = None,
    log_format: LogFormat = "text",
    log_level: LogLevel = "info",
) -> None:
    """Serve prompts over WebSocket and HTTP, live from a folder or a store."""
    registry, origin = load_registry(folder, store, format, app, limits)
    log_to_stderr(log_format, log_level)
    if tokens and public:
        logger.warning("--public has no effect with --tokens: every caller needs a token")
    catalog = registry._catalog
    catalog.limits = _within_open_files(catalog.limits)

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
            tls_cert=tls_cert,
            tls_key=tls_key,
        ) as server:
            tune_interpreter()
            _announce(server, len(await registry.list()), origin, log_format == "json")
            await server.serve_forever()

    run_until_stopped(main())


def _within_open_files(limits: Limits) -> Limits:
    """So that a crowd is told that the server is full, and cannot starve the store of files."""
    allowed = allow_open_files(limits.max_connections + SPARE_FILES)
    room = max(allowed - SPARE_FILES, allowed // 4)
    if room >= limits.max_connections:
        return limits
    # Few servers come near this many, so a shortfall above it is not worth a line at each start.
    if room < 10_000 or limits.max_connections != Limits().max_connections:
        logger.warning("With %d open files (ulimit -n), --max-connections is %d", allowed, room)
    return replace(limits, max_connections=room)


def _announce(server: "wsserver.Server", prompts: int, origin: str, as_json: bool) -> None:
    if as_json:
        message = printable(f"Serving {count(prompts, 'prompt')} from {origin}")
        write_json({"message": message, "url": server.url, "http": server.http_url}, indent=False)
        return
    say("Serving ", (count(prompts, "prompt"), "bold"), f" from {origin}")
    say("  Playground  ", (server.http_url, "cyan"))
    say("  WebSocket   ", (server.url, "cyan"))
    say("  MCP         ", (f"{server.http_url}/mcp", "cyan"))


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
