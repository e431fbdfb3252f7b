"""The client's methods that change a store, and the pull that brings a label back to a folder.

`push` and `pull` bring the code for folders with them, so they are imported where they are used.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

from wsserver import results
from wsserver.client.canary_options import canary_params
from wsserver.client.connection import Connection
from wsserver.errors import InvalidArguments
from wsserver.prompt.canary import Key
from wsserver.prompt.names import PRODUCTION
from wsserver.protocol import spec
from wsserver.results import Json

_Result = TypeVar("_Result")


class Writes:
    """`accept` has the codes of the findings to go ahead with; `overwrite`, `allow_breaking` and
    `skip_tests` are other names for some. A write whose reply is lost is made at most once.
    One that is held for a second approver raises ApprovalRequired.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def push(
        self,
        folder: str | os.PathLike[str],
        *,
        label: str = PRODUCTION,
        format: str | None = None,
        prefixes: Iterable[str] | None = None,
        prune: bool = False,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        skip_tests: bool = False,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> results.PushReceipt:
        """As a large folder is read, `on_progress` is told how many files are done, of how many."""
        from wsserver.client.push import push

        common = _common(
            message, accept, revision, plan, dry_run, overwrite, allow_breaking, skip_tests
        )
        params = cast(spec.PushParams, {**common, "label": label, "prune": prune})
        if prefixes is not None:
            params["prefixes"] = as_list(prefixes)
        on_progress = on_progress or (lambda done, total: None)
        return await push(self._connection, Path(folder), format, params, on_progress)

    async def pull(
        self,
        folder: str | os.PathLike[str],
        *,
        label: str = PRODUCTION,
        format: str | None = None,
        prefixes: Iterable[str] | None = None,
        merged: Iterable[str] = (),
        accept: Iterable[str] = (),
        overwrite: bool = False,
    ) -> results.PullReport:
        """Accepting `discards` replaces what both sides changed; `overwrite`, every local edit."""
        from wsserver.client.pull import pull

        replaced: set[results.ChangedSide] = {"server"}
        if not set(accepted := as_list(accept)) <= {"discards"}:
            raise InvalidArguments("A pull can accept only discards")
        if accepted or overwrite:
            replaced |= {"both", "local"} if overwrite else {"both"}
        params: spec.PullParams = {"label": label}
        if prefixes is not None:
            params["prefixes"] = as_list(prefixes)
        return await pull(self._connection, Path(folder), format, params, replaced, as_list(merged))

    async def publish(
        self,
        name: str,
        text: str,
        *,
        label: str = PRODUCTION,
        base: str | None = None,
        based_on: int | None = None,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        skip_tests: bool = False,
    ) -> results.Receipt:
        common = _common(
            message, accept, revision, plan, dry_run, overwrite, allow_breaking, skip_tests
        )
        return await self._call(
            spec.PUBLISH, name=name, text=text, label=label, base=base, basedOn=based_on, **common
        )

    async def promote(
        self,
        name: str,
        label: str,
        *,
        percent: float | None = None,
        ramp: Iterable[float] | None = None,
        hold: float | str | None = None,
        limits: Iterable[str] | None = None,
        keys: Iterable[Key] | None = None,
        guard: bool = True,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        skip_tests: bool = False,
    ) -> results.Receipt:
        common = _common(
            message, accept, revision, plan, dry_run, overwrite, allow_breaking, skip_tests
        )
        canary = canary_params(percent, guard, ramp, hold, limits, keys)
        return await self._call(spec.PROMOTE, name=name, label=label, **canary, **common)

    async def promote_all(
        self,
        origin: str,
        label: str,
        *,
        percent: float | None = None,
        ramp: Iterable[float] | None = None,
        hold: float | str | None = None,
        limits: Iterable[str] | None = None,
        keys: Iterable[Key] | None = None,
        guard: bool = True,
        prune: bool = False,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        skip_tests: bool = False,
    ) -> results.Receipt:
        common = _common(
            message, accept, revision, plan, dry_run, overwrite, allow_breaking, skip_tests
        )
        own = {"from": origin, "label": label, "prune": prune}
        canary = canary_params(percent, guard, ramp, hold, limits, keys)
        return await self._call(spec.PROMOTE, **own, **canary, **common)

    async def pause(
        self,
        name: str,
        *,
        label: str = PRODUCTION,
        message: str | None = None,
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
    ) -> results.Receipt:
        """Keep a ramp at its present share, until it is promoted with `ramp` again."""
        common = _common(message, (), revision, plan, dry_run, overwrite=False)
        return await self._call(spec.PAUSE, name=name, label=label, **common)

    async def revert(
        self,
        revision: int | None = None,
        *,
        label: str | None = None,
        prune: bool = False,
        message: str | None = None,
        accept: Iterable[str] = (),
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        skip_tests: bool = False,
    ) -> results.Receipt:
        """Undo a revision, or else the last change to `label`, by default `production`.

        Doing so twice changes nothing more.
        """
        common = _common(
            message, accept, None, plan, dry_run, overwrite, allow_breaking, skip_tests
        )
        return await self._call(spec.REVERT, target=revision, label=label, prune=prune, **common)

    async def rollback(
        self,
        name: str,
        *,
        label: str = PRODUCTION,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        skip_tests: bool = False,
    ) -> results.Receipt:
        common = _common(
            message, accept, revision, plan, dry_run, overwrite, allow_breaking, skip_tests
        )
        return await self._call(spec.ROLLBACK, name=name, label=label, **common)

    async def unlabel(
        self,
        name: str,
        label: str,
        *,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
    ) -> results.Receipt:
        common = _common(message, accept, revision, plan, dry_run, overwrite)
        return await self._call(spec.UNLABEL, name=name, label=label, **common)

    async def archive(
        self,
        name: str,
        *,
        message: str | None = None,
        accept: Iterable[str] = (),
        revision: int | None = None,
        plan: str | None = None,
        dry_run: bool = False,
        overwrite: bool = False,
    ) -> results.Receipt:
        common = _common(message, accept, revision, plan, dry_run, overwrite)
        return await self._call(spec.ARCHIVE, name=name, **common)

    async def proposals(self, *, closed: bool = False) -> list[results.Proposal]:
        """The open ones, the newest first. With `closed`, all the others too."""
        asked = spec.ProposalsParams(all=closed)
        return (await self._connection.call_paged(spec.PROPOSALS, asked, "proposals"))["proposals"]

    async def proposal(self, number: int) -> results.Proposal:
        """With all its moves and their diffs, its findings, and the verdicts on both sides."""
        found = await self._call(spec.PROPOSAL, id=number)
        cursor = found.pop("nextCursor", None)
        while cursor:
            page = await self._call(spec.PROPOSAL, id=number, cursor=cursor)
            found["changes"] += page["changes"]
            found["suites"] += page["suites"]
            cursor = page.get("nextCursor")
        return found

    async def approve(
        self,
        number: int,
        *,
        message: str | None = None,
        plan: str | None = None,
        dry_run: bool = False,
    ) -> results.Receipt:
        """Raises Conflict if it is stale, or was already approved or rejected."""
        return await self._call(spec.APPROVE, id=number, message=message, plan=plan, dryRun=dry_run)

    async def reject(self, number: int, message: str) -> results.Proposal:
        return await self._call(spec.REJECT, id=number, message=message)

    async def _call(self, method: spec.Method[Any, _Result], /, **params: object) -> _Result:
        assert params.keys() <= method.params.__annotations__.keys(), method.name
        return await self._connection.call(method, params)


def as_list(texts: Iterable[str]) -> list[str]:
    """One text is taken for a list of one, and not for a list of its letters."""
    return [texts] if isinstance(texts, str) else [*texts]


def _common(
    message: str | None,
    accept: Iterable[str],
    revision: int | None,
    plan: str | None,
    dry_run: bool,
    overwrite: bool,
    allow_breaking: bool = False,
    skip_tests: bool = False,
) -> Json:
    given = {
        "message": message,
        "accept": as_list(accept),
        "revision": revision,
        "plan": plan,
        "dryRun": dry_run,
        "overwrite": overwrite,
        "allowBreaking": allow_breaking,
        "skipTests": skip_tests,
    }
    return {key: value for key, value in given.items() if value is not None}
