"""The methods that read versions and their history, and that move labels."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import cast

from wsserver import results
from wsserver.access.identity import Scope
from wsserver.canary.moves import Portion
from wsserver.errors import InvalidArguments, NotFound, WsserverError, to_wire
from wsserver.prompt.canary import WHOLE, percent_of
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.diff import breaking_changes, diff_files
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import LATEST, PRODUCTION, as_prefixes, is_name, is_one_slip, within
from wsserver.prompt.packing import pack, pack_description, read_part, without_none
from wsserver.protocol import jsonrpc, spec
from wsserver.protocol.feeds import MAX_PROBLEMS
from wsserver.protocol.mcp_objects import slow_prompt_result
from wsserver.protocol.methods.drafts import base_of, draft_compiler
from wsserver.protocol.methods.fleet import viewer_of
from wsserver.protocol.session import Call, handles
from wsserver.sources.store.commit import Diffs, WriteOptions
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread, paced
from wsserver.writes.rules import rules_for
from wsserver.writes.writer import Writer

# About what a history entry takes on the wire, besides its message.
_ENTRY_BYTES = 200


@handles(spec.HISTORY)
async def history(call: Call, params: spec.HistoryParams) -> results.History:
    limit = min(params.get("limit") or spec.HISTORY_PAGE, spec.MAX_HISTORY_PAGE)
    cursor = params.get("cursor") or "0"
    if limit < 1 or not (cursor.isascii() and cursor.isdigit() and len(cursor) < 18):
        raise InvalidArguments('Invalid params: "limit" is positive, and "cursor" a nextCursor')
    page = await call.service.catalog.source.history(
        params.get("name"), int(cursor), limit, call.session.identity.prefixes
    )
    call.budget.spend_bytes(sum(_ENTRY_BYTES + len(c.get("message", "")) for c in page["changes"]))
    return page


@handles(spec.REVISIONS)
async def revisions(call: Call, params: spec.RevisionsParams) -> results.Revisions:
    found = await call.service.catalog.source.revisions(
        params.get("label"),
        params.get("before", 2**62),
        min(params.get("limit", spec.REVISIONS_PAGE), spec.MAX_REVISIONS_PAGE),
        call.session.identity.prefixes,
    )
    return {"revisions": found}


@handles(spec.COMPARE)
async def compare(call: Call, params: spec.CompareParams) -> results.Comparison:
    catalog, prefixes = call.service.catalog, call.session.identity.prefixes
    await catalog.source.catch_up()
    snapshot, labels = catalog.snapshot, (params["from"], params["to"])
    before, after = sides = [snapshot.under(label, prefixes) for label in labels]
    for label, prompts in zip(labels, sides, strict=True):
        # Before a first release, production is empty. Any other empty label is a mistake.
        if not prompts and label != PRODUCTION:
            raise NotFound(f"Unknown label: no prompt has {label}")
    names, changes = sorted(before.keys() | after.keys()), []
    async for name in paced(names):
        old, new = (side[name].version if name in side else None for side in sides)
        if old != new:
            changes.append(
                cast(results.Difference, without_none(name=name, **{"from": old}, to=new))
            )
    comparison: results.Comparison = {
        "revision": snapshot.revision,
        "changes": changes,
        "unchanged": len(names) - len(changes),
    }
    for label in dict.fromkeys(labels):
        running = within(prefixes, snapshot.candidates.get(label, {}))
        async for name, (prompt, split) in paced(sorted(running.items())):
            version, percent = prompt.version or 0, percent_of(split.share)
            comparison.setdefault("canaries", []).append(
                {"name": name, "label": label, "version": version, "percent": percent}
            )
    return comparison


@handles(spec.ANCESTOR)
async def ancestor(call: Call, params: spec.AncestorParams) -> results.Ancestor:
    found = await call.service.catalog.source.ancestor(params["name"], params["a"], params["b"])
    return {} if found is None else {"version": found}


@handles(spec.ARCHIVED)
async def archived(call: Call, params: spec.ListParams) -> results.ArchivedPage:
    cursor = params.get("cursor", "")
    if cursor and not is_name(cursor):
        raise InvalidArguments('Invalid params: "cursor" is not a nextCursor')
    return await call.service.catalog.source.archived(cursor, call.session.identity.prefixes)


@handles(spec.SOURCE)
async def source(call: Call, params: spec.SourceParams) -> results.PromptSource:
    catalog = call.service.catalog
    # Taken first: a write that names this revision must not be able to miss a later move.
    revision = catalog.snapshot.revision
    prompt = await catalog.find_file(params["name"])
    call.budget.spend_bytes(len(prompt.source.data))
    answer: results.PromptSource = {
        "prompt": pack(prompt),
        "text": prompt.source.text(),
        "revision": revision,
    }
    if original := catalog.source.translated_from(prompt.name):
        answer["translatedFrom"] = original
    return answer


@handles(spec.DIFF)
async def diff(call: Call, params: spec.DiffParams) -> results.Diff:
    catalog = call.service.catalog
    before, after = await catalog.find_file(params["from"]), await catalog.find_file(params["to"])
    files = await in_reader_thread(diff_files, before, after, call.budget)
    return {
        "from": _diff_side(before),
        "to": _diff_side(after),
        "files": [{"path": path, "diff": hunks} for path, hunks in files.items()],
        "breaks": breaking_changes(before.arguments, after.arguments),
    }


def _diff_side(prompt: Prompt) -> results.DiffSide:
    side: results.DiffSide = {"name": prompt.name, "digest": prompt.digest}
    if prompt.version is not None:
        side["version"] = prompt.version
    return side


@handles(spec.PREVIEW)
async def preview(call: Call, params: spec.PreviewParams) -> results.Preview:
    compile_draft = draft_compiler(call, params, await base_of(call, params))
    return await in_reader_thread(_preview, call, params, compile_draft)


def _preview(
    call: Call, params: spec.PreviewParams, compile_draft: Callable[[], CompiledPrompt]
) -> results.Preview:
    prompt = compile_draft()
    answer: results.Preview = {
        "prompt": pack_description(prompt),
        "problems": [problem.as_json() for problem in prompt.warnings[:MAX_PROBLEMS]],
    }
    # The draft's arguments are wanted even when those given do not fit them.
    try:
        with call.budget.for_thread() as budget:
            rendered = prompt.render(params.get("arguments", {}), budget)
        answer["result"] = slow_prompt_result(rendered, call.protocol_version)
    except WsserverError as error:
        answer["error"] = to_wire(error, with_kind=jsonrpc.asks_for_error_kind(params))
    return answer


@handles(spec.MISSING)
async def missing(call: Call, params: spec.MissingParams) -> results.Missing:
    return {
        "missing": await call.service.catalog.source.missing(
            params["digests"], call.session.identity.prefixes
        )
    }


@handles(spec.UPLOAD)
async def upload(call: Call, params: spec.UploadParams) -> spec.Empty:
    parts = [read_part(each) async for each in paced(params["parts"])]
    await _store(call).upload(parts, call.session.identity.prefixes, call.service.limits)
    return {}


@handles(spec.PUSH)
async def push(call: Call, params: spec.PushParams) -> results.Receipt:
    store, limits, label = _store(call), call.service.limits, params.get("label", PRODUCTION)
    identity, asked = call.session.identity, as_prefixes(params.get("prefixes", [""]))
    options = replace(
        _options(call, params),
        prefixes=identity.narrowed_to(asked),
        overwrite=params.get("overwrite", False),
        pulled=set(params.get("pulled", ())),
    )
    # Refused before the folder is compiled, and even if nothing would move.
    options.check_may_move(label)

    def is_wanted(name: str) -> bool:
        if name.startswith(asked) and not name.startswith(identity.prefixes):
            raise identity.confinement(name, "; pass --prefix to push only those")
        return name.startswith(asked)

    if "files" in params:
        folder = await store.read_files(params["files"], is_wanted, limits)
    else:
        manifest = params.get("manifest") or params.get("prompts")
        folder = await store.read_manifest(manifest, is_wanted, identity.prefixes, limits)
    _check_not_functions(call, folder.digests)
    write = partial(_writer(call, options).push, folder, label, prune=params.get("prune", False))
    return await _warning_of_typos(call, label, write)


@handles(spec.PUBLISH)
async def publish(call: Call, params: spec.PublishParams) -> results.Receipt:
    base = await base_of(call, params)
    prompt = await asyncio.to_thread(draft_compiler(call, params, base))
    label = params.get("label", PRODUCTION)
    _check_not_functions(call, [prompt.name])
    parents = [base.version] if base and base.version and base.name == prompt.name else []
    options = replace(_options(call, params), based_on=params.get("basedOn"))
    write = partial(
        _writer(call, options).publish, prompt, label, parents + params.get("merged", [])
    )
    return await _warning_of_typos(call, label, write)


@handles(spec.PROMOTE)
async def promote(call: Call, params: spec.PromoteParams) -> results.Receipt:
    if ("name" in params) == ("from" in params):
        raise InvalidArguments('Invalid params: give "name" for one prompt, or "from" for a label')
    label, prune = params["label"], params.get("prune", False)
    options = replace(_options(call, params), overwrite=params.get("overwrite", False))
    writer = _writer(call, options)
    portion = Portion(params.get("share", WHOLE), params.get("guard", True))
    if prune and portion.share < WHOLE:
        raise InvalidArguments('Invalid params: a canary removes nothing, so it takes no "prune"')
    if "from" in params:
        write = partial(writer.promote_all, params["from"], label, portion, prune=prune)
    elif prune:
        raise InvalidArguments('Invalid params: "prune" is for promoting all of a label')
    else:
        write = partial(writer.promote, params["name"], label, portion)
    return await _warning_of_typos(call, label, write)


@handles(spec.REVERT)
async def revert(call: Call, params: spec.RevertParams) -> results.Receipt:
    prune = params.get("prune", False)
    return await _writer(call, _options(call, params)).revert(params["target"], prune=prune)


@handles(spec.ROLLBACK)
async def rollback(call: Call, params: spec.RollbackParams) -> results.Receipt:
    label = params.get("label", PRODUCTION)
    options = replace(_options(call, params), overwrite=params.get("overwrite", False))
    return await _writer(call, options).rollback(params["name"], label)


@handles(spec.UNLABEL)
async def unlabel(call: Call, params: spec.UnlabelParams) -> results.Receipt:
    return await _writer(call, _options(call, params)).unlabel(params["name"], params["label"])


@handles(spec.ARCHIVE)
async def archive(call: Call, params: spec.ArchiveParams) -> results.Receipt:
    return await _writer(call, _options(call, params)).archive(params["name"])


def _store(call: Call) -> Store:
    return call.service.catalog.writable_store()


def _writer(call: Call, options: WriteOptions) -> Writer:
    rules = rules_for(call.service.node.fleet, viewer_of(call.session.identity), call.service.gate)
    return Writer(_store(call), options, rules)


def _options(call: Call, params: spec.WriteParams) -> WriteOptions:
    identity, dry_run = call.session.identity, params.get("dryRun", False)

    def check_may_move(label: str) -> None:
        if identity.scope < Scope.PROMOTE and not dry_run and label in call.service.protected:
            raise identity.refusal(f"changing {label}", Scope.PROMOTE)

    return WriteOptions(
        author=identity.name,
        message=params.get("message", "").strip() or None,
        check_may_move=check_may_move,
        prefixes=identity.prefixes,
        revision=params.get("revision"),
        allow_breaking=params.get("allowBreaking", False),
        skip_tests=params.get("skipTests", False),
        dry_run=dry_run,
        plan=params.get("plan"),
        write_id=params.get("writeId"),
        diffs=Diffs(spec.MAX_DIFFED_MOVES, call.budget) if dry_run and params.get("diff") else None,
    )


async def _warning_of_typos(
    call: Call, label: str, write: Callable[[], Awaitable[results.Receipt]]
) -> results.Receipt:
    """Make a write to `label`, and warn if that is new and looks like a mistyping of another."""
    snapshot, near = call.service.catalog.snapshot, []
    if label not in (PRODUCTION, LATEST) and not snapshot.under(label):
        known = {PRODUCTION, *snapshot.labels_within(call.session.identity.prefixes)}
        near = sorted(each for each in known if is_one_slip(label, each))
    receipt = await write()
    if near and receipt["changes"]:
        warning = f"{label} is a new label; did you mean '{near[0]}'?"
        receipt["warnings"] = [warning, *receipt.get("warnings", [])]
    return receipt


def _check_not_functions(call: Call, names: Iterable[str]) -> None:
    if taken := call.service.catalog.functions.keys() & names:
        raise InvalidArguments(f"Invalid name: {min(taken)} is a Python function on this server")
