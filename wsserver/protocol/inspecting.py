"""Our methods that look at a server, its prompts and their past, and change nothing."""

import asyncio
from contextlib import suppress
from dataclasses import asdict

from wsserver.access.identity import Scope
from wsserver.errors import InvalidArguments, NotFound, Unavailable, WsserverError
from wsserver.protocol import jsonrpc
from wsserver.protocol.call import Call, Outcome, label_in, optional, required, store_of
from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.lifecycle import SERVER_INFO
from wsserver.protocol.shapes import prompt_result
from wsserver.registry.catalog import Catalog, resolved
from wsserver.registry.compatibility import breaks
from wsserver.registry.difference import difference
from wsserver.registry.drafts import compile_draft
from wsserver.registry.packing import pack, pack_description, present
from wsserver.registry.prompt import FilePrompt, SourcedPrompt
from wsserver.store import log, records
from wsserver.store.store import Store

HISTORY_PAGE = 50
MAX_HISTORY_PAGE = 500


def authenticate(call: Call) -> Json:
    session = call.session
    secret = required(call.params, "token", str)
    # A server with no tokens ignores one, so that the same code runs in development.
    if keyring := session.service.keyring:
        session.identity = keyring.identify(secret)
    return {"name": session.identity.name, "scope": str(session.identity.scope)}


def status(call: Call) -> Outcome:
    service = call.session.service
    catalog, identity = service.catalog, call.session.identity

    async def report() -> Json:
        store = catalog.source if isinstance(catalog.source, Store) else None
        if store and store.is_reachable:
            with suppress(Unavailable):
                await store.catch_up()
        return present(
            version=SERVER_INFO["version"],
            source="store" if store else "folder" if catalog.source else "python",
            reachable=store and store.is_reachable,
            revision=catalog.snapshot.revision,
            labels=sorted(catalog.snapshot.labels or ()),
            tokens=service.keyring is not None,
            name=identity.name,
            scope=str(identity.scope),
            why=identity.why if identity.scope < Scope.PROMOTE else None,
            limits=asdict(service.limits),
        )

    return report


def history(call: Call) -> Outcome:
    store = store_of(call, "keeps no history")
    name = optional(call.params, "name", str)
    limit = min(optional(call.params, "limit", int) or HISTORY_PAGE, MAX_HISTORY_PAGE)
    cursor = optional(call.params, "cursor", str) or "0"
    if limit < 1 or not (cursor.isascii() and cursor.isdigit() and len(cursor) < 18):
        raise InvalidArguments('Invalid params: "limit" is positive, and "cursor" a nextCursor')

    async def read() -> Json:
        page: Json = {}
        async with store.database.reading() as transaction:
            if name is not None:
                labels = await records.labels_of(transaction, name)
                page["labels"] = {k: v.version.number for k, v in labels.items() if v.version}
            moves = await log.changes(transaction, name, int(cursor), limit + 1)
        page["changes"] = [change for _, change in moves[:limit]]
        if len(moves) > limit:
            page["nextCursor"] = str(moves[limit - 1][0])
        call.budget.spend_bytes(sum(200 + len(c.get("message", "")) for c in page["changes"]))
        return page

    return read


def source(call: Call) -> Outcome:
    catalog = call.session.service.catalog
    reference = required(call.params, "name", str)

    async def read() -> Json:
        # Taken first: a write that names this revision must not be able to miss a later move.
        revision = catalog.snapshot.revision
        prompt = await _sourced(catalog, reference)
        call.budget.spend_bytes(len(prompt.source.data))
        return {"prompt": pack(prompt), "text": prompt.source.text(), "revision": revision}

    return read


def diff(call: Call) -> Outcome:
    catalog = call.session.service.catalog
    references = required(call.params, "from", str), required(call.params, "to", str)

    async def compare() -> Json:
        before, after = [await _sourced(catalog, reference) for reference in references]
        files = await asyncio.to_thread(difference, before, after)
        call.budget.spend_bytes(sum(map(len, files.values())))
        return {
            "from": present(name=before.name, version=before.version, digest=before.digest),
            "to": present(name=after.name, version=after.version, digest=after.digest),
            "files": [{"path": path, "diff": hunks} for path, hunks in files.items()],
            "breaks": breaks(before.arguments, after.arguments),
        }

    return compare


def preview(call: Call) -> Outcome:
    arguments = optional(call.params, "arguments", dict) or {}

    async def render() -> Json:
        prompt = await draft_in(call)
        answer: Json = {
            "prompt": pack_description(prompt),
            "problems": [problem.as_json() for problem in prompt.warnings],
        }
        # The draft's arguments are wanted even when those given do not fit them.
        try:
            answer["result"] = prompt_result(prompt.render(arguments, call.budget), call.revision)
        except WsserverError as error:
            answer["error"] = jsonrpc.error_object(error)
        return answer

    return render


async def draft_in(call: Call) -> FilePrompt:
    catalog, params = call.session.service.catalog, call.params
    name, text = required(params, "name", str), required(params, "text", str)
    label, reference = label_in(params, "label"), optional(params, "base", str)
    base = None if reference is None else await _sourced(catalog, reference)
    return await asyncio.to_thread(
        compile_draft, name, text, base, label, catalog.snapshot, catalog.limits
    )


async def _sourced(catalog: Catalog, reference: str) -> SourcedPrompt:
    try:
        prompt = await resolved(catalog.find(reference))
    except NotFound:
        if not isinstance(catalog.source, Store):
            raise
        return await catalog.source.look_up(reference)
    if not isinstance(prompt, SourcedPrompt):
        raise InvalidArguments(f"Invalid params: {prompt.name} is a Python function, not a file")
    return prompt
