"""The options that commands share. A `setting` is also a WSSERVER_ variable."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from wsserver.limits import Limits, flag


def setting(name: str, meaning: str, **more: Any) -> Any:
    return typer.Option(
        flag(name), envvar=f"WSSERVER_{name.upper()}", help=meaning, show_envvar=False, **more
    )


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
FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The prompt folder.")]
Prefixes = Annotated[
    list[str] | None,
    typer.Option("--prefix", metavar="PREFIX", help="Only the prompts whose names start so."),
]
Label = Annotated[str, typer.Option("--label", metavar="LABEL", help="The label.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def with_limits(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each limit, or each one named, and pass it `limits`."""
    chosen = [limit for limit in fields(Limits) if not names or limit.name in names]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**given: Any) -> None:
            limits = Limits(**{limit.name: given.pop(limit.name) for limit in chosen})
            command(limits=limits, **given)

        parameters = dict(inspect.signature(command).parameters)
        del parameters["limits"]
        for limit in chosen:
            option = setting(
                limit.name,
                limit.metadata["help"],
                metavar="N",
                rich_help_panel="Limits",
            )
            parameters[limit.name] = inspect.Parameter(
                limit.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=limit.default,
                annotation=Annotated[limit.type, option],
            )
        vars(wrapper)["__signature__"] = inspect.Signature(list(parameters.values()))
        wrapper.__annotations__ = {name: each.annotation for name, each in parameters.items()}
        return wrapper

    return decorate
