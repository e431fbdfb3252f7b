"""The command that prints a label's changes as they happen."""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer

from wsserver.cli.options import Label, Token, Url
from wsserver.cli.output import count, echo, write_json
from wsserver.cli.process import run_until_stopped
from wsserver.cli.receipts import describe_move
from wsserver.cli.remote import OPTIONAL_CALL_SECONDS, lasting_connection
from wsserver.client.client import Client, lasting_changes
from wsserver.client.connection import DEFAULT_URL
from wsserver.client.state import Change
from wsserver.errors import WsserverError
from wsserver.formatting import timestamp
from wsserver.prompt.names import LATEST, PRODUCTION
from wsserver.prompt.packing import pack_description, without_none
from wsserver.results import Move, Revision


def watch(
    label: Label = PRODUCTION,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each.")] = False,
) -> None:
    """Print changes as they happen, until Ctrl-C."""

    async def follow() -> None:
        async with Client(lasting_connection(url, token, name="wsserver watch")) as client:
            changes = lasting_changes(client, label)
            first = await anext(changes)
            if as_json:
                _write_change(first, await _last_write(client, first, label))
            else:
                echo(f"Watching {count(len(first.put), 'prompt')} under {label}")
            async for change in changes:
                show = _write_change if as_json else _echo_change
                show(change, await _last_write(client, change, label))

    run_until_stopped(follow())


async def _last_write(client: Client, change: Change, label: str) -> Revision | None:
    """The last write that moved the label. None for a folder, or if the store is too slow."""
    # The history leaves out `latest`, which moves with other labels.
    only = None if label == LATEST else label
    with suppress(WsserverError, TimeoutError):
        async with asyncio.timeout(OPTIONAL_CALL_SECONDS):
            found = await client.revisions(label=only, before=change.revision + 1, limit=1)
            return next(iter(found), None)
    return None


def _canary_steps(change: Change, write: Revision | None) -> list[Move]:
    if write is None or write["revision"] != change.revision:
        return []
    return [move for move in write["changes"] if "canary" in move]


def _write_change(change: Change, write: Revision | None) -> None:
    put = [pack_description(prompt) for prompt in change.put]
    line = {"revision": change.revision, "put": put, "delete": change.deleted}
    why = {key: write and write.get(key) for key in ("author", "action", "message")}
    steps = without_none(canaries=_canary_steps(change, write) or None)
    write_json({**line, "reset": change.reset, **why, **steps}, indent=False)


def _echo_change(change: Change, write: Revision | None) -> None:
    when = (f"{timestamp()}  revision {change.revision}  ", "dim")
    if change.reset:
        echo(when, ("reset: the server's history started again", "yellow"))
    steps = {move["name"]: move for move in _canary_steps(change, write)}
    for prompt in change.put:
        if prompt.name in steps:
            echo(when, *describe_move(steps[prompt.name]))
            continue
        version = f"v{prompt.version}" if prompt.version else prompt.digest[:8]
        echo(when, (prompt.name, "bold"), " is now ", (version, "green"))
    for name in change.deleted:
        echo(when, (name, "bold"), (" is gone", "red"))
