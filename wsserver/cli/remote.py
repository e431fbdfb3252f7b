"""How a command reaches the server of `--url`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from wsserver.cli.credentials import FoundCredentials
from wsserver.client.connection import TIMEOUT_SECONDS as CLIENT_TIMEOUT_SECONDS
from wsserver.client.connection import Connection

if TYPE_CHECKING:
    from wsserver.client.client import Client

_Value = TypeVar("_Value")

# A push of many thousand new prompts is the slowest call.
TIMEOUT_SECONDS = 120
# For a call that only adds details to a command's output, and needs the store's database.
OPTIONAL_CALL_SECONDS = 2.0


def lasting_connection(
    url: str, token: str | None, timeout: float = CLIENT_TIMEOUT_SECONDS, name: str | None = None
) -> Connection:
    """For a command that outlasts a restart of the server."""
    return Connection(url, token=token, timeout=timeout, name=name, credentials=FoundCredentials())


def _connection_to(url: str, token: str | None) -> Connection:
    """A person is waiting, so a server that cannot be reached is an error at once."""
    return Connection(
        url, token=token, timeout=TIMEOUT_SECONDS, retries=False, credentials=FoundCredentials()
    )


def with_connection(
    url: str, token: str | None, work: Callable[[Connection], Awaitable[_Value]]
) -> _Value:
    async def run() -> _Value:
        async with _connection_to(url, token) as connection:
            return await work(connection)

    return asyncio.run(run())


def with_client(
    url: str, token: str | None, work: Callable[["Client"], Awaitable[_Value]]
) -> _Value:
    # Not at the top, since the client brings the template engine, which `get` and `run` never use.
    from wsserver.client.client import Client

    async def run() -> _Value:
        async with Client(_connection_to(url, token)) as client:
            return await work(client)

    return asyncio.run(run())
