"""A run of cases whose outcomes are kept. A store also takes the verdict."""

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


async def run_and_remember(
    runner: Runner,
    trial: Trial,
    repeat: int,
    on_outcome: Callable[[Outcome], Awaitable[None]],
    *,
    reuse: bool,
) -> Verdict:
    """For a server that has no store."""
    tested, finished = tested_by(trial.head), list[Outcome]()

    async def note(outcome: Outcome) -> None:
        finished.append(outcome)
        await on_outcome(outcome)

    stored = runner.recent.load(tested)
    try:
        return await runner.run(replace(trial, stored=stored) if reuse else trial, repeat, note)
    finally:
        if tested.model:
            await asyncio.shield(runner.recent.save(tested, trial.keys, finished, stored))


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
        reuse = any(map(is_failure, await runner.recall(trial, stored)))

    async def record_failure() -> None:
        nonlocal failures
        await table.record_failure(tested, author)
        failures += 1

    async def try_recording_failure() -> None:
        """The end of the run tries again, and says so if it cannot."""
        with suppress(WsserverError):
            await record_failure()

    finished: list[Outcome] = []

    async def save_finished() -> None:
        """They have been paid for, even if the run is stopped."""
        with suppress(WsserverError):
            await outcomes.save(store, tested, failures, trial.keys, finished, stored)

    async def note(outcome: Outcome) -> None:
        nonlocal has_failed
        finished.append(outcome)
        # At once, so that cancelling a run that is going badly leaves no pass.
        is_new_failure = is_failure(outcome) and "storedAt" not in outcome
        if trial.is_own and is_new_failure and not has_failed:
            has_failed = True
            await asyncio.shield(try_recording_failure())
        await on_outcome(outcome)

    try:
        verdict = await runner.run(replace(trial, stored=stored) if reuse else trial, repeat, note)
    except asyncio.CancelledError:
        # Some of a case's repeats could pass, and take the place of a failure among all of them.
        if tested.model and finished and repeat == 1:
            await asyncio.shield(save_finished())
        raise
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
