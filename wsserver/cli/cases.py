"""The command that runs prompts' cases."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli import verdicts as reports
from wsserver.cli.options import LOCAL_FOLDER, AsJson, Format, Token, Url, with_limits
from wsserver.cli.output import show_problems, write_json
from wsserver.cli.remote import with_client
from wsserver.client.cases import names_to_test, run_concurrently
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.evaluation.models import Models
from wsserver.evaluation.runner import Runner
from wsserver.limits import Limits
from wsserver.protocol import spec
from wsserver.results import Outcome, Verdict
from wsserver.sources.folder import Folder


@with_limits("max_model_calls", "max_answer_tokens", "model_seconds")
def run_cases(
    limits: Limits,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="The prompt folder, by default ./prompts.")
    ] = None,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="LABEL", help="Test this label on the server instead."),
    ] = None,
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
    format: Format = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Run the cases of a folder's prompts, or of a label's. Exits with 1 unless all pass."""
    if label is not None and folder is not None:
        raise InvalidArguments("Give a folder to test here, or --label to test on the server")
    if label is not None and len(models or ()) > 1:
        raise InvalidArguments("With --label, --model chooses one of the server's models")
    if junit:
        reports.write_unfinished_junit(junit)
    with reports.progress_bar() as advance:
        if label is None:
            folder = folder or LOCAL_FOLDER
            local = _test_folder(folder, format, models or (), only or (), repeat, limits, advance)
            found = asyncio.run(local)
        else:
            model = models[0] if models else None
            found = with_client(
                url,
                token,
                lambda client: client.test(
                    label, only=only or (), model=model, repeat=repeat, on_progress=advance
                ),
            )
    if junit:
        reports.write_junit(junit, found)
    passed = all(verdict["status"] == "passed" for verdict in found)
    if as_json:
        write_json({"passed": passed, "prompts": found})
    else:
        reports.show(found, folder or Path(), repeat)
    if not passed:
        raise typer.Exit(1)


async def _test_folder(
    folder: Path,
    format: str | None,
    models: Sequence[str],
    only: Collection[str],
    repeat: int,
    limits: Limits,
    on_progress: Callable[[int, int], None],
) -> list[Verdict]:
    snapshot = Folder(folder, limits, format).load()
    if errors := [each.as_json() for each in snapshot.problems if each.severity == "error"]:
        show_problems(folder, errors, stderr=True)
        raise InvalidPrompt(f"{folder} has errors, so nothing was tested")
    suites = {name: each.suite for name, each in snapshot.prompts.items() if each.suite}
    names = names_to_test(suites, only, f"in {folder}")
    runner = Runner(Models(models, limits, is_shared=False), limits)
    done, total = 0, sum(len(suites[name].cases) for name in names) * repeat

    async def note(_: Outcome) -> None:
        nonlocal done
        on_progress(done := done + 1, total)

    async def test_one(name: str) -> Verdict:
        prompt, suite = snapshot.prompts[name], suites[name]
        return await runner.run(prompt, suite, runner.head_of(prompt, suite), repeat, note)

    on_progress(done, total)
    try:
        return await run_concurrently(names, test_one)
    finally:
        await runner.close()
