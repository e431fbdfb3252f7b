"""Runs a registry on a port."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from wsserver.access.http import Authenticator, HostPolicy, is_loopback
from wsserver.access.live import Access
from wsserver.errors import SetupError
from wsserver.protocol.service import Service
from wsserver.registry import Registry, node_of
from wsserver.tasks import restarting
from wsserver.transports.listener import Listener
from wsserver.transports.router import Router
from wsserver.webhooks.webhooks import Webhooks


@dataclass(frozen=True, slots=True)
class Server:
    """Where a running server listens."""

    host: str
    port: int
    is_secure: bool = False

    @property
    def url(self) -> str:
        return f"{'wss' if self.is_secure else 'ws'}://{self._address}"

    @property
    def http_url(self) -> str:
        return f"{'https' if self.is_secure else 'http'}://{self._address}"

    async def serve_forever(self) -> None:
        """Wait until cancelled."""
        await asyncio.Event().wait()

    @property
    def _address(self) -> str:
        host = {"127.0.0.1": "localhost", "0.0.0.0": "localhost", "::": "::1"}.get(
            self.host, self.host
        )
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"


@asynccontextmanager
async def serve(
    registry: Registry,
    *,
    host: str = "127.0.0.1",
    port: int = 8080,
    tools: bool = False,
    tokens: str | os.PathLike[str] | None = None,
    public: bool = False,
    allow_hosts: Iterable[str] = (),
    allow_origins: Iterable[str] = (),
    tls_cert: str | os.PathLike[str] | None = None,
    tls_key: str | os.PathLike[str] | None = None,
    protect: Iterable[str] = (),
    webhooks: Iterable[str] = (),
    webhook_secret: str | None = None,
    models: Iterable[str] = (),
    require_tests: bool = False,
) -> AsyncIterator[Server]:
    """Serve `registry` over WebSocket and HTTP for as long as the block lasts.

    The port opens once the prompts are loaded; port 0 picks a free one. Leaving the block answers
    the calls in progress, for `drain_seconds` at most, and closes every connection. Raises
    SetupError if the server cannot start.
    """
    host_policy = HostPolicy(host, allow_hosts, allow_origins)
    tls = _tls(tls_cert, tls_key)
    node = node_of(registry)
    file = None if tokens is None else Path(tokens)
    access = Access(node.catalog.source, file, protect, require_tests)
    service = Service(
        node,
        offers_tools=tools,
        access=access,
        webhooks=Webhooks(node.catalog.source, webhooks, webhook_secret),
        models=models,
    )
    async with service.running():
        if not (access.demands_token or public or is_loopback(host)):
            raise SetupError(
                f"Anyone who can reach {host} could read every prompt. Require tokens, with "
                f"--tokens FILE or in the store, or allow it with --public"
            )
        router = Router(
            service,
            host_policy,
            Authenticator(access, host_policy, "--public" if public else host_policy.opened_by),
        )
        access.listeners.append(router.apply_access)
        listener = Listener(host, port, tls, service.limits.stall_seconds)
        listener.start(router)
        node.fleet.port = listener.port
        upkeep: dict[str, Callable[[], Awaitable[None]]] = {
            "Dropping stalled clients": router.all_connections.drop_stalled_readers,
            "Pinging clients": router.keep_alive,
        }
        tasks = [asyncio.create_task(restarting(*each)) for each in upkeep.items()]
        try:
            yield Server(host, listener.port, tls is not None)
        finally:
            for task in tasks:
                task.cancel()
            await listener.close()
            await router.drain()


def _tls(
    certificate: str | os.PathLike[str] | None, key: str | os.PathLike[str] | None
) -> ssl.SSLContext | None:
    if certificate is None:
        if key is not None:
            raise SetupError("--tls-key needs --tls-cert")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password, OpenSSL would ask a terminal for one.
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        reason = "they must be a PEM certificate and its own key, unencrypted"
    except OSError as error:
        reason = str(error.strerror)
    else:
        return context
    raise SetupError(f"Cannot use --tls-cert {certificate} and --tls-key {key}: {reason}")
