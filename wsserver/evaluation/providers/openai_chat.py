"""OpenAI's chat completions, and the servers that call themselves compatible."""

import json
import secrets
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from wsserver.evaluation.answers import ToolCall, Turn, object_in
from wsserver.evaluation.providers.base import LENGTH_KEYS, Provider, Reader, Usage, count_at
from wsserver.evaluation.providers.failures import failure_in
from wsserver.prompt.requests.openai import length_key
from wsserver.results import Json


@dataclass
class _Call:
    index: Any
    id: str = ""
    name: str = ""
    arguments: str = ""
    # Gemini's `extra_content`, which holds a thought's signature.
    extras: Json = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return self.arguments.rstrip().endswith("}") and object_in(self.arguments) is not None

    def is_followed_by(self, call_id: str, name: str, arguments: str) -> bool:
        """Whether a delta starts another call, though its index does not say so."""
        if not (self.name and (name or call_id)) or (self.arguments and not self.is_whole):
            return False
        if call_id and self.id and call_id != self.id:
            return bool(name) or self.is_whole
        if not (name and self.arguments):
            return False
        is_same = name == self.name and arguments in ("", self.arguments if call_id else "")
        return not is_same and (name != self.name or self.arguments != "{}" or not call_id)

    def add(self, call_id: str, name: str, arguments: str) -> None:
        self.id = self.id or call_id
        # Some servers repeat the name in each delta, and some send it in pieces.
        self.name = name if name.startswith(self.name) else self.name + name
        # Some send "{}" before the arguments, and some send them all again at the end.
        if arguments.startswith("{") and self.arguments in ("{}", arguments) and self.is_whole:
            self.arguments = ""
        self.arguments += arguments


class ChatReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._calls: list[_Call] = []
        self._at_index: dict[Any, _Call] = {}
        self._texts: dict[str, list[str]] = {}
        # Each is in pieces.
        self._reasoning_details: list[list[Json]] = []
        self._has_refused = False

    def read(self, event: Json) -> str:
        text = ""
        choices = event.get("choices") or []
        for choice in choices[:1]:
            if choice.get("error") or choice.get("finish_reason") == "error":
                raise failure_in(choice)
            # `message` is from a server that does not stream.
            delta = choice.get("delta") if "delta" in choice else choice.get("message")
            text = self._read_delta(delta or {})
            # A later "stop" does not take back a "length".
            if (stop := choice.get("finish_reason")) and not (self.stop and stop == "stop"):
                self.stop = str(stop)
        if self._has_refused and self.stop:
            self.stop = "refusal"
        # Groq's and Moonshot's are not where OpenAI's is.
        for holder in (*choices[:1], event.get("x_groq") or {}, event):
            if count_at(holder, "usage", "prompt_tokens"):
                self.usage = _usage(holder["usage"])
        return text

    def _read_delta(self, delta: Json) -> str:
        text = delta.get("content") or delta.get("refusal") or ""
        self._has_refused |= bool(delta.get("refusal"))
        if isinstance(text, list):
            # Mistral's, whose other parts are reasoning.
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        for key, piece in {**delta, "content": text}.items():
            if key in ("content", "reasoning_content", "reasoning") and isinstance(piece, str):
                self._texts.setdefault(key, []).append(piece)
                self.has_reasoned_apart |= key != "content" and bool(piece.strip())
        for detail in delta.get("reasoning_details") or ():
            self._add_reasoning_detail(detail)
        calls = delta.get("tool_calls") or []
        if not calls and delta.get("function_call"):
            calls = [{"function": delta["function_call"]}]
        for call in calls:
            self._add_call(call)
        return str(text)

    def _add_reasoning_detail(self, detail: Json) -> None:
        """OpenRouter's."""
        last = self._reasoning_details[-1][0] if self._reasoning_details else {}
        is_text = detail.get("type") == last.get("type") == "reasoning.text"
        if not (is_text and detail.get("index") == last.get("index")):
            self._reasoning_details.append([])
        self._reasoning_details[-1].append(detail)

    def _add_call(self, delta: Json) -> None:
        function = delta.get("function") or delta.get("custom") or {}
        index, name = delta.get("index"), function.get("name") or ""
        call_id = "" if delta.get("id") in (None, "null") else str(delta["id"])
        arguments = function.get("arguments", function.get("input"))
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        self.call_characters += len(arguments)
        call = self._at_index.get(index)
        if call_id and (call is None or call.id != call_id):
            known = (each for each in self._calls if (each.id, each.index) == (call_id, index))
            call = next(known, call)
        if call is None and not (name or call_id):
            if not arguments:
                return
            is_open = self._calls and not self._calls[-1].is_whole
            call = self._calls[-1] if is_open else None
        if call is None or call.is_followed_by(call_id, name, arguments):
            self._calls.append(call := _Call(index))
        self._at_index[index] = call
        if (name and name != call.name) or not call.arguments:
            self.call_characters += len(name) + len(call_id)
        call.add(call_id, name, arguments)
        if delta.get("extra_content"):
            call.extras["extra_content"] = delta["extra_content"]

    def finish(self) -> tuple[list[ToolCall], Json]:
        calls: dict[str, ToolCall] = {}
        sent_back = []
        for each in self._calls:
            # Mistral takes only ids of nine letters and digits.
            call_id = each.id if each.id and each.id not in calls else secrets.token_hex(5)[:9]
            call = calls[call_id] = ToolCall(call_id, each.name, each.arguments.strip())
            sent_back.append(_sent_back(call) | each.extras)
        message: Json = {key: "".join(pieces) for key, pieces in self._texts.items()}
        message |= {"role": "assistant", "content": message.get("content") or None}
        if self._reasoning_details:
            message["reasoning_details"] = [*map(_joined, self._reasoning_details)]
        return [*calls.values()], message | {"tool_calls": sent_back}


def _sent_back(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": call.arguments or "{}"}
    return {"id": call.id, "type": "function", "function": function}


def _joined(pieces: list[Json]) -> Json:
    """A signature is of the whole text."""
    whole = pieces[0] | {key: value for each in pieces for key, value in each.items() if value}
    if len(pieces) > 1:
        whole["text"] = "".join(each.get("text") or "" for each in pieces)
    return whole


def _usage(usage: Json) -> Usage:
    given, made = count_at(usage, "prompt_tokens") or 0, count_at(usage, "completion_tokens")
    if made is not None:
        # Gemini and xAI count reasoning only in the total, and charge for it as output.
        made = max(made, (count_at(usage, "total_tokens") or 0) - given)
    return Usage(
        given,
        made,
        cache_read_tokens=count_at(usage, "prompt_tokens_details", "cached_tokens")
        or count_at(usage, "prompt_cache_hit_tokens")
        or count_at(usage, "cached_tokens"),
        cache_write_tokens=count_at(usage, "prompt_tokens_details", "cache_write_tokens"),
    )


class OpenAI(Provider):
    name, client_class, reader = "openai", "AsyncOpenAI", ChatReader
    resource = "chat.completions"

    def messages_of(self, earlier: Sequence[Turn]) -> list[Json]:
        messages = []
        for reply, results, said in earlier:
            messages.append(reply.message)
            for call, result in zip(reply.tool_calls, results, strict=True):
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            if said:
                messages.append({"role": "user", "content": said})
        return messages

    def message_of(self, text: str, calls: Sequence[ToolCall]) -> Json:
        message: Json = {"role": "assistant", "content": text or None}
        return message | {"tool_calls": [*map(_sent_back, calls)]} if calls else message

    def own_keys(self, wanted: Json, length: int, refused: Set[str]) -> Json:
        keys = [*(wanted.keys() & LENGTH_KEYS), length_key(wanted["model"]), *LENGTH_KEYS]
        own: Json = dict.fromkeys([key for key in keys if key not in refused][:1], length)
        if wanted["stream_options"] and "stream_options" not in refused:
            own["stream_options"] = {"include_usage": True}
        return own

    def open(self, request: Json) -> Any:
        create = self.client.chat.completions.with_streaming_response.create
        return create(model=request["model"], messages=[], stream=True, extra_body=request)
