"""The moves that each kind of write asks for."""

from collections.abc import Awaitable, Callable, Sequence

from wsserver.canary import moves as canary
from wsserver.canary.moves import Portion
from wsserver.db.database import Lane, unavailable
from wsserver.errors import Forbidden, InvalidArguments, NotFound
from wsserver.prompt.canary import Split
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import LATEST, PRODUCTION, is_label
from wsserver.results import Receipt
from wsserver.sources.store import queries, undoing
from wsserver.sources.store.commit import Commit, Rule, WriteOptions
from wsserver.sources.store.pushes import PushedFolder
from wsserver.sources.store.store import Store
from wsserver.tasks import paced


class Writer:
    """Writes to a store for one author. Each method is one transaction."""

    def __init__(self, store: Store, options: WriteOptions, rules: Sequence[Rule]) -> None:
        self._store = store
        self._options = options
        self._rules = rules

    async def push(self, folder: PushedFolder, label: str, *, prune: bool) -> Receipt:
        """Make `label` serve the folder. With `prune`, other prompts lose the label."""

        async def operation(commit: Commit) -> None:
            served = []
            if prune:
                served = await queries.names_under(
                    commit.transaction, label, self._options.prefixes
                )
            names = sorted({*folder.digests, *served})
            await commit.load(names)
            known = await commit.find_and_repair(folder.digests, folder.new)
            commit.mark_pushed(known.values())
            async for name in paced(names):
                to = known.get(name)
                if to is None and name in folder.digests:
                    if name not in folder.new:
                        raise unavailable("it was restored during this push; push again")
                    to = commit.create(folder.new[name], is_unpushed=False)
                commit.move(name, label, to)

        return await self._write("push", operation)

    async def publish(self, prompt: FilePrompt, label: str, parents: Sequence[int] = ()) -> Receipt:
        """Make a version, unless one has the same content, and move `label` to it."""

        async def operation(commit: Commit) -> None:
            await commit.load([prompt.name])
            known = await commit.find_and_repair(
                {prompt.name: prompt.digest}, {prompt.name: prompt}
            )
            if label != LATEST or not known:
                version = known.get(prompt.name) or commit.create(
                    prompt, is_unpushed=True, parents=set(parents)
                )
                commit.move(prompt.name, label, version)

        return await self._write("publish", operation)

    async def promote(self, reference: str, label: str, portion: Portion) -> Receipt:
        async def operation(commit: Commit) -> None:
            version = await queries.resolve(commit.transaction, reference)
            await commit.load([version.name])
            if is_label(origin := reference.partition("@")[2] or PRODUCTION):
                commit.origins.append((version.name, origin))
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
                raise NotFound(f"Unknown label: no prompt has {origin}")
            commit.promotes_all_of, targets = origin, {}
            async for name in paced(names):
                commit.origins.append((name, origin))
                if (version := commit.label(name, origin).version) or prune:
                    targets[name] = version
                else:
                    commit.keep(name, label)
            await canary.promote(commit, label, targets, portion)

        return await self._write("promote", operation)

    async def rollback(self, name: str, label: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            current = commit.label(name, label)
            if current.last_move is None:
                raise NotFound(f"Unknown label: {name}@{label}")
            if current.canary:
                await canary.end(commit, [current.canary.split])
                return
            if current.step and current.step.event == "ended":
                await canary.check_second_rollback(commit, name, label)
            earlier = await queries.earlier_version(commit.transaction, name, current)
            if earlier is None:
                raise InvalidArguments(f"Cannot roll back: {name}@{label} has no earlier version")
            commit.move_back(name, label, *earlier)

        return await self._write("rollback", operation, Lane.ROLLBACKS)

    async def end_canary(self, split: Split) -> Receipt:
        """It changes nothing if the canary has taken another step, so two nodes can both try."""
        return await self._write(
            "rollback", lambda commit: canary.end(commit, [split]), Lane.ROLLBACKS
        )

    async def revert(self, revision: int, *, prune: bool) -> Receipt:
        """Undo each move of a revision. One that has been undone already is passed over."""

        async def operation(commit: Commit) -> None:
            reversals = await undoing.reversals(commit.transaction, revision)
            if not reversals:
                raise NotFound(f"Unknown revision: {revision}; the newest is {commit.head}")
            if not all(each.name.startswith(self._options.prefixes) for each in reversals):
                raise Forbidden(
                    f"Forbidden: revision {revision} moved prompts outside "
                    f"{', '.join(self._options.prefixes)}, and a revert undoes all of it or nothing"
                )
            await commit.load({each.name for each in reversals})
            keys = [(each.name, each.origin) for each in reversals if each.origin]
            origins = {v.key: v for v in await queries.versions(commit.transaction, keys)}
            moved, running = [], set()
            async for reversal in paced(reversals):
                name, label, origin, to, is_standing, back, event, salt, shipped = reversal
                holds, step = commit.label(name, label).version, commit.label(name, label).canary
                if event == "ended":
                    # Undoing that move would give the candidate to everyone, with no check.
                    raise InvalidArguments(
                        f"Cannot revert revision {revision}, which ended a canary; "
                        f"start it again by promoting {name}@{origin} with --percent"
                    )
                if step and step.split.salt == salt:
                    running.add(step.split)
                elif step and step.candidate == shipped:
                    # What the revision shipped is live again, so it has not been undone.
                    raise canary.in_the_way([(name, label, step)])
                if (holds and holds.number) == origin:
                    continue
                # `latest` follows the newest version, so only its removal can be undone.
                if (label == LATEST and (to or holds)) or not (origin or prune):
                    commit.keep(name, label)
                elif is_standing or label == LATEST:
                    commit.move_back(name, label, origins.get((name, origin or 0)), back)
                else:
                    moved.append((name, label))
            if moved:
                raise await commit.conflict(revision, moved)
            await canary.end(commit, running)

        return await self._write("revert", operation, Lane.ROLLBACKS)

    async def unlabel(self, name: str, label: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            if commit.label(name, label).version is None:
                raise NotFound(f"Unknown label: {name}@{label}")
            commit.move(name, label, None)

        return await self._write("unlabel", operation)

    async def archive(self, name: str) -> Receipt:
        async def operation(commit: Commit) -> None:
            await _load_existing(commit, name)
            for label in sorted(commit.labels[name]):
                commit.move(name, label, None)

        return await self._write("archive", operation)

    async def _write(
        self, action: str, operation: Callable[[Commit], Awaitable[None]], lane: Lane = Lane.WRITES
    ) -> Receipt:
        return await self._store.write(action, self._options, operation, self._rules, lane)


async def _load_existing(commit: Commit, name: str) -> None:
    await commit.load([name])
    if not commit.labels[name]:
        raise NotFound(f"Unknown prompt: {name}")
