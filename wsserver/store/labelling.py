"""The operations that only move labels."""

from wsserver.errors import InvalidArguments, NotFound
from wsserver.registry.names import PRODUCTION, is_label
from wsserver.store import records
from wsserver.store.write import Write


async def promote(write: Write, reference: str, label: str) -> None:
    version = await records.resolve(write.transaction, reference)
    await write.load([version.name])
    if is_label(origin := reference.partition("@")[2] or PRODUCTION):
        await write.check_unmoved([(version.name, origin)])
    write.move(version.name, label, version)


async def promote_all(write: Write, origin: str, label: str) -> None:
    """Prompts that `origin` lacks keep their `label`: a promotion never takes one away."""
    names = await records.names_under(write.transaction, origin)
    if not names:
        raise NotFound(f"Unknown label: no prompt has {origin}")
    await write.load(names)
    await write.check_unmoved((name, origin) for name in names)
    for name in names:
        write.move(name, label, write.label(name, origin).version)


async def rollback(write: Write, name: str, label: str) -> None:
    await _load_one(write, name)
    current = write.label(name, label)
    if current.last_move is None:
        raise NotFound(f"Unknown label: {name}@{label}")
    move_id: int | None = current.last_move
    while move_id is not None:
        query = "SELECT to_version, back FROM wsserver_moves WHERE id = ?"
        [(number, move_id)] = await write.transaction.rows(query, move_id)
        # Past the times when the label was absent: a rollback never takes a prompt away.
        if number is not None and number != (current.version and current.version.number):
            [version] = await records.versions(write.transaction, [(name, number)])
            write.move_back(label, version, move_id)
            return
    raise InvalidArguments(f"Cannot roll back: {name}@{label} has no earlier version")


async def unlabel(write: Write, name: str, label: str) -> None:
    await _load_one(write, name)
    if write.label(name, label).version is None:
        raise NotFound(f"Unknown label: {name}@{label}")
    write.move(name, label, None)


async def archive(write: Write, name: str) -> None:
    await _load_one(write, name)
    for label in sorted(write.labels[name]):
        write.move(name, label, None)


async def _load_one(write: Write, name: str) -> None:
    await write.load([name])
    if not write.labels[name]:
        raise NotFound(f"Unknown prompt: {name}")
