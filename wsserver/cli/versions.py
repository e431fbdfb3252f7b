"""The commands that move labels, and the pull that brings a label back to a folder."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Annotated

import typer

from wsserver.cli.canaries import CanaryOptions
from wsserver.cli.options import (
    AsJson,
    FolderArgument,
    Format,
    Label,
    Name,
    Prefixes,
    Token,
    Url,
    with_options,
)
from wsserver.cli.output import count, echo, show_problems, warn, write_json
from wsserver.cli.progress import progress_bar
from wsserver.cli.receipts import Common, WriteOptions
from wsserver.cli.remote import with_client
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.prompt.names import PRODUCTION
from wsserver.results import PushReceipt, Receipt, Revision

_with_write_options = with_options(
    "options", WriteOptions, [*signature(WriteOptions).parameters.values()]
)


@_with_write_options
def push(
    options: WriteOptions,
    folder: FolderArgument,
    label: Label = PRODUCTION,
    format: Format = None,
    prefixes: Prefixes = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Take the label from prompts that DIR lacks.")
    ] = False,
) -> None:
    """Publish what changed in a folder, as one revision."""

    async def write(client: Client, common: Common) -> PushReceipt:
        with progress_bar("Pushing") as advance:
            return await client.push(
                folder,
                label=label,
                format=format,
                prefixes=prefixes or None,
                prune=prune,
                overwrite=options.overwrite,
                on_progress=advance,
                **common,
            )

    try:
        receipt = options.make(write)
    except InvalidPrompt as error:
        if not error.data:
            raise
        show_problems(folder, error.data["problems"], stderr=True)
        raise InvalidPrompt(f"{folder} has errors, so nothing was pushed") from None
    show_problems(folder, receipt["problems"], stderr=True)
    options.finish(receipt, label)


def pull(
    folder: FolderArgument,
    label: Label = PRODUCTION,
    format: Format = None,
    prefixes: Prefixes = None,
    merged: Annotated[
        list[str] | None,
        typer.Option(
            "--merged", metavar="FILE@MARK", help="Keep a file that you merged after a conflict."
        ),
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option("--accept", metavar="discards", help="Replace what both sides changed."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace all local edits.")
    ] = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Bring a label's changes into a folder, and keep the folder's own."""
    report = with_client(
        url,
        token,
        lambda client: client.pull(
            folder,
            label=label,
            format=format,
            prefixes=prefixes or None,
            merged=merged or (),
            accept=accept or (),
            overwrite=overwrite,
        ),
    )
    if as_json:
        write_json(report)
        return
    for path in report["created"]:
        echo(("created  ", "green"), str(folder / path))
    for path in report["updated"]:
        echo(("updated  ", "yellow"), str(folder / path))
    for path in report["kept"]:
        echo(("kept     ", "cyan"), str(folder / path), ", with this folder's changes")
    for path in report["removed"]:
        warn(f"{label} no longer has the prompt of {folder / path}, which is left as it is")
    written = len(report["created"]) + len(report["updated"])
    echo(f"{count(written, 'file')} written, {len(report['unchanged']):,} unchanged")


@_with_write_options
@with_options("canary", CanaryOptions, [*signature(CanaryOptions).parameters.values()])
def promote(
    options: WriteOptions,
    canary: CanaryOptions,
    what: Annotated[
        str, typer.Argument(metavar="NAME@REF", help="A version or a label; with --all, a label.")
    ],
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to move.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Promote every prompt that has the first label.")
    ] = False,
    seen_revision: Annotated[
        int | None,
        typer.Option(
            "--revision", metavar="N", min=0, help="Only if the labels are as they were then."
        ),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="With --all: take LABEL from the other prompts.")
    ] = False,
) -> None:
    """Move a label to a version."""
    if not everything and "@" not in what:
        raise InvalidArguments(f"Say which version, as in {what}@staging or {what}@3, or use --all")
    if prune and not everything:
        raise InvalidArguments("--prune is for --all")
    keywords = canary.keywords()

    def write(client: Client, revision: int, common: Common) -> Awaitable[Receipt]:
        seen = revision if seen_revision is None else seen_revision
        move = partial(client.promote_all, prune=prune) if everything else client.promote
        return move(what, label, revision=seen, **keywords, **common)

    _write_at_current_revision(options, write, label)


@_with_write_options
def rollback(
    options: WriteOptions,
    name: Name,
    label: Label = PRODUCTION,
) -> None:
    """Return a label to where it was before, or end its canary."""

    def write(client: Client, revision: int, common: Common) -> Awaitable[Receipt]:
        return client.rollback(name, label=label, revision=revision, **common)

    _write_at_current_revision(options, write, label)


@_with_write_options
def revert(
    options: WriteOptions,
    revision: Annotated[
        int | None,
        typer.Argument(metavar="[REVISION]", min=1, help="From a receipt, or the history."),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            "--label", metavar="LABEL", help="With no REVISION: the label. By default production."
        ),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Also remove the labels that it created.")
    ] = False,
) -> None:
    """Undo a label's last change, or all the moves of one revision."""

    async def write(client: Client, common: Common) -> tuple[Receipt, Revision | None]:
        receipt = await client.revert(revision, label=label, prune=prune, **common)
        if receipt["changes"]:
            return receipt, None
        return receipt, (await client.revisions(before=receipt["target"] + 1, limit=1))[0]

    receipt, target = options.make(write)
    if target and len(receipt.get("kept", ())) == target["count"]:
        warn(f"nothing was reverted, since revision {target['revision']} only created labels")
        replace(options, wait=False, timeout=None).finish(receipt)
        if revision is None:
            # The label's last change still stands, which a script must not take for success.
            raise typer.Exit(1)
    else:
        options.finish(receipt, label or (target["changes"][0]["label"] if target else None))


@_with_write_options
def unlabel(
    options: WriteOptions,
    name: Name,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to remove.")],
) -> None:
    """Take a label from a prompt. Its versions stay."""

    def write(client: Client, revision: int, common: Common) -> Awaitable[Receipt]:
        return client.unlabel(name, label, revision=revision, **common)

    _write_at_current_revision(options, write)


@_with_write_options
def archive(options: WriteOptions, name: Name) -> None:
    """Stop serving a prompt under any label or version. Its history stays."""

    def write(client: Client, revision: int, common: Common) -> Awaitable[Receipt]:
        return client.archive(name, revision=revision, **common)

    _write_at_current_revision(options, write)


def _write_at_current_revision(
    options: WriteOptions,
    write: Callable[[Client, int, Common], Awaitable[Receipt]],
    label: str | None = None,
) -> None:
    """So that a label that another write moves at the same moment is a conflict."""

    async def work(client: Client, common: Common) -> Receipt:
        return await write(client, (await client.status())["revision"], common)

    options.finish(options.make(work), label)
