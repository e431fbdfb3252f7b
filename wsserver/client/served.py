"""What a label serves, with its files, and which of that a git checkout has had."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from wsserver import results
from wsserver.client.checkout import Checkout
from wsserver.client.connection import Connection
from wsserver.client.state import State, apply
from wsserver.errors import Conflict
from wsserver.formats import jinja
from wsserver.formats.detection import NATIVE
from wsserver.prompt.files import File
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import files_of
from wsserver.protocol import spec
from wsserver.sources.folder import Origin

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


def files_on_disk(prompt: Prompt) -> list[File]:
    """A Jinja file has its own name in a folder, and no front matter."""
    source, *others = files_of(prompt)
    original = jinja.original_of(source)
    return [original[1] if original else source, *others]


def sorted_by_git(
    checkout: Checkout, served: Iterable[Prompt], origins: Mapping[str, Origin]
) -> spec.Ancestry:
    """Of the versions that differ from the folder's, those on which git has a word."""
    found: spec.Ancestry = {"has": [], "lacks": []}
    for prompt in served:
        origin = origins.get(prompt.name)
        # Another tool's file is stored in translation, which git has never seen.
        if origin and origin.format not in (NATIVE, jinja.NAME):
            continue
        if origin and origin.prompt.digest == prompt.digest:
            continue
        present = {file.digest for file in files_on_disk(origin.prompt)} if origin else set()
        # Git may keep a picture elsewhere, and hold only a pointer to it.
        texts = [f for f in files_on_disk(prompt) if f.is_text and f.digest not in present]
        if checkout.has_had(prompt.digest, texts):
            found["has"].append(f"{prompt.digest} {prompt.name}")
        elif origin or not checkout.has_had_file_of(prompt.name):
            found["lacks"].append(f"{prompt.digest} {prompt.name}")
    return found
