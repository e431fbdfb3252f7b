"""What a label serves, with its files as a folder would have them."""

from collections.abc import Mapping
from contextlib import suppress

from wsserver import results
from wsserver.client.connection import Connection
from wsserver.client.state import State, apply
from wsserver.errors import Conflict
from wsserver.formats import jinja
from wsserver.prompt.files import File
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import files_of
from wsserver.protocol import spec

PULL_ATTEMPTS = 5


async def download(
    connection: Connection, params: spec.PullParams
) -> tuple[results.PullPage, Mapping[str, Prompt]]:
    served = await _whole_page(connection, params)
    update = {**served, "put": served["prompts"], "delete": [], "stamp": ""}
    return served, apply(State(), [update], contents=True).prompts


async def _whole_page(connection: Connection, params: spec.PullParams) -> results.PullPage:
    for _ in range(PULL_ATTEMPTS - 1):
        with suppress(Conflict):  # the label moved between two pages
            return await connection.call_paged(spec.PULL, params, "prompts", "contents")
    return await connection.call_paged(spec.PULL, params, "prompts", "contents")


def on_disk(source: File) -> File:
    """A Jinja file has its own name in a folder, and no front matter."""
    original = jinja.original_of(source)
    return original[1] if original else source


def files_on_disk(prompt: Prompt) -> list[File]:
    source, *others = files_of(prompt)
    return [on_disk(source), *others]
