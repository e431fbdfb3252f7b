"""Runs a prompt's cases side by side, and gives the verdict."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import orjson

from wsserver.errors import LimitExceeded
from wsserver.evaluation.caller import Caller, Callers
from wsserver.evaluation.case_run import never_called, render_case, run_case, worst_of
from wsserver.evaluation.matcher import Matcher
from wsserver.evaluation.models import Models
from wsserver.evaluation.recent_outcomes import RecentOutcomes
from wsserver.limits import Limits
from wsserver.prompt.cases.model import RUBRIC, Case, Suite, models_named_in
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import PackedPrompt, suite_of, without_none
from wsserver.results import ListedCase, Outcome, StoredOutcomes, SuiteHead, Verdict

# Of one prompt's cases, with their repeats. It bounds a verdict's size.
MAX_RUNS = 2000
# The characters of a verdict's answers, which its runs share equally.
ROOM_FOR_ANSWERS = MAX_RUNS * 4000
MAX_ANSWER_SHOWN = 64_000


@dataclass(frozen=True, slots=True)
class Trial:
    """Cases to run on a prompt."""

    prompt: FilePrompt
    suite: Suite
    head: SuiteHead
    # What each case's outcomes are stored under, or None if it calls no model.
    keys: list[str | None]
    # Whether they are all the prompt's own cases, and no others.
    is_own: bool
    # Outcomes to take in place of asking a model.
    stored: StoredOutcomes = field(default_factory=dict)


class Runner:
    def __init__(self, models: Models, limits: Limits) -> None:
        self.models = models
        self.callers = Callers(models)
        self.recent = RecentOutcomes()
        self._limits = limits
        self._matcher = Matcher()

    async def close(self) -> None:
        await self._matcher.close()
        await self.models.close()

    def head_of(self, prompt: FilePrompt, suite: Suite, asked: str | None = None) -> SuiteHead:
        """Raises for a model that is asked for, and is not listed."""
        named = suite.named_models
        default = self.models.default_for(named)
        model = default if asked is None else self.models.choose(asked, named)
        warning = None
        if default is None and self.models.listed:
            name = self.models.first_within_reach(named)
            warning = f"its config names {name[:100]}, which is not listed, so no pass counts"
        elif model != default:
            warning = f"this is not its default model, {default}, which a gate looks at"
        head = without_none(
            name=prompt.name,
            version=prompt.version,
            digest=prompt.digest,
            model=model if suite.needs_model else None,
            warning=warning if suite.needs_model else None,
            cases=[listed(case) for case in suite.cases],
        )
        return cast(SuiteHead, head)

    def trial_of(self, prompt: FilePrompt, suite: Suite, asked: str | None = None) -> Trial:
        """The suite can be another version's. It may compile the prompt, so call it in a thread."""
        own, is_own = suite_of(prompt), True
        if own and own.cases == suite.cases:
            # With the models that its own config names.
            suite = own
        else:
            digests = [case.digest for case in own.cases] if own else []
            cases = [c for c in suite.cases if c.digest in digests or self._fits(prompt, c, suite)]
            named = own.named_models if own else _models_named_by(prompt)
            suite = replace(suite, cases=tuple(cases), named_models=named)
            is_own = bool(own) and sorted(digests) == sorted(case.digest for case in cases)
        head = self.head_of(prompt, suite, asked)
        keys = [self._key_of(case, head.get("model")) for case in suite.cases]
        return Trial(prompt, suite, head, keys, is_own)

    def _fits(self, prompt: FilePrompt, case: Case, suite: Suite) -> bool:
        """One that needs other arguments, or forbids a later tool, says nothing of this version."""
        rendered, faults = render_case(prompt, case, self._limits)
        forbidden = [each for each in case.assertions if each.is_negated]
        if rendered is None or faults or never_called(forbidden, rendered):
            return False
        # An optional argument that was renamed: this version would run without the case's input.
        unfilled = {a.name for a in prompt.arguments} - suite.argument_names - case.arguments.keys()
        return not (unfilled and suite.argument_names.intersection(rendered.ignored))

    def _key_of(self, case: Case, model: str | None) -> str | None:
        """Another judge, address or limit on the answer could give another outcome."""
        if not (model and case.needs_model):
            return None
        judges = [[a.judge] if a.judge else [] for a in case.assertions if a.type == RUBRIC]
        asked = filter(None, [model, *map(self.models.default_for, judges)])
        places = " ".join(f"{each} {self.models.address_of(each)}" for each in asked)
        places += f" {self._limits.max_answer_tokens}"
        return f"{case.digest} {hashlib.sha256(places.encode()).hexdigest()[:12]}"

    async def recall(self, trial: Trial, stored: StoredOutcomes) -> list[Outcome]:
        """What is known with no call. Cases that need no model are never stored, so they run."""
        cases = trial.suite.cases
        known = [
            at for at, key in enumerate(trial.keys) if key in stored or not cases[at].needs_model
        ]
        part = replace(
            trial,
            suite=replace(trial.suite, cases=tuple(cases[at] for at in known)),
            keys=[trial.keys[at] for at in known],
            stored=stored,
        )
        verdict = await self.run(part, 1, _ignore)
        return [{**each, "case": known[each["case"]]} for each in verdict["outcomes"]]

    async def run(
        self, trial: Trial, repeat: int, on_outcome: Callable[[Outcome], Awaitable[None]]
    ) -> Verdict:
        """Each repeat asks the model again."""
        prompt, cases, model = trial.prompt, trial.suite.cases, trial.head.get("model")
        if len(cases) * repeat > MAX_RUNS:
            raise LimitExceeded(
                f"Too many runs of {prompt.name}: its cases times the repeats can be {MAX_RUNS:,}"
            )
        waiting = _starting_outcomes(trial, repeat)
        outcomes: list[Outcome] = []
        caller = Caller(self.callers, model, self.models.why_none(trial.suite.named_models))

        async def work() -> None:
            for outcome in waiting:
                if "storedAt" not in outcome:
                    case = cases[outcome["case"]]
                    room = min(ROOM_FOR_ANSWERS // (len(cases) * repeat), MAX_ANSWER_SHOWN)
                    await run_case(prompt, case, outcome, caller, self._matcher, self._limits, room)
                outcomes.append(outcome)
                await on_outcome(outcome)
                await asyncio.sleep(0)

        self.callers.running.add(caller)
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(self.models.cases_at_once, len(cases) * repeat)):
                    workers.create_task(work())
        finally:
            self.callers.running.remove(caller)
        outcomes.sort(key=lambda each: (each["case"], each["attempt"]))
        status = worst_of(each["status"] for each in outcomes)
        ending = {"status": status, "outcomes": outcomes, "recorded": False}
        verdict = cast(Verdict, {**trial.head, **ending})
        if caller.halt and caller.is_halted_by(model):
            verdict["halt"] = caller.halt
        return verdict


async def _ignore(_: Outcome) -> None:
    pass


def _models_named_by(prompt: FilePrompt) -> tuple[str, ...]:
    compiled = prompt.compile() if isinstance(prompt, PackedPrompt) else prompt
    if isinstance(compiled, CompiledPrompt) and (settings := compiled.settings or compiled.config):
        return models_named_in(orjson.loads(settings))
    return ()


def _starting_outcomes(trial: Trial, repeat: int) -> Iterator[Outcome]:
    for index, key in enumerate(trial.keys):
        if len(stored := trial.stored.get(key or "", ())) >= repeat:
            for attempt, outcome in enumerate(_sample_of(stored, repeat), 1):
                yield {**outcome, "case": index, "attempt": attempt}
            continue
        for attempt in range(1, repeat + 1):
            yield {"case": index, "attempt": attempt, "status": "passed", "reasons": []}


def _sample_of(stored: Sequence[Outcome], size: int) -> Sequence[Outcome]:
    """All of them if they disagree, since fewer would show another pass rate."""
    passes = sum(each["status"] == "passed" for each in stored)
    return stored if 0 < passes < len(stored) else stored[:size]


def listed(case: Case) -> ListedCase:
    at = case.problem or case.location
    return {"title": case.title, "digest": case.digest, "file": at.file, "line": at.line}
