"""A rendered prompt."""

from dataclasses import dataclass, field
from typing import Any

from wsserver.registry import providers
from wsserver.registry.messages import Message


@dataclass(slots=True)
class Result:
    name: str
    description: str | None
    messages: list[Message]
    digest: str
    version: int | None = None
    config: dict[str, Any] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The text messages, with a blank line between them."""
        return "\n\n".join([m.content for m in self.messages if isinstance(m.content, str)])

    def to_openai(self) -> list[dict[str, Any]]:
        """The `messages` of a chat completion. Raises ValueError for content that API lacks."""
        return providers.to_openai(self.messages)

    def to_anthropic(self) -> dict[str, Any]:
        """`messages`, and any `system`. Raises ValueError for content that API lacks."""
        return providers.to_anthropic(self.messages)
