"""One streamed call to a provider's API, through its own SDK.

A request is given as `extra_body`, so a prompt's `config` can never choose a URL, a header or a
key. Replies are read as plain JSON: other servers' do not fit the SDKs' types.
"""

import os
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
from typing import Any

from wsserver.errors import SetupError
from wsserver.evaluation.answers import ToolCall, Turn
from wsserver.results import Json

# The SDKs need a key, and a local server needs none.
NO_KEY = "not-needed"
CONNECT_SECONDS = 10
LENGTH_KEYS = ("max_tokens", "max_completion_tokens")


@dataclass(slots=True)
class Usage:
    """Named as in genai-prices. What was cached is also part of `input_tokens`."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    web_searches: int | None = None


def count_at(value: Any, *path: str) -> int | None:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) is int and 0 <= value < 2**48 else None


class Reader:
    """Puts one reply together from its events."""

    def __init__(self) -> None:
        # The provider's word. None if the stream broke off.
        self.stop: str | None = None
        self.usage = Usage()
        # The length of its tool calls so far.
        self.call_characters = 0
        # Whether its reasoning came in a field of its own, so that its text is all answer.
        self.has_reasoned_apart = False

    def read(self, event: Json) -> str:
        """Gives the text that the event adds."""
        raise NotImplementedError

    def finish(self) -> tuple[list[ToolCall], Json]:
        """The calls, and the message that the provider expects back before their results."""
        raise NotImplementedError


class Provider:
    name: str
    client_class: str
    resource: str
    reader: type[Reader]

    def __init__(self) -> None:
        """Raises SetupError."""
        try:
            sdk = import_module(self.name)
        except ImportError:
            raise SetupError(
                f"--model needs the package {self.name}; install wsserver with its extra "
                f"'models', as in: pip install '.[models]'"
            ) from None
        # By model, those of our own keys that its server does not take.
        self.refused_keys: dict[str, frozenset[str]] = {}
        prefix = self.name.upper()
        has_key = os.environ.get(f"{prefix}_API_KEY") or os.environ.get(f"{prefix}_AUTH_TOKEN")
        if not (has_key or os.environ.get(f"{prefix}_BASE_URL")):
            raise SetupError(
                f"--model {self.name}:... needs {prefix}_API_KEY, "
                f"or {prefix}_BASE_URL for a server of your own"
            )
        # The caller sets the deadline, and tries again: the SDK's waits would count as latency.
        options = {"max_retries": 0, "timeout": sdk.Timeout(None, connect=CONNECT_SECONDS)}
        if not has_key:
            options["api_key"] = NO_KEY
        try:
            self.client: Any = getattr(sdk, self.client_class)(**options)
        except Exception as error:
            # Its text may hold a key.
            raise SetupError(
                f"The {self.name} SDK refuses its {prefix}_ variables ({type(error).__name__})"
            ) from None

    def messages_of(self, earlier: Sequence[Turn]) -> list[Json]:
        """Those that follow the prompt's."""
        raise NotImplementedError

    def message_of(self, text: str, calls: Sequence[ToolCall]) -> Json:
        """A reply as the provider would have sent it, but for its reasoning."""
        raise NotImplementedError

    def load_ahead(self) -> None:
        """What the libraries load at a first call would count as the model's time."""
        attrgetter(self.resource)(self.client)
        with suppress(ImportError):
            import_module("anyio._backends._asyncio")

    def own_keys(self, wanted: Json, length: int, refused: Set[str]) -> Json:
        """What we add to a request, with none of the keys that the server has refused."""
        raise NotImplementedError

    def open(self, request: Json) -> Any:
        """The SDK's streaming response, to be entered. Leaving it closes the connection."""
        raise NotImplementedError
