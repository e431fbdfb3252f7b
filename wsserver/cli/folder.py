"""The commands that work on a folder, with no server."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wsserver.bundled import STARTER_LIBRARY
from wsserver.cli.options import LOCAL_FOLDER, FolderArgument, Format, with_limits
from wsserver.cli.output import count, echo, show_problems
from wsserver.errors import InvalidPrompt, NotFound, SetupError
from wsserver.evaluation.case_run import problems_of_cases
from wsserver.formats import jinja
from wsserver.formats.detection import NATIVE
from wsserver.limits import Limits
from wsserver.prompt.compiler import host_warnings
from wsserver.prompt.problems import summary
from wsserver.sources.base import Prompts
from wsserver.sources.folder import Folder


def init(folder: FolderArgument = LOCAL_FOLDER) -> None:
    """Copy the starter library into a folder, overwriting nothing."""
    for source in sorted(STARTER_LIBRARY.rglob("*.md")):
        target = folder / source.relative_to(STARTER_LIBRARY)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() or target.is_symlink():
                echo(("kept     ", "yellow"), str(target))
                continue
            with target.open("xb") as file:
                file.write(source.read_bytes())
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise SetupError(f"Cannot write into {target.parent}: {reason}") from None
        echo(("created  ", "green"), str(target))
    echo("Next: ", (f"wsserver serve {shlex.quote(str(folder))}", "bold"))


@with_limits("max_file_bytes", "max_attachment_bytes", "max_render_bytes")
def check(
    limits: Limits,
    folder: FolderArgument = LOCAL_FOLDER,
    format: Format = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
) -> None:
    """Find the errors in a folder's prompts. Exits with 1 if there are any."""
    loaded = Folder(folder, limits, format)
    snapshot = loaded.load()
    problems = {*snapshot.problems}
    origins = loaded.origins.values()
    has_other_formats = any(origin.format != NATIVE for origin in origins)
    for origin in origins:
        # A Jinja file has no place for a description.
        if origin.format != jinja.NAME:
            problems.update(host_warnings(origin.prompt, origin.path))
        # A server only warns of a broken case, and serves the prompt.
        for problem in problems_of_cases(origin.prompt, limits):
            problems.discard(replace(problem, severity="warning"))
            problems.add(problem)
        if has_other_formats:
            echo((f"{origin.format:<9}", "cyan"), str(folder / origin.path))
    if passed_over := loaded.passed_over():
        hint = "" if format else "; --format jinja reads any file as a template"
        files = count(len(passed_over), "file")
        echo((f"Passed over {files}: {summary(passed_over)}{hint}", "dim"))
    show_problems(folder, [problem.as_json() for problem in sorted(problems)])
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    echo(
        f"{count(len(snapshot.prompts), 'prompt')}, "
        f"{count(errors, 'error')}, {count(warnings, 'warning')}"
    )
    if errors or (strict and warnings):
        raise typer.Exit(1)


def sound_prompts(folder: Path, limits: Limits, format: str | None) -> Prompts:
    """All of a folder's prompts. Any error in it is shown, and raises."""
    snapshot = Folder(folder, limits, format).load()
    if errors := [each.as_json() for each in snapshot.problems if each.severity == "error"]:
        show_problems(folder, errors, stderr=True)
        raise InvalidPrompt(f"{folder} has {count(len(errors), 'error')}")
    if not snapshot.prompts:
        raise NotFound(f"{folder} has no prompts")
    return snapshot.prompts
