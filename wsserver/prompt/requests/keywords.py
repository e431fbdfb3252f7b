"""The types of requests. Each lacks `stream`, so a type checker knows which reply an SDK gives.

Entries are `Any` since a type checker takes no plain dict for one of an SDK's TypedDicts.
"""

from typing import Any, Required, TypedDict


class _Request(TypedDict, total=False):
    model: Required[str]
    tools: list[Any]
    tool_choice: Any
    extra_body: dict[str, Any]


class ChatRequest(_Request, total=False):
    messages: Required[list[Any]]
    max_completion_tokens: int
    max_tokens: int
    temperature: float
    top_p: float
    stop: list[str]
    response_format: Any


class ResponsesRequest(_Request, total=False):
    input: Required[list[Any]]
    max_output_tokens: int
    temperature: float
    top_p: float
    text: Any


class AnthropicRequest(_Request, total=False):
    messages: Required[list[Any]]
    max_tokens: Required[int]
    system: str | list[Any]
    stop_sequences: list[str]
    output_config: Any
