"""The command that prints a typed module of the prompts."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli.folder import sound_prompts
from wsserver.cli.options import LOCAL_FOLDER, Format, Token, Url, with_limits
from wsserver.cli.output import echo, print_error, write_text
from wsserver.cli.remote import with_connection
from wsserver.client.connection import DEFAULT_URL, Connection
from wsserver.client.served import download
from wsserver.errors import NotFound, SetupError
from wsserver.limits import Limits
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import PRODUCTION
from wsserver.protocol.mcp_objects import read_prompt
from wsserver.typed import python, source, typescript
from wsserver.typed.contracts import contracts_of

_WRITERS = {"--python": python.module, "--typescript": typescript.module}
_ENDINGS = {".py": "--python"} | dict.fromkeys((".ts", ".mts", ".cts"), "--typescript")


@with_limits("max_file_bytes", "max_attachment_bytes", "max_render_bytes")
def types(
    limits: Limits,
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="The prompt folder. By default, prompts.")
    ] = None,
    in_python: Annotated[bool, typer.Option("--python", help="Print Python.")] = False,
    in_typescript: Annotated[bool, typer.Option("--typescript", help="Print TypeScript.")] = False,
    check: Annotated[
        Path | None,
        typer.Option("--check", metavar="FILE", help="Exit with 1 if this file is out of date."),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="LABEL", help="Read a server's label, and not a folder."),
    ] = None,
    format: Format = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
) -> None:
    """Print a module with the types of the prompts' names, arguments and outputs."""
    language = _language(in_python, in_typescript, check)
    # WSSERVER_URL alone does not turn the command away from the folder.
    has_url = getattr(context.get_parameter_source("url"), "name", None) == "COMMANDLINE"
    prompts: Mapping[str, Prompt]
    if label is None and not has_url:
        prompts = sound_prompts(folder or LOCAL_FOLDER, limits, format)
        origin = [str(folder)] if folder else []
        origin += ["--format", format] if format else []
    elif folder:
        raise typer.BadParameter("give a folder or a server's --label, and not both")
    else:
        wanted = PRODUCTION if label is None else label
        prompts = with_connection(url, token, lambda connection: _served(connection, wanted))
        # A URL with these may hold a secret, and this is printed in CI's log.
        shown = "URL" if "@" in url or "?" in url else url
        origin = ["--label", wanted, *(["--url", shown] if has_url else [])]
    module = _WRITERS[language](contracts_of(prompts))
    if check is None:
        write_text(module, end="")
    else:
        _check(check, module, shlex.join(["wsserver", "types", *origin, language]))


def _language(in_python: bool, in_typescript: bool, file: Path | None) -> str:
    if in_python != in_typescript:
        return "--python" if in_python else "--typescript"
    if file and not in_python and file.suffix.lower() in _ENDINGS:
        return _ENDINGS[file.suffix.lower()]
    raise typer.BadParameter("give either --python or --typescript")


async def _served(connection: Connection, label: str) -> Mapping[str, Prompt]:
    try:
        return (await download(connection, {"label": label}))[1]
    except NotFound:
        # A server that has only Python functions has nothing to pull.
        listed = await connection.list_prompts() if label == PRODUCTION else []
        if not listed:
            raise
        return {prompt.name: prompt for prompt in map(read_prompt, listed)}


def _check(file: Path, module: str, command: str) -> None:
    advice = f"Run: {command} > {shlex.quote(str(file))}"
    try:
        saved = source.decoded(file.read_bytes())
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}. {advice}") from None
    if saved == module:
        echo(f"{file} is current")
        return
    differences = source.differences(saved, module)
    for name, change in differences.items():
        echo((f"{change:<9}", "yellow"), name, stderr=True)
    cause = "is out of date" if differences else "was edited, or is from another release"
    print_error(f"{file} {cause}. {advice}")
    raise typer.Exit(1)
