"""The commands that show what changed."""

from itertools import groupby
from typing import Annotated

import typer

from wsserver.cli.asking import ask
from wsserver.cli.options import AsJson, Label, Token, Url
from wsserver.cli.output import count, say, warn, write_json
from wsserver.cli.running import run_until_stopped
from wsserver.cli.shipping import describe_move
from wsserver.client.changes import Change
from wsserver.client.client import Client, connect
from wsserver.client.link import DEFAULT_URL
from wsserver.clock import timestamp
from wsserver.protocol.jsonrpc import Json
from wsserver.registry.names import PRODUCTION
from wsserver.registry.packing import pack_description

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def history(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this prompt.")] = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many moves to show.")
    ] = 50,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show who moved which label, when and why, the newest first."""

    async def read(client: Client) -> Json:
        found = await client.history(name, limit=limit)
        while "nextCursor" in found and (rest := limit - len(found["changes"])):
            page = await client.history(name, limit=rest, cursor=found["nextCursor"])
            found = page | {"changes": found["changes"] + page["changes"]}
        return found

    found = ask(url, token, read)
    if as_json:
        write_json(found)
        return
    if "labels" in found:
        labels = [f"{label} v{number}" for label, number in sorted(found["labels"].items())]
        say((name or "", "bold"), f": {', '.join(labels) or 'archived'}")
    for revision, group in groupby(found["changes"], lambda change: change["revision"]):
        first, *others = group
        say(
            (f"Revision {revision}", "yellow"),
            f"  {first['time']}  {first['action']} by {first['author']}",
            f": {first['message']}" if "message" in first else "",
        )
        for change in (first, *others):
            say("    ", *describe_move(change))
    if not found["changes"]:
        say("Nothing has been published yet")
    if "nextCursor" in found:
        say(("There is more; raise --limit to see it", "dim"))


def diff(
    before: Annotated[str, typer.Argument(metavar="NAME@A", help="A version or a label.")],
    after: Annotated[str, typer.Argument(metavar="NAME@B", help="The one to compare it with.")],
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show how two versions differ, partials included."""
    found = ask(url, token, lambda client: client.diff(before, after))
    if as_json:
        write_json(found)
        return
    for file in found["files"]:
        say((f"--- {file['path']} ({before})", "bold"))
        say((f"+++ {file['path']} ({after})", "bold"))
        for line in file["diff"].removesuffix("\n").split("\n"):
            say((line, _DIFF_STYLES.get(line[:1], "")))
    if not found["files"]:
        say("No difference")
    for reason in found["breaks"]:
        warn(f"{after} may break the callers of {before}: {reason}")


def watch(
    label: Label = PRODUCTION,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each.")] = False,
) -> None:
    """Print changes as they happen, until Ctrl-C."""

    async def follow() -> None:
        async with connect(url, token=token) as client:
            changes = client.changes(label)
            first = await anext(changes)
            if as_json:
                _write_change(first)
            else:
                say(f"Watching {count(len(first.put), 'prompt')} under {label}")
            async for change in changes:
                (_write_change if as_json else _say_change)(change)

    run_until_stopped(follow())


def _write_change(change: Change) -> None:
    put = [pack_description(prompt) for prompt in change.put]
    line = {"revision": change.revision, "put": put, "delete": change.deleted}
    write_json(line | {"reset": change.reset}, indent=False)


def _say_change(change: Change) -> None:
    when = (f"{timestamp()}  revision {change.revision}  ", "dim")
    if change.reset:
        say(when, ("reset: the server's history started again", "yellow"))
    for prompt in change.put:
        version = f"v{prompt.version}" if prompt.version else prompt.digest[:8]
        say(when, (prompt.name, "bold"), " is now ", (version, "green"))
    for name in change.deleted:
        say(when, (name, "bold"), (" is gone", "red"))
