"""One request to a model, with its retries, and the reply that comes of it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import astuple
from time import monotonic

from wsserver.errors import InvalidArguments, ModelError, TimedOut, WsserverError
from wsserver.evaluation.answers import NoAnswer, Reply, ToolCall, Turn, Unusable
from wsserver.evaluation.identity import is_another_model
from wsserver.evaluation.providers.base import LENGTH_KEYS, Provider, Reader
from wsserver.evaluation.providers.events import Events, TooLong
from wsserver.evaluation.providers.failures import Failure, failure_of
from wsserver.evaluation.providers.prices import price_of
from wsserver.evaluation.providers.thinking import ThinkingFilter
from wsserver.evaluation.redaction import AnswerRedactor
from wsserver.limits import MIB, Limits, describe_limit, exceeded
from wsserver.prompt.model import Result
from wsserver.prompt.requests import body_of
from wsserver.prompt.requests.anthropic import thinking_budget_in
from wsserver.prompt.requests.merging import merged, section_of
from wsserver.results import Json

# Far above any real answer, for a provider that ignores the limit on tokens.
CHARACTERS_PER_TOKEN = 32
STREAMED_BYTES_PER_TOKEN = 1024
# For what no token counts, such as the pages that a web search has found.
OTHER_STREAMED_BYTES = 4 * MIB
_STOPS = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "eos", "eos_token"), "end"),
    **dict.fromkeys(("max_tokens", "model_length", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("tool_use", "tool_call", "function_call"), "tool_calls"),
}

Write = Callable[[str], Awaitable[None]]


class Exchange:
    def __init__(
        self,
        model: str,
        provider: Provider,
        prompt: Result,
        earlier: Sequence[Turn],
        limits: Limits,
    ) -> None:
        """It can be too slow for the event loop. Raises WsserverError."""
        self._model, self._provider, self._limits = model, provider, limits
        name = model.partition(":")[2]
        try:
            body = body_of(prompt, provider.name, model)
        except ValueError as reason:
            raise InvalidArguments(f"Cannot send {prompt.name} to {name}: {reason}") from None
        body["messages"] += provider.messages_of(earlier)
        most, length = limits.max_answer_tokens, _length_in(body)
        self._length = min(length or most, most)
        asked = _length_in(merged(prompt.settings, provider.name))
        self._is_length_asked = self._length < most or asked == most
        if not self._is_length_asked and (budget := thinking_budget_in(body)) >= self._length:
            what = f"A thinking budget of {budget:,} tokens leaves no room for an answer"
            raise exceeded(limits, "max_answer_tokens", what)
        written = prompt.config | section_of(prompt.config, provider.name)
        self._wanted = body | {"stream_options": written.get("stream_options", True)}
        self._request = {key: value for key, value in body.items() if key not in LENGTH_KEYS}
        self._price = price_of(name, str(provider.client.base_url))
        self._redactor = AnswerRedactor()
        self._characters = 0
        self._checked_name = ""

    async def reply(self, write: Write | None) -> Reply:
        """Cancelling it closes the provider's connection. Raises WsserverError."""
        provider, limits = self._provider, self._limits
        refused = provider.refused_keys.get(self._model, frozenset())
        too_high: frozenset[str] = frozenset()
        retries, time_to_wait = 0, limits.model_seconds
        while True:
            own = provider.own_keys(self._wanted, self._length, refused | too_high)
            try:
                reply = await self._try(self._request | own, write)
            except Failure as caught:
                failure = caught
            else:
                provider.refused_keys[self._model] = refused
                return reply
            # Outside the handler, so that no error is chained to one that may hold a key.
            if self._characters:
                break
            wait = failure.wait_before_retry(retries)
            refused |= failure.unknown_among(own)
            if not self._is_length_asked and failure.is_length_too_high:
                # The model's own limit is lower than ours, as with a small context on vLLM.
                too_high = frozenset(LENGTH_KEYS)
            if own != provider.own_keys(self._wanted, self._length, refused | too_high):
                continue
            if wait is None or wait > time_to_wait:
                break
            retries, time_to_wait = retries + 1, time_to_wait - wait
            await asyncio.sleep(wait)
        raise failure.error(self._model, limits.model_seconds)

    async def _try(self, body: Json, write: Write | None) -> Reply:
        reader, thinking = self._provider.reader(), ThinkingFilter()
        most_tokens = self._limits.max_answer_tokens
        events = Events(most_tokens * STREAMED_BYTES_PER_TOKEN + OTHER_STREAMED_BYTES)

        async def show(text: str, *, is_last: bool = False) -> None:
            if (shown := thinking.passed(_encodable(text), is_last=is_last)) and write:
                await write(shown)

        began = monotonic()
        try:
            async with (
                asyncio.timeout(self._limits.model_seconds),
                self._provider.open(body) as response,
                aclosing(events.of(response)) as arriving,
            ):
                async for event in arriving:
                    text = reader.read(event)
                    if (name := _model_in(event)) and name != self._checked_name:
                        self._check_who_answers(name)
                    self._characters += len(text)
                    if (
                        self._characters + reader.call_characters
                        > most_tokens * CHARACTERS_PER_TOKEN
                    ):
                        raise TooLong
                    await show(self._redactor.passed(text))
                    # A provider that is faster than we are must not keep the event loop.
                    await asyncio.sleep(0)
                await show(self._redactor.held, is_last=True)
            # With no finish reason, only the count of tokens can say whether it was cut short.
            if reader.stop is None and not (events.is_done and reader.usage.output_tokens):
                unsaid = Failure("unreadable", "it has no finish reason, so it may be cut off")
                raise unsaid if events.is_done else Failure("closed")
            return self._finished(reader, thinking, round(events.ended_at - began, 3))
        except TimeoutError:
            limit = describe_limit(self._limits, "model_seconds")
            raise TimedOut(f"{self._model} did not finish its answer in time: {limit}") from None
        except TooLong:
            what = f"The answer of {self._model} is too long"
            raise exceeded(self._limits, "max_answer_tokens", what) from None
        except (WsserverError, Failure):
            raise
        except Exception as error:
            raise failure_of(error) from None

    def _check_who_answers(self, said: str) -> None:
        asked, host = self._model.partition(":")[2], self._provider.client.base_url.host
        if is_another_model(asked, said[:200], host, is_priced=self._price is not None):
            raise Unusable(
                f"The server of {self._model} answered with another model: "
                f"{self._hidden(said)[:100]}; if that one is meant, list it by its own name"
            )
        self._checked_name = said

    def _finished(self, reader: Reader, thinking: ThinkingFilter, seconds: float) -> Reply:
        calls, message = reader.finish()
        text, usage, model = thinking.answer(reader.has_reasoned_apart), reader.usage, self._model
        unsaid = "length" if (usage.output_tokens or 0) >= self._length else "end"
        stop = self._hidden(reader.stop or unsaid)[:40].lower()
        stop = _STOPS.get(stop, stop)
        if calls and stop == "end":
            stop = "tool_calls"
        if stop == "tool_calls" and not (calls and all(call.name for call in calls)):
            raise ModelError(f"{model} called a tool, but its server did not say which")
        if not (calls or text.strip()):
            if stop == "length":
                raise self._spent_on_reasoning()
            if thinking.is_thinking:
                raise NoAnswer(f"{model} gave no answer: it never closed its <think>")
        return Reply(
            text,
            stop,
            seconds,
            usage.input_tokens,
            usage.output_tokens,
            self._price.of(usage, self._request) if self._price else None,
            tuple(ToolCall(*map(self._hidden, astuple(call))) for call in calls),
            is_cut_by_limit=stop == "length" and not self._is_length_asked,
            is_stop_said=reader.stop is not None,
            is_redacted=self._redactor.has_hidden,
            message=message,
        )

    def _hidden(self, text: str) -> str:
        return _encodable(self._redactor.hidden(text))

    def _spent_on_reasoning(self) -> WsserverError:
        what = f"{self._model} used up its tokens on reasoning, before it began to answer"
        if not self._is_length_asked:
            return exceeded(self._limits, "max_answer_tokens", what)
        return NoAnswer(
            f"{what}: the prompt's max_tokens is {self._length:,}; raise it, or ask for less "
            f"reasoning"
        )


def _model_in(event: Json) -> str | None:
    match event:
        case {"model": str(name)} | {"message": {"model": str(name)}}:
            return name
    return None


def _length_in(body: Json) -> int | None:
    lengths = (body.get(key) for key in LENGTH_KEYS)
    return next((each for each in lengths if type(each) is int and each > 0), None)


def _encodable(text: str) -> str:
    """JSON can escape half of a surrogate pair, which no reply can carry."""
    return text.encode(errors="replace").decode()
