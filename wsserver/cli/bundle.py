"""The command that prints a bundle, for an app to ship with."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli.folder import sound_prompts
from wsserver.cli.options import Format, Prefixes, Token, Url, folder_path, source_of, with_limits
from wsserver.cli.output import count, echo, warn, write_text
from wsserver.cli.remote import with_connection
from wsserver.client.channel import Channel
from wsserver.client.connection import DEFAULT_URL, Connection
from wsserver.errors import InvalidPrompt, NotFound, ProtocolError, Unavailable
from wsserver.formatting import exact_timestamp
from wsserver.limits import RENDERING_LIMITS, Limits
from wsserver.prompt.bundle import bundle_of, encode
from wsserver.prompt.features import KNOWN
from wsserver.prompt.javascript_features import IN_JAVASCRIPT
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import EVERYTHING, PRODUCTION, shared_prefixes, within
from wsserver.prompt.packing import join_parts
from wsserver.prompt.problems import Problem, summary
from wsserver.prompt.trees import PYTHON, TREE, pack_tree, tree_of
from wsserver.protocol import spec
from wsserver.results import Json


@with_limits("max_file_bytes", "max_attachment_bytes", *RENDERING_LIMITS)
def bundle(
    limits: Limits,
    context: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR", help="The prompt folder. With none, ask a server.", parser=folder_path
        ),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="LABEL", help="A server's label, or else production."),
    ] = None,
    prefixes: Prefixes = None,
    format: Format = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
) -> None:
    """Print the prompts as one JSON file, from which a replica can start with no server."""
    only = tuple(prefixes or EVERYTHING)
    if folder is None:
        wanted = PRODUCTION if label is None else label
        made = with_connection(url, token, lambda connection: _of_label(connection, wanted, only))
    elif label is not None or source_of(context, "url") == "COMMANDLINE":
        raise typer.BadParameter("give a folder or a server's --label, and not both")
    else:
        read_at = time.time()
        prompts = within(only, sound_prompts(folder, limits, format))
        made = _of_prompts(prompts, only, limits, read_at)
    names = [entry["name"] for entry in made["prompts"]]
    for prefix in only:
        if not any(name.startswith(prefix) for name in names):
            where = f" under {prefix}" * bool(prefix)
            raise NotFound(f"{folder or f'The label {wanted}'} has no prompts{where}")
    write_text(encode(made))
    _name_what_needs_a_server(made)
    echo(f"Bundled {count(len(names), 'prompt')}", stderr=True)


def _of_prompts(
    prompts: Mapping[str, FilePrompt], only: tuple[str, ...], limits: Limits, read_at: float
) -> Json:
    contents: dict[str, bytes] = {}
    for tree in map(tree_of, prompts.values()):
        if isinstance(tree, str):
            raise InvalidPrompt(tree)
        contents |= {piece.digest: piece.data for piece in tree.pieces}
    digests = " ".join(sorted(prompt.digest for prompt in prompts.values()))
    header = {
        "label": None,
        "prefixes": only,
        "canaries": None,
        "revision": 0,
        "stamp": hashlib.sha256(digests.encode()).hexdigest()[:16],
        "time": exact_timestamp(read_at),
        "limits": {name: getattr(limits, name) for name in RENDERING_LIMITS},
    }
    return bundle_of(header, [pack_tree(each, KNOWN) for each in prompts.values()], contents)


async def _of_label(connection: Connection, label: str, only: tuple[str, ...]) -> Json:
    frames = await connection.run(lambda channel: _first_update(channel, label), is_repeatable=True)
    last = frames[-1]
    if not last.get("trees"):
        raise ProtocolError(f"{connection.url} is too old to make a bundle; upgrade it")
    entries = [each for frame in frames for each in frame["put"] if each["name"].startswith(only)]
    if problem := (await connection.call(spec.HEARTBEAT, spec.Empty())).get("problem"):
        raise Unavailable(f"{connection.url} may serve old prompts: {problem}")
    status = await connection.call(spec.STATUS, spec.Empty())
    is_store = status["source"] == "store"
    # A withheld candidate has its version after its name, and is not bundled anyway.
    missing = {name: why for name, why in last.get("withheld", {}).items() if "@" not in name}
    for entry in entries:
        if entry.get("needs", [PYTHON]) != [PYTHON]:
            missing[entry["name"]] = f"{entry['name']} needs a later release of this command"
    if reasons := [*within(only, missing).values()]:
        raise InvalidPrompt(f"The bundle would lack some prompts: {summary(reasons)}")
    # A broken partial may be anywhere, and leaves the last good text of each prompt that uses it.
    errors = [str(Problem(**p)) for p in last.get("problems", ()) if p["severity"] == "error"]
    errors = errors or [f"The file of {name} is broken" for name in last.get("broken", ())]
    if errors and not is_store:
        raise InvalidPrompt(f"The server's folder has errors: {summary(errors)}")
    header = {
        "label": label if is_store else None,
        # It says nothing of the prompts that the token cannot read.
        "prefixes": shared_prefixes(only, tuple(status.get("prefixes", EVERYTHING))),
        "canaries": {
            each["name"]: each["canary"]["salt"]
            for frame in frames
            for each in frame.get("candidates", ())
            if each["name"].startswith(only)
        },
        **{key: last[key] for key in ("revision", "stamp", "time", "limits")},
    }
    contents = join_parts(part for frame in frames for part in frame.get("contents", ()))
    return bundle_of(header, entries, contents)


async def _first_update(channel: Channel, label: str) -> list[Json]:
    frames: list[Json] = []
    is_whole = False

    def on_frame(_: str, frame: Json) -> None:
        nonlocal is_whole
        if not is_whole:
            frames.append(frame)
            if is_whole := not frame.get("more"):
                watching.cancel()

    params = {
        "label": label,
        "features": [TREE, *KNOWN],
        "canaries": True,
        # A stamp that the node does not know makes it read what other nodes have just written.
        "stamp": secrets.token_hex(8),
    }
    watching = asyncio.create_task(channel.call(spec.WATCH.name, params, on_frame))
    try:
        await asyncio.wait([watching])
    finally:
        watching.cancel()
    if not is_whole:
        watching.result()
        raise Unavailable(f"{channel.url} is shutting down")
    return frames


def _name_what_needs_a_server(made: Json) -> None:
    for entry in made["prompts"]:
        if "needs" in entry:
            warn(f"{entry['name']} is a Python function, which only the server can run")
        elif lacks := [f for f in made["features"][entry["features"]] if f not in IN_JAVASCRIPT]:
            warn(f"JavaScript cannot render {entry['name']}, which needs {', '.join(lacks)}")
