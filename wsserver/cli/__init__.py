"""The `wsserver` command."""

import pkgutil
import sys
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from wsserver.cli.output import print_error
from wsserver.errors import WsserverError

# Each panel of the help, and where in this package each of its commands is.
_PANELS = {
    "Run a server": {"serve": "serve:serve", "stdio": "stdio:stdio"},
    "Control access": {
        "token": "tokens:app",
        "policy": "policy:app",
        "audit": "audit:audit",
        "login": "login:login",
        "logout": "login:logout",
    },
    "Work on files": {
        "init": "folder:init",
        "check": "folder:check",
        "import": "imports:import_prompts",
        "types": "types:types",
        "bundle": "bundle:bundle",
    },
    "Ask a server": {
        "list": "listing:list_prompts",
        "get": "rendering:get",
        "watch": "watch:watch",
        "clients": "fleet:clients",
        "stats": "fleet:stats",
    },
    "Run and test": {"run": "rendering:run", "test": "cases:run_cases"},
    "Versions and labels": {
        "push": "versions:push",
        "pull": "versions:pull",
        "promote": "versions:promote",
        "pause": "canaries:pause",
        "rollback": "versions:rollback",
        "revert": "versions:revert",
        "unlabel": "versions:unlabel",
        "archive": "versions:archive",
        "history": "history:history",
        "diff": "history:diff",
    },
    "A second approver": {
        "proposals": "proposals:proposals",
        "approve": "proposals:approve",
        "reject": "proposals:reject",
    },
}


def build_app(first_argument: str = "") -> typer.Typer:
    """If the argument names a command, only that command is imported, which saves time."""
    app = typer.Typer(
        help="A real-time prompt service. Start with: wsserver serve",
        epilog="A setting such as --max-connections can also be a variable: "
        "WSSERVER_MAX_CONNECTIONS.",
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        # Typer's own tracebacks can show local variables, which hold arguments and tokens.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    panels = {name: panel for panel, commands in _PANELS.items() for name in commands}
    for name in [first_argument] if first_argument in panels else panels:
        command = pkgutil.resolve_name(f"{__name__}.{_PANELS[panels[name]][name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panels[name])
        else:
            app.command(name, rich_help_panel=panels[name])(command)
    return app


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"wsserver {version('wsserver')}")
        raise typer.Exit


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
        build_app(*sys.argv[1:2])(prog_name="wsserver")
    except WsserverError as error:
        print_error(error.message)
        raise SystemExit(1) from None
