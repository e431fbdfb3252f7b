"""Anthropic's messages."""

import json
from collections import defaultdict
from collections.abc import Sequence, Set
from typing import Any

from wsserver.evaluation.answers import ToolCall, Turn, object_in
from wsserver.evaluation.providers.base import Provider, Reader, Usage, count_at
from wsserver.results import Json


class MessageReader(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[Json] = []
        self._positions: dict[Any, int] = {}
        # By a block's position, and then by the delta's key.
        self._pieces: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._counts: Json = {}

    def read(self, event: Json) -> str:
        match event:
            case {"type": "message_start", "message": dict(message)}:
                self._count(message)
            case {"type": "content_block_start", "content_block": dict(block)}:
                return self._start(event.get("index"), block)
            case {"type": "content_block_delta", "delta": dict(delta)}:
                return self._add(event.get("index"), delta)
            case {"type": "message_delta", "delta": dict(delta)}:
                self.stop = delta.get("stop_reason") or self.stop
                self._count(event)
            # From a server that does not stream.
            case {"type": "message", "content": list(blocks)}:
                self.stop = event.get("stop_reason")
                self._count(event)
                return "".join(self._start(*each) for each in enumerate(blocks))
        return ""

    def _start(self, index: Any, block: Json) -> str:
        self._positions[index] = len(self._blocks)
        self._blocks.append(block)
        self.has_reasoned_apart |= block["type"] == "thinking"
        if block["type"] == "tool_use":
            self.call_characters += len(str(block))
        return str(block.get("text") or "") if block["type"] == "text" else ""

    def _add(self, index: Any, delta: Json) -> str:
        if index not in self._positions and "text" in delta:
            self._start(index, {"type": "text"})
        position = self._positions[index]
        for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
            self._pieces[position][key].append(delta[key] or "")
        self.call_characters += len(delta.get("partial_json") or "")
        if "citation" in delta:
            block = self._blocks[position]
            block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
        return str(delta.get("text") or "") if delta.get("type") == "text_delta" else ""

    def _count(self, holder: Json) -> None:
        """A later count is a total, which a server tool's turns have added to."""
        self._counts |= {key: value for key, value in (holder.get("usage") or {}).items() if value}
        counts = self._counts
        read = count_at(counts, "cache_read_input_tokens")
        written = count_at(counts, "cache_creation_input_tokens")
        self.usage = Usage(
            # It counts what came from its cache, or went into it, apart.
            sum(filter(None, (count_at(counts, "input_tokens"), read, written))) or None,
            count_at(counts, "output_tokens"),
            read,
            written,
            count_at(counts, "cache_creation", "ephemeral_1h_input_tokens"),
            count_at(counts, "server_tool_use", "web_search_requests"),
        )

    def finish(self) -> tuple[list[ToolCall], Json]:
        calls, content = [], []
        for position, block in enumerate(self._blocks):
            added = {key: "".join(pieces) for key, pieces in self._pieces[position].items()}
            if arguments := added.pop("partial_json", "").strip():
                block["input"] = object_in(arguments) or {}
            block |= {key: (block.get(key) or "") + text for key, text in added.items()}
            # A `server_tool_use`, such as a web search, is the provider's own business.
            if block["type"] == "tool_use":
                block["input"] = block.get("input") or {}
                block["id"] = block.get("id") or f"toolu_{position}"
                arguments = arguments or json.dumps(block["input"], ensure_ascii=False)
                calls.append(ToolCall(block["id"], block.get("name") or "", arguments))
            # It refuses blank text, even its own.
            if block["type"] != "text" or (block.get("text") or "").strip():
                content.append(block)
        return calls, {"role": "assistant", "content": content}


class Anthropic(Provider):
    name, client_class, reader = "anthropic", "AsyncAnthropic", MessageReader
    resource = "messages"

    def messages_of(self, earlier: Sequence[Turn]) -> list[Json]:
        messages = []
        for reply, results, said in earlier:
            blocks = [
                {"type": "tool_result", "tool_use_id": call.id, "content": result}
                for call, result in zip(reply.tool_calls, results, strict=True)
            ]
            blocks += [{"type": "text", "text": said}] if said else []
            messages += [reply.message, {"role": "user", "content": blocks}]
        return messages

    def message_of(self, text: str, calls: Sequence[ToolCall]) -> Json:
        content: list[Json] = [{"type": "text", "text": text}] if text.strip() else []
        for call in calls:
            arguments = object_in(call.arguments) or {}
            content.append(
                {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}
            )
        return {"role": "assistant", "content": content}

    def own_keys(self, wanted: Json, length: int, refused: Set[str]) -> Json:
        return {"max_tokens": length}

    def open(self, request: Json) -> Any:
        create = self.client.messages.with_streaming_response.create
        return create(
            model=request["model"], messages=[], max_tokens=1, stream=True, extra_body=request
        )
