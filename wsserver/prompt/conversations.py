"""A chat so far, as an argument: which entries are taken, and the message that each becomes."""

from typing import Any

import orjson

from wsserver.prompt.messages import Content, Message, Resource, ResourceLink, from_block

# The Responses API's items that have no role. Its many tools are known by their endings.
_ITEM_ENDINGS = ("_call", "_call_output")
_ITEM_ROLES = {
    "compaction": "assistant",
    "compaction_trigger": "user",
    "configuration_update": "user",
    "current_time_reminder": "user",
    "item_reference": "assistant",
    "mcp_approval_request": "assistant",
    "mcp_approval_response": "user",
    "mcp_list_tools": "assistant",
    "program": "assistant",
    "program_output": "tool",
    "reasoning": "assistant",
    "reasoning_deadline": "user",
    "tool_search_output": "tool",
}
_TEXT_PARTS = ("text", "input_text", "output_text")
_MESSAGE_FIELDS = frozenset({"role", "content", "original", "cache"})


def to_conversation(value: object) -> list[dict[str, Any]]:
    """With frameworks' messages translated. Raises ValueError if it is not a chat."""
    # Imported late, since most prompts take no conversation.
    from wsserver.prompt.providers.histories import translate

    if isinstance(value, list) and is_conversation(entries := translate(value)):
        return entries
    raise ValueError("it is not a list of messages")


def is_conversation(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_entry, value))


def _is_entry(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    if isinstance(entry.get("role"), str):
        # Of LangChain's messages, only ChatMessage has a role.
        return "additional_kwargs" not in entry
    kind = entry.get("type")
    if not isinstance(kind, str) or "role" in entry:
        return False
    # LangChain's `tool_call` block ends as an item does, and is told by its `args`.
    return kind in _ITEM_ROLES or (kind.endswith(_ITEM_ENDINGS) and "args" not in entry)


def to_message(entry: dict[str, Any]) -> Message:
    """What MCP cannot express (tool calls, several parts) gets a text form, and is kept whole."""
    role, content = entry.get("role"), entry.get("content")
    if role is None:
        return _from_item(entry)
    if len(entry) > 2 and entry.keys() <= _MESSAGE_FIELDS and (message := _fed_back(entry)):
        return message
    single = content if isinstance(content, str) else _single_content(content)
    if single is not None:
        return Message(role, single, entry if len(entry) > 2 else None)
    if isinstance(content, list) and all(map(_is_text_part, content)):
        return Message(role, "\n\n".join([part["text"] for part in content]), entry)
    return Message(role, _text_form(entry), entry)


def _from_item(item: dict[str, Any]) -> Message:
    kind, output = item["type"], item.get("output")
    if kind.endswith("_call_output"):
        return Message("tool", output if isinstance(output, str) else _text_form(item), item)
    return Message(_ITEM_ROLES.get(kind, "assistant"), _text_form(item), item)


def _fed_back(entry: dict[str, Any]) -> Message | None:
    """The Message whose fields these are, from a result in either language."""
    original, cache = entry.get("original"), entry.get("cache", False)
    if not isinstance(cache, bool) or not (original is None or _is_entry(original)):
        return None
    content = entry.get("content")
    single = content if isinstance(content, str) else _single_content(content)
    return None if single is None else Message(entry["role"], single, original, cache)


def _single_content(content: object) -> Content | None:
    if not isinstance(content, dict):
        return None
    match content:
        case {"type": _}:
            return from_block(content)
        case {"uri": str(uri), "data": str(text), "mime_type": str() | None as mime_type}:
            return Resource(uri, text, mime_type)
        case {"uri": str(uri), "name": str(name), "mime_type": str() | None as mime_type}:
            return ResourceLink(uri, name, mime_type)
    return None


def _is_text_part(part: object) -> bool:
    return (
        isinstance(part, dict)
        and part.get("type") in _TEXT_PARTS
        and isinstance(part.get("text"), str)
    )


def _text_form(entry: dict[str, Any]) -> str:
    rest = {key: value for key, value in entry.items() if key != "role" and value is not None}
    return orjson.dumps(rest).decode()
