"""The moves that each kind of write asks for."""

from collections.abc import Awaitable, Callable, Sequence

from wsserver.canary import moves as canary
from wsserver.canary.ramp_plans import Portion
from wsserver.db.database import Lane
from wsserver.errors import InvalidArguments, NotFound
from wsserver.prompt.canary import Split
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import LATEST, PRODUCTION
from wsserver.prompt.problems import did_you_mean
from wsserver.proposals.proposals import Proposals
from wsserver.results import Receipt
from wsserver.sources.store import past, queries
from wsserver.sources.store.commit import Check, Commit
from wsserver.sources.store.moves import WriteOptions
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.pushes import PushedFolder
from wsserver.sources.store.store import Store
from wsserver.tasks import paced
from wsserver.writes.discards import note_others_edit
from wsserver.writes.edited_files import FileEdit, move_users
from wsserver.writes.push import push
from wsserver.writes.revert import revert


class Writer:
    """Writes to a store for one author. Each method is one transaction."""

    def __init__(
        self,
        store: Store,
        options: WriteOptions,
        checks: Sequence[Check],
        proposals: Proposals | None = None,
    ) -> None:
        """Only the guard has no `proposals`, as none of its writes is held."""
        self._store = store
        self._options = options
        self._checks = checks
        self._proposals = proposals

    async def push(
        self, folder: PushedFolder, label: str, *, prune: bool, merge: bool = True
    ) -> Receipt:
        return await self._write("push", lambda commit: push(commit, folder, label, prune, merge))

    async def publish(
        self,
        prompt: FilePrompt,
        label: str,
        parents: Sequence[int] | None,
        edit: FileEdit | None = None,
    ) -> Receipt:
        """Make a version, unless one has the same content, and move `label` to it."""

        async def operation(commit: Commit) -> None:
            commit.pushed_to, commit.pushed = label, [prompt.name]
            await commit.load([prompt.name])
            known = await commit.find_and_repair(
                {prompt.name: prompt.digest}, {prompt.name: prompt}
            )
            held = commit.label(prompt.name, label).version
            # If its author names no lineage, the text is meant for whatever the label holds.
            is_meant = (
                not held or parents is None or held.number in (*parents, self._options.based_on)
            )
            if is_meant:
                commit.knowingly_replaced.add((prompt.name, label))
            is_baseless = parents is None and self._options.based_on is None
            if held and is_baseless and label != LATEST and held.digest != prompt.digest:
                await note_others_edit(commit, held, label)
            if label != LATEST or not known:
                builds_on = None if parents is None else {*parents}
                if held and label != LATEST and is_meant and not parents:
                    builds_on = {held.number}
                version = known.get(prompt.name) or commit.create(
                    prompt, is_unpushed=True, parents=builds_on, is_baseless=is_baseless
                )
                commit.move(prompt.name, label, version)
            if edit:
                await move_users(commit, edit, label)

        return await self._write("publish", operation)

    async def publish_files(self, edit: FileEdit, label: str) -> Receipt:
        return await self._write("publish", lambda commit: move_users(commit, edit, label))

    async def promote(self, reference: str, label: str, portion: Portion) -> Receipt:
        async def operation(commit: Commit) -> None:
            version = await queries.resolve(commit.transaction, reference)
            await commit.load([version.name])
            commit.origins[version.name] = reference.partition("@")[2] or PRODUCTION
            if commit.label(version.name, label).version is None:
                commit.knowingly_replaced.add((version.name, label))
            await canary.promote(commit, label, {version.name: version}, portion)

        return await self._write("promote", operation)

    async def promote_all(
        self, origin: str, label: str, portion: Portion, *, prune: bool
    ) -> Receipt:
        """Prompts that `origin` lacks keep their `label`, unless `prune`."""

        async def operation(commit: Commit) -> None:
            transaction, prefixes = commit.transaction, self._options.prefixes
            # With those that have lost it: that too is a change since the labels were tested.
            tested = set(await queries.names_under(transaction, origin, prefixes, or_removed=True))
            names = sorted(tested.union(await queries.names_under(transaction, label, prefixes)))
            await commit.load(names)
            if not any(commit.label(name, origin).version for name in tested):
                known = {label for labels in commit.labels.values() for label in labels} - {origin}
                raise NotFound(
                    f"Unknown label: no prompt has {origin}{did_you_mean(origin, known)}"
                )
            targets = {}
            async for name in paced(names):
                commit.origins[name] = origin
                if (version := commit.label(name, origin).version) or prune:
                    targets[name] = version
                else:
                    commit.keep(name, label)
            await canary.promote(commit, label, targets, portion)

        return await self._write("promote", operation)

    async def rollback(self, name: str, label: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            last = await _load_last_move(commit, name, label)
            current = commit.label(name, label)
            if current.canary:
                await canary.end(commit, [current.canary.split])
                return
            earlier = await queries.earlier_version(commit.transaction, name, current)
            if earlier is None:
                why = f"{name}@{label} has no earlier version"
                if last.is_undoing and last.origin:
                    why = f"version {last.origin} was already {last.as_undoing}, and {why}"
                raise InvalidArguments(f"Cannot roll back: {why}")
            commit.move_back(name, label, *earlier, undoes=last)

        return await self._write("rollback", operation, Lane.ROLLBACKS)

    async def pause(self, name: str, label: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            last = await _load_last_move(commit, name, label)
            step = commit.label(name, label).canary
            if step and step.is_ramping:
                await canary.pause(commit, step)
            elif step and step.split.plan.is_paused:
                commit.warnings.append(f"the ramp of {name}@{label} is already paused")
            else:
                why = f"{name}@{label} is running no ramp"
                if last.step and not step:
                    why += f"; its canary was {last.step.event} {last.credit}"
                raise InvalidArguments(f"Cannot pause: {why}")

        return await self._write("pause", operation, Lane.ROLLBACKS)

    async def end_canary(self, split: Split) -> Receipt:
        """It changes nothing if the canary has a new share, so two nodes can both try."""
        return await self._write(
            "rollback", lambda commit: canary.end(commit, [split]), Lane.ROLLBACKS
        )

    async def revert(self, target: int | str, *, prune: bool) -> Receipt:
        """Undo a revision, or a label's last change. What is undone already is passed over."""
        return await self._write(
            "revert", lambda commit: revert(commit, target, prune=prune), Lane.ROLLBACKS
        )

    async def unlabel(self, name: str, label: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            last = await _load_last_move(commit, name, label)
            if commit.label(name, label).version is None:
                commit.warnings.append(f"{name}@{label} was already removed {last.credit}")
            _remove(commit, name, label)

        return await self._write("unlabel", operation)

    async def archive(self, name: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            for label in sorted(commit.labels[name]):
                _remove(commit, name, label)

        return await self._write("archive", operation)

    async def _write(
        self, action: str, operation: Callable[[Commit], Awaitable[None]], lane: Lane = Lane.WRITES
    ) -> Receipt:
        options, proposals = self._options, self._proposals
        hold = proposals.hold if proposals else None
        receipt = await self._store.write(action, options, operation, self._checks, lane, hold)
        if proposals and "needsApproval" in receipt and "proposal" in receipt:
            return await proposals.outcome(receipt["proposal"])
        return receipt


async def _load_existing(commit: Commit, name: str) -> None:
    await commit.load([name])
    if not commit.labels[name]:
        raise NotFound(f"Unknown prompt: {name}")


async def _load_last_move(commit: Commit, name: str, label: str) -> PastMove:
    await _load_existing(commit, name)
    if (last := commit.label(name, label).last_move) is None:
        known = commit.labels[name].keys() - {LATEST}
        raise NotFound(f"Unknown label: {name}@{label}{did_you_mean(label, known)}")
    return (await past.by_id(commit.transaction, [last]))[last]


def _remove(commit: Commit, name: str, label: str) -> None:
    commit.knowingly_replaced.add((name, label))
    commit.move(name, label, None)
