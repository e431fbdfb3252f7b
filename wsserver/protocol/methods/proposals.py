"""The methods that show, approve and reject proposals."""

from contextlib import suppress
from typing import cast

from wsserver import results
from wsserver.errors import InvalidArguments, InvalidPrompt, NotFound
from wsserver.evaluation.verdicts import VerdictTable, tested_by
from wsserver.prompt.packing import suite_of
from wsserver.protocol import spec
from wsserver.protocol.methods.writes import options_of, proposals_of
from wsserver.protocol.session import Call, handles
from wsserver.sources.store.moves import sides_of
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread


@handles(spec.PROPOSALS)
async def proposals(call: Call, params: spec.ProposalsParams) -> results.Proposals:
    if not isinstance(call.service.catalog.source, Store):
        return {"proposals": []}
    before = _number_in(params.get("cursor")) or 2**62
    return await proposals_of(call).page(before, only_open=not params.get("all"))


@handles(spec.PROPOSAL)
async def proposal(call: Call, params: spec.ProposalParams) -> results.Proposal:
    if not isinstance(store := call.service.catalog.source, Store):
        raise store.needs_store("has no proposals")
    await store.catch_up()
    shown = await proposals_of(call).one(params["id"], _number_in(params.get("cursor")))
    # After a restore, the numbers of a stale one's versions may be unknown.
    with suppress(NotFound):
        await store.add_diffs(shown["changes"], {}, call.budget)
    shown["suites"] = await _suites_of(call, store, shown["changes"])
    return shown


@handles(spec.APPROVE)
async def approve(call: Call, params: spec.ApproveParams) -> results.Receipt:
    # So that failures which this node has only just heard of can stop a canary's step.
    await call.service.node.guard.save_briefly()
    options = options_of(call, spec.APPROVE, cast(spec.WriteParams, params))
    return await proposals_of(call).approve(params["id"], options)


@handles(spec.REJECT)
async def reject(call: Call, params: spec.RejectParams) -> results.Proposal:
    if not params["message"].strip():
        raise InvalidArguments("Invalid message: say why the proposal is rejected")
    options = options_of(call, spec.REJECT, {"message": params["message"]})
    return await proposals_of(call).reject(params["id"], options)


def _number_in(cursor: str | None) -> int:
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise InvalidArguments('Invalid params: "cursor" is not a nextCursor')
    return int(cursor or 0)


async def _suites_of(
    call: Call, store: Store, changes: list[results.Move]
) -> list[results.ListedSuite]:
    suites = []
    for name, number in {(c["name"], n): None for c in changes for n in sides_of(c) if n}:
        with suppress(NotFound, InvalidPrompt):
            prompt = await store.load_version(name, number)
            if suite := await in_reader_thread(suite_of, prompt):
                head = call.service.runner.head_of(prompt, suite)
                suites.append(cast(results.ListedSuite, head))
    recorded = await VerdictTable(store).on([*map(tested_by, suites)])
    for listed in suites:
        if verdict := recorded.get(tested_by(listed)):
            listed["verdict"] = verdict
    return suites
