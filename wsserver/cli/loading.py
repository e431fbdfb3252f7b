"""Decides what `serve` and `stdio` serve."""

import importlib
import os
import sys
import traceback
from dataclasses import asdict, replace
from pathlib import Path

from wsserver.bundled import STARTER_LIBRARY
from wsserver.errors import SetupError
from wsserver.limits import Limits
from wsserver.prompt_registry import Registry
from wsserver.store.store import Store

LOCAL_FOLDER = Path("prompts")


def load_registry(
    folder: Path | None, store: str | None, format: str | None, app: str | None, limits: Limits
) -> tuple[Registry, str]:
    """The registry, and a few words on where its prompts come from."""
    registry = _import(app) if app else Registry()
    catalog = registry._catalog
    registry._format = format or registry._format
    # A limit left at its default here keeps the value that the app gave it.
    changed = dict(asdict(limits).items() - asdict(Limits()).items())
    catalog.limits = replace(catalog.limits, **changed)

    if folder or store is not None:
        registry._use(folder, store)
    elif registry._store is None:
        folder = registry._folder or (LOCAL_FOLDER if LOCAL_FOLDER.is_dir() else None)
        if folder is None and app:
            return registry, app
        registry._use(folder or STARTER_LIBRARY, None)
    if isinstance(catalog.source, Store):
        origin = catalog.source.database.name
    else:
        origin = str(folder) if folder else "the starter library"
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
