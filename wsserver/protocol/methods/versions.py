"""The methods that read versions and their history."""

from collections.abc import Callable, Iterable
from typing import cast

from wsserver import results
from wsserver.errors import InvalidArguments, NotFound, WsserverError, to_wire
from wsserver.formatting import parse_since
from wsserver.prompt.canary import percent_of
from wsserver.prompt.compiler import CompiledPrompt, likely_slips
from wsserver.prompt.diff import breaking_changes, diff_files
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import PRODUCTION, is_name, within
from wsserver.prompt.packing import pack, pack_description, without_none
from wsserver.prompt.settings.contract import call_changes
from wsserver.protocol import jsonrpc, spec
from wsserver.protocol.mcp_objects import slow_prompt_result
from wsserver.protocol.methods.drafts import base_of, draft_compiler
from wsserver.protocol.session import Call, handles
from wsserver.protocol.updates import MAX_PROBLEMS
from wsserver.sources.base import HistoryFilter, LocalFile, PullRecord
from wsserver.tasks import in_reader_thread, paced

# About what a history entry takes on the wire, besides its message.
_ENTRY_BYTES = 200


@handles(spec.HISTORY)
async def history(call: Call, params: spec.HistoryParams) -> results.History:
    limit = min(params.get("limit") or spec.HISTORY_PAGE, spec.MAX_HISTORY_PAGE)
    cursor = params.get("cursor") or "0"
    if limit < 1 or not (cursor.isascii() and cursor.isdigit() and len(cursor) < 18):
        raise InvalidArguments('Invalid params: "limit" is positive, and "cursor" a nextCursor')
    only = HistoryFilter(
        prefixes=call.session.identity.prefixes,
        name=params.get("name"),
        label=params.get("label"),
        author=params.get("author"),
        since=parse_since(params["since"]) if "since" in params else None,
    )
    page = await call.service.catalog.source.history(only, int(cursor) or None, limit)
    if params.keys() & {"label", "author", "since"}:
        page["filtered"] = True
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
    file = prompt.dependencies.get(params["path"]) if "path" in params else prompt.source
    if not (file and file.is_text):
        raise NotFound(f"Unknown file: {prompt.name} includes no text at that path")
    call.budget.spend_bytes(len(file.data))
    answer: results.PromptSource = {
        "prompt": pack(prompt),
        "text": file.text(),
        "revision": revision,
    }
    if file is prompt.source and (original := catalog.source.translated_from(prompt.name)):
        answer["translatedFrom"] = original
    return answer


@handles(spec.DIFF)
async def diff(call: Call, params: spec.DiffParams) -> results.Diff:
    catalog = call.service.catalog
    before, after = await catalog.find_file(params["from"]), await catalog.find_file(params["to"])
    files = await in_reader_thread(diff_files, before, after, call.budget)
    of_call = await in_reader_thread(call_changes, before, after)
    return {
        "from": _diff_side(before),
        "to": _diff_side(after),
        "files": [{"path": path, "diff": hunks} for path, hunks in files.items()],
        "breaks": await in_reader_thread(breaking_changes, before, after) + of_call.breaks,
        "notes": of_call.notes,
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
    problems = [*prompt.warnings, *likely_slips(prompt)]
    answer: results.Preview = {
        "prompt": pack_description(prompt),
        "problems": [problem.as_json() for problem in problems[:MAX_PROBLEMS]],
        "paths": sorted(prompt.dependencies),
    }
    if "files" in params:
        answer["files"] = sorted(prompt.dependencies.keys() & params["files"].keys())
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


@handles(spec.CHANGED)
async def changed(call: Call, params: spec.ChangedParams) -> results.Changed:
    files = [LocalFile(*each) for each in params["files"]]
    for file in files:
        call.session.identity.check_reaches(file.name)
    source, label = call.service.catalog.source, params.get("label", PRODUCTION)
    return await source.changed_sides(label, pull_record_in(params), files)


def pull_record_in(params: spec.FromFolder, also_pulled: Iterable[str] = ()) -> PullRecord:
    pulled = {*params.get("pulled", ()), *also_pulled}
    record = PullRecord(pulled=pulled, place=params.get("place"))
    if folder := params.get("folder"):
        is_in_git = folder.get("inGit", False)
        return record._replace(id=folder["id"], since=folder["since"], is_in_git=is_in_git)
    return record
