"""What `serve` and `stdio` share: their options, and the registry that those describe."""

import importlib
import os
import sys
import traceback
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from wsserver.bundled import STARTER_LIBRARY
from wsserver.cli.options import FORMAT_HELP, LOCAL_FOLDER, setting
from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.registry import Registry, catalog_of

ServedFolder = Annotated[
    Path | None,
    typer.Argument(
        metavar="DIR",
        envvar="WSSERVER_DIR",
        show_envvar=False,
        help="By default ./prompts, or else the starter library.",
    ),
]
ServedFormat = Annotated[str | None, setting("format", FORMAT_HELP, "Prompts", metavar="NAME")]
App = Annotated[
    str | None,
    setting("app", "Also serve a Registry written in Python.", "Prompts", metavar="MODULE:NAME"),
]
Store = Annotated[
    str | None,
    setting(
        "store",
        "Keep versions in this SQLite file or postgresql:// URL, and serve no folder.",
        metavar="STORE",
    ),
]
LogFormat = Annotated[
    Literal["text", "json"],
    setting("log_format", "For people, or a line of JSON each.", "Log", case_sensitive=False),
]
LogLevel = Annotated[
    Literal["info", "warning", "error"],
    setting("log_level", "The least that is logged.", "Log", case_sensitive=False),
]
Tools = Annotated[bool, setting("tools", "Also offer the prompts as two MCP tools.", "Prompts")]


def load_registry(
    folder: Path | None, store: str | None, format: str | None, app: str | None, limits: Limits
) -> tuple[Registry, str]:
    """The registry, and a few words on where its prompts come from."""
    registry = _import(app) if app else Registry()
    catalog = catalog_of(registry)
    format = format or catalog.format
    # A limit left at its default here keeps the value that the app gave it.
    changed = dict(asdict(limits).items() - asdict(Limits()).items())
    catalog.limits = replace(catalog.limits, **changed)

    if folder or store is not None:
        catalog.use_source(folder, store, format)
    elif catalog.store_location is None:
        folder = catalog.folder or (LOCAL_FOLDER if LOCAL_FOLDER.is_dir() else None)
        if folder is None and app:
            return registry, app
        catalog.use_source(folder or STARTER_LIBRARY, None, format)
        catalog.is_fallback = folder is None
    origin = "the starter library" if catalog.is_fallback else catalog.source.name
    return registry, f"{origin} and {app}" if app else origin


def _import(app: str) -> Registry:
    module_name, _, attribute = app.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise SetupError(f"--app takes MODULE:NAME, such as my_prompts:registry, not {app!r}")
    sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and f"{module_name}.".startswith(f"{missing}."):
            raise SetupError(f"--app: there is no module {module_name} here") from None
        traceback.print_exc()
        raise SetupError(f"--app: importing {module_name} failed: {error}") from None
    attribute = attribute or "registry"
    registry = getattr(module, attribute, None)
    if not isinstance(registry, Registry):
        raise SetupError(f"--app: {module_name} has no wsserver.Registry named {attribute}")
    return registry
