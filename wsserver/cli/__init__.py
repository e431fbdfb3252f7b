"""The `wsserver` command."""

import sys
from collections.abc import Callable
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from wsserver.cli import files, importing, past, reading, serving, shipping, tokens
from wsserver.cli.output import complain
from wsserver.errors import WsserverError

app = typer.Typer(
    help="A real-time prompt service. Start with: wsserver serve",
    epilog="A setting such as --max-connections can also be a variable: WSSERVER_MAX_CONNECTIONS.",
    add_completion=False,
    no_args_is_help=True,
    # Typer's own tracebacks can show local variables, which hold arguments and tokens.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(panel: str, **commands: Callable[..., None]) -> None:
    for name, command in commands.items():
        app.command(name, rich_help_panel=panel)(command)


_add("Run a server", serve=serving.serve, stdio=serving.stdio)
_add("Work on files", init=files.init, check=files.check, **{"import": importing.import_prompts})
_add("Ask a server", list=reading.list_prompts, get=reading.get, watch=past.watch)
_add(
    "Versions and labels",
    push=shipping.push,
    pull=shipping.pull,
    promote=shipping.promote,
    rollback=shipping.rollback,
    history=past.history,
    diff=past.diff,
    unlabel=shipping.unlabel,
    archive=shipping.archive,
)
app.add_typer(tokens.app, name="token", rich_help_panel="Run a server")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"wsserver {version('wsserver')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # A prompt's name may be in a script that the terminal's encoding lacks.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app(prog_name="wsserver")
    except WsserverError as error:
        complain(error.message)
        raise SystemExit(1) from None
