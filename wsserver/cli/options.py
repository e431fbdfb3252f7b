"""The options that commands share. A `setting` is also a WSSERVER_ variable."""

import functools
from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from wsserver.limits import Limits, flag


def setting(name: str, meaning: str, **more: Any) -> Any:
    return typer.Option(
        flag(name), envvar=f"WSSERVER_{name.upper()}", help=meaning, show_envvar=False, **more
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
Format = Annotated[
    str | None,
    setting(
        "format",
        "Read only this format: native, jinja, claude, copilot, gemini, fabric or prompty.",
        metavar="NAME",
    ),
]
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
    """Give a command a flag for each limit, or each one named, and pass it `limits`."""
    chosen = [limit for limit in fields(Limits) if not names or limit.name in names]
    return with_options("limits", Limits, [_limit_option(limit) for limit in chosen])


def _limit_option(limit: Field[Any]) -> Parameter:
    option = setting(limit.name, limit.metadata["help"], metavar="N", rich_help_panel="Limits")
    kind: Any = Annotated[limit.type, option]
    return Parameter(limit.name, Parameter.KEYWORD_ONLY, default=limit.default, annotation=kind)
