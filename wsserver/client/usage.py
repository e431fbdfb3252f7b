"""Takes the tokens and the model from an SDK's reply, and nothing else. It imports no SDK."""

from collections.abc import Mapping
from inspect import isawaitable, ismethod
from typing import Any

from wsserver.errors import InvalidArguments
from wsserver.protocol.spec import MAX_MODEL_LENGTH

# A reply has one of these, even if it has no usage.
_MARKS = ("usage", "totalUsage", "usage_metadata", "response_metadata", "choices", "toolCalls")
# Anthropic's `input_tokens` leaves these out. Every other count of the input has them.
_CACHED = ("cache_read_input_tokens", "cache_creation_input_tokens")
_ABSENT = object()


def usage_of(response: object) -> tuple[dict[str, Any], str | None]:
    """The counts of tokens that it has, by metric, and its model. Raises InvalidArguments."""
    reply = _reply_in(response)
    usage = _first(reply, "totalUsage", "usage", "usage_metadata") or reply
    if ismethod(usage):  # in earlier releases of pydantic-ai
        usage = usage()
    if isawaitable(usage):
        raise _no_reply(response)
    given = _first(usage, "input_tokens")
    if type(given) is int:
        given += sum(_first(usage, name) or 0 for name in _CACHED)
    elif given is None:
        given = _first(usage, "prompt_tokens", "inputTokens")
    made = _first(usage, "output_tokens", "completion_tokens", "outputTokens")
    # pydantic-ai and some gateways give zeros, or a part of the sum, for what they were not told.
    if not (given or made) or _first(usage, "unmeasured_requests"):
        return {}, None
    tokens = {"input_tokens": given, "output_tokens": made}
    return {name: count for name, count in tokens.items() if count is not None}, _model_of(reply)


def _reply_in(response: object) -> object:
    reply, kind = response, _first(response, "type")
    # The last event of a stream holds the whole reply.
    if kind == "message_stop":
        reply = _first(response, "message")
    elif isinstance(kind, str) and kind.startswith("response."):
        reply = _first(response, "response")
    # The streams of pydantic-ai have a usage before they have been read.
    is_unread = hasattr(reply, "__aiter__") or _first(reply, "is_complete") is False
    is_marked = any(_field(reply, mark, _ABSENT) is not _ABSENT for mark in _MARKS)
    if is_unread or not (is_marked or _first(reply, "object") == "response"):
        raise _no_reply(response)
    return reply


def _model_of(reply: object) -> str | None:
    model = _first(reply, "model", "model_name")
    if not isinstance(model, str):
        about = _first(reply, "response_metadata", "response")
        model = _first(about, "model_name", "model", "modelId")
    is_name = isinstance(model, str) and 0 < len(model) <= MAX_MODEL_LENGTH and model.isprintable()
    return model if is_name else None


def _field(holder: object, name: str, default: object = None) -> Any:
    if isinstance(holder, Mapping):
        return holder.get(name, default)
    return getattr(holder, name, default)


def _first(holder: object, *names: str) -> Any:
    for name in names:
        if (value := _field(holder, name)) is not None:
            return value
    return None


def _no_reply(response: object) -> InvalidArguments:
    return InvalidArguments(
        f"A report's response is a model's finished reply, not this {type(response).__name__}. "
        "Await a call first; for a stream, read it and give its final message"
    )
