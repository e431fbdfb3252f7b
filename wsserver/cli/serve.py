"""The command that runs a server on a port."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from wsserver.access.signin.provider import SIGN_IN_HOURS
from wsserver.cli.options import setting, with_limits
from wsserver.cli.output import count, echo, write_json
from wsserver.cli.process import (
    allow_open_files,
    log_to_stderr,
    run_until_stopped,
    tune_interpreter,
)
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
from wsserver.formatting import printable
from wsserver.limits import Limits
from wsserver.registry import catalog_of
from wsserver.server import Server
from wsserver.server import serve as serve_registry

# Files, watches and connections that are being refused also need descriptors.
SPARE_FILES = 128

logger = logging.getLogger("wsserver")


@with_limits()
def serve(
    limits: Limits,
    folder: ServedFolder = None,
    store: Store = None,
    format: ServedFormat = None,
    host: Annotated[
        str, setting("host", "The address to listen on.", metavar="HOST")
    ] = "127.0.0.1",
    port: Annotated[int, setting("port", "The port; 0 picks a free one.", metavar="PORT")] = 8080,
    app: App = None,
    tools: Tools = False,
    tokens: Annotated[
        Path | None, setting("tokens", "Admit only this file's tokens.", metavar="FILE")
    ] = None,
    public: Annotated[
        bool, setting("public", "With no tokens, let anyone read.", "Access")
    ] = False,
    protect: Annotated[
        list[str] | None,
        setting("protect", "More labels that take the scope promote.", "Access", metavar="PATTERN"),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        setting("allow_host", "Another name of this server.", "Access", metavar="NAME"),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        setting("allow_origin", "An origin whose pages may connect.", "Access", metavar="ORIGIN"),
    ] = None,
    tls_cert: Annotated[
        Path | None, setting("tls_cert", "A PEM certificate chain.", "Access", metavar="FILE")
    ] = None,
    tls_key: Annotated[
        Path | None, setting("tls_key", "Its private key.", "Access", metavar="FILE")
    ] = None,
    webhook: Annotated[
        list[str] | None,
        setting(
            "webhook", "Post each revision of the store to this URL.", "Webhooks", metavar="URL"
        ),
    ] = None,
    webhook_secret: Annotated[
        str | None,
        setting(
            "webhook_secret",
            "Sign those posts: whsec_BASE64, or text.",
            "Webhooks",
            metavar="SECRET",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        setting("model", "Let prompts run on this model.", metavar="PROVIDER:NAME"),
    ] = None,
    require_tests: Annotated[
        bool,
        setting(
            "require_tests", "Move a protected label only to what has passed its cases.", "Access"
        ),
    ] = False,
    oidc_issuer: Annotated[
        str | None,
        setting("oidc_issuer", "Let people sign in with this provider.", "Sign-in", metavar="URL"),
    ] = None,
    oidc_client_id: Annotated[
        str | None,
        setting(
            "oidc_client_id",
            "This server's id there. Its secret is WSSERVER_OIDC_CLIENT_SECRET.",
            "Sign-in",
            metavar="ID",
        ),
    ] = None,
    public_url: Annotated[
        str | None,
        setting("public_url", "Where people open it, to sign in.", "Sign-in", metavar="URL"),
    ] = None,
    sign_in_hours: Annotated[
        float, setting("sign_in_hours", "How long a sign-in lasts.", "Sign-in", metavar="HOURS")
    ] = SIGN_IN_HOURS,
    log_format: LogFormat = "text",
    log_level: LogLevel = "info",
) -> None:
    """Serve prompts over WebSocket and HTTP, live from a folder or a store."""
    registry, origin = load_registry(folder, store, format, app, limits)
    log_to_stderr(log_format, log_level)
    if tokens and public:
        logger.warning("--public has no effect with --tokens: every caller needs a token")
    if protect and catalog_of(registry).store_location is None:
        logger.warning("--protect has no effect without --store: a folder has no labels to move")
    if webhook_secret and not webhook:
        logger.warning("--webhook-secret has no effect without --webhook")
    catalog = catalog_of(registry)
    catalog.limits = _within_open_files(catalog.limits)

    async def main() -> None:
        async with serve_registry(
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
            oidc_issuer=oidc_issuer,
            oidc_client_id=oidc_client_id,
            oidc_client_secret=os.environ.get("WSSERVER_OIDC_CLIENT_SECRET"),
            public_url=public_url,
            sign_in_hours=sign_in_hours,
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


def _announce(server: Server, prompts: int, origin: str, as_json: bool) -> None:
    if as_json:
        message = printable(f"Serving {count(prompts, 'prompt')} from {origin}")
        write_json({"message": message, "url": server.url, "http": server.http_url}, indent=False)
        return
    echo("Serving ", (count(prompts, "prompt"), "bold"), f" from {origin}")
    echo("  Playground  ", (server.http_url, "cyan"))
    echo("  WebSocket   ", (server.url, "cyan"))
    echo("  MCP         ", (f"{server.http_url}/mcp", "cyan"))
