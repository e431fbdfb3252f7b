"""A server's part in running the ramps. Every server may try a step, and only one write wins."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from time import monotonic

from wsserver.access.checks import needs_approval
from wsserver.access.live import Access
from wsserver.canary import ramp
from wsserver.db.database import Lane
from wsserver.errors import WsserverError
from wsserver.evaluation.gate import Gate, check_tested
from wsserver.evaluation.models import Models
from wsserver.findings import finding
from wsserver.fleet.census import Viewer
from wsserver.node import Node
from wsserver.prompt.canary import RAMP, Split
from wsserver.results import Finding
from wsserver.sources.store.commit import Check, Commit, Findings
from wsserver.sources.store.lasting import fingerprint_of
from wsserver.sources.store.moves import Move, WriteOptions
from wsserver.sources.store.store import Store
from wsserver.writes.checks import checks_for

logger = logging.getLogger("wsserver")

CHECK_SECONDS = 0.5
# After a refusal, since each try holds the lock that all writes take.
RETRY_SECONDS = 3.0


class Ramps:
    def __init__(self, node: Node, access: Access, models: Models) -> None:
        self._node, self._access, self._models = node, access, models
        # By salt.
        self._retry_at: dict[str, float] = {}
        self._problems: dict[str, str] = {}

    async def run(self) -> None:
        while isinstance(store := self._node.catalog.source, Store):
            await asyncio.sleep(CHECK_SECONDS)
            await self.check(store)

    async def check(self, store: Store) -> None:
        """Look once at each ramp. One that cannot be run holds up no other."""
        now, problems = monotonic(), {}
        self._retry_at = {salt: at for salt, at in self._retry_at.items() if at > now}
        for salt, (name, label, split) in self._running().items():
            try:
                if salt not in self._retry_at:
                    await self._tend(store, name, label, split)
            except WsserverError as error:
                problems[salt] = error.message
                if error.message != self._problems.get(salt):
                    logger.warning("The ramp of %s@%s cannot go on. %s", name, label, error.message)
        self._problems = problems

    def _running(self) -> dict[str, tuple[str, str, Split]]:
        """By salt, each with one of its prompts."""
        found: dict[str, tuple[str, str, Split]] = {}
        for label, candidates in self._node.catalog.snapshot.candidates.items():
            for name, (_, split) in candidates.items():
                if split.plan.shares and not split.plan.is_paused and split.salt not in found:
                    found[split.salt] = name, label, split
        return found

    async def _tend(self, store: Store, name: str, label: str, split: Split) -> None:
        async with store.database.reading(Lane.UPKEEP) as transaction:
            outlook = await ramp.outlook_of(transaction, split, None)
        if not outlook or not (outlook.is_due or outlook.wait_to_announce):
            return
        unsaved, refusal = await self._why_unsaved(), outlook.state.refusal
        if outlook.is_due:
            if not unsaved and not (refusal := await self._try_step(store, name, label, split)):
                return
            self._retry_at[split.salt] = monotonic() + RETRY_SECONDS
        state = outlook.state._replace(refusal=ramp.as_kept(refusal))
        waiting = outlook._replace(state=state, need=outlook.need or unsaved)
        if waiting.wait_to_announce or state != outlook.state:
            wait = partial(
                ramp.wait, name=name, label=label, split=split, unsaved=unsaved, refusal=refusal
            )
            await self._write(store, "wait", wait, [])

    async def _why_unsaved(self) -> str | None:
        """After saving this node's own. It names no node, since any team may read it."""
        node = self._node
        await node.guard.try_saving()
        census = await node.fleet.census(Viewer(), None)
        if node.why_unsaved() or node.fleet.problem or census.why_unsaved():
            return "One is silent, or cannot write to the store"
        return None

    async def _try_step(self, store: Store, name: str, label: str, split: Split) -> list[Finding]:
        """Returns what refused it."""
        is_approved, accepted = False, set[str]()

        async def operation(commit: Commit) -> None:
            nonlocal is_approved, accepted
            state = await ramp.step(commit, name, label, split)
            is_approved, accepted = bool(state and state.is_approved), {*commit.accepted_earlier}

        async def check_policy(commit: Commit, moves: list[Move]) -> Findings:
            policy = await self._access.policy_in_force(commit.transaction)
            if policy.requires_tests:
                gate = Gate(policy.protects, self._models.default_for)
                async for each in check_tested(gate, commit, moves):
                    yield each
            if not is_approved and await needs_approval(policy, commit, moves):
                why = "the label now needs approval; pause the ramp, and promote with --ramp again"
                yield finding("forbidden", name, label, why)

        checks = [*checks_for(self._node.fleet, Viewer()), check_policy]
        try:
            await self._write(store, "promote", operation, checks)
        except WsserverError as error:
            if not error.findings:
                raise
            return [each for each in error.data["findings"] if fingerprint_of(each) not in accepted]
        return []

    async def _write(
        self,
        store: Store,
        action: str,
        operation: Callable[[Commit], Awaitable[None]],
        checks: list[Check],
    ) -> None:
        await store.write(action, WriteOptions(author=RAMP), operation, checks, Lane.WRITES)
