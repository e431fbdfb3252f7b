"""The models that may be called, and the limits on calling them."""

import asyncio
from collections.abc import Iterable, Sequence

from wsserver.errors import Forbidden, NotFound, SetupError
from wsserver.evaluation.answers import Reply, Turn
from wsserver.evaluation.earlier_turns import EarlierTurns
from wsserver.evaluation.exchange import Exchange, Write
from wsserver.evaluation.providers.anthropic_messages import Anthropic
from wsserver.evaluation.providers.openai_chat import OpenAI
from wsserver.evaluation.providers.prices import price_of
from wsserver.limits import Limits, exceeded
from wsserver.prompt.model import Result
from wsserver.prompt.requests.trials import provider_of
from wsserver.results import Json

_PROVIDERS = {kind.name: kind for kind in (OpenAI, Anthropic)}
NO_MODEL = "No model is listed; give --model openai:NAME or --model anthropic:NAME"


class Models:
    def __init__(self, listed: Iterable[str], limits: Limits, *, is_shared: bool = True) -> None:
        """If `is_shared`, cases leave half of the calls to people. Raises SetupError."""
        written = [listed] if isinstance(listed, str) else listed
        self.listed = [*dict.fromkeys(map(_checked, written))]
        self._limits = limits
        names = {model.partition(":")[0] for model in self.listed}
        self._providers = {name: _PROVIDERS[name]() for name in sorted(names)}
        for kind, _, name in (model.partition(":") for model in self.listed):
            self._providers[kind].load_ahead()
            price_of(name, str(self._providers[kind].client.base_url))
        self._earlier_turns = EarlierTurns()
        self._calls = asyncio.Semaphore(limits.max_model_calls)
        self.cases_at_once = max(limits.max_model_calls // (2 if is_shared else 1), 1)
        self._calls_of_cases = asyncio.Semaphore(self.cases_at_once)

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.client.close()

    def default_for(self, named: Sequence[str]) -> str | None:
        """The listed one that a prompt's `config` names. If it names none, the first."""
        if not named:
            return next(iter(self.listed), None)
        name = self.first_within_reach(named)
        return next((model for model in self.listed if _is_called(model, name)), None)

    def first_within_reach(self, named: Sequence[str]) -> str:
        """One that is not listed is passed over only if nothing of its provider's is."""
        for at, name in enumerate(named):
            provider = provider_of(name)
            is_overridden = any(each.startswith(f"{provider}:") for each in named[at + 1 :])
            is_listed = any(_is_called(model, name) for model in self.listed)
            if not is_overridden and (is_listed or provider in self._providers):
                return name
        return named[0]

    def address_of(self, model: str) -> str:
        """With no password, and no query, which can hold a key."""
        url = self._providers[model.partition(":")[0]].client.base_url
        return f"{url.host}:{url.port}{url.path}"

    def why_none(self, named: Sequence[str]) -> str:
        """Why a prompt that names these has no default model, if it has none."""
        if not (self.listed and named):
            return NO_MODEL
        name = self.first_within_reach(named)
        return (
            f"The prompt's config names {name[:100]}, which is not among the listed models "
            f"({', '.join(self.listed)}); list it with --model, or change the config"
        )

    def choose(self, asked: str | None, named: Sequence[str]) -> str:
        if not self.listed:
            raise Forbidden(f"{NO_MODEL} to the server")
        if model := self.default_for(named if asked is None else [asked]):
            return model
        if asked is None:
            raise NotFound(self.why_none(named))
        raise NotFound(
            f"Unknown model: {asked[:100]}; the listed ones are {', '.join(self.listed)}"
        )

    async def run(
        self, model: str, prompt: Result, write: Write | None = None, turns: Sequence[Json] = ()
    ) -> Reply:
        """For someone who is waiting, so it is refused if there is no room.

        The conversation goes on from `turns`, which are as `wsserver/run` takes them.
        """
        provider = self._providers[model.partition(":")[0]]
        earlier = await asyncio.to_thread(self._earlier_turns.read, turns, model, provider, prompt)
        if self._calls.locked():
            raise exceeded(self._limits, "max_model_calls", "Too many models are answering")
        async with self._calls:
            reply = await self._call(model, prompt, earlier, write)
        self._earlier_turns.note(reply, model, prompt, earlier)
        return reply

    async def run_in_turn(self, model: str, prompt: Result, earlier: Sequence[Turn] = ()) -> Reply:
        """It waits for room. The conversation goes on from the `earlier` turns."""
        async with self._calls_of_cases, self._calls:
            return await self._call(model, prompt, earlier, None)

    async def _call(
        self, model: str, prompt: Result, earlier: Sequence[Turn], write: Write | None
    ) -> Reply:
        provider = self._providers[model.partition(":")[0]]
        exchange = await asyncio.to_thread(Exchange, model, provider, prompt, earlier, self._limits)
        return await exchange.reply(write)


def _checked(written: str) -> str:
    provider, _, name = written.strip().partition(":")
    if provider.lower() not in _PROVIDERS or not name or not name.isprintable():
        raise SetupError(
            f"--model takes openai:NAME or anthropic:NAME, not {written!r}; for Ollama, vLLM or "
            f"llama.cpp, use openai:NAME and set OPENAI_BASE_URL"
        )
    return f"{provider.lower()}:{name}"


def _is_called(model: str, name: str) -> bool:
    return name in (model, model.partition(":")[2], model.replace(":", "/", 1))
