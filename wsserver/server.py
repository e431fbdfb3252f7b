"""Runs a registry on a port."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wsserver.access.http import Authenticator, HostPolicy
from wsserver.access.live import Access
from wsserver.access.signin.provider import SIGN_IN_HOURS, Provider, provider_from
from wsserver.access.urls import check_secure, is_loopback, server_url
from wsserver.errors import SetupError
from wsserver.protocol.service import Service
from wsserver.registry import Registry, node_of
from wsserver.tasks import restarting
from wsserver.transports.listener import Listener
from wsserver.transports.router import Router
from wsserver.transports.sign_in import SignInRoutes
from wsserver.webhooks.webhooks import Webhooks

if TYPE_CHECKING:
    from wsserver.access.signin.gate import Gate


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
    oidc_issuer: str | None = None,
    oidc_client_id: str | None = None,
    oidc_client_secret: str | None = None,
    public_url: str | None = None,
    sign_in_hours: float = SIGN_IN_HOURS,
) -> AsyncIterator[Server]:
    """Serve `registry` over WebSocket and HTTP for as long as the block lasts.

    The port opens once the prompts are loaded; port 0 picks a free one. Leaving the block answers
    the calls in progress, for `drain_seconds` at most, and closes every connection. Raises
    SetupError if the server cannot start.
    """
    provider = provider_from(oidc_issuer, oidc_client_id, oidc_client_secret, sign_in_hours)
    if public_url is not None:
        if not provider:
            raise SetupError("--public-url needs --oidc-issuer")
        check_secure(public_url, "--public-url")
        public_url = server_url(public_url)
    host_policy = HostPolicy(host, allow_hosts, allow_origins, public_url)
    # A request's Host header is whatever its sender likes, so the URL is never taken from it.
    if provider and not public_url and (host_policy.has_other_names or not is_loopback(host)):
        raise SetupError("--oidc-issuer needs --public-url, the https:// URL that people open")
    tls = _tls(tls_cert, tls_key)
    node = node_of(registry)
    file = None if tokens is None else Path(tokens)
    access = Access(node.catalog.source, file, protect, require_tests)
    if provider and not access.store:
        raise SetupError("--oidc-issuer needs --store, which keeps the rules and the sign-ins")
    service = Service(
        node,
        offers_tools=tools,
        access=access,
        webhooks=Webhooks(node.catalog.source, webhooks, webhook_secret),
        models=models,
    )
    async with service.running(), AsyncExitStack() as stack:
        gate = await _open_gate(access, provider, stack) if access.store else None
        if not (access.demands_token or public or is_loopback(host)):
            raise SetupError(
                f"Anyone who can reach {host} could read every prompt. Require tokens, with "
                f"--tokens FILE or in the store, or allow it with --public"
            )
        router = Router(
            service,
            host_policy,
            Authenticator(access, host_policy, "--public" if public else host_policy.opened_by),
            sign_in := SignInRoutes(gate, service.limits),
        )
        access.listeners.append(router.apply_access)
        listener = Listener(host, port, tls, service.limits.stall_seconds)
        listener.start(router)
        node.fleet.port = listener.port
        server = Server(host, listener.port, tls is not None)
        if gate and provider:
            gate.public_url = public_url or server_url(server.http_url)
            sign_in.offer_provider()
        upkeep: dict[str, Callable[[], Awaitable[None]]] = {
            "Dropping stalled clients": router.all_connections.drop_stalled_readers,
            "Pinging clients": router.keep_alive,
        }
        tasks = [asyncio.create_task(restarting(*each)) for each in upkeep.items()]
        try:
            yield server
        finally:
            for task in tasks:
                task.cancel()
            await listener.close()
            await router.drain()


async def _open_gate(access: Access, provider: Provider | None, stack: AsyncExitStack) -> "Gate":
    """Every node of a store has one, since the policy may come to trust a CI's issuer."""
    from wsserver.access.signin.gate import Gate

    gate = Gate(access, provider)
    stack.push_async_callback(gate.close)
    await gate.open()
    return gate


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
