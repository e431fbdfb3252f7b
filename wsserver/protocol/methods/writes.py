"""The methods that change a store."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from wsserver import results
from wsserver.access.checks import check_allowed, why_forbidden
from wsserver.access.identity import Scope
from wsserver.canary.limits import parse_limits
from wsserver.canary.ramp_plans import Portion
from wsserver.errors import InvalidArguments
from wsserver.evaluation.gate import Gate, check_tested
from wsserver.findings import accepted_by, finding, refusal
from wsserver.prompt.canary import WHOLE
from wsserver.prompt.names import LATEST, PRODUCTION, as_prefixes, is_one_slip
from wsserver.prompt.packing import read_part
from wsserver.proposals.proposals import Proposals
from wsserver.protocol import spec
from wsserver.protocol.methods.drafts import base_of, draft_compiler
from wsserver.protocol.methods.fleet import viewer_of
from wsserver.protocol.methods.partials import edit_alone, edit_beside
from wsserver.protocol.methods.versions import pull_record_in
from wsserver.protocol.session import Call, handles
from wsserver.sources.store.commit import Check, Commit, Findings
from wsserver.sources.store.moves import Diffs, Move, WriteOptions
from wsserver.sources.store.store import Store
from wsserver.sources.store.write_ids import write_id_of
from wsserver.tasks import paced
from wsserver.writes.checks import checks_for
from wsserver.writes.writer import Writer

_COMMON_KEYS = {"_meta", *spec.WriteParams.__annotations__}


@handles(spec.UPLOAD)
async def upload(call: Call, params: spec.UploadParams) -> spec.Empty:
    parts = [read_part(each) async for each in paced(params["parts"])]
    await _store(call).upload(parts, call.session.identity.prefixes, call.service.limits)
    return {}


@handles(spec.PUSH)
async def push(call: Call, params: spec.PushParams) -> results.Receipt:
    store, limits, label = _store(call), call.service.limits, params.get("label", PRODUCTION)
    identity, asked = call.session.identity, as_prefixes(params.get("prefixes", [""]))
    options = replace(options_of(call, spec.PUSH, params), prefixes=identity.narrowed_to(asked))
    # Refused before the folder is compiled, and even if nothing would move.
    policy = call.service.access.policy
    reason = why_forbidden(policy, identity, label)
    if reason and not (options.dry_run or policy.requires_approval):
        found = [finding("forbidden", "", label, reason)]
        raise refusal(found, {"findings": found, "scope": str(Scope.PROMOTE)})

    def is_wanted(name: str) -> bool:
        if name.startswith(asked) and not name.startswith(identity.prefixes):
            raise identity.confinement(name, "; pass --prefix to push only those")
        return name.startswith(asked)

    if "files" in params:
        folder = await store.read_files(params["files"], is_wanted, limits)
    else:
        manifest = params.get("manifest") or params.get("prompts")
        folder = await store.read_manifest(
            manifest, is_wanted, identity.prefixes, limits, is_dry_run=options.dry_run
        )
    _check_not_functions(call, folder.digests)
    record = pull_record_in(params, folder.as_pulled)
    if git := params.get("git"):
        in_history = dict.fromkeys(git["has"], True) | dict.fromkeys(git["lacks"], False)
        record = record._replace(
            in_history=in_history,
            is_shallow=git.get("shallow", False),
            is_checkout=True,
        )
    writer = _writer(call, replace(options, folder=record))
    prune, merge = params.get("prune", False), not params.get("overwrite")
    return await writer.push(folder, label, prune=prune, merge=merge)


@handles(spec.PUBLISH)
async def publish(call: Call, params: spec.PublishParams) -> results.Receipt:
    base = await base_of(call, params)
    prompt = await asyncio.to_thread(draft_compiler(call, params, base))
    label = params.get("label", PRODUCTION)
    _check_not_functions(call, [prompt.name])
    parents = [base.version] if base and base.version and base.name == prompt.name else []
    options = replace(options_of(call, spec.PUBLISH, params), based_on=params.get("basedOn"))
    is_said = "merged" in params or (base and base.version)
    lineage = parents + params.get("merged", []) if is_said else None
    edit = await edit_beside(call, params, prompt)
    return await _writer(call, options).publish(prompt, label, lineage, edit)


@handles(spec.PUBLISH_FILES)
async def publish_files(call: Call, params: spec.PublishFilesParams) -> results.Receipt:
    options, label = options_of(call, spec.PUBLISH_FILES, params), params.get("label", PRODUCTION)
    return await _writer(call, options).publish_files(await edit_alone(call, params), label)


@handles(spec.PROMOTE)
async def promote(call: Call, params: spec.PromoteParams) -> results.Receipt:
    if ("name" in params) == ("from" in params):
        raise InvalidArguments('Invalid params: give "name" for one prompt, or "from" for a label')
    label, prune = params["label"], params.get("prune", False)
    writer = _writer(call, options_of(call, spec.PROMOTE, params))
    portion = _portion_in(params)
    if prune and portion.share != WHOLE:
        raise InvalidArguments('Invalid params: a canary removes nothing, so it takes no "prune"')
    if prune and "from" not in params:
        raise InvalidArguments('Invalid params: "prune" is for promoting all of a label')
    # So that failures which this node has only just heard of can stop the step.
    await call.service.node.guard.save_briefly()
    if "from" in params:
        return await writer.promote_all(params["from"], label, portion, prune=prune)
    return await writer.promote(params["name"], label, portion)


def _portion_in(params: spec.PromoteParams) -> Portion:
    ramp, keys, limits = params.get("ramp"), params.get("keys"), params.get("limits")
    is_guarded = params.get("guard", True)
    # Any of these is for a canary. Or an empty list of keys would give the version to everyone.
    said = [each for each in ("keys", "limits", "holdSeconds") if each in params]
    share = params.get("share", ramp[0] if ramp else None if said else WHOLE)
    if ramp and ("share" in params or not is_guarded):
        raise InvalidArguments('Invalid params: a "ramp" sets its own "share", and has the "guard"')
    if share == WHOLE and not (is_guarded or "share" in params):
        raise InvalidArguments('Invalid params: "guard" is for a canary, so it needs a "share"')
    if share == WHOLE and said:
        raise InvalidArguments(
            f'Invalid params: "{said[0]}" is for a canary, so its "share" is below {WHOLE:,}'
        )
    if share == 0 and not keys:
        raise InvalidArguments('Invalid params: a "share" of 0 is for a canary with "keys"')
    return Portion(
        share,
        is_guarded,
        tuple(ramp) if ramp else None,
        params.get("holdSeconds"),
        None if limits is None else tuple(map(str, parse_limits(limits))),
        None if keys is None else frozenset(keys),
    )


@handles(spec.PAUSE)
async def pause(call: Call, params: spec.PauseParams) -> results.Receipt:
    writer = _writer(call, options_of(call, spec.PAUSE, params))
    return await writer.pause(params["name"], params.get("label", PRODUCTION))


@handles(spec.REVERT)
async def revert(call: Call, params: spec.RevertParams) -> results.Receipt:
    if "target" in params and "label" in params:
        raise InvalidArguments("Give a revision to revert, or a label, and not both")
    if "revision" in params and not params.keys() & {"target", "label"}:
        raise InvalidArguments(
            'Invalid params: the revision to undo is "target". To give the "revision" that you '
            'have seen, also give "label"'
        )
    target = params.get("target", params.get("label", PRODUCTION))
    prune = params.get("prune", False)
    return await _writer(call, options_of(call, spec.REVERT, params)).revert(target, prune=prune)


@handles(spec.ROLLBACK)
async def rollback(call: Call, params: spec.RollbackParams) -> results.Receipt:
    label = params.get("label", PRODUCTION)
    return await _writer(call, options_of(call, spec.ROLLBACK, params)).rollback(
        params["name"], label
    )


@handles(spec.UNLABEL)
async def unlabel(call: Call, params: spec.UnlabelParams) -> results.Receipt:
    return await _writer(call, options_of(call, spec.UNLABEL, params)).unlabel(
        params["name"], params["label"]
    )


@handles(spec.ARCHIVE)
async def archive(call: Call, params: spec.ArchiveParams) -> results.Receipt:
    return await _writer(call, options_of(call, spec.ARCHIVE, params)).archive(params["name"])


def _store(call: Call) -> Store:
    return call.service.catalog.writable_store()


def _writer(call: Call, options: WriteOptions) -> Writer:
    proposals = proposals_of(call)
    own: list[Check] = [partial(_check_spelling, call), partial(_check_allowed, call)]
    return Writer(_store(call), options, [*proposals.checks, *own], proposals)


def proposals_of(call: Call) -> Proposals:
    service, identity = call.service, call.session.identity
    checks = checks_for(service.node.fleet, viewer_of(identity))
    checks.append(partial(_check_gate, call))
    return Proposals(_store(call), service.access, identity, checks)


async def _check_gate(call: Call, commit: Commit, moves: list[Move]) -> Findings:
    policy, _ = await call.service.access.in_force(commit.transaction, call.session.identity)
    if policy.requires_tests:
        gate = Gate(policy.protects, call.service.runner.models.default_for)
        async for each in check_tested(gate, commit, moves):
            yield each


async def _check_allowed(call: Call, commit: Commit, moves: list[Move]) -> Findings:
    policy, identity = await call.service.access.in_force(commit.transaction, call.session.identity)
    # With `write`, a dry run may look ahead to a move that someone else will make.
    if not commit.options.dry_run or identity.scope < Scope.WRITE:
        async for each in check_allowed(policy, identity, commit, moves):
            yield each


def options_of(call: Call, method: spec.Method[Any, Any], params: spec.WriteParams) -> WriteOptions:
    identity, dry_run = call.session.identity, params.get("dryRun", False)

    given: Mapping[str, object] = params

    write_id = None
    if "writeId" in params:
        # A second try may come with another message, plan or `accept`, and is the same write.
        asked = {key: value for key, value in given.items() if key not in _COMMON_KEYS}
        write_id = write_id_of(identity.name, params["writeId"], [method.name, asked])
    return WriteOptions(
        author=identity.name,
        author_id=identity.id,
        message=params.get("message", "").strip() or None,
        prefixes=identity.prefixes,
        accept={*params.get("accept", ()), *accepted_by(given)},
        revision=params.get("revision"),
        dry_run=dry_run,
        plan=params.get("plan"),
        write_id=write_id,
        diffs=Diffs(spec.MAX_DIFFED_MOVES, call.budget) if dry_run and params.get("diff") else None,
    )


async def _check_spelling(call: Call, commit: Commit, moves: list[Move]) -> Findings:
    """Advice on a label that is new, and looks like a mistyping of another."""
    snapshot = call.service.catalog.snapshot
    for label in {move.label for move in moves if move.to} - {PRODUCTION, LATEST}:
        if not snapshot.under(label):
            known = {PRODUCTION, *snapshot.labels_within(call.session.identity.prefixes)}
            near = {each for each in known if is_one_slip(label, each)}
            if label.lower() in ("prod", "prd"):
                near = {PRODUCTION}
            if near:
                advice = f"{label} is a new label; did you mean '{min(near)}'?"
                yield finding("advice", "", label, advice)


def _check_not_functions(call: Call, names: Iterable[str]) -> None:
    if taken := call.service.catalog.functions.keys() & names:
        raise InvalidArguments(f"Invalid name: {min(taken)} is a Python function on this server")
