"""Prompts that are Python functions."""

import asyncio
import copy
import hashlib
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from threading import BoundedSemaphore, Thread
from typing import TYPE_CHECKING, Any

import orjson

from wsserver.errors import InvalidArguments, LimitExceeded, NotFound, TimedOut, WsserverError
from wsserver.limits import Budget, Limits, describe_limit
from wsserver.prompt.arguments import bind
from wsserver.prompt.conversations import is_conversation, to_message
from wsserver.prompt.messages import Content, Message, size_of
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import check_name
from wsserver.prompt.values import as_json_data

if TYPE_CHECKING:
    from wsserver.prompt.signatures import Signature

# Takes the argument's name, what has been typed of it, and the other arguments so far.
Completer = Callable[[str, str, dict[str, str]], Iterable[str] | Awaitable[Iterable[str]]]

MAX_THREADS = 256

_threads = BoundedSemaphore(MAX_THREADS)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FunctionPrompt(Prompt):
    function: Callable[..., Any]
    signature: "Signature"
    completer: Completer | None
    config: dict[str, Any]
    # None if they equal the config.
    settings: dict[str, Any] | None = None

    def render(
        self, given: Mapping[str, Any], budget: Budget
    ) -> Callable[[], Coroutine[Any, Any, Result]]:
        # Outside the coroutine, so that a bad call is refused without a task.
        values, ignored = bind(self.signature.arguments_for(given), given, budget)
        positional, keywords = self.signature.call_for(values)
        extras = {name: given[name] for name in self.signature.extras_among(ignored)}
        ignored = tuple(name for name in ignored if name not in extras)
        return partial(self._render, positional, keywords | extras, ignored, budget)

    async def _render(
        self,
        positional: list[Any],
        keywords: dict[str, Any],
        ignored: tuple[str, ...],
        budget: Budget,
    ) -> Result:
        returned = await self._call(budget.limits, self.function, *positional, **keywords)
        messages = _messages(returned)
        budget.spend_bytes(sum(size_of(message.content) for message in messages))
        config = copy.deepcopy(self.config)
        result = Result(self.name, self.description, messages, self.digest, None, config, ignored)
        if self.settings is not None:
            result.read_settings = copy.deepcopy(self.settings)
        return result

    async def complete(
        self,
        completer: Completer,
        argument: str,
        typed: str,
        others: dict[str, str],
        limits: Limits,
    ) -> list[str]:
        values = await self._call(limits, completer, argument, typed, others)
        return [str(value) for value in values]

    async def _call(
        self, limits: Limits, function: Callable[..., Any], /, *args: Any, **keywords: Any
    ) -> Any:
        timeout = asyncio.timeout(limits.call_seconds)
        try:
            async with timeout:
                if inspect.iscoroutinefunction(function):
                    return await function(*args, **keywords)
                if inspect.isasyncgenfunction(function):
                    return [item async for item in function(*args, **keywords)]
                outcome = await _in_thread(function, args, keywords)
                if inspect.isasyncgen(outcome):
                    return [item async for item in outcome]
                return await outcome if inspect.isawaitable(outcome) else outcome
        except (InvalidArguments, NotFound, LimitExceeded):
            raise
        except (WsserverError, SystemExit) as error:
            # Wrapped, since the first would reach the caller and the second would stop the loop.
            raise RuntimeError(f"prompt {self.name} failed") from error
        except TimeoutError:
            if not timeout.expired():
                raise
            raise TimedOut(
                f"Prompt {self.name} timed out: {describe_limit(limits, 'call_seconds')}"
            ) from None


def _in_thread(
    function: Callable[..., Any], args: tuple[Any, ...], keywords: dict[str, Any]
) -> Awaitable[Any]:
    """A daemon thread, not a pool's: a function that never returns must not block the exit."""
    if not _threads.acquire(blocking=False):
        raise LimitExceeded(f"Too many synchronous prompts are running: the limit is {MAX_THREADS}")
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            value = function(*args, **keywords)
            outcome.set_result(list(value) if isinstance(value, Iterator) else value)
        except BaseException as error:
            # An asyncio future refuses to carry StopIteration, and would never finish.
            refused = isinstance(error, StopIteration)
            outcome.set_exception(RuntimeError(repr(error)) if refused else error)
        finally:
            _threads.release()

    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(outcome)


def _messages(returned: Any) -> list[Message]:
    messages = []
    for item in returned if isinstance(returned, list | tuple) else [returned]:
        if isinstance(item, Content):
            item = Message("user", item)
        elif not isinstance(item, Message):
            # It may be an SDK's object, or hold some.
            with suppress(TypeError):
                if is_conversation([entry := as_json_data(item)]):
                    item = to_message(entry)
        if not (isinstance(item, Message) and isinstance(item.content, Content)):
            raise TypeError(
                f"a prompt returns text, content, a Message or a list of them, "
                f"not {type(item).__name__}"
            )
        messages.append(item)
    return messages


def from_function(
    function: Callable[..., Any],
    *,
    name: str | None,
    title: str | None,
    description: str | None,
    tags: Iterable[str],
    config: Mapping[str, Any] | None,
    completer: Completer | None,
) -> FunctionPrompt:
    # Imported late, so that only a program with a Python prompt loads pydantic.
    from wsserver.prompt.settings.reader import read_config
    from wsserver.prompt.signatures import Signature, written_function

    written, signature = written_function(function), Signature(function)
    name = name or written.__name__
    if name == "<lambda>":
        raise ValueError("a lambda has no name, so give the prompt one with name=")
    check_name(name)
    arguments = signature.arguments
    # An instance's docstring is that of its `__call__`, or else of its class.
    is_instance = written is type(function)
    docstring = (is_instance and written.__call__.__doc__) or inspect.getdoc(written) or ""
    description = description or inspect.cleandoc(docstring).partition("\n\n")[0] or None
    data = as_json_data(dict(config or {}))
    settings, _ = read_config(data)
    return FunctionPrompt(
        name=name,
        digest=hashlib.sha256(orjson.dumps([name, title, description, arguments])).hexdigest(),
        title=title,
        description=description,
        tags=tuple(map(str, tags)),
        arguments=arguments,
        function=function,
        signature=signature,
        completer=completer,
        config=data,
        settings=None if settings == data else settings,
    )
