"""The options that commands share. A `setting` is also a WSSERVER_ variable."""

import functools
from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from wsserver.limits import Limits, flag


def setting(name: str, meaning: str, panel: str | None = None, **more: Any) -> Any:
    """One that has a `panel` is listed there by --help-all, and left out of --help."""
    return typer.Option(
        flag(name),
        envvar=f"WSSERVER_{name.upper()}",
        help=meaning,
        show_envvar=False,
        rich_help_panel=panel,
        hidden=panel is not None,
        **more,
    )


def source_of(context: typer.Context, parameter: str) -> str | None:
    """Such as COMMANDLINE or ENVIRONMENT."""
    source = context.get_parameter_source(parameter)
    return source.name if source else None


def folder_path(written: str | Path) -> Path:
    """`Path` takes empty text, as from an unset variable, for the current folder."""
    if written == "":
        raise typer.BadParameter("it is empty; for the current folder, give '.'")
    return Path(written)


_Decorator = Callable[[Callable[..., None]], Callable[..., None]]

LOCAL_FOLDER = Path("prompts")

Url = Annotated[str, setting("url", "The server to ask.", metavar="URL")]
Token = Annotated[
    str | None, setting("token", "Your token, if the server has any.", metavar="TOKEN")
]
FORMAT_HELP = "Read only this format: native, jinja, claude, copilot, gemini, fabric or prompty."
Format = Annotated[str | None, setting("format", FORMAT_HELP, metavar="NAME")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The prompt.")]
FolderArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="The prompt folder.", parser=folder_path)
]
Prefixes = Annotated[
    list[str] | None,
    typer.Option("--prefix", metavar="PREFIX", help="Only the prompts whose names start so."),
]
Label = Annotated[str, typer.Option("--label", metavar="LABEL", help="The label.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def with_options(name: str, build: Callable[..., object], options: list[Parameter]) -> _Decorator:
    """Add `options` to a command. Its parameter `name` gets what `build` makes of their values."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**given: Any) -> None:
            built = build(**{option.name: given.pop(option.name) for option in options})
            command(**{name: built}, **given)

        own = [each for each in signature(command).parameters.values() if each.name != name]
        vars(wrapper)["__signature__"] = Signature(own + options)
        wrapper.__annotations__ = {each.name: each.annotation for each in own + options}
        return wrapper

    return decorate


def with_limits(*names: str) -> _Decorator:
    """Give a command --help-all and a flag for each limit, or each one named. Pass it `limits`."""
    chosen = [limit for limit in fields(Limits) if not names or limit.name in names]
    options = [*map(_limit_option, chosen), _HELP_ALL]
    return with_options("limits", lambda help_all, **given: Limits(**given), options)


def _limit_option(limit: Field[Any]) -> Parameter:
    option = setting(limit.name, limit.metadata["help"], "Limits", metavar="N")
    kind: Any = Annotated[limit.type, option]
    return Parameter(limit.name, Parameter.KEYWORD_ONLY, default=limit.default, annotation=kind)


def _show_all_help(context: typer.Context, is_asked: bool) -> None:
    if is_asked:
        for parameter in context.command.params:
            vars(parameter)["hidden"] = False
        typer.echo(context.get_help())
        raise typer.Exit


_HELP_ALL = Parameter(
    "help_all",
    Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool,
        typer.Option(
            "--help-all", callback=_show_all_help, is_eager=True, help="Show every flag and limit."
        ),
    ],
)
