"""The commands that show what changed: over time, and between versions or labels."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import Annotated

import typer

from wsserver.cli.options import AsJson, Token, Url
from wsserver.cli.output import count, echo, warn, write_json
from wsserver.cli.receipts import describe_move, warn_of_canaries
from wsserver.cli.remote import with_client
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, InvalidPrompt, LimitExceeded, NotFound
from wsserver.prompt.names import is_version
from wsserver.prompt.problems import did_you_mean
from wsserver.results import FileDiff, History, HistoryEntry, Json

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def history(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Only this prompt, or NAME@LABEL.")
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="Only this label.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option("--since", metavar="WHEN", help="Such as 2h, 3d, 2026-01-31, or a revision."),
    ] = None,
    author: Annotated[
        str | None,
        typer.Option("--author", metavar="NAME", help="Only what NAME wrote or approved."),
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many moves to show.")
    ] = 50,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show who moved which label, when and why, the newest first."""
    if name and "@" in name:
        name, label = _name_and_label(name, label)

    async def read(client: Client) -> tuple[History, str]:
        page = partial(client.history, name, label=label, since=since, author=author)
        found = await page(limit=limit)
        while "nextCursor" in found and (left := limit - len(found["changes"])):
            more = await page(limit=left, cursor=found["nextCursor"])
            found = more | {"changes": found["changes"] + more["changes"]}
        if author and not found["changes"]:
            authors = {each["author"] for each in (await client.history(name))["changes"]}
            return found, "" if author in authors else did_you_mean(author, authors)
        return found, ""

    found, hint = with_client(url, token, read)
    if as_json:
        write_json(found)
        return
    if "labels" in found:
        labels = [f"{label} v{number}" for label, number in sorted(found["labels"].items())]
        labels += [
            f"canary of v{step['version']} for {step['percent']:g}% of {label}"
            for label, step in sorted(found.get("canaries", {}).items())
        ]
        echo((name or "", "bold"), f": {', '.join(labels) or 'archived'}")
    for revision, group in groupby(found["changes"], lambda change: change["revision"]):
        first, *others = group
        echo(
            (f"Revision {revision}", "yellow"),
            f"  {first['time']}  {first['action']} by {first['author']}",
            (f", accepting {', '.join(first['accepted'])}", "red") if "accepted" in first else "",
            _about_proposal(first),
            _why(first),
        )
        for change in (first, *others):
            echo("    ", *describe_move(change))
    if not found["changes"]:
        echo(f"No move matches{hint}" if "filtered" in found else "Nothing has been published yet")
    if "nextCursor" in found:
        echo(("There is more; raise --limit to see it", "dim"))


def _why(entry: HistoryEntry) -> str:
    message = entry.get("message", "")
    if "untested" in entry.get("accepted", ()):
        # The line already says so.
        message = message.removesuffix("[tests skipped]").rstrip()
    return f": {message}" if message else ""


def _about_proposal(entry: HistoryEntry) -> str:
    if "approver" in entry:
        return f", approved by {entry['approver']} as proposal {entry['proposal']}"
    return f", held as proposal {entry['proposal']}" if "proposal" in entry else ""


def _name_and_label(reference: str, label: str | None) -> tuple[str, str]:
    """Of NAME@LABEL, the form in which every command prints a move."""
    name, _, selector = reference.partition("@")
    if is_version(selector) or label not in (None, selector):
        raise InvalidArguments(f"Give a name and at most one label, such as {name}@production")
    return name, selector


def diff(
    before: Annotated[
        str, typer.Argument(metavar="NAME@A", help="A version or a label; with --all, a label.")
    ],
    after: Annotated[str, typer.Argument(metavar="NAME@B", help="The one to compare it with.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Compare two labels, over all their prompts.")
    ] = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show how two versions differ, partials included."""
    if everything:
        compared = with_client(url, token, lambda client: _compare(client, before, after))
        if as_json:
            write_json(compared)
        else:
            _show_comparison(compared, before, after)
        return
    try:
        found = with_client(url, token, lambda client: client.diff(before, after))
    except NotFound as error:
        if "@" in before + after:
            raise
        raise NotFound(f"{error.message}; to compare two labels, add --all") from None
    if as_json:
        write_json(found)
        return
    show_files(found["files"], before, after)
    if not found["files"]:
        echo("No difference")
    for reason in found["breaks"]:
        warn(f"{after} may break the callers of {before}: {reason}")
    for note in found["notes"]:
        echo(f"In {after}, {note}")


async def _compare(client: Client, before: str, after: str) -> Json:
    """The comparison, with `files`, `breaks` and `notes` for each prompt that both labels have."""
    comparison = await client.compare(before, after)
    changes: list[Json] = [{**change} for change in comparison["changes"]]
    for change in changes:
        if "from" in change and "to" in change:
            # By number, so that a label that moves meanwhile cannot mix two states.
            try:
                found = await client.diff(
                    *(f"{change['name']}@{change[k]}" for k in ("from", "to"))
                )
                change |= {
                    "files": found["files"],
                    "breaks": found["breaks"],
                    "notes": found["notes"],
                }
            except (InvalidPrompt, LimitExceeded) as error:
                change["error"] = error.message
    return {**comparison, "changes": changes}


def _show_comparison(compared: Json, before: str, after: str) -> None:
    # One edit to a partial is in many prompts, and is shown with the first.
    shown_with: dict[tuple[str, str], str] = {}
    for change in compared["changes"]:
        name = change["name"]
        old, new = (f"v{change[key]}" if key in change else "none" for key in ("from", "to"))
        echo((name, "bold"), f"  {old} -> ", (new, "green" if "to" in change else "red"))
        for file in change.get("files", ()):
            if (first := shown_with.setdefault((file["path"], file["diff"]), name)) == name:
                show_files([file], before, after)
            else:
                echo((f"    {file['path']}: as in {first}", "dim"))
        for reason in change.get("breaks", ()):
            warn(f"{name}@{after} may break the callers of {name}@{before}: {reason}")
        for note in change.get("notes", ()):
            echo(f"In {name}@{after}, {note}")
        if "error" in change:
            warn(f"{name} cannot be compared: {change['error']}")
    warn_of_canaries(compared.get("canaries", []))
    differing, same = count(len(compared["changes"]), "prompt"), compared["unchanged"]
    echo(f"Revision {compared['revision']}: {differing} different, {same:,} the same")


def show_files(files: Iterable[FileDiff], before: str, after: str) -> None:
    for file in files:
        echo((f"--- {file['path']} ({before})", "bold"))
        echo((f"+++ {file['path']} ({after})", "bold"))
        for line in file["diff"].removesuffix("\n").split("\n"):
            echo((line, _DIFF_STYLES.get(line[:1], "")))
