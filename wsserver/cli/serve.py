"""The commands that run a server."""

import importlib
import logging
import os
import sys
import traceback
from contextlib import AsyncExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from wsserver import server as serving
from wsserver.bridge import bridge
from wsserver.bundled import STARTER_LIBRARY
from wsserver.cli.options import LOCAL_FOLDER, Commands, Format, Token, setting, with_limits
from wsserver.cli.output import count, echo, write_json
from wsserver.cli.process import (
    allow_open_files,
    log_to_stderr,
    run_until_stopped,
    tune_interpreter,
)
from wsserver.client.connection import Connection
from wsserver.errors import SetupError
from wsserver.formatting import printable
from wsserver.limits import Limits
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Routes
from wsserver.registry import Registry, catalog_of, node_of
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
    protect: Annotated[
        list[str] | None,
        setting("protect", "More labels that take the scope promote.", metavar="PATTERN"),
    ] = None,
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
    webhook: Annotated[
        list[str] | None,
        setting("webhook", "Post each revision of the store to this URL.", metavar="URL"),
    ] = None,
    webhook_secret: Annotated[
        str | None,
        setting("webhook_secret", "Sign those posts: whsec_BASE64, or text.", metavar="SECRET"),
    ] = None,
    model: Annotated[
        list[str] | None,
        setting("model", "A model that prompts may be run on.", metavar="PROVIDER:NAME"),
    ] = None,
    require_tests: Annotated[
        bool, setting("require_tests", "Move a protected label only to what has passed its cases.")
    ] = False,
    log_format: LogFormat = "text",
    log_level: LogLevel = "info",
) -> None:
    """Serve prompts over WebSocket and HTTP, live from a folder or a store."""
    registry, origin = _load_registry(folder, store, format, app, limits)
    log_to_stderr(log_format, log_level)
    if tokens and public:
        logger.warning("--public has no effect with --tokens: every caller needs a token")
    if protect and not (tokens or require_tests):
        logger.warning("--protect has no effect without --tokens: local use has every scope")
    if webhook_secret and not webhook:
        logger.warning("--webhook-secret has no effect without --webhook")
    catalog = catalog_of(registry)
    catalog.limits = _within_open_files(catalog.limits)

    async def main() -> None:
        async with serving.serve(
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
            protect=protect or (),
            webhooks=webhook or (),
            webhook_secret=webhook_secret,
            models=model or (),
            require_tests=require_tests,
        ) as server:
            tune_interpreter()
            _announce(server, len(await registry.list()), origin, log_format == "json")
            await server.serve_forever()

    run_until_stopped(main())


def _within_open_files(limits: Limits) -> Limits:
    """Lower the limit on connections, so that they cannot take every file descriptor."""
    allowed = allow_open_files(limits.max_connections + SPARE_FILES)
    room = max(allowed - SPARE_FILES, allowed // 4)
    if room >= limits.max_connections:
        return limits
    # Few servers come near this many, so a shortfall above it is not worth a line at each start.
    if room < 10_000 or limits.max_connections != Limits().max_connections:
        logger.warning("With %d open files (ulimit -n), --max-connections is %d", allowed, room)
    return replace(limits, max_connections=room)


def _announce(server: serving.Server, prompts: int, origin: str, as_json: bool) -> None:
    if as_json:
        message = printable(f"Serving {count(prompts, 'prompt')} from {origin}")
        write_json({"message": message, "url": server.url, "http": server.http_url}, indent=False)
        return
    echo("Serving ", (count(prompts, "prompt"), "bold"), f" from {origin}")
    echo("  Playground  ", (server.http_url, "cyan"))
    echo("  WebSocket   ", (server.url, "cyan"))
    echo("  MCP         ", (f"{server.http_url}/mcp", "cyan"))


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
    registry = None if url else _load_registry(folder, store, format, app, limits)[0]
    log_to_stderr(log_format, log_level)

    async def main() -> None:
        async with AsyncExitStack() as stack:
            routes: Routes = ROUTES
            if registry:
                service = Service(node_of(registry), offers_tools=tools)
                await stack.enter_async_context(service.running())
            else:
                # Longer than the server's own limit, so that its explanation arrives first.
                connection = Connection(url or "", token=token, timeout=limits.call_seconds + 1)
                await stack.enter_async_context(connection)
                service, routes = await stack.enter_async_context(bridge(connection, limits))
            await Stdio(service, routes, *streams).run()

    run_until_stopped(main())


def _load_registry(
    folder: Path | None, store: str | None, format: str | None, app: str | None, limits: Limits
) -> tuple[Registry, str]:
    """The registry, and a few words on where its prompts come from."""
    registry = _import(app) if app else Registry()
    catalog = catalog_of(registry)
    format = format or catalog.format
    # A limit left at its default here keeps the value that the app gave it.
    changed = dict(asdict(limits).items() - asdict(Limits()).items())
    catalog.limits = replace(catalog.limits, **changed)

    if folder or store is not None:
        catalog.use_source(folder, store, format)
    elif catalog.store_location is None:
        folder = catalog.folder or (LOCAL_FOLDER if LOCAL_FOLDER.is_dir() else None)
        if folder is None and app:
            return registry, app
        catalog.use_source(folder or STARTER_LIBRARY, None, format)
        catalog.is_fallback = folder is None
    origin = "the starter library" if catalog.is_fallback else catalog.source.name
    return registry, f"{origin} and {app}" if app else origin


def _import(app: str) -> Registry:
    module_name, _, attribute = app.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise SetupError(f"--app takes MODULE:NAME, such as my_prompts:registry, not {app!r}")
    sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and f"{module_name}.".startswith(f"{missing}."):
            raise SetupError(f"--app: there is no module {module_name} here") from None
        traceback.print_exc()
        raise SetupError(f"--app: importing {module_name} failed: {error}") from None
    attribute = attribute or "registry"
    registry = getattr(module, attribute, None)
    if not isinstance(registry, Registry):
        raise SetupError(f"--app: {module_name} has no wsserver.Registry named {attribute}")
    return registry


COMMANDS: Commands = {"serve": serve, "stdio": stdio}
