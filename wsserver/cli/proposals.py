"""The commands that show, approve and reject proposals."""

from typing import Annotated

import typer

from wsserver.cli.history import show_files
from wsserver.cli.options import AsJson, Token, Url
from wsserver.cli.output import count, echo, show_table, warn, write_json
from wsserver.cli.receipts import Timeout, Wait, WriteOptions, describe_move, link_to
from wsserver.cli.remote import with_client
from wsserver.client.connection import DEFAULT_URL
from wsserver.findings import describe
from wsserver.results import ListedSuite, Move, Proposal
from wsserver.sources.store.moves import sides_of

Number = Annotated[int, typer.Argument(metavar="ID", min=1, help="The proposal.")]


def proposals(
    number: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=1, help="Show this one in full.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list the stale, approved and rejected ones.")
    ] = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """List the writes that wait for approval, or show one."""
    if number:
        found = [with_client(url, token, lambda client: client.proposal(number))]
    else:
        found = with_client(url, token, lambda client: client.proposals(closed=everything))
    if as_json:
        write_json({"proposals": found})
    elif number:
        _show(found[0], url)
    elif found:
        show_table(["ID", "STATE", "TIME", "BY", "WRITE", "MESSAGE"], map(_row, found))
    else:
        echo("There are no proposals" if everything else "No proposal is open")


def approve(
    number: Number,
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="A comment to keep.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Make exactly the moves of another person's proposal."""
    options = WriteOptions(wait=wait, timeout=timeout, url=url, token=token, as_json=as_json)
    options.finish(with_client(url, token, lambda client: client.approve(number, message=message)))


def reject(
    number: Number,
    message: Annotated[str, typer.Option("--message", "-m", metavar="WHY", help="The reason.")],
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Close a proposal, or withdraw your own."""
    rejected = with_client(url, token, lambda client: client.reject(number, message))
    if as_json:
        write_json({"proposal": rejected})
    else:
        echo(f"Rejected proposal {number}")


def _row(proposal: Proposal) -> list[str]:
    first, more = proposal["changes"][0], proposal["count"] - 1
    what = f"{proposal['action']} {first['name']}@{first['label']}"
    return [
        *(str(proposal["id"]), proposal["state"], proposal["time"], proposal["author"]),
        what + f" and {more:,} more" * bool(more),
        proposal.get("message", ""),
    ]


def _show(proposal: Proposal, url: str) -> None:
    echo(
        (f"Proposal {proposal['id']}", "yellow"),
        f"  {proposal['state']}  {proposal['time']}  {proposal['action']} by {proposal['author']}",
        f": {proposal['message']}" if "message" in proposal else "",
    )
    suites = {(each["name"], each.get("version")): each for each in proposal["suites"]}
    for change in proposal["changes"]:
        echo(*describe_move(change))
        _show_diff(change)
        for version in filter(None, sides_of(change)):
            if suite := suites.get((change["name"], version)):
                echo(f"Tests of v{version}: {_verdict(suite)}")
    for each in proposal["findings"]:
        echo((f"Accepted {each['code']}: ", "red"), describe(each))
    for warning in proposal.get("warnings", ()):
        warn(warning)
    if proposal["state"] != "open":
        echo((proposal["whyNot"][0].upper() + proposal["whyNot"][1:], "bold"))
    elif proposal["mayApprove"]:
        echo(f"To make these moves, run 'wsserver approve {proposal['id']}'")
    else:
        echo(f"You cannot approve it: {proposal['whyNot']}")
    echo(link_to(url, proposal["id"]))


def _show_diff(change: Move) -> None:
    before, after = (f"v{version}" if version else "none" for version in sides_of(change))
    if "diff" in change:
        show_files(change["diff"], before, after)
    elif "to" in change:
        warn(f"{change['name']} has no diff here: it is too large, or a version is damaged")


def _verdict(suite: ListedSuite) -> str:
    cases = count(len(suite["cases"]), "case")
    cases += f" on {suite['model']}" if "model" in suite else ""
    if verdict := suite.get("verdict"):
        outcome = "passed" if verdict["passed"] else "failed"
        return f"{outcome} at {verdict['time']}, run by {verdict['author']} ({cases})"
    return f"not run ({cases}); run 'wsserver test {suite['name']}@{suite.get('version')}'"
