"""The commands that move labels, and that show what changed."""

from collections.abc import Awaitable, Callable
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli.options import AsJson, Commands, Format, Label, Name, Token, Url, with_client
from wsserver.cli.output import count, echo, show_problems, warn, write_json
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.prompt.names import PRODUCTION
from wsserver.results import History, Move, Receipt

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
        receipt = with_client(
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
    report = with_client(
        url, token, lambda client: client.pull(folder, label=label, overwrite=overwrite)
    )
    if as_json:
        write_json(report)
        return
    for path in report["created"]:
        echo(("created  ", "green"), str(folder / path))
    for path in report["updated"]:
        echo(("updated  ", "yellow"), str(folder / path))
    written = len(report["created"]) + len(report["updated"])
    echo(f"{count(written, 'file')} written, {len(report['unchanged']):,} unchanged")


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

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return (client.promote_all if everything else client.promote)(
            what,
            label,
            message=message,
            revision=revision,
            allow_breaking=allow_breaking,
            dry_run=dry_run,
        )

    show_receipt(_write_at_current_revision(url, token, write), as_json, dry_run)


def rollback(
    name: Name,
    label: Label = PRODUCTION,
    message: Message = None,
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Return a label to where it was before. Repeat it to go further back."""

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return client.rollback(
            name, label=label, message=message, revision=revision, dry_run=dry_run
        )

    show_receipt(_write_at_current_revision(url, token, write), as_json, dry_run)


def unlabel(
    name: Name,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to remove.")],
    message: Message = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Take a label from a prompt. Its versions stay."""

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return client.unlabel(name, label, message=message, revision=revision)

    show_receipt(_write_at_current_revision(url, token, write), as_json)


def archive(
    name: Name,
    message: Message = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Stop serving a prompt under any label or version. Its history stays."""

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return client.archive(name, message=message, revision=revision)

    show_receipt(_write_at_current_revision(url, token, write), as_json)


def _write_at_current_revision(
    url: str, token: str | None, write: Callable[[Client, int], Awaitable[Receipt]]
) -> Receipt:
    """Pass the current revision, so that two people who roll back at once go back one step."""

    async def work(client: Client) -> Receipt:
        return await write(client, (await client.status())["revision"])

    return with_client(url, token, work)


def show_receipt(receipt: Receipt, as_json: bool, dry_run: bool = False) -> None:
    changes = receipt["changes"]
    for change in changes:
        for reason in change.get("breaks", ()):
            warn(f"{change['name']}@{change['label']} may break callers: {reason}")
    if as_json:
        write_json(receipt)
        return
    for change in changes:
        echo(*describe_move(change))
    repaired = receipt.get("repaired", [])
    for version in repaired:
        echo((version, "bold"), "  ", ("would be repaired" if dry_run else "repaired", "green"))
    if not changes:
        echo("No label to move" if repaired else "Nothing to change")
    elif dry_run:
        echo(f"Dry run: {count(len(changes), 'label')} would move")
    else:
        echo(f"Revision {receipt['revision']}: {count(len(changes), 'label')} moved")


def describe_move(change: Move) -> list[str | tuple[str, str]]:
    before, after = (f"v{n}" if n else "none" for n in (change.get("from"), change.get("to")))
    return [
        (change["name"], "bold"),
        f"@{change['label']}  {before} -> ",
        (after, "green" if "to" in change else "red"),
        " (new)" if change["created"] else "",
    ]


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

    async def read(client: Client) -> History:
        found = await client.history(name, limit=limit)
        while "nextCursor" in found and (rest := limit - len(found["changes"])):
            page = await client.history(name, limit=rest, cursor=found["nextCursor"])
            found = {**page, "changes": found["changes"] + page["changes"]}
        return found

    found = with_client(url, token, read)
    if as_json:
        write_json(found)
        return
    if "labels" in found:
        labels = [f"{label} v{number}" for label, number in sorted(found["labels"].items())]
        echo((name or "", "bold"), f": {', '.join(labels) or 'archived'}")
    for revision, group in groupby(found["changes"], lambda change: change["revision"]):
        first, *others = group
        echo(
            (f"Revision {revision}", "yellow"),
            f"  {first['time']}  {first['action']} by {first['author']}",
            f": {first['message']}" if "message" in first else "",
        )
        for change in (first, *others):
            echo("    ", *describe_move(change))
    if not found["changes"]:
        echo("Nothing has been published yet")
    if "nextCursor" in found:
        echo(("There is more; raise --limit to see it", "dim"))


def diff(
    before: Annotated[str, typer.Argument(metavar="NAME@A", help="A version or a label.")],
    after: Annotated[str, typer.Argument(metavar="NAME@B", help="The one to compare it with.")],
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show how two versions differ, partials included."""
    found = with_client(url, token, lambda client: client.diff(before, after))
    if as_json:
        write_json(found)
        return
    for file in found["files"]:
        echo((f"--- {file['path']} ({before})", "bold"))
        echo((f"+++ {file['path']} ({after})", "bold"))
        for line in file["diff"].removesuffix("\n").split("\n"):
            echo((line, _DIFF_STYLES.get(line[:1], "")))
    if not found["files"]:
        echo("No difference")
    for reason in found["breaks"]:
        warn(f"{after} may break the callers of {before}: {reason}")


COMMANDS: Commands = {
    command.__name__: command
    for command in (push, pull, promote, rollback, history, diff, unlabel, archive)
}
