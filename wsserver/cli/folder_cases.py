"""Runs a folder's cases in this process. A server gives only what to compare them with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wsserver.cli.output import show_problems, warn
from wsserver.client.cases import Job, Report, Request, Tester, before_a_first_release, run_all
from wsserver.client.connection import Connection
from wsserver.client.served import download
from wsserver.errors import InvalidPrompt, NotFound
from wsserver.evaluation.models import Models
from wsserver.evaluation.runner import Runner
from wsserver.limits import Limits
from wsserver.prompt.model import FilePrompt, Prompt
from wsserver.prompt.packing import suite_of
from wsserver.protocol import spec
from wsserver.results import FileProblem, Outcome, SuiteHead, Verdict
from wsserver.sources.folder import Folder
from wsserver.tasks import in_reader_thread


class BrokenFolder(InvalidPrompt):
    def __init__(self, folder: Path, errors: list[FileProblem]) -> None:
        super().__init__(f"{folder} has errors, so nothing was tested")
        self.errors = errors


async def run_folder(
    folder: Path,
    format: str | None,
    models: Sequence[str],
    request: Request,
    limits: Limits,
    on_progress: Callable[[int, int], None],
    connection: Connection | None,
) -> Report:
    snapshot = Folder(folder, limits, format).load()
    if errors := [each.as_json() for each in snapshot.problems if each.severity == "error"]:
        show_problems(folder, errors, stderr=True)
        raise BrokenFolder(folder, errors)
    served: Mapping[str, Prompt] = {}
    default_there = None
    if connection and request.against:
        status = await connection.call(spec.STATUS, spec.Empty())
        default_there = next(iter(status["models"]), None)
        with before_a_first_release(request.against):
            _, served = await download(connection, {"label": request.against})
    runner = Runner(Models(models, limits, is_shared=False), limits)
    judges: set[str | None] = set()

    def heads_of(prompts: Mapping[str, Prompt]) -> dict[str, SuiteHead]:
        return {
            name: runner.head_of(prompt, suite)
            for name, prompt in prompts.items()
            if isinstance(prompt, FilePrompt) and (suite := suite_of(prompt))
        }

    async def test(job: Job, on_outcome: Callable[[], None]) -> Verdict:
        own = snapshot.prompts[job.name]
        prompt = served.get(job.name) if job.is_baseline else own
        if not (isinstance(prompt, FilePrompt) and own.suite):
            raise NotFound(f"Unknown prompt: {job.name}")
        trial = await in_reader_thread(runner.trial_of, prompt, own.suite, job.model)
        here = trial.head.get("model")
        judges.update(runner.models.default_for([j] if j else []) for j in trial.suite.judges)
        is_on_default = here and not (job.model or trial.suite.named_models)
        if job.is_baseline and is_on_default and default_there not in (None, here):
            warn(
                f"{job.name}@{request.against} names no model, so it runs on {here} here, and "
                f"on {default_there} on the server; give that as the first --model"
            )
        if connection and request.reuses and job.name in served and "model" in trial.head:
            model = trial.head["model"]
            asked = spec.OutcomesParams(name=job.name, digest=prompt.digest, model=model)
            trial = replace(trial, stored=(await connection.call(spec.OUTCOMES, asked))["cases"])

        async def note(_: Outcome) -> None:
            on_outcome()

        return await runner.run(trial, request.repeat, note)

    try:
        tester = Tester(
            where=f"in {folder}",
            models=runner.models.listed,
            suites=heads_of(snapshot.prompts),
            baselines=heads_of(served),
            test=test,
        )
        report = await run_all(tester, request, on_progress)
    finally:
        await runner.close()
    sides = [*report.verdicts, *(each["before"] for each in report.comparisons if "before" in each)]
    tested_on = {side["model"] for side in sides if "model" in side}
    # If no case got as far as a model, the choice of models is not what went wrong.
    if tested_on:
        report.unused_models = [m for m in runner.models.listed if m not in tested_on | judges]
    return report
