"""How a command reaches a server."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from wsserver.client.client import Client
from wsserver.client.link import Link

_Value = TypeVar("_Value")

# A push of many thousand new prompts is the slowest call.
TIMEOUT_SECONDS = 120


def ask(url: str, token: str | None, work: Callable[[Client], Awaitable[_Value]]) -> _Value:
    """A person is waiting, so a server that cannot be reached is an error at once."""

    async def run() -> _Value:
        async with Client(Link(url, token=token, timeout=TIMEOUT_SECONDS, patient=False)) as client:
            return await work(client)

    return asyncio.run(run())
