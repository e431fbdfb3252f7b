"""What a request is built from. A Result is one, and imports this package for its `request`."""

from collections.abc import Mapping
from typing import Any, Protocol

from wsserver.prompt.messages import Message


class Rendered(Protocol):
    messages: list[Message]

    @property
    def settings(self) -> Mapping[str, Any]: ...

    def to_openai(self, *, drop_reasoning: bool) -> list[Any]: ...

    def to_openai_responses(self, *, drop_reasoning: bool) -> list[Any]: ...

    def to_anthropic(self, *, drop_reasoning: bool) -> dict[str, Any]: ...
