"""A prompt as a listing describes it, and the result of rendering one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, overload

from wsserver.errors import InvalidPrompt
from wsserver.limits import Budget
from wsserver.prompt.arguments import Argument
from wsserver.prompt.files import File
from wsserver.prompt.messages import Message
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.reading import FIRST_READING

if TYPE_CHECKING:
    from wsserver.prompt.cases.model import Suite
    from wsserver.prompt.requests.keywords import AnthropicRequest, ChatRequest, ResponsesRequest


@dataclass(slots=True)
class Result:
    name: str
    description: str | None
    messages: list[Message]
    digest: str
    version: int | None = None
    config: dict[str, Any] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    # The keys that the template printed and the data lacks, as the template writes them.
    missing: tuple[str, ...] = ()
    # The one that was asked for. None if a version was.
    label: str | None = field(default=PRODUCTION, compare=False)
    # The one that was given, for `client.report`. It is left out of anything printed.
    key: str | None = field(default=None, compare=False, repr=False)
    # None if reading `config` changes nothing in it.
    read_settings: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    @property
    def settings(self) -> dict[str, Any]:
        """What `config` asks of a model call, in the same form for every provider."""
        return self.config if self.read_settings is None else self.read_settings

    @property
    def text(self) -> str:
        """The text messages, with a blank line between them."""
        messages = self.messages
        if len(messages) == 1 and type(only := messages[0].content) is str:
            return only
        return "\n\n".join([m.content for m in messages if isinstance(m.content, str)])

    @property
    def trace_attributes(self) -> dict[str, str]:
        """For the span of a model call: which prompt this was. It has no argument's value."""
        attributes = {
            "gen_ai.prompt.name": self.name,
            "gen_ai.prompt.version": None if self.version is None else str(self.version),
            "wsserver.prompt.label": self.label,
            "wsserver.prompt.digest": self.digest,
        }
        return {key: value for key, value in attributes.items() if value is not None}

    @overload
    def request(
        self, target: Literal["openai"], *, model: str | None = None, drop_reasoning: bool = False
    ) -> "ChatRequest": ...

    @overload
    def request(
        self,
        target: Literal["openai-responses"],
        *,
        model: str | None = None,
        drop_reasoning: bool = False,
    ) -> "ResponsesRequest": ...

    @overload
    def request(
        self,
        target: Literal["anthropic"],
        *,
        model: str | None = None,
        drop_reasoning: bool = False,
    ) -> "AnthropicRequest": ...

    @overload
    def request(
        self,
        target: Literal["pydantic-ai"],
        *,
        tools: Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]] | None = None,
        model: object = None,
        drop_reasoning: bool = False,
    ) -> dict[str, Any]: ...

    def request(
        self,
        target: str,
        *,
        tools: Any = None,
        model: object = None,
        drop_reasoning: bool = False,
    ) -> Any:
        """All the keywords of a model call, as in `create(**result.request("openai"))`.

        They are only the call's body: never a header, URL, key or timeout. `model` replaces the
        prompt's, and `tools` are the app's functions, for a framework that runs them. Raises
        ValueError for a setting or a message that the target cannot take.
        """
        from wsserver.prompt.requests import request

        return request(self, target, tools=tools, model=model, drop_reasoning=drop_reasoning)

    # Entries are `Any` since a type checker takes no plain dict for one of an SDK's TypedDicts.
    # The conversions are imported late, so that a program which uses none starts sooner.
    def to_openai(self, *, drop_reasoning: bool = False) -> list[Any]:
        """The `messages` of a chat completion.

        Raises ValueError for what that API cannot take. That includes another API's reasoning,
        unless `drop_reasoning` leaves it out.
        """
        from wsserver.prompt import providers

        return providers.to_openai(self.messages, drop_reasoning)

    def to_openai_responses(self, *, drop_reasoning: bool = False) -> list[Any]:
        """The `input` of OpenAI's Responses API. Raises ValueError as `to_openai` does."""
        from wsserver.prompt import providers

        return providers.to_openai_responses(self.messages, drop_reasoning)

    def to_anthropic(self, *, drop_reasoning: bool = False) -> dict[str, Any]:
        """`messages`, and any `system`. Raises ValueError as `to_openai` does."""
        from wsserver.prompt import providers

        return providers.to_anthropic(self.messages, drop_reasoning)


@dataclass(frozen=True, eq=False, kw_only=True)
class Prompt:
    """What a listing shows."""

    name: str
    digest: str
    title: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()
    version: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FilePrompt(Prompt):
    """A prompt that is made of files, and not a function."""

    source: File
    # The partials and attachments, by path.
    dependencies: Mapping[str, File]
    # The lowest level of the template language that can compile it.
    level: int = 1
    # Of the file format: the one that it was written under.
    reading: int = FIRST_READING
    # Known only once it has been compiled.
    suite: "Suite | None" = None

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DamagedPrompt(FilePrompt):
    """A stored version that does not match its digest. Its files are empty, and never sent."""

    # Names the version and what is wrong, and says how to repair it.
    problem: str

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        raise InvalidPrompt(self.problem)
