"""The models that may be called, the limits on calling them, and their failures in plain words."""

import asyncio
from collections.abc import Iterable, Sequence
from time import monotonic
from typing import Any

from wsserver.errors import (
    Forbidden,
    ModelError,
    NotFound,
    SetupError,
    TimedOut,
    WsserverError,
)
from wsserver.evaluation import providers
from wsserver.evaluation.answers import Reply, Turn
from wsserver.evaluation.providers import Ending, Provider, Write
from wsserver.evaluation.redaction import AnswerRedactor, without_secrets
from wsserver.formatting import one_line
from wsserver.limits import Limits, describe_limit, exceeded
from wsserver.prompt.model import Result

# Far above any real text, for a provider that ignores the limit on tokens.
CHARACTERS_PER_TOKEN = 32
MAX_DETAIL_LENGTH = 300
NO_MODEL = "No model is listed; give --model openai:NAME or --model anthropic:NAME"


class Models:
    def __init__(self, listed: Iterable[str], limits: Limits, *, is_shared: bool = True) -> None:
        """If `is_shared`, cases leave half of the calls to people. Raises SetupError."""
        written = [listed] if isinstance(listed, str) else listed
        self.listed = [*dict.fromkeys(map(_checked, written))]
        self._limits = limits
        names = {model.partition(":")[0] for model in self.listed}
        self._providers = {name: providers.BY_NAME[name]() for name in sorted(names)}
        self._calls = asyncio.Semaphore(limits.max_model_calls)
        self.cases_at_once = max(limits.max_model_calls // (2 if is_shared else 1), 1)
        self._calls_of_cases = asyncio.Semaphore(self.cases_at_once)

    async def close(self) -> None:
        for provider in self._providers.values():
            await provider.client.close()

    def default_for(self, named: Sequence[str]) -> str | None:
        """The listed one that a prompt's `config` names. If it names none, the first."""
        found = (model for name in named for model in self.listed if _is_called(model, name))
        return next(found if named else iter(self.listed), None)

    def why_none(self, named: Sequence[str]) -> str:
        """Why a prompt that names these has no default model, if it has none."""
        if not (self.listed and named):
            return NO_MODEL
        return (
            f"The prompt's config names {named[0][:100]}, which is not among the listed models "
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

    async def run(self, model: str, prompt: Result, write: Write | None = None) -> Reply:
        """For someone who is waiting, so it is refused if there is no room."""
        if self._calls.locked():
            raise exceeded(self._limits, "max_model_calls", "Too many models are answering")
        async with self._calls:
            return await self._call(model, prompt, write)

    async def run_in_turn(self, model: str, prompt: Result, earlier: Sequence[Turn] = ()) -> Reply:
        async with self._calls_of_cases, self._calls:
            return await self._call(model, prompt, None)

    async def _call(self, model: str, prompt: Result, write: Write | None) -> Reply:
        limits, (kind, _, name) = self._limits, model.partition(":")
        provider = self._providers[kind]
        asked = providers.length_in(providers.settings_for(kind, prompt.config))
        length = min(asked or limits.max_answer_tokens, limits.max_answer_tokens)
        request = await asyncio.to_thread(provider.request, prompt, name, length)
        pieces: list[str] = []
        room, redactor = limits.max_answer_tokens * CHARACTERS_PER_TOKEN, AnswerRedactor()

        async def show(text: str) -> None:
            if text:
                pieces.append(_whole(text))
                if write:
                    await write(pieces[-1])

        async def collect(piece: str) -> None:
            nonlocal room
            if (room := room - len(piece)) < 0:
                raise exceeded(limits, "max_answer_tokens", f"The answer of {model} is too long")
            await show(redactor.passed(piece))
            # A provider that is faster than we are must not keep the event loop.
            await asyncio.sleep(0)

        began = monotonic()
        ending = await self._stream(model, provider, request, collect)
        if not isinstance(ending.stop, str):
            raise ModelError(f"{model} broke off its answer, or is not a streaming API")
        seconds = round(monotonic() - began, 3)
        await show(redactor.held)
        return Reply(
            "".join(pieces),
            _whole(ending.stop[:40]),
            seconds,
            _count(ending.input_tokens),
            _count(ending.output_tokens),
            is_cut_by_limit=ending.stop == "length" and length != asked,
        )

    async def _stream(
        self, model: str, provider: Provider, request: dict[str, Any], write: Write
    ) -> Ending:
        try:
            async with asyncio.timeout(self._limits.model_seconds):
                return await provider.stream(request, write)
        except TimeoutError:
            limit = describe_limit(self._limits, "model_seconds")
            raise TimedOut(f"{model} did not finish its answer in time: {limit}") from None
        except WsserverError:
            raise
        except Exception as error:
            # Not chained: the SDK's error holds the request, and so the key.
            raise _failure(model, error) from None


def _checked(written: str) -> str:
    provider, _, name = written.strip().partition(":")
    if provider.lower() not in providers.BY_NAME or not name or not name.isprintable():
        raise SetupError(
            f"--model takes openai:NAME or anthropic:NAME, not {written!r}; for Ollama, vLLM or "
            f"llama.cpp, use openai:NAME and set OPENAI_BASE_URL"
        )
    return f"{provider.lower()}:{name}"


def _is_called(model: str, name: str) -> bool:
    return name in (model, model.partition(":")[2], model.replace(":", "/", 1))


def _whole(text: str) -> str:
    """JSON can escape half of a surrogate pair, which no reply can carry."""
    return text.encode(errors="replace").decode()


def _count(tokens: object) -> int | None:
    return tokens if type(tokens) is int and 0 <= tokens < 2**53 else None


def _failure(model: str, error: Exception) -> ModelError:
    status, prefix = getattr(error, "status_code", None), model.partition(":")[0].upper()
    if status in (401, 403):
        # Its own words may quote a part of the key.
        what = f"refused the key (HTTP {status}); check {prefix}_API_KEY where wsserver runs"
    elif status == 429:
        what = f"is limiting calls (HTTP 429){_detail(error)}"
    elif isinstance(status, int) and status >= 400:
        what = f"{'refused the call' if status < 500 else 'failed'} (HTTP {status}){_detail(error)}"
    elif type(error).__name__ == "APIConnectionError":
        what = f"cannot be reached, or hung up; check {prefix}_BASE_URL where wsserver runs"
    else:
        what = f"broke off its answer{_detail(error) or f' ({type(error).__name__})'}"
    return ModelError(f"{model} {what}", data={"status": status} if status else None)


def _detail(error: Exception) -> str:
    """What the provider said, with none of our secrets in it."""
    match getattr(error, "body", None):
        case {"error": {"message": str(said)}} | {"message": str(said)} | str(said):
            pass
        case _:
            return ""
    return f": {one_line(' '.join(without_secrets(said).split()))[:MAX_DETAIL_LENGTH]}"
