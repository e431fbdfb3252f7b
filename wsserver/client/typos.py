"""Warnings for arguments that a prompt ignored, and for keys that its arguments lacked."""

import warnings
from collections.abc import Iterable

from wsserver.prompt.model import Result


def warn_about_typos(result: Result) -> None:
    """The warnings are attributed to the program's line, two frames up."""
    if result.ignored:
        names = ", ".join(map(repr, result.ignored))
        warnings.warn(f"{result.name} has no argument {names}, so it was ignored", stacklevel=3)
    if result.missing:
        warnings.warn(missing_keys_warning(result.name, result.missing), stacklevel=3)


def missing_keys_warning(name: str, paths: Iterable[str]) -> str:
    return f"{name} printed nothing for {', '.join(paths)}, since the arguments have no such key"
