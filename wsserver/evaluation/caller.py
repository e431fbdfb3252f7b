"""Asks models on behalf of one prompt's cases."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from wsserver.errors import NotFound
from wsserver.evaluation.answers import Reply, Turn, Unusable
from wsserver.evaluation.models import Models
from wsserver.prompt.model import Result


class Callers:
    """The runs that are going on. A model that proves unusable stops all that use it."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self.running: set[Caller] = set()
        # Taken before a halt is looked for, so that no call waits past one.
        self.turns = asyncio.Semaphore(models.cases_at_once)


@dataclass(eq=False, slots=True)
class Caller:
    """Its methods raise WsserverError."""

    callers: Callers
    model: str | None
    why_no_model: str
    # Why it makes no more calls.
    halt: str | None = None
    _unusable: dict[str, str] = field(default_factory=dict)

    async def answer(self, prompt: Result, earlier: Sequence[Turn] = ()) -> Reply:
        return await self._ask(self._chosen(), prompt, earlier)

    async def grade(self, grading: Result, judge: str | None = None) -> Reply:
        """By the first model unless one is named, so that two models' answers have one judge."""
        self._chosen()
        return await self._ask(self.callers.models.choose(judge, ()), grading, ())

    def is_halted_by(self, model: str | None) -> bool:
        return model in self._unusable

    def _chosen(self) -> str:
        if self.model is None:
            raise NotFound(self.why_no_model)
        return self.model

    async def _ask(self, model: str, prompt: Result, earlier: Sequence[Turn]) -> Reply:
        async with self.callers.turns:
            self.halt = self.halt or self._unusable.get(model)
            if self.halt:
                raise Unusable(self.halt)
            try:
                return await self.callers.models.run_in_turn(model, prompt, earlier)
            except Unusable as error:
                self.halt = error.message
                for caller in self.callers.running:
                    caller._unusable[model] = error.message
                raise
