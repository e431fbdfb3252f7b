"""Runs a prompt's cases side by side, and gives the verdict."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import product
from typing import cast

from wsserver.errors import LimitExceeded
from wsserver.evaluation.caller import Caller
from wsserver.evaluation.case_run import run_case, worst_of
from wsserver.evaluation.matcher import Matcher
from wsserver.evaluation.models import Models
from wsserver.limits import Limits
from wsserver.prompt.cases.model import Case, Suite
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import without_none
from wsserver.results import ListedCase, Outcome, SuiteHead, Verdict

# Of one prompt's cases, with their repeats. It bounds a verdict's size.
MAX_RUNS = 2000


class Runner:
    def __init__(self, models: Models, limits: Limits) -> None:
        self.models = models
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
            warning = f"its config names {named[0][:100]}, which is not listed, so no pass counts"
        elif model != default:
            warning = f"this is not its default model, {default}, which a gate looks at"
        head = without_none(
            name=prompt.name,
            version=prompt.version,
            digest=prompt.digest,
            model=model if suite.needs_model else None,
            warning=warning if suite.needs_model else None,
            cases=[_listed(case) for case in suite.cases],
        )
        return cast(SuiteHead, head)

    async def run(
        self,
        prompt: FilePrompt,
        suite: Suite,
        head: SuiteHead,
        repeat: int,
        on_outcome: Callable[[Outcome], Awaitable[None]],
    ) -> Verdict:
        """Each repeat asks the model again."""
        if len(suite.cases) * repeat > MAX_RUNS:
            raise LimitExceeded(
                f"Too many runs of {prompt.name}: its cases times the repeats can be {MAX_RUNS:,}"
            )
        waiting = product(range(len(suite.cases)), range(1, repeat + 1))
        outcomes: list[Outcome] = []
        caller = Caller(
            self.models, head.get("model"), self.models.why_none(suite.named_models), {}
        )

        async def work() -> None:
            for index, attempt in waiting:
                outcome: Outcome = {
                    "case": index,
                    "attempt": attempt,
                    "status": "passed",
                    "reasons": [],
                }
                await run_case(
                    prompt, suite.cases[index], outcome, caller, self._matcher, self._limits
                )
                outcomes.append(outcome)
                await on_outcome(outcome)

        async with asyncio.TaskGroup() as workers:
            for _ in range(min(self.models.cases_at_once, len(suite.cases) * repeat)):
                workers.create_task(work())
        outcomes.sort(key=lambda each: (each["case"], each["attempt"]))
        status = worst_of(each["status"] for each in outcomes)
        return {**head, "status": status, "outcomes": outcomes, "recorded": False}


def _listed(case: Case) -> ListedCase:
    at = case.problem or case.location
    return {"title": case.title, "digest": case.digest, "file": at.file, "line": at.line}
