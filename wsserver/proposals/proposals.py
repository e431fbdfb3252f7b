"""What one caller can do with a store's proposals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from wsserver import results
from wsserver.access.checks import needs_approval
from wsserver.access.identity import Identity
from wsserver.access.live import Access
from wsserver.db.database import Lane, Transaction
from wsserver.errors import ApprovalRequired, Conflict, Forbidden, Unavailable, in_doubt
from wsserver.findings import ACCEPTABLE
from wsserver.prompt.packing import without_none
from wsserver.proposals import holding, plan, table
from wsserver.proposals.people import why_not_approver, why_not_rejecter
from wsserver.proposals.table import Proposal
from wsserver.sources.base import PullRecord
from wsserver.sources.store import queries
from wsserver.sources.store.commit import Check, Commit
from wsserver.sources.store.moves import WriteOptions
from wsserver.sources.store.store import Store

PAGE = 50
MOVES_PER_PAGE = 20


@dataclass(frozen=True)
class Proposals:
    store: Store
    access: Access
    caller: Identity
    # Those of every write. An approval must pass them again.
    checks: Sequence[Check]

    async def hold(self, commit: Commit) -> bool:
        """Whether a write needs approval. Unless it is a dry run, it is then a proposal."""
        policy, _ = await self.access.in_force(commit.transaction, self.caller)
        is_held = await needs_approval(policy, commit, commit.logged)
        if commit.pushed_to and not commit.options.dry_run:
            await holding.withdraw_taken_back(commit)
        if is_held and not commit.options.dry_run:
            await holding.propose(commit)
        if not commit.options.dry_run:
            commit.after_saving.append(partial(table.forget_keys, commit.transaction))
        return is_held

    async def outcome(self, number: int) -> results.Receipt:
        """The answer to a write that was held. One that is sent again can find it approved."""
        try:
            async with self.store.reading() as transaction:
                proposal = await table.find(transaction, number, self.caller.prefixes)
                shown = await self._summary(transaction, proposal, proposal.move_count)
                await self._add_details(transaction, shown)
        except Unavailable as error:
            raise in_doubt(error) from None
        if proposal.state == "approved":
            changes, revision = shown["changes"], shown["decision"]["revision"]
            return {"revision": revision, "changes": changes, "proposal": number, "replayed": True}
        _check_open(shown)
        raise ApprovalRequired(
            f"Approval required: this write is now proposal {number}. "
            f"It takes effect when a second person approves it",
            data={"proposal": shown},
        )

    async def page(self, before: int, *, only_open: bool) -> results.Proposals:
        async with self.store.reading() as transaction:
            prefixes = self.caller.prefixes
            found = await table.newest(transaction, before, PAGE + 1, prefixes, only_open=only_open)
            shown = [await self._summary(transaction, each) for each in found[:PAGE]]
        page: results.Proposals = {"proposals": shown}
        if len(found) > PAGE:
            page["nextCursor"] = str(shown[-1]["id"])
        return page

    async def one(self, number: int, start: int) -> results.Proposal:
        """With a page of its moves. For the first page, the checks are run again."""
        async with self.store.reading() as transaction:
            proposal = await table.find(transaction, number, self.caller.prefixes)
            shown = await self._summary(transaction, proposal, start=start)
            if start == 0:
                await self._add_details(transaction, shown)
            if start == 0 and shown["state"] == "open":
                options = WriteOptions(author=proposal.author, dry_run=True)
                head, _ = await queries.head(transaction)
                commit = Commit(transaction, proposal.action, options, head)
                if reason := await plan.replay(commit, proposal, self.checks):
                    _close(shown, "stale", reason)
                else:
                    shown["findings"] = commit.findings
                await commit.release()
        if start + MOVES_PER_PAGE < proposal.move_count:
            shown["nextCursor"] = str(start + MOVES_PER_PAGE)
        return shown

    async def approve(self, number: int, options: WriteOptions) -> results.Receipt:
        """`options` are the approver's."""

        async def operation(commit: Commit) -> None:
            transaction = commit.transaction
            _, approver = await self.access.in_force(transaction, self.caller)
            proposal = await table.find(transaction, number, approver.prefixes)
            shown = await self._summary(transaction, proposal)
            _check_open(shown)
            if reason := why_not_approver(proposal, approver):
                raise Forbidden(f"Forbidden: {reason}", data={"proposal": shown})
            if options.plan not in (None, proposal.plan):
                raise Conflict(f"Conflict: proposal {number} is not the plan that was given")
            details = await table.details_of(transaction, number)
            commit.action, commit.target = proposal.action, details["target"]
            commit.proposal, commit.approver = number, (approver.name, approver.id)
            commit.options = replace(
                options,
                author=proposal.author,
                author_id=proposal.author_id,
                message=proposal.message,
                accept=ACCEPTABLE,
                folder=PullRecord(*details["folder"])._replace(place=details["place"]),
            )
            if reason := await plan.replay(commit, proposal, self.checks):
                _close(shown, "stale", reason)
                _check_open(shown)
            _decide(commit, proposal, "approved", "approval", options)

        return await self.store.write("approve", options, operation, (), Lane.WRITES)

    async def reject(self, number: int, options: WriteOptions) -> results.Proposal:
        """To do so twice is no error, so that a lost reply is none."""

        async def operation(commit: Commit) -> None:
            _, caller = await self.access.in_force(commit.transaction, self.caller)
            proposal = await table.find(commit.transaction, number, caller.prefixes)
            if reason := why_not_rejecter(proposal, caller):
                raise Forbidden(f"Forbidden: {reason}")
            if proposal.decided_by is None:
                commit.proposal, commit.makes_revision = number, True
                _decide(commit, proposal, "rejected", "rejection", options)
            elif (proposal.state, proposal.decided_by) != ("rejected", caller.name):
                _check_open(await self._summary(commit.transaction, proposal))

        await self.store.write("reject", options, operation, (), Lane.WRITES)
        return await self.one(number, 0)

    async def _summary(
        self,
        transaction: Transaction,
        proposal: Proposal,
        limit: int = MOVES_PER_PAGE,
        start: int = 0,
    ) -> results.Proposal:
        why_not = why_not_approver(proposal, self.caller)
        is_decided = proposal.decided_by is not None
        decision = without_none(
            revision=proposal.decided_revision,
            time=proposal.decided_time,
            by=proposal.decided_by,
            message=proposal.decided_message,
        )
        fields = without_none(
            id=proposal.id,
            state="open",
            revision=proposal.revision,
            time=proposal.time,
            author=proposal.author,
            action=proposal.action,
            message=proposal.message,
            accepted=proposal.accepted.split(),
            plan=proposal.plan,
            count=proposal.move_count,
            changes=await table.changes_of(transaction, proposal.id, start, limit),
            decision=decision if is_decided else None,
            mayApprove=why_not is None,
            whyNot=why_not,
            mayReject=not (is_decided or why_not_rejecter(proposal, self.caller)),
        )
        shown = cast(results.Proposal, fields)
        if is_decided:
            _close(shown, proposal.state)
        elif reason := await plan.why_overtaken(transaction, proposal):
            _close(shown, "stale", reason)
        return shown

    async def _add_details(self, transaction: Transaction, shown: results.Proposal) -> None:
        details = await table.details_of(transaction, shown["id"])
        shown["findings"] = details["findings"]
        # A warning can name any prompt that the proposer reaches.
        if all(prefix.startswith(self.caller.prefixes) for prefix in details["prefixes"]):
            shown["warnings"] = details["warnings"]


def _close(shown: results.Proposal, state: results.ProposalState, why_stale: str = "") -> None:
    shown["state"], shown["mayApprove"] = state, False
    if why_stale:
        shown["stale"] = why_stale
        shown["whyNot"] = f"proposal {shown['id']} is stale: {why_stale}"
        return
    decision = shown["decision"]
    shown["whyNot"] = (
        f"proposal {shown['id']} was already {state} by {decision['by']} "
        f"in revision {decision['revision']}"
    ) + (f" ({decision['message']})" if "message" in decision else "")


def _check_open(shown: results.Proposal) -> None:
    if shown["state"] != "open":
        advice = "; make the write again, for a new proposal" * (shown["state"] == "stale")
        message = f"Conflict: {shown['whyNot']}. Nothing was changed{advice}"
        raise Conflict(message, data={"proposal": shown})


def _decide(
    commit: Commit, proposal: Proposal, state: str, event: str, options: WriteOptions
) -> None:
    commit.after_saving.append(
        partial(
            table.decide, commit.transaction, proposal.id, state, options.author, options.message
        )
    )
    holding.record(commit, event, options.author, proposal, options.message)
