"""The commands that change what a store serves."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli.asking import ask
from wsserver.cli.options import AsJson, Format, Label, Name, Token, Url
from wsserver.cli.output import count, say, show_problems, warn, write_json
from wsserver.client.client import Client
from wsserver.client.link import DEFAULT_URL
from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.protocol.jsonrpc import Json
from wsserver.registry.names import PRODUCTION

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The prompt folder.")]
Message = Annotated[
    str | None, typer.Option("--message", "-m", metavar="TEXT", help="Why, for the history.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")]
AllowBreaking = Annotated[
    bool, typer.Option("--allow-breaking", help="Go ahead though callers could break.")
]


def push(
    folder: Folder,
    label: Label = PRODUCTION,
    format: Format = None,
    message: Message = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Take the label from prompts that DIR lacks.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Go ahead though it undoes a rollback or an edit.")
    ] = False,
    allow_breaking: AllowBreaking = False,
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Publish what changed in a folder, as one revision."""
    try:
        receipt = ask(
            url,
            token,
            lambda client: client.push(
                folder,
                label=label,
                message=message,
                format=format,
                prune=prune,
                overwrite=overwrite,
                allow_breaking=allow_breaking,
                dry_run=dry_run,
            ),
        )
    except InvalidPrompt as error:
        show_problems(folder, error.data["problems"], stderr=True)
        raise InvalidPrompt(f"{folder} has errors, so nothing was pushed") from None
    show_problems(folder, receipt["problems"], stderr=True)
    show_receipt(receipt, as_json, dry_run)


def pull(
    folder: Folder,
    label: Label = PRODUCTION,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace local edits.")] = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Write what a label serves into a folder."""
    report = ask(url, token, lambda client: client.pull(folder, label=label, overwrite=overwrite))
    if as_json:
        write_json(report)
        return
    for outcome, colour in (("created", "green"), ("updated", "yellow")):
        for path in report[outcome]:
            say((f"{outcome}  ", colour), str(folder / path))
    written = len(report["created"]) + len(report["updated"])
    say(f"{count(written, 'file')} written, {len(report['unchanged']):,} unchanged")


def promote(
    what: Annotated[
        str, typer.Argument(metavar="NAME@REF", help="A version or a label; with --all, a label.")
    ],
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to move.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Promote every prompt that has the first label.")
    ] = False,
    message: Message = None,
    allow_breaking: AllowBreaking = False,
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Move a label to a version."""
    if not everything and "@" not in what:
        raise InvalidArguments(f"Say which version, as in {what}@staging or {what}@3, or use --all")

    def write(client: Client, revision: int) -> Awaitable[Json]:
        return (client.promote_all if everything else client.promote)(
            what,
            label,
            message=message,
            revision=revision,
            allow_breaking=allow_breaking,
            dry_run=dry_run,
        )

    show_receipt(_unless_raced(url, token, write), as_json, dry_run)


def rollback(
    name: Name,
    label: Label = PRODUCTION,
    message: Message = None,
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Return a label to where it was before. Again goes further back."""

    def write(client: Client, revision: int) -> Awaitable[Json]:
        return client.rollback(
            name, label=label, message=message, revision=revision, dry_run=dry_run
        )

    show_receipt(_unless_raced(url, token, write), as_json, dry_run)


def unlabel(
    name: Name,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to remove.")],
    message: Message = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Take a label from a prompt. Its versions stay."""

    def write(client: Client, revision: int) -> Awaitable[Json]:
        return client.unlabel(name, label, message=message, revision=revision)

    show_receipt(_unless_raced(url, token, write), as_json)


def archive(
    name: Name,
    message: Message = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Stop serving a prompt under any label or version. Its history stays."""

    def write(client: Client, revision: int) -> Awaitable[Json]:
        return client.archive(name, message=message, revision=revision)

    show_receipt(_unless_raced(url, token, write), as_json)


def _unless_raced(
    url: str, token: str | None, write: Callable[[Client, int], Awaitable[Json]]
) -> Json:
    """Two people who roll back at once mean one step, not two."""

    async def work(client: Client) -> Json:
        return await write(client, (await client.status())["revision"])

    return ask(url, token, work)


def show_receipt(receipt: Json, as_json: bool, dry_run: bool = False) -> None:
    changes = receipt["changes"]
    for change in changes:
        for reason in change.get("breaks", ()):
            warn(f"{change['name']}@{change['label']} may break callers: {reason}")
    if as_json:
        write_json(receipt)
        return
    for change in changes:
        say(*describe_move(change))
    if not changes:
        say("Nothing to change")
    elif dry_run:
        say(f"Dry run: {count(len(changes), 'label')} would move")
    else:
        say(f"Revision {receipt['revision']}: {count(len(changes), 'label')} moved")


def describe_move(change: Json) -> list[str | tuple[str, str]]:
    before, after = (f"v{change[end]}" if end in change else "none" for end in ("from", "to"))
    return [
        (change["name"], "bold"),
        f"@{change['label']}  {before} -> ",
        (after, "green" if "to" in change else "red"),
        " (new)" if change["created"] else "",
    ]
