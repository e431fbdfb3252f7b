"""The command that runs prompts' cases."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli import comparisons, verdicts
from wsserver.cli.comparisons import Sides
from wsserver.cli.folder_cases import BrokenFolder, run_folder
from wsserver.cli.junit import write_junit, write_unfinished_junit
from wsserver.cli.markdown import markdown_of, markdown_of_error
from wsserver.cli.options import LOCAL_FOLDER, AsJson, Format, Token, Url, with_limits
from wsserver.cli.output import warn, write_json, write_text
from wsserver.cli.progress import progress_bar
from wsserver.cli.remote import with_connection
from wsserver.client.cases import Report, Request, run_label
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, ModelError, WsserverError
from wsserver.limits import Limits
from wsserver.protocol import spec
from wsserver.results import Json


@with_limits("max_model_calls", "max_answer_tokens", "model_seconds")
def run_cases(
    limits: Limits,
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR", help="The prompt folder, by default ./prompts; or NAME@N on the server."
        ),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="LABEL", help="Test this label on the server instead."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="LABEL", help="Compare with what this label serves."),
    ] = None,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="With --against: take no stored outcomes.")
    ] = False,
    each_model: Annotated[
        bool, typer.Option("--each-model", help="Test on every listed model.")
    ] = False,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="As for serve; with --label, one of its."),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option("--only", metavar="NAME", help="Only this prompt.")
    ] = None,
    repeat: Annotated[
        int,
        typer.Option(
            "--repeat", metavar="N", min=1, max=spec.MAX_REPEAT, help="Run each case N times."
        ),
    ] = 1,
    junit: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE", help="Also write JUnit XML.")
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print a comment for a pull request.")
    ] = False,
    format: Format = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Run the cases of a folder's prompts, or of a label's. Exits with 1 unless all pass."""
    if label is not None and folder is not None:
        raise InvalidArguments("Give a folder to test here, or --label to test on the server")
    if folder is not None and "@" in folder.name and not folder.exists():
        label, folder = folder.as_posix(), None
    if label is not None and len(models or ()) + each_model > 1:
        raise InvalidArguments(
            "With --label, give one --model of the server's, or --each-model for them all"
        )
    if against is not None and against in (label, ""):
        raise InvalidArguments("--against takes another label to compare with, such as production")
    if markdown and as_json:
        raise InvalidArguments("Give --json or --markdown, and not both")
    request = Request(
        only=only or (),
        model=models[0] if models and label is not None else None,
        each_model=each_model,
        repeat=repeat,
        against=against,
        rerun=rerun,
    )
    root = Path() if label is not None else folder or LOCAL_FOLDER
    if junit:
        write_unfinished_junit(junit)
    with _reporting_errors(as_json, markdown), progress_bar("Testing") as advance:
        if label is not None:
            report = with_connection(url, token, lambda to: run_label(to, label, request, advance))
        else:
            here = partial(run_folder, root, format, models or (), request, limits, advance)
            report = with_connection(url, token, here) if against else asyncio.run(here(None))
    uncompared = None
    if report.own_cases_pass and not report.has_passed:
        uncompared = f"Some cases could not be judged on {against}, and so were not compared"
    if junit:
        write_junit(junit, report.verdicts, root, uncompared)
    sides = Sides(against, label or str(root)) if against else None
    if as_json:
        write_json(_as_json(report))
    elif markdown:
        write_text(markdown_of(report, sides))
    else:
        verdicts.show(report, root)
        if sides:
            comparisons.show(report.comparisons, sides)
    for warning in verdicts.warnings_in(report):
        warn(warning)
    if uncompared:
        raise ModelError(uncompared)
    if not report.has_passed:
        raise typer.Exit(1)


@contextmanager
def _reporting_errors(as_json: bool, markdown: bool) -> Iterator[None]:
    """CI reads the report, or posts it, also when nothing could be run."""
    try:
        yield
    except WsserverError as error:
        problems = error.errors if isinstance(error, BrokenFolder) else []
        if as_json:
            failure = {"error": error.message, "problems": problems}
            write_json({"passed": False, "prompts": [], **failure})
        elif markdown:
            write_text(markdown_of_error(error.message, problems))
        raise


def _as_json(report: Report) -> Json:
    optional = {"comparisons": report.comparisons, "unusedModels": report.unused_models}
    given = {key: value for key, value in optional.items() if value}
    return {"passed": report.has_passed, "prompts": report.verdicts, **given}
