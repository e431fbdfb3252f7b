"""The commands that move labels, and the pull that brings a label back to a folder."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Annotated

import typer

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
from wsserver.cli.receipts import WriteOptions
from wsserver.cli.remote import with_client
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, InvalidPrompt, NotFound
from wsserver.prompt.names import PRODUCTION
from wsserver.results import Receipt, Revision

Message = Annotated[
    str | None, typer.Option("--message", "-m", metavar="TEXT", help="Why, for the history.")
]
AllowBreaking = Annotated[
    bool, typer.Option("--allow-breaking", help="Go ahead though callers could break.")
]
SkipTests = Annotated[
    bool, typer.Option("--skip-tests", help="Go ahead though a version has not passed its cases.")
]

_OPTIONS = [*signature(WriteOptions).parameters.values()]
_with_write_options = with_options("options", WriteOptions, _OPTIONS)
_with_no_dry_run = with_options(
    "options", WriteOptions, [each for each in _OPTIONS if each.name != "dry_run"]
)


@_with_write_options
def push(
    options: WriteOptions,
    folder: FolderArgument,
    label: Label = PRODUCTION,
    format: Format = None,
    prefixes: Prefixes = None,
    message: Message = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Take the label from prompts that DIR lacks.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Go ahead though it undoes a rollback or an edit.")
    ] = False,
    allow_breaking: AllowBreaking = False,
    skip_tests: SkipTests = False,
) -> None:
    """Publish what changed in a folder, as one revision."""
    try:
        receipt = with_client(
            options.url,
            options.token,
            lambda client: client.push(
                folder,
                label=label,
                message=message,
                format=format,
                prefixes=prefixes or None,
                prune=prune,
                overwrite=overwrite,
                allow_breaking=allow_breaking,
                skip_tests=skip_tests,
                dry_run=options.dry_run,
            ),
        )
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
    prefixes: Prefixes = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace local edits.")] = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Write what a label serves into a folder."""
    report = with_client(
        url,
        token,
        lambda client: client.pull(
            folder, label=label, prefixes=prefixes or None, overwrite=overwrite
        ),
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


@_with_write_options
def promote(
    options: WriteOptions,
    what: Annotated[
        str, typer.Argument(metavar="NAME@REF", help="A version or a label; with --all, a label.")
    ],
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to move.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Promote every prompt that has the first label.")
    ] = False,
    percent: Annotated[
        float | None,
        typer.Option("--percent", metavar="N", help="Only for this share of the keys: a canary."),
    ] = None,
    no_guard: Annotated[
        bool, typer.Option("--no-guard", help="Do not roll the canary back if it proves worse.")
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
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="With --all: bring back what was rolled back.")
    ] = False,
    message: Message = None,
    allow_breaking: AllowBreaking = False,
    skip_tests: SkipTests = False,
) -> None:
    """Move a label to a version."""
    if not everything and "@" not in what:
        raise InvalidArguments(f"Say which version, as in {what}@staging or {what}@3, or use --all")
    if prune and not everything:
        raise InvalidArguments("--prune is for --all")

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        # A revision that does not exist yet would conflict with no change.
        if seen_revision is not None and seen_revision > revision:
            raise NotFound(f"Unknown revision: {seen_revision}; the newest is {revision}")
        promote_all = partial(client.promote_all, prune=prune, overwrite=overwrite)
        return (promote_all if everything else client.promote)(
            what,
            label,
            percent=percent,
            guard=not no_guard,
            message=message,
            revision=revision if seen_revision is None else seen_revision,
            allow_breaking=allow_breaking,
            skip_tests=skip_tests,
            dry_run=options.dry_run,
        )

    _write_at_current_revision(options, write, label)


@_with_write_options
def rollback(
    options: WriteOptions,
    name: Name,
    label: Label = PRODUCTION,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Go further back after the guard ended a canary.")
    ] = False,
    message: Message = None,
) -> None:
    """Return a label to where it was before, or end its canary. Repeat it to go further back."""

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return client.rollback(
            name,
            label=label,
            message=message,
            revision=revision,
            dry_run=options.dry_run,
            overwrite=overwrite,
        )

    _write_at_current_revision(options, write, label)


@_with_write_options
def revert(
    options: WriteOptions,
    revision: Annotated[
        int, typer.Argument(metavar="REVISION", min=1, help="From a receipt, or the history.")
    ],
    prune: Annotated[
        bool, typer.Option("--prune", help="Also remove the labels that it created.")
    ] = False,
    message: Message = None,
) -> None:
    """Undo all the moves of one revision, as one write."""

    async def write(client: Client) -> tuple[Receipt, Revision | None]:
        receipt = await client.revert(
            revision, prune=prune, message=message, dry_run=options.dry_run
        )
        if receipt["changes"]:
            return receipt, None
        return receipt, (await client.revisions(before=revision + 1, limit=1))[0]

    receipt, target = with_client(options.url, options.token, write)
    if target and len(receipt.get("kept", ())) == target["count"]:
        warn(f"nothing was reverted, since revision {revision} only created labels")
        replace(options, wait=False, timeout=None).finish(receipt)
    else:
        options.finish(receipt, target["changes"][0]["label"] if target else None)


@_with_no_dry_run
def unlabel(
    options: WriteOptions,
    name: Name,
    label: Annotated[str, typer.Argument(metavar="LABEL", help="The label to remove.")],
    message: Message = None,
) -> None:
    """Take a label from a prompt. Its versions stay."""

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return client.unlabel(name, label, message=message, revision=revision)

    _write_at_current_revision(options, write)


@_with_no_dry_run
def archive(options: WriteOptions, name: Name, message: Message = None) -> None:
    """Stop serving a prompt under any label or version. Its history stays."""

    def write(client: Client, revision: int) -> Awaitable[Receipt]:
        return client.archive(name, message=message, revision=revision)

    _write_at_current_revision(options, write)


def _write_at_current_revision(
    options: WriteOptions,
    write: Callable[[Client, int], Awaitable[Receipt]],
    label: str | None = None,
) -> None:
    """Pass the current revision, so that two people who roll back at once go back one step."""

    async def work(client: Client) -> Receipt:
        return await write(client, (await client.status())["revision"])

    options.finish(with_client(options.url, options.token, work), label)
