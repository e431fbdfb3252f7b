"""The command that lists a server's prompts."""

import asyncio
from contextlib import suppress
from typing import Annotated

import typer

from wsserver.cli.options import AsJson, Label, Prefixes, Token, Url
from wsserver.cli.output import echo, warn, write_json
from wsserver.cli.receipts import warn_of_canaries
from wsserver.cli.remote import OPTIONAL_CALL_SECONDS, with_client
from wsserver.client.client import Client
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, WsserverError
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import PRODUCTION, as_prefixes
from wsserver.protocol.mcp_objects import listed_prompt
from wsserver.protocol.mcp_versions import BARE
from wsserver.results import ArchivedPrompt


def list_prompts(
    label: Label = PRODUCTION,
    prefixes: Prefixes = None,
    archived: Annotated[
        bool, typer.Option("--archived", help="List the archived prompts instead.")
    ] = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """List a server's prompts. Optional arguments are in brackets."""
    starts = as_prefixes(prefixes or [""])
    if archived:
        if label != PRODUCTION:
            raise InvalidArguments("An archived prompt has no label; drop --label or --archived")
        every = with_client(url, token, Client.archived)
        _show_archived([each for each in every if each["name"].startswith(starts)], as_json)
        return

    async def ask(client: Client) -> list[Prompt]:
        found = await client.list(label)
        # A folder has no canaries, and refuses the call.
        with suppress(WsserverError, TimeoutError):
            async with asyncio.timeout(OPTIONAL_CALL_SECONDS):
                warn_of_canaries((await client.compare(label, label)).get("canaries", []))
        return found

    found = with_client(url, token, ask)
    prompts = [listed_prompt(prompt, BARE) for prompt in found if prompt.name.startswith(starts)]
    if as_json:
        write_json({"prompts": prompts})
        return
    for prompt in prompts:
        arguments = [
            f" {each['name']}" if each["required"] else f" [{each['name']}]"
            for each in prompt["arguments"]
        ]
        echo((prompt["name"], "bold"), ("".join(arguments), "cyan"))
        if description := prompt.get("description"):
            echo("    ", " ".join(description.split()))
    if not prompts:
        warn("no prompt's name starts so" if found else "the server has no prompts")


def _show_archived(prompts: list[ArchivedPrompt], as_json: bool) -> None:
    if as_json:
        write_json({"prompts": prompts})
        return
    for prompt in prompts:
        echo((prompt["name"], "bold"), f"  v{prompt['version']}")
    if not prompts:
        echo("No prompt is archived")
