"""How a command writes: its options, its receipt, and with --wait, who has applied it."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Annotated, TypedDict, TypeVar, cast
from urllib.parse import urlsplit

import typer

from wsserver.cli.options import AsJson, Token, Url
from wsserver.cli.output import Cell, console, count, echo, print_error, warn, write_json
from wsserver.cli.progress import SECONDS_BETWEEN_LINES
from wsserver.cli.refusals import is_accepted_by_a_person, show_findings
from wsserver.cli.remote import lasting_connection, with_client
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.client.dialing import websocket_urls
from wsserver.client.waiting import WAIT_SECONDS
from wsserver.errors import ApprovalRequired, InvalidArguments, WsserverError
from wsserver.findings import ACCEPTABLE, accepted_by, codes_of, describe, way_out
from wsserver.formatting import parse_span
from wsserver.prompt.diff import describe_step
from wsserver.prompt.names import LATEST
from wsserver.prompt.problems import summary
from wsserver.results import Json, ListedClient, Move, Proposal, Receipt, Rollout, RunningCanary

NOT_APPLIED = 3
HELD = 4

Message = Annotated[
    str | None, typer.Option("--message", "-m", metavar="TEXT", help="Why, for the history.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")]
Wait = Annotated[
    bool, typer.Option("--wait", help="Return once every node and named client has applied it.")
]


def _seconds(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        if (seconds := parse_span(written)) is None:
            raise typer.BadParameter("give a span such as 30s or 2m") from None
        return seconds


Timeout = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SPAN",
        parser=_seconds,
        help=f"How long to --wait, such as 2m. By default {WAIT_SECONDS:g}s.",
    ),
]
Accept = Annotated[
    list[str] | None,
    typer.Option(
        "--accept", metavar="CODE", help=f"Go ahead with a finding: {', '.join(ACCEPTABLE)}."
    ),
]
_Value = TypeVar("_Value")


class Common(TypedDict):
    """The keywords that each of the client's writes takes."""

    message: str | None
    accept: list[str]
    plan: str | None
    dry_run: bool


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """The options that every command that writes has, and what they ask for after the write."""

    message: Message = None
    accept: Accept = None
    # Other spellings of --accept breaking and --accept untested, which the help need not repeat.
    allow_breaking: Annotated[bool, typer.Option("--allow-breaking", hidden=True)] = False
    skip_tests: Annotated[bool, typer.Option("--skip-tests", hidden=True)] = False
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Accept undone, discards and further-back.")
    ] = False
    dry_run: DryRun = False
    wait: Wait = False
    timeout: Timeout = None
    url: Url = DEFAULT_URL
    token: Token = None
    as_json: AsJson = False

    def __post_init__(self) -> None:
        if self.waits and self.dry_run:
            raise InvalidArguments("A dry run changes nothing, so it cannot be given --wait")
        if self.timeout is not None and not self.timeout >= 0:
            raise InvalidArguments("--timeout takes a number of seconds, from 0")

    @property
    def waits(self) -> bool:
        return self.wait or self.timeout is not None

    @property
    def accepted(self) -> list[str]:
        flags = {
            "allowBreaking": self.allow_breaking,
            "skipTests": self.skip_tests,
            "overwrite": self.overwrite,
        }
        named = [code.strip() for each in self.accept or () for code in each.split(",")]
        return [*named, *accepted_by(flags)]

    def make(self, write: Callable[[Client, Common], Awaitable[_Value]]) -> _Value:
        """Exits with 1 if findings refuse the write, and with HELD if it becomes a proposal."""
        common = Common(message=self.message, accept=self.accepted, plan=None, dry_run=self.dry_run)
        while True:
            try:
                return with_client(self.url, self.token, lambda client: write(client, common))
            except ApprovalRequired as held:
                self._show_held(held)
                raise typer.Exit(HELD) from None
            except WsserverError as error:
                if not error.findings:
                    raise
                refusal = error
            refused = [f for f in refusal.data["findings"] if f["code"] not in common["accept"]]
            show_findings(refused)
            codes = codes_of(refused)
            if self.as_json or self.dry_run or not is_accepted_by_a_person(codes):
                echo(way_out(refused), stderr=True)
                if self.as_json:
                    write_json({**refusal.data, "error": refusal.message})
                raise typer.Exit(1)
            # With the plan, so that what is accepted is what was shown.
            common["accept"] += codes
            common["plan"] = refusal.data["plan"]

    def _show_held(self, held: ApprovalRequired) -> None:
        proposal = cast(Proposal, held.proposal)
        number, link = proposal["id"], link_to(self.url, proposal["id"])
        for warning in [*map(describe, proposal["findings"]), *proposal.get("warnings", ())]:
            warn(warning)
        if self.as_json:
            write_json({"proposal": proposal, "link": link, "error": held.message})
            return
        for change in proposal["changes"]:
            echo(*describe_move(change))
        moves = count(proposal["count"], "label")
        echo((f"Proposal {number}", "yellow"), f" needs approval before {moves} can move: {link}")
        echo(f"A second person can run 'wsserver proposals {number}' and then approve it")

    def finish(self, receipt: Receipt, label: str | None = None) -> None:
        """`label` is the one to wait on if nothing moved, as when a job is run again."""
        _warn_about(receipt)
        if not self.as_json:
            _show(receipt, self.dry_run)
        printed: Json = {**receipt}
        try:
            if self.waits:
                self.confirm(receipt, label, printed)
        finally:
            if self.as_json:
                write_json(printed)

    def confirm(self, receipt: Receipt, label: str | None, printed: Json) -> None:
        """Adds `rollout` to `printed`. Exits with NOT_APPLIED unless all have the write in time."""
        try:
            rollout = asyncio.run(self._wait(receipt, label))
        except WsserverError as error:
            print_error(f"The write stands, but the server cannot say who has it: {error.message}")
            raise typer.Exit(NOT_APPLIED) from None
        printed["rollout"] = rollout
        labels = sorted({move["label"] for move in receipt["changes"]})
        _show_rollout(rollout, " or ".join(labels) or label, stderr=self.as_json)
        if not rollout["complete"]:
            raise typer.Exit(NOT_APPLIED)

    async def _wait(self, receipt: Receipt, label: str | None) -> Rollout:
        timeout = WAIT_SECONDS if self.timeout is None else self.timeout
        # Unlike the write, this outlasts a restart of the node.
        async with Client(lasting_connection(self.url, self.token)) as client:
            with _progress() as show:
                return await client.wait(receipt, label=label, timeout=timeout, on_progress=show)


def link_to(url: str, number: int) -> str:
    """The proposal's page, in the playground of the first server that `url` names."""
    address = urlsplit(websocket_urls(url)[0])
    scheme, path = address.scheme.replace("ws", "http"), address.path.rstrip("/")
    return f"{scheme}://{address.netloc}{path.removesuffix('/mcp')}/#page=proposals&id={number}"


@contextmanager
def _progress() -> Iterator[Callable[[Rollout], None]]:
    if sys.stderr.isatty():
        with console(stderr=True).status("Waiting") as status:
            yield lambda rollout: status.update(f"Waiting: {_tally(rollout)}")
        return
    next_line_at = 0.0

    def show(rollout: Rollout) -> None:
        nonlocal next_line_at
        if not rollout["complete"] and monotonic() >= next_line_at:
            next_line_at = monotonic() + SECONDS_BETWEEN_LINES
            echo(f"Waiting: {_tally(rollout)}", stderr=True)

    yield show


def _tally(rollout: Rollout) -> str:
    nodes = rollout["nodes"] - len(rollout["waitingNodes"])
    return (
        f"{rollout['applied']:,} of {count(rollout['clients'], 'client')} and "
        f"{nodes:,} of {count(rollout['nodes'], 'node')} have it"
    )


def _show_rollout(rollout: Rollout, label: str | None, stderr: bool) -> None:
    if rollout["unconfirmed"]:
        warn(f"{count(rollout['unconfirmed'], 'unnamed replica')} cannot confirm")
    if rollout["lost"]:
        warn(
            f"{count(rollout['lost'], 'client')} had lost the connection earlier, and may still "
            f"be running: {summary([each['name'] for each in rollout['lostClients']])}; "
            f"see 'wsserver clients'"
        )
    if later := rollout.get("replacedBy"):
        why = f": {later['message']}" if "message" in later else ""
        print_error(
            f"The write was made, and has since been replaced by revision {later['revision']}, "
            f"a {later['action']} by {later['author']}{why}"
        )
    elif not rollout["complete"]:
        print_error(f"The write stands, but only {_tally(rollout)}")
        for node in rollout["waitingNodes"]:
            state = f"is {node['state']}, at revision {node['revision']}"
            echo("  node ", (node["name"], "bold"), f" {state}", stderr=True)
        for client in rollout["waiting"]:
            echo("  ", (client["name"], "bold"), _why_not_applied(client), stderr=True)
        if more := rollout["clients"] - rollout["applied"] - len(rollout["waiting"]):
            echo(f"  and {more:,} more; see 'wsserver clients'", stderr=True)
    elif rollout["clients"]:
        echo(_tally(rollout), stderr=stderr)
    else:
        who = "named client" if rollout["nameless"] or rollout["unconfirmed"] else "client"
        nodes = f"{rollout['nodes']:,} of {count(rollout['nodes'], 'node')} have it"
        echo(f"No {who} is watching {label or 'any label'}; {nodes}", stderr=stderr)


def _why_not_applied(client: ListedClient) -> str:
    where = f" on {client['host']}" if "host" in client else ""
    where += f" (pid {client['pid']})" if "pid" in client else ""
    if client["state"] == "failed":
        return f"{where} failed: {client.get('error', '')}"
    held = f", at revision {client['revision']}" if "revision" in client else ""
    return f"{where} is {client['state']}{held}"


def _warn_about(receipt: Receipt) -> None:
    for change in receipt["changes"]:
        for reason in change.get("breaks", ()):
            warn(f"{change['name']}@{change['label']} may break callers: {reason}")
    for each in receipt.get("findings", ()):
        if each["code"] != "breaking" or "replayed" in receipt:
            warn(describe(each))
    for warning in receipt.get("warnings", ()):
        warn(warning)


def _show(receipt: Receipt, dry_run: bool) -> None:
    changes = receipt["changes"]
    for change in changes:
        echo(*describe_move(change))
    for kept in receipt.get("kept", ()):
        advice = "" if kept["label"] == LATEST else "; --prune would remove it"
        echo((kept["name"], "bold"), f"@{kept['label']}  stays at v{kept['version']}{advice}")
    repaired = receipt.get("repaired", [])
    for version in repaired:
        echo((version, "bold"), "  ", ("would be repaired" if dry_run else "repaired", "green"))
    target = receipt.get("target")
    purpose = f", to undo revision {target}" if target else ""
    approval = ", once a second person had approved it" * ("needsApproval" in receipt)
    if target and not changes:
        is_new = any(kept["label"] != LATEST for kept in receipt.get("kept", ()))
        why = "is left with only the labels that it created" if is_new else "is already undone"
        echo(f"Nothing to change: revision {target} {why}")
    elif not changes:
        echo("No label to move" if repaired else "Nothing to change")
    elif dry_run:
        echo(f"Dry run: {count(len(changes), 'label')} would move{purpose}{approval}")
    else:
        echo(f"Revision {receipt['revision']}: {count(len(changes), 'label')} moved{purpose}")


def warn_of_canaries(running: Sequence[RunningCanary]) -> None:
    """For output that shows one version for each label, which leaves canaries out."""
    listed = [
        f"{each['name']}@{each['label']} gives v{each['version']} to {each['percent']:g}% of keys"
        for each in running
    ]
    if listed:
        warn(f"a canary is running: {summary(listed)}")


def describe_move(change: Move) -> list[Cell]:
    if "canary" in change:
        return [(change["name"], "bold"), f"@{change['label']}  ", describe_step(change)]
    before, after = (f"v{n}" if n else "none" for n in (change.get("from"), change.get("to")))
    return [
        (change["name"], "bold"),
        f"@{change['label']}  {before} -> ",
        (after, "green" if "to" in change else "red"),
        " (new)" if change["created"] else "",
    ]
