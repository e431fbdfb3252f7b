"""The registry as programs use it."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, TypeVar, overload

from wsserver.errors import SetupError
from wsserver.folder.watched import WatchedFolder
from wsserver.limits import Limits
from wsserver.registry.arguments import as_if_sent
from wsserver.registry.budget import Budget
from wsserver.registry.catalog import Catalog
from wsserver.registry.functions import Completer, from_function
from wsserver.registry.prompt import Prompt
from wsserver.registry.result import Result
from wsserver.store.store import Store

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
        self._catalog = Catalog(limits or Limits(), None)
        self._exits = AsyncExitStack()
        self._format = format
        self._use(folder, store)

    async def __aenter__(self) -> Self:
        await self._exits.enter_async_context(self._catalog.open())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    async def get(self, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
        """Render a prompt. Raises NotFound, InvalidArguments or LimitExceeded."""
        catalog = self._loaded_catalog()
        outcome = catalog.render(name, as_if_sent(arguments or {}), Budget(catalog.limits))
        return outcome if isinstance(outcome, Result) else await outcome()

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

    def _use(
        self, folder: str | os.PathLike[str] | None, store: str | os.PathLike[str] | None
    ) -> None:
        if folder is not None and store is not None:
            raise SetupError(
                "A server has a folder or a store, not both; 'wsserver push' puts one in the other"
            )
        if store is not None and self._format:
            raise SetupError("--format is for a folder; a store holds only our own format")
        self._folder = None if folder is None else Path(folder)
        self._store = store
        if store is not None:
            self._catalog.source = Store(os.fspath(store))
        elif self._folder is not None:
            self._catalog.source = WatchedFolder(self._folder, self._catalog.limits, self._format)

    def _loaded_catalog(self) -> Catalog:
        if self._catalog.source and not self._catalog.is_open:
            raise SetupError("The registry is not loaded; use 'async with registry'")
        return self._catalog
