"""The operations that make versions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from wsserver.errors import Conflict
from wsserver.registry.names import LATEST
from wsserver.registry.problems import summary
from wsserver.registry.prompt import SourcedPrompt
from wsserver.store import records
from wsserver.store.records import Label, Version
from wsserver.store.write import Write


@dataclass(frozen=True, kw_only=True)
class Push:
    label: str
    # Of every prompt, by name.
    digests: Mapping[str, str]
    # Those whose content the store did not have.
    new: Mapping[str, SourcedPrompt]
    prune: bool = False
    overwrite: bool = False
    # The digests of published edits that the folder was pulled with, and so builds on.
    pulled: Collection[str] = ()


async def publish(write: Write, prompt: SourcedPrompt, label: str) -> None:
    await write.load([prompt.name])
    known = await records.with_digests(write.transaction, [(prompt.name, prompt.digest)])
    if label != LATEST or not known:
        version = known.get(prompt.name) or write.create(prompt, is_unpushed=True)
        write.move(prompt.name, label, version)


async def push(write: Write, folder: Push) -> None:
    transaction, label = write.transaction, folder.label
    served = await records.names_under(transaction, label) if folder.prune else []
    names = sorted({*folder.digests, *served})
    await write.load(names)
    known = await records.with_digests(transaction, folder.digests.items())
    undone = []
    for name in names:
        to = known.get(name)
        if to is None and name in folder.digests:
            to = write.create(folder.new[name], is_unpushed=False)
        write.move(name, label, to)
        if not folder.overwrite and (
            what := await _undoes(write, write.label(name, label), to, folder)
        ):
            undone.append(f"{name}@{label} {what}")
    if undone:
        raise Conflict(
            f"This push would undo other work: {summary(undone)}. "
            f"Pull first to keep it, or pass --overwrite"
        )
    if not write.intent.dry_run:
        await transaction.for_each(
            "UPDATE wsserver_versions SET is_unpushed = 0 WHERE name = ? AND version = ?",
            [(each.name, each.number) for each in known.values() if each.is_unpushed],
        )


async def _undoes(write: Write, label: Label, to: Version | None, folder: Push) -> str | None:
    current = label.version
    if current is None or (to and to.number == current.number):
        return None
    if to and label.rejected:
        kept, pushed = _files(current), _files(to)
        keys = [(current.name, number) for number in label.rejected]
        for rejected in await records.versions(write.transaction, keys):
            # A file that the rollback reverted has come back as it was. A fix would differ.
            if any(
                digest == pushed.get(path) and kept.get(path, digest) != digest
                for path, digest in _files(rejected).items()
            ):
                return f"was rolled back from version {rejected.number}"
    if current.is_unpushed and current.digest not in folder.pulled:
        return f"was edited in the playground or imported, as version {current.number}"
    return None


def _files(version: Version) -> dict[str, str]:
    return {"": version.entry["source"], **version.entry["files"]}
