"""Compares two versions on what is known of their cases, with no call to a model."""

from dataclasses import dataclass
from typing import cast

from wsserver.evaluation import outcomes
from wsserver.evaluation.comparison import Comparison, Side, compare, of_lost_cases
from wsserver.evaluation.runner import Runner, Trial
from wsserver.evaluation.verdicts import VerdictTable, tested_by
from wsserver.prompt.cases.model import Suite
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import suite_of
from wsserver.results import Outcome, Verdict
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread


@dataclass(frozen=True, slots=True)
class _Recalled:
    trial: Trial
    known: list[Outcome]
    # The indexes of the cases that a model has yet to answer.
    unrun: list[int]

    @property
    def verdict(self) -> Verdict:
        """Each case that has not been run is an error."""
        errors: list[Outcome] = [
            {"case": at, "attempt": 1, "status": "error", "reasons": ["it has not been run"]}
            for at in self.unrun
        ]
        found = self.known + errors
        ending = {"status": "error", "outcomes": found, "recorded": False}
        return cast(Verdict, {**self.trial.head, **ending})


async def stored_comparison(
    runner: Runner,
    store: Store | None,
    before: FilePrompt | None,
    after: FilePrompt,
    model: str | None = None,
    *,
    with_outcomes: bool = False,
) -> Comparison | None:
    """None if neither has cases. With no store, it takes the runner's recent outcomes."""
    earlier = await in_reader_thread(suite_of, before) if before else None
    head = runner.head_of(before, earlier) if before and earlier else None
    if not (suite := await in_reader_thread(suite_of, after)):
        return of_lost_cases(head) if head else None
    new = await _recall(runner, store, after, suite, model)
    old = await _recall(runner, store, before, suite, model) if before else None
    comparison = compare(old.verdict if old else None, new.verdict, head["cases"] if head else [])
    for side, recalled in [(comparison["after"], new), (comparison.get("before"), old)]:
        if side and recalled and recalled.unrun:
            side["unrun"] = len(recalled.unrun)
        if side and recalled and with_outcomes:
            await _add_outcomes(side, recalled, store)
    return comparison


async def _recall(
    runner: Runner, store: Store | None, prompt: FilePrompt, suite: Suite, model: str | None
) -> _Recalled:
    trial = await in_reader_thread(runner.trial_of, prompt, suite, model)
    tested = tested_by(trial.head)
    stored = await outcomes.load(store, tested) if store else runner.recent.load(tested)
    known = await runner.recall(trial, stored)
    unrun = {*range(len(trial.keys))}.difference(each["case"] for each in known)
    return _Recalled(trial, known, sorted(unrun))


async def _add_outcomes(side: Side, recalled: _Recalled, store: Store | None) -> None:
    head = recalled.trial.head
    # Two cases that check the same have the same outcomes.
    indexes = {case["digest"]: at for at, case in enumerate(head["cases"])}
    by_index: dict[int, list[Outcome]] = {at: [] for at in range(len(head["cases"]))}
    for outcome in recalled.known:
        by_index[outcome["case"]].append(outcome)
    side["outcomes"] = {digest: by_index[at] for digest, at in indexes.items()}
    side["own"] = recalled.trial.is_own
    if "warning" in head:
        side["warning"] = head["warning"]
    if store and recalled.trial.is_own:
        tested = tested_by(head)
        if verdict := (await VerdictTable(store).on([tested])).get(tested):
            side["verdict"] = verdict
