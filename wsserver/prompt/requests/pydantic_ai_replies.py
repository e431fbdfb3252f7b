"""A reply that holds reasoning, as pydantic-ai's parts, for the API that signed it."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic_ai.messages import ModelResponsePart, TextPart, ThinkingPart, ToolCallPart

from wsserver.prompt.providers.parts import Json, Untranslatable


def is_reasoned(api: str | None, entry: Json) -> bool:
    """OpenAI's reasoning is an item of its own, and the items after it must keep their ids."""
    match api, entry:
        case "anthropic", {"role": "assistant", "content": list(blocks)}:
            return any(_type_of(block) in ("thinking", "redacted_thinking") for block in blocks)
        case "openai-responses", {"id": str(), "type": "message", "content": list(blocks)}:
            return all(_type_of(block) == "output_text" for block in blocks)
        case "openai-responses", {"id": str(), "type": "reasoning" | "function_call"}:
            return True
    return False


def reasoned_parts(entry: Json, provider: str) -> Iterator[ModelResponsePart]:
    signed: Json = {"provider_name": provider}
    kept: Json = {"id": entry["id"], **signed} if "id" in entry else {}
    for block in entry["content"] if "role" in entry else [entry]:
        match block:
            case {"type": "text" | "output_text", "text": str(text)}:
                details = {"phase": entry["phase"]} if entry.get("phase") else None
                if text.strip():
                    yield TextPart(text, provider_details=details, **kept)
            case {"type": "thinking", "thinking": str(text), "signature": str(signature)}:
                yield ThinkingPart(text, signature=signature, **signed)
            case {"type": "redacted_thinking", "data": str(data)}:
                yield ThinkingPart("", id="redacted_thinking", signature=data, **signed)
            case {"type": "tool_use", "id": str(call_id), "name": str(name)}:
                yield ToolCallPart(name, json.dumps(block.get("input", {})), call_id)
            case {"type": "function_call", "call_id": str(call_id), "name": str(name)}:
                yield ToolCallPart(name, block.get("arguments"), call_id, **kept)
            case {"type": "reasoning"} if not block.get("content"):
                for summary in block.get("summary") or [{}]:
                    encrypted = block.get("encrypted_content")
                    yield ThinkingPart(summary.get("text", ""), signature=encrypted, **kept)
            case _:
                raise Untranslatable(f"'{_type_of(block)}' part like this one")


def _type_of(block: Any) -> object:
    return block.get("type") if isinstance(block, dict) else None
