"""A run of cases on a store, which takes the verdict and keeps the outcomes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from wsserver.errors import WsserverError
from wsserver.evaluation import outcomes
from wsserver.evaluation.case_run import is_failure
from wsserver.evaluation.runner import Runner, Trial
from wsserver.evaluation.verdicts import VerdictTable, tested_by
from wsserver.results import Outcome, Verdict
from wsserver.sources.store.store import Store


async def run_and_record(
    runner: Runner,
    store: Store,
    trial: Trial,
    repeat: int,
    on_outcome: Callable[[Outcome], Awaitable[None]],
    *,
    author: str,
    reuse: bool,
) -> Verdict:
    table, tested = VerdictTable(store), tested_by(trial.head)
    failures, has_failed = await table.failures_of(tested), False
    stored = await outcomes.load(store, tested)
    known = (await table.on([tested])).get(tested) if reuse and trial.is_own else None
    if known and not known["passed"]:
        # If none of them failed, that verdict is from another judge or address, and is newer.
        reuse = any(is_failure(each) for key in trial.keys for each in stored.get(key or "", ()))

    async def record_failure() -> None:
        nonlocal failures
        await table.record_failure(tested, author)
        failures += 1

    async def try_recording_failure() -> None:
        """The end of the run tries again, and says so if it cannot."""
        with suppress(WsserverError):
            await record_failure()

    async def note(outcome: Outcome) -> None:
        nonlocal has_failed
        # At once, so that cancelling a run that is going badly leaves no pass.
        is_new_failure = is_failure(outcome) and "storedAt" not in outcome
        if trial.is_own and is_new_failure and not has_failed:
            has_failed = True
            await asyncio.shield(try_recording_failure())
        await on_outcome(outcome)

    verdict = await runner.run(replace(trial, stored=stored) if reuse else trial, repeat, note)
    is_reused = all("storedAt" in each for each in verdict["outcomes"])
    if is_reused and known and known["passed"] == (verdict["status"] == "passed"):
        # Nothing was run, so the verdict keeps its time and its author.
        return {**verdict, "recorded": True}
    # A provider's error says nothing about the prompt, so after one the last verdict stands.
    if trial.is_own and verdict["status"] == "passed":
        verdict["recorded"] = await table.record_pass(tested, author, failures)
    elif trial.is_own and any(map(is_failure, verdict["outcomes"])):
        await record_failure()
        verdict["recorded"] = True
    if tested.model:
        await outcomes.save(store, tested, failures, trial.keys, verdict["outcomes"], stored)
    return verdict
