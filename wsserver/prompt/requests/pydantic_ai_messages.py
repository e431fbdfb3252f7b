"""Writes the `instructions`, `message_history` and `user_prompt` of a pydantic-ai run."""

from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic_ai import messages as ai

from wsserver.prompt.media import path_of, rules_out_pdf
from wsserver.prompt.messages import Message
from wsserver.prompt.providers.parts import (
    PDF,
    Json,
    Media,
    Text,
    ToolCall,
    ToolResult,
    Untranslatable,
    only_text,
)
from wsserver.prompt.providers.turns import Target, Turn, to_turns
from wsserver.prompt.requests.pydantic_ai_replies import is_reasoned, reasoned_parts

_INSTRUCTIONS = ("system", "developer")


def to_pydantic_ai(
    messages: list[Message], api: str | None, provider: str, drop_reasoning: bool
) -> tuple[Json, Json]:
    """The run's keywords, and the model settings that they need.

    `api` is the request target that the model speaks, if any. `provider` is pydantic-ai's name.
    """
    is_anthropic = api == "anthropic"
    target = Target("pydantic-ai", partial(is_reasoned, api), has_breakpoints=is_anthropic)
    system: list[Turn] = []
    writer = _HistoryWriter(target, api, provider)
    for turn in to_turns(messages, target, drop_reasoning):
        # As in a request for Anthropic's own SDK, which has one place for all system text.
        if turn.role in _INSTRUCTIONS and (is_anthropic or not writer.history):
            system.append(turn)
        else:
            writer.add(turn)
        for result in turn.results:
            writer.add_result(result)
    instructions, settings = _instructions(system, target)
    user_prompt = writer.take_user_prompt()
    keywords = {"user_prompt": user_prompt, "message_history": writer.history}
    return {"instructions": instructions, **keywords}, settings


def _instructions(turns: list[Turn], target: Target) -> tuple[list[ai.InstructionPart], Json]:
    """Unlike system prompts, instructions do not become messages of the run's history."""
    texts: list[str] = []
    settings: Json = {}
    cached_count = 0
    for turn in turns:
        with target.naming(turn.index):
            for part in turn.parts:
                if (text := _text(part, turn.role)).strip():
                    texts.append(text)
                if part.cache_control and texts:
                    if settings:
                        raise Untranslatable("second cache mark in the system text")
                    cached_count = len(texts)
                    settings = {"anthropic_cache_instructions": _ttl(part.cache_control)}
    # pydantic-ai puts the mark after the last part that is not dynamic.
    return [
        ai.InstructionPart(content=text, dynamic=0 < cached_count <= at)
        for at, text in enumerate(texts)
    ], settings


class _HistoryWriter:
    def __init__(self, target: Target, api: str | None, provider: str) -> None:
        self.history: list[ai.ModelMessage] = []
        self._target = target
        self._api = api
        self._provider = provider
        self._tool_names: dict[str, str] = {}
        self._last_index = 0

    def add(self, turn: Turn) -> None:
        self._last_index = turn.index
        mark = turn.cache_control
        with self._target.naming(turn.index):
            if turn.own or (turn.role == "assistant" and turn.parts):
                self._add_reply(turn)
                marks = [part.cache_control for part in turn.parts]
                marks += [b.get("cache_control") for b in (turn.own or {}).get("content") or ()]
                mark = next(filter(None, marks), mark)
            elif turn.role in _INSTRUCTIONS:
                self._ask(*(ai.SystemPromptPart(_text(part, turn.role)) for part in turn.parts))
            elif content := list(self._user_content(turn.parts)):
                is_plain = len(content) == 1 and isinstance(content[0], str)
                self._ask(ai.UserPromptPart(content[0] if is_plain else content))
        self._mark(mark)

    def add_result(self, result: ToolResult) -> None:
        with self._target.naming(result.index):
            if (name := self._tool_names.get(result.call_id)) is None:
                raise Untranslatable("tool result that answers no call")
            parts = [part for part in result.content if not self._is_refused_blank(part)]
            content: Any = only_text(parts)
            if content is None:
                content = [self._content(part, "tool") for part in parts]
        if not parts and self._api == "anthropic":
            # Anthropic refuses an empty failure, and the empty block that "" would become.
            content = "Error" if result.is_error else []
        outcome: Any = "failed" if result.is_error else "success"
        self._ask(ai.ToolReturnPart(name, content, result.call_id, outcome=outcome))
        for part in (*result.content, result):
            self._mark(part.cache_control)

    def take_user_prompt(self) -> Any:
        """Moves the user's last turn out of the history, so that `new_messages()` has it."""
        if not self.history:
            raise ValueError("pydantic-ai needs a user message, and this prompt has none")
        *earlier, last = self.history[-1].parts or [None]
        if isinstance(self.history[-1], ai.ModelResponse) or (_is_mark(last) and not earlier):
            # The run would return that message as its answer, without calling the model.
            with self._target.naming(self._last_index):
                raise Untranslatable("last message from the assistant")
        parts: list[Any] = [*earlier, last]
        start = len(parts)
        while start and isinstance(parts[start - 1], ai.UserPromptPart):
            start -= 1
        # Such a mark belongs to what came before it.
        while start < len(parts) and _is_mark(parts[start]):
            start += 1
        if not (asked := [part.content for part in parts[start:]]):
            return None
        self.history.pop()
        self._ask(*parts[:start])
        if len(asked) == 1:
            return asked[0]
        return [item for each in asked for item in ([each] if isinstance(each, str) else each)]

    def _add_reply(self, turn: Turn) -> None:
        parts: list[Any] = [*map(_reply_part, turn.parts)]
        if turn.own:
            parts += reasoned_parts(turn.own, self._provider)
        last = self.history[-1] if self.history else None
        if turn.own and isinstance(last, ai.ModelResponse) and last.provider_name:
            last.parts = [*last.parts, *parts]
        else:
            # With a provider's name, the parts' ids are sent, and those need the reasoning.
            is_signed = any(isinstance(part, ai.ThinkingPart) for part in parts)
            provider = self._provider if is_signed else None
            self.history.append(ai.ModelResponse(parts, provider_name=provider))
        for part in parts:
            if isinstance(part, ai.ToolCallPart):
                self._tool_names[part.tool_call_id] = part.tool_name

    def _ask(self, *parts: Any) -> None:
        if self.history and isinstance(last := self.history[-1], ai.ModelRequest):
            assert isinstance(last.parts, list)
            last.parts.extend(parts)
        elif parts:
            self.history.append(ai.ModelRequest(list(parts)))

    def _mark(self, cache_control: Json | None) -> None:
        """Only a user's content can hold a mark. It applies to whatever came before it."""
        if cache_control and self.history and self._api == "anthropic":
            self._ask(ai.UserPromptPart([ai.CachePoint(ttl=_ttl(cache_control))]))

    def _is_refused_blank(self, part: Text | Media) -> bool:
        return self._api == "anthropic" and isinstance(part, Text) and not part.text.strip()

    def _user_content(self, parts: list[Any]) -> Iterator[Any]:
        for part in parts:
            if not self._is_refused_blank(part):
                yield self._content(part, "user")
            if part.cache_control and self._api == "anthropic":
                yield ai.CachePoint(ttl=_ttl(part.cache_control))

    def _content(self, part: Text | Media, role: str) -> Any:
        if isinstance(part, Text):
            return part.text
        detail = {"detail": part.detail} if part.detail else None
        if part.base64 is not None and part.mime_type:
            return ai.BinaryContent(
                b64decode(part.base64),
                media_type=part.mime_type,
                identifier=part.filename,
                vendor_metadata=detail,
            )
        if part.openai_file_id and self._api in ("openai", "openai-responses"):
            kind = "image/*" if part.kind == "image" else PDF
            return ai.UploadedFile(
                part.openai_file_id, "openai", media_type=kind, vendor_metadata=detail
            )
        # pydantic-ai would download any other URL, from inside the app's network.
        if part.url and part.kind == "image" and self._api:
            return ai.ImageUrl(part.url, vendor_metadata=detail)
        if part.url and part.kind == "file" and self._api in ("anthropic", "openai-responses"):
            if any(map(rules_out_pdf, (path_of(part.url), part.filename or ""))):
                raise Untranslatable("file given by URL that is not a PDF")
            return ai.DocumentUrl(part.url, media_type=PDF)
        raise part.refusal(role)


def _is_mark(part: object) -> bool:
    match part:
        case ai.UserPromptPart(content=[ai.CachePoint()]):
            return True
    return False


def _reply_part(part: Any) -> ai.TextPart | ai.ToolCallPart:
    if not isinstance(part, ToolCall):
        return ai.TextPart(_text(part, "assistant"))
    if part.is_custom:
        raise Untranslatable("call of a custom tool, whose input is free text")
    return ai.ToolCallPart(part.name, part.arguments, part.call_id)


def _text(part: Any, role: str) -> str:
    if isinstance(part, Text):
        return part.text
    raise part.refusal(role)


def _ttl(cache_control: Json) -> Any:
    return cache_control.get("ttl", "5m")
