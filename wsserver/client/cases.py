"""Runs the cases of many prompts, and of the versions that they would replace."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wsserver.client.connection import Connection
from wsserver.errors import NotFound
from wsserver.evaluation.comparison import Comparison, compare, of_lost_cases
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.problems import did_you_mean
from wsserver.protocol import spec
from wsserver.results import Json, Outcome, SuiteHead, Verdict

# The server bounds the calls to models. This keeps it busy when prompts have few cases each.
PROMPTS_AT_ONCE = 8


@dataclass(frozen=True, kw_only=True)
class Request:
    only: Collection[str] = ()
    # In place of each prompt's default model.
    model: str | None = None
    each_model: bool = False
    repeat: int = 1
    # The label to compare with.
    against: str | None = None
    rerun: bool = False

    @property
    def reuses(self) -> bool:
        return self.against is not None and not self.rerun


class Job(NamedTuple):
    name: str
    model: str | None
    # Whether to run the prompt's cases on the version that it would replace.
    is_baseline: bool


@dataclass(frozen=True, kw_only=True)
class Tester:
    """A folder, or a label of a server."""

    where: str
    models: Sequence[str]
    # The prompts that have cases: its own, and those of the label to compare with.
    suites: Mapping[str, SuiteHead]
    baselines: Mapping[str, SuiteHead]
    # Calls its second argument for each outcome. Raises NotFound for an absent baseline.
    test: Callable[[Job, Callable[[], None]], Awaitable[Verdict]]


@dataclass
class Report:
    verdicts: list[Verdict] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    unused_models: list[str] = field(default_factory=list)

    @property
    def own_cases_pass(self) -> bool:
        return all(verdict["status"] == "passed" for verdict in self.verdicts)

    @property
    def has_passed(self) -> bool:
        """A comparison that was asked for, and could not be made, is no pass."""
        changes = (case["change"] for each in self.comparisons for case in each["cases"])
        return self.own_cases_pass and "unjudged" not in changes


def before_a_first_release(label: str) -> AbstractContextManager[None]:
    """Production may serve nothing yet. Any other label that is empty is taken for a typo."""
    return suppress(NotFound) if label == PRODUCTION else nullcontext()


async def run_label(
    connection: Connection,
    label: str,
    request: Request,
    on_progress: Callable[[int, int], object] | None,
) -> Report:
    """`label` can also be a reference such as `greet@3`, for that one version."""

    async def suites_under(label: str) -> dict[str, SuiteHead]:
        asked = spec.SuitesParams(name=label) if "@" in label else spec.SuitesParams(label=label)
        found = await connection.call_paged(spec.SUITES, asked, "suites")
        return {suite["name"]: suite for suite in found["suites"]}

    if "@" in label:
        request = replace(request, only=[label.partition("@")[0]])
    suites = await suites_under(label)
    baselines = {}
    if request.against:
        with before_a_first_release(request.against):
            baselines = await suites_under(request.against)
    status = await connection.call(spec.STATUS, spec.Empty()) if request.each_model else None

    async def test(job: Job, on_outcome: Callable[[], None]) -> Verdict:
        # By number, so that a label that moves meanwhile cannot mix two states.
        name = f"{job.name}@{suites[job.name].get('version', label)}"
        params: spec.CasesParams = {"name": name, "repeat": request.repeat, "stream": True}
        if job.is_baseline:
            version = baselines[job.name].get("version") if job.name in baselines else None
            params |= {"name": f"{job.name}@{version or request.against}", "casesOf": name}
        if job.model is not None:
            params["model"] = job.model
        if request.reuses:
            params["reuse"] = True

        def note(progress: Json) -> None:
            if "outcome" in progress:
                on_outcome()

        return await connection.stream(spec.TEST, params, note)

    models = status["models"] if status else []
    tester = Tester(
        where=f"under {label}", models=models, suites=suites, baselines=baselines, test=test
    )
    return await run_all(tester, request, on_progress)


async def run_all(
    tester: Tester, request: Request, on_progress: Callable[[int, int], object] | None
) -> Report:
    """If one test raises, the others are cancelled."""
    jobs = [
        Job(name, model, is_baseline=False)
        for name in _names_to_test(tester, request.only)
        for model in _models_for(tester.suites[name], tester.models, request)
    ]
    sides = 2 if request.against else 1
    total = sum(len(tester.suites[job.name]["cases"]) for job in jobs) * request.repeat * sides
    done, waiting = 0, iter(jobs)
    verdicts: dict[Job, Verdict] = {}
    halts: dict[str | None, str] = {}

    async def verdict_of(job: Job) -> Verdict:
        head = tester.suites[job.name]
        left = len(head["cases"]) * request.repeat

        def advance(runs: int = 1) -> None:
            nonlocal done, left
            done, left = done + min(runs, left), max(left - runs, 0)
            if on_progress:
                on_progress(done, total)

        model = job.model or head.get("model")
        try:
            if job.is_baseline and _is_unchanged(tester, job.name):
                return verdicts[job._replace(is_baseline=False)]
            if model in halts and not job.is_baseline:
                return _halted(head, str(model), halts[model], request.repeat)
            verdict = await tester.test(job, advance)
        finally:
            if left:
                advance(left)
        if "halt" in verdict:
            halts[verdict["model"]] = verdict["halt"]
        return verdict

    async def work() -> None:
        for job in waiting:
            verdicts[job] = await verdict_of(job)
            if request.against:
                baseline = job._replace(is_baseline=True)
                with suppress(NotFound):
                    verdicts[baseline] = await verdict_of(baseline)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(PROMPTS_AT_ONCE):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    report = Report([verdicts[job] for job in jobs])
    if request.against:
        report.comparisons = _comparisons(tester, request, jobs, verdicts)
    return report


def _names_to_test(tester: Tester, only: Collection[str]) -> list[str]:
    names, where = tester.suites, tester.where
    for name in only:
        if name not in names:
            raise NotFound(f"No prompt {name} has cases {where}{did_you_mean(name, names)}")
    if not names:
        raise NotFound(f"No prompt has cases {where}; add them under 'tests' in a front matter")
    return sorted(set(only) or names)


def _models_for(head: SuiteHead, listed: Sequence[str], request: Request) -> Sequence[str | None]:
    if not request.each_model:
        return [request.model]
    if "model" in head:
        return listed
    # With a warning, its own model is not listed, and passing on the others is not enough.
    return [None, *listed] if "warning" in head else [None]


def _is_unchanged(tester: Tester, name: str) -> bool:
    baseline = tester.baselines.get(name)
    return baseline is not None and baseline["digest"] == tester.suites[name]["digest"]


def _halted(head: SuiteHead, model: str, halt: str, repeat: int) -> Verdict:
    outcomes: list[Outcome] = [
        {"case": index, "attempt": attempt + 1, "status": "error", "reasons": [halt]}
        for index in range(len(head["cases"]))
        for attempt in range(repeat)
    ]
    return {
        **head,
        "model": model,
        "status": "error",
        "outcomes": outcomes,
        "recorded": False,
        "halt": halt,
    }


def _comparisons(
    tester: Tester, request: Request, jobs: list[Job], verdicts: Mapping[Job, Verdict]
) -> list[Comparison]:
    found = []
    for job in jobs:
        earlier_cases = tester.baselines[job.name]["cases"] if job.name in tester.baselines else []
        before = verdicts.get(job._replace(is_baseline=True))
        found.append(compare(before, verdicts[job], earlier_cases))
    lost = () if request.only else sorted(tester.baselines.keys() - tester.suites.keys())
    return found + [of_lost_cases(tester.baselines[name]) for name in lost]
