"""The commands that say who runs what, and how often each prompt is used."""

from typing import Annotated

import typer

from wsserver.cli.canary_stats import show_canary, show_means
from wsserver.cli.options import AsJson, Token, Url
from wsserver.cli.output import Cell, count, echo, show_table, warn, write_json
from wsserver.cli.remote import with_client
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.results import Clients, ListedClient, PromptStats, Renders

_COLOURS = {"current": "green", "behind": "yellow", "failed": "red", "silent": "red"}


def clients(
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="Only this label.")
    ] = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """List who watches each node, and whether they are current."""

    async def ask(client: Client) -> Clients:
        found = await client.clients(label=label)
        if label and not found["clients"]:
            labels = (await client.status())["labels"]
            if labels and label not in labels:
                warn(f"no prompt has the label {label}; the labels are {', '.join(labels)}")
        return found

    found = with_client(url, token, ask)
    if as_json:
        write_json(found)
        return
    if found["clients"]:
        heading = ["NAME", "HOST", "PID", "TOKEN", "LABEL", "REVISION", "RELEASE", "STATE"]
        show_table(heading, [_row_of(client) for client in found["clients"]])
    for node in found["nodes"]:
        state = node["state"], _COLOURS[node["state"]]
        echo("Node ", (node["name"], "bold"), " is ", state, f", at revision {node['revision']}")
    counts = {**found["counts"], "lost": found["lost"]}
    counts["closed"] = counts.pop("gone", 0) - found["lost"]
    totals = [f"{number:,} {state}" for state, number in counts.items() if number]
    totals += [f"{found['nameless']:,} with no name"] * bool(found["nameless"])
    echo(f"Clients: {', '.join(totals)}" if totals else "No client is watching")


def _row_of(client: ListedClient) -> list[Cell]:
    keys = ("host", "pid", "token", "label", "revision", "release")
    state: str = client["state"]
    colour = _COLOURS.get(state, "dim")
    if client.get("closed"):
        state += " (closed)"
    elif state == "gone":
        state, colour = "gone (lost, and may still serve old prompts)", "yellow"
    state += f": {client['error']}" if "error" in client else ""
    if "needsServer" in client and "error" not in client:
        state, colour = f"{state}, but {client['needsServer']}", "yellow"
    return [
        (client["name"], "bold"),
        *(str(client.get(key, "-")) for key in keys),
        (state, colour),
    ]


def stats(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this prompt.")] = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Show how often each version was rendered and when last, and how its canaries fare."""
    found = with_client(url, token, lambda client: client.stats(name))
    if found["uncounted"]:
        replicas = count(found["uncounted"], "unnamed replica")
        warn(f"the renders of {replicas} are not reported, and so are not counted")
    if unsaved := found.get("unsaved"):
        warn(f"some figures are not saved, so these are too low. {unsaved}")
    if as_json:
        write_json(found)
        return
    rows = [
        row
        for prompt in found["prompts"]
        for row in _rows_of(prompt, "unknown" if unsaved else "never")
    ]
    if rows:
        show_table(["NAME", "VERSION", "LABELS", "SERVERS", "REPLICAS", "LAST"], rows)
    unused = sum("last" not in prompt for prompt in found["prompts"])
    use = (
        "with figures that are not saved"
        if unsaved
        else f"{unused:,} unused since {found['since']}"
    )
    echo(f"{count(len(found['prompts']), 'prompt')}, {use}")
    for prompt in found["prompts"] if name else ():
        show_means(prompt)
    # The prompts of a release share one canary, and its figures.
    shown = set()
    for prompt in found["prompts"]:
        for canary in prompt.get("canaries", ()):
            which = canary["label"], canary["revision"]
            if (name or canary["state"] == "running") and which not in shown:
                shown.add(which)
                show_canary(prompt["name"], canary)


def _rows_of(prompt: PromptStats, if_unused: str) -> list[list[Cell]]:
    return [
        [
            (prompt["name"], "bold"),
            f"v{each['version']}" if "version" in each else each["digest"][:8],
            ",".join(each["labels"]) or "-",
            *_figures(each, if_unused),
        ]
        for each in prompt["versions"]
    ]


def _figures(renders: Renders, if_unused: str) -> list[Cell]:
    last = renders.get("last") or (if_unused, "yellow")
    return [f"{renders['servers']:,}", f"{renders['replicas']:,}", last]
