"""Asks models on behalf of one prompt's cases."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsserver.errors import NotFound
from wsserver.evaluation.answers import Reply, Turn, Unusable
from wsserver.evaluation.models import Models
from wsserver.prompt.model import Result

# Why each model that has proved unusable is not asked again.
Halts = dict[str, str]


@dataclass(frozen=True, slots=True)
class Caller:
    """Its methods raise WsserverError."""

    models: Models
    model: str | None
    why_no_model: str
    halts: Halts

    async def answer(self, prompt: Result, earlier: Sequence[Turn] = ()) -> Reply:
        return await self._ask(self._chosen(), prompt, earlier)

    async def grade(self, grading: Result, judge: str | None = None) -> Reply:
        """By the first model unless one is named, so that two models' answers have one judge."""
        self._chosen()
        return await self._ask(self.models.choose(judge, ()), grading, ())

    def _chosen(self) -> str:
        if self.model is None:
            raise NotFound(self.why_no_model)
        return self.model

    async def _ask(self, model: str, prompt: Result, earlier: Sequence[Turn]) -> Reply:
        if model in self.halts:
            raise Unusable(self.halts[model])
        try:
            return await self.models.run_in_turn(model, prompt, earlier)
        except Unusable as error:
            self.halts[model] = error.message
            raise
