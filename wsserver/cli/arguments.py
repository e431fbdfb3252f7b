"""A prompt's arguments, as `-a` and `-f` give them."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli.output import warn
from wsserver.client.connection import Connection
from wsserver.client.typos import missing_keys_warning
from wsserver.errors import InvalidArguments
from wsserver.prompt import media
from wsserver.prompt.arguments import MEDIA_TYPES
from wsserver.prompt.packing import unpack_arguments
from wsserver.protocol import spec
from wsserver.protocol.mcp_objects import read_prompt
from wsserver.results import Json

# No server takes this much, and `-f key=/dev/zero` must end.
MAX_INPUT_BYTES = 256 * 1024 * 1024

Values = Annotated[
    list[str] | None, typer.Option("--arg", "-a", metavar="KEY=VALUE", help="An argument.")
]
Files = Annotated[
    list[str] | None,
    typer.Option(
        "--file", "-f", metavar="KEY=FILE", help="An argument from a file; - is standard input."
    ),
]


class GivenArguments:
    """The files are read at once, so that a mistake shows before any server is asked."""

    def __init__(self, values: list[str] | None, files: list[str] | None) -> None:
        paths = [_pair("-f", "FILE", written) for written in files or ()]
        if sum(path == "-" for _, path in paths) > 1:
            raise InvalidArguments("Only one argument can come from standard input")
        pairs = [_pair("-a", "VALUE", written) for written in values or ()]
        keys = [key for key, _ in pairs + paths]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise InvalidArguments(f"The argument '{twice[0]}' is given twice")
        self._texts = dict(pairs)
        self._files = {key: (path, _read(path)) for key, path in paths}

    async def for_prompt(self, connection: Connection, reference: str) -> Json:
        """A file is sent as its text, unless its argument is an image or a file."""
        types = await _types_of(connection, reference) if self._files else {}
        from_files = {
            key: _file_value(path, data, types.get(key) in MEDIA_TYPES)
            for key, (path, data) in self._files.items()
        }
        return {**self._texts, **from_files}


async def _types_of(connection: Connection, reference: str) -> dict[str, str]:
    try:
        found = await connection.call(spec.SOURCE, spec.SourceParams(name=reference))
        arguments = unpack_arguments(found["prompt"])
    except InvalidArguments:  # a Python function has no source
        name = reference.partition("@")[0]
        listed = [each for each in await connection.list_prompts() if each["name"] == name]
        arguments = read_prompt(listed[0]).arguments if listed else ()
    return {argument.name: argument.type for argument in arguments}


def _file_value(path: str, data: bytes, is_media: bool) -> object:
    if is_media:
        return media.bytes_block(data, None if path == "-" else Path(path).name)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InvalidArguments(
            f"Cannot read {_display_name(path)}: it is not UTF-8 text, "
            f"and its argument is not an image or a file"
        ) from None


def _display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def _pair(option: str, what: str, written: str) -> tuple[str, str]:
    key, equals, value = written.partition("=")
    if not key or not equals:
        raise InvalidArguments(f"{option} takes KEY={what}, not '{written}'")
    return key, value


def _read(path: str) -> bytes:
    # The shell leaves a `~` alone after `key=`.
    source = sys.stdin.fileno() if path == "-" else Path(path).expanduser()
    try:
        with open(source, "rb", closefd=path != "-") as file:
            data = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise InvalidArguments(f"Cannot read {_display_name(path)}: {error.strerror}") from None
    if len(data) > MAX_INPUT_BYTES:
        raise InvalidArguments(
            f"Cannot read {_display_name(path)}: it is over {MAX_INPUT_BYTES:,} bytes"
        )
    return data


def warn_of_typos(name: str, ignored: Sequence[str], missing: Sequence[str]) -> None:
    for argument in ignored:
        warn(f"{name} has no argument '{argument}'")
    if missing:
        warn(missing_keys_warning(name, missing))
