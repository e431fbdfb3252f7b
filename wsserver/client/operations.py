"""The store's operations, as a client offers them. Each returns the wire method's result."""

import os
from pathlib import Path

from wsserver.client import folders
from wsserver.client.link import Link
from wsserver.protocol.jsonrpc import Json
from wsserver.registry.names import PRODUCTION
from wsserver.registry.packing import present

# An upload is no read, but it is as safe to send twice.
_REPEATABLE = {"status", "history", "diff", "source", "pull", "missing", "upload"}


class Operations:
    """A write is sent once. If it raises Unavailable, the history says whether it was made."""

    _link: Link

    async def status(self) -> Json:
        return await self._ask("status", {})

    async def history(
        self, name: str | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> Json:
        return await self._ask("history", present(name=name, limit=limit, cursor=cursor))

    async def diff(self, before: str, after: str) -> Json:
        return await self._ask("diff", {"from": before, "to": after})

    async def source(self, name: str) -> Json:
        return await self._ask("source", {"name": name})

    async def push(
        self,
        folder: str | os.PathLike[str],
        *,
        label: str = PRODUCTION,
        message: str | None = None,
        format: str | None = None,
        prune: bool = False,
        overwrite: bool = False,
        allow_breaking: bool = False,
        dry_run: bool = False,
    ) -> Json:
        options = _write(label, message, None, allow_breaking, dry_run)
        options |= {"prune": prune, "overwrite": overwrite}
        return await folders.push_folder(self._ask, Path(folder), format, options)

    async def pull(
        self, folder: str | os.PathLike[str], *, label: str = PRODUCTION, overwrite: bool = False
    ) -> Json:
        return await folders.pull_folder(self._ask, Path(folder), label, overwrite)

    async def publish(
        self,
        name: str,
        text: str,
        *,
        label: str = PRODUCTION,
        base: str | None = None,
        message: str | None = None,
        revision: int | None = None,
        allow_breaking: bool = False,
        dry_run: bool = False,
    ) -> Json:
        options = _write(label, message, revision, allow_breaking, dry_run)
        return await self._ask("publish", present(name=name, text=text, base=base) | options)

    async def promote(
        self,
        name: str,
        label: str,
        *,
        message: str | None = None,
        revision: int | None = None,
        allow_breaking: bool = False,
        dry_run: bool = False,
    ) -> Json:
        options = _write(label, message, revision, allow_breaking, dry_run)
        return await self._ask("promote", {"name": name, **options})

    async def promote_all(
        self,
        origin: str,
        label: str,
        *,
        message: str | None = None,
        revision: int | None = None,
        allow_breaking: bool = False,
        dry_run: bool = False,
    ) -> Json:
        options = _write(label, message, revision, allow_breaking, dry_run)
        return await self._ask("promote", {"from": origin, **options})

    async def rollback(
        self,
        name: str,
        *,
        label: str = PRODUCTION,
        message: str | None = None,
        revision: int | None = None,
        dry_run: bool = False,
    ) -> Json:
        options = _write(label, message, revision, None, dry_run)
        return await self._ask("rollback", {"name": name, **options})

    async def unlabel(
        self, name: str, label: str, *, message: str | None = None, revision: int | None = None
    ) -> Json:
        return await self._ask("unlabel", {"name": name, **_write(label, message, revision)})

    async def archive(
        self, name: str, *, message: str | None = None, revision: int | None = None
    ) -> Json:
        return await self._ask("archive", {"name": name, **_write(None, message, revision)})

    async def _ask(self, operation: str, params: Json) -> Json:
        method = f"wsserver/{operation}"
        return await self._link.call(method, params, is_read=operation in _REPEATABLE)


def _write(
    label: str | None,
    message: str | None,
    revision: int | None,
    allow_breaking: bool | None = None,
    dry_run: bool | None = None,
) -> Json:
    return present(
        label=label,
        message=message,
        revision=revision,
        allowBreaking=allow_breaking,
        dryRun=dry_run,
    )
