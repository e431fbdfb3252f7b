"""The async prompt registry."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from typing import Any, Self, TypeVar, overload

from wsserver.catalog import Catalog
from wsserver.deferred import resolved
from wsserver.errors import SetupError
from wsserver.limits import Budget, Limits
from wsserver.node import Node
from wsserver.prompt.canary import Key, as_key
from wsserver.prompt.functions import Completer, from_function
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import label_in
from wsserver.prompt.values import as_json_arguments

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Registry:
    """The prompts in a folder or a store, kept live, and those of the `prompt` decorator.

    `store` is the path of a SQLite file, or a postgresql:// URL. Either source is followed inside
    `async with registry`, or while a server runs on it.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        store: str | os.PathLike[str] | None = None,
        format: str | None = None,
        limits: Limits | None = None,
    ) -> None:
        self._catalog = Catalog(limits or Limits())
        self._node = Node(self._catalog)
        self._exits = AsyncExitStack()
        self._catalog.use_source(folder, store, format)

    async def __aenter__(self) -> Self:
        await self._exits.enter_async_context(self._node.running())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def get(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, key: Key | None = None
    ) -> Result:
        """Render a prompt. Raises NotFound, InvalidArguments or LimitExceeded."""
        catalog = self._loaded_catalog()
        given, key = as_json_arguments(arguments), as_key(key)
        result: Result = await resolved(
            catalog.render(name, given, Budget(catalog.limits), key=key)
        )
        result.label, result.key = label_in(name), key
        return result

    @overload
    def prompt(self, function: _Function, /) -> _Function: ...

    @overload
    def prompt(
        self,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        tags: Iterable[str] = (),
        config: Mapping[str, Any] | None = None,
        completer: Completer | None = None,
    ) -> Callable[[_Function], _Function]: ...

    def prompt(
        self,
        function: _Function | None = None,
        /,
        *,
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        tags: Iterable[str] = (),
        config: Mapping[str, Any] | None = None,
        completer: Completer | None = None,
    ) -> _Function | Callable[[_Function], _Function]:
        """Serve a function as a prompt, with its parameters as the arguments.

        An async function is cancelled when its call is, or times out. A sync one runs in a
        thread, which cannot be stopped: it runs on, and its result is dropped.
        """

        def register(function: _Function) -> _Function:
            if not callable(function):
                raise TypeError("give the name by keyword, as in @registry.prompt(name=...)")
            self._catalog.add(
                from_function(
                    function,
                    name=name,
                    title=title,
                    description=description,
                    tags=tags,
                    config=config,
                    completer=completer,
                )
            )
            return function

        return register if function is None else register(function)

    async def list(self) -> list[Prompt]:
        """Every prompt, by name."""
        return [*self._loaded_catalog().listed()]

    def _loaded_catalog(self) -> Catalog:
        if self._catalog.source.kind != "python" and not self._catalog.is_open:
            raise SetupError("The registry is not loaded; use 'async with registry'")
        return self._catalog


def node_of(registry: Registry) -> Node:
    """A function, so that the node is not among a Registry's public members."""
    return registry._node


def catalog_of(registry: Registry) -> Catalog:
    return node_of(registry).catalog
