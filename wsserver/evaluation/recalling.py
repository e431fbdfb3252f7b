"""Compares two versions on what is known of their cases, with no call to a model."""

from dataclasses import replace

from wsserver.evaluation import outcomes
from wsserver.evaluation.comparison import Comparison, compare, of_lost_cases
from wsserver.evaluation.runner import Runner
from wsserver.evaluation.verdicts import tested_by
from wsserver.prompt.cases.model import Suite
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import suite_of
from wsserver.results import Outcome, Verdict
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread


async def stored_comparison(
    runner: Runner, store: Store, before: FilePrompt | None, after: FilePrompt
) -> Comparison | None:
    """None if neither has cases."""
    earlier = await in_reader_thread(suite_of, before) if before else None
    head = runner.head_of(before, earlier) if before and earlier else None
    if not (suite := await in_reader_thread(suite_of, after)):
        return of_lost_cases(head) if head else None
    new, new_unrun = await _recall(runner, store, after, suite)
    old, old_unrun = await _recall(runner, store, before, suite) if before else (None, 0)
    comparison = compare(old, new, head["cases"] if head else [])
    if new_unrun:
        comparison["after"]["unrun"] = new_unrun
    if old_unrun:
        comparison["before"]["unrun"] = old_unrun
    return comparison


async def _recall(
    runner: Runner, store: Store, prompt: FilePrompt, suite: Suite
) -> tuple[Verdict, int]:
    """With the number of cases that a model has yet to answer. Each of those is an error."""
    trial = await in_reader_thread(runner.trial_of, prompt, suite)
    stored, cases = await outcomes.load(store, tested_by(trial.head)), trial.suite.cases
    # The outcome of a case that needs no model is never stored, so it is worked out again.
    known = [at for at, key in enumerate(trial.keys) if key in stored or not cases[at].needs_model]
    part = replace(
        trial,
        suite=replace(trial.suite, cases=tuple(cases[at] for at in known)),
        keys=[trial.keys[at] for at in known],
        stored=stored,
    )
    verdict = await runner.run(part, 1, _ignore)
    found: list[Outcome] = [{**each, "case": known[each["case"]]} for each in verdict["outcomes"]]
    unrun: list[Outcome] = [
        {"case": at, "attempt": 1, "status": "error", "reasons": ["it has not been run"]}
        for at in sorted({*range(len(cases))}.difference(known))
    ]
    return {**verdict, "outcomes": found + unrun}, len(unrun)


async def _ignore(_: Outcome) -> None:
    pass
