"""Our methods that change a store."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial

from wsserver.access.identity import Scope
from wsserver.errors import InvalidArguments
from wsserver.protocol.call import Call, Outcome, label_in, optional, required, store_of
from wsserver.protocol.inspecting import draft_in
from wsserver.protocol.jsonrpc import Json
from wsserver.registry.files import is_digest
from wsserver.registry.names import LATEST, PRODUCTION
from wsserver.registry.parts import read_part
from wsserver.store import contents, labelling, manifest, publishing
from wsserver.store.store import Store
from wsserver.store.write import Intent, Write

MAX_MESSAGE_LENGTH = 2000
_READ_ONLY = "takes no writes"

Operation = Callable[[Write], Awaitable[None]]


def missing(call: Call) -> Outcome:
    digests = _digests(required(call.params, "digests", list))
    source = call.session.service.catalog.source

    async def look() -> Json:
        if not isinstance(source, Store):
            return {"missing": digests}
        async with source.database.reading() as transaction:
            return {"missing": await contents.missing(transaction, digests)}

    return look


def upload(call: Call) -> Outcome:
    store = store_of(call, _READ_ONLY)
    parts = [read_part(each) for each in required(call.params, "parts", list)]

    async def keep() -> Json:
        async with _turn(call), store.database.writing() as transaction:
            await contents.upload(transaction, parts, call.session.service.limits)
        return {}

    return keep


def push(call: Call) -> Outcome:
    store, intent = _begin(call, "push")
    params, label = call.params, _target(call)
    if label in intent.barred and not intent.dry_run:
        raise intent.barred[label]
    files, limits = optional(params, "files", dict), call.session.service.limits
    listed = optional(params, "manifest", str) or optional(params, "prompts", list)
    options = {key: optional(params, key, bool) is True for key in ("prune", "overwrite")}
    pulled = set(_digests(optional(params, "pulled", list) or []))

    async def prepare() -> Operation:
        if files is None:
            digests, new = await manifest.validate(store.database, listed, limits)
        else:
            new = await asyncio.to_thread(manifest.compile_files, files, limits)
            digests = {name: prompt.digest for name, prompt in new.items()}
        _check_names(call, digests)
        folder = publishing.Push(label=label, digests=digests, new=new, pulled=pulled, **options)
        return partial(publishing.push, folder=folder)

    return partial(_write, call, store, intent, prepare)


def publish(call: Call) -> Outcome:
    store, intent = _begin(call, "publish")
    label = label_in(call.params, "label")
    if label == LATEST:
        # It makes a version and moves no other label, and `latest` never promised anything.
        intent = replace(intent, allow_breaking=True)

    async def prepare() -> Operation:
        prompt = await draft_in(call)
        _check_names(call, [prompt.name])
        return partial(publishing.publish, prompt=prompt, label=label)

    return partial(_write, call, store, intent, prepare)


def promote(call: Call) -> Outcome:
    store, intent = _begin(call, "promote")
    params = call.params
    label = _target(call, is_required=True)
    if (params.get("name") is None) == (params.get("from") is None):
        raise InvalidArguments('Invalid params: give "name" for one prompt, or "from" for a label')
    if params.get("name") is None:
        operation = partial(labelling.promote_all, origin=label_in(params, "from"), label=label)
    else:
        operation = partial(labelling.promote, reference=required(params, "name", str), label=label)
    return _in_turn(call, store, intent, operation)


def rollback(call: Call) -> Outcome:
    store, intent = _begin(call, "rollback")
    operation = partial(labelling.rollback, name=_name(call), label=_target(call))
    # In an emergency nothing may stand in the way, so the receipt only reports what breaks.
    return _in_turn(call, store, replace(intent, allow_breaking=True), operation)


def unlabel(call: Call) -> Outcome:
    store, intent = _begin(call, "unlabel")
    operation = partial(labelling.unlabel, name=_name(call), label=_target(call, is_required=True))
    return _in_turn(call, store, intent, operation)


def archive(call: Call) -> Outcome:
    store, intent = _begin(call, "archive")
    return _in_turn(call, store, intent, partial(labelling.archive, name=_name(call)))


def _begin(call: Call, action: str) -> tuple[Store, Intent]:
    store = store_of(call, _READ_ONLY)
    params, identity = call.params, call.session.identity
    message = (optional(params, "message", str) or "").strip()
    if len(message) > MAX_MESSAGE_LENGTH or "\0" in message:
        raise InvalidArguments(
            f"Invalid message: it has at most {MAX_MESSAGE_LENGTH:,} characters, and no NUL"
        )
    dry_run = optional(params, "dryRun", bool) is True
    barred = {}
    if identity.scope < Scope.PROMOTE and not dry_run:
        barred[PRODUCTION] = identity.refusal(f"changing {PRODUCTION}", Scope.PROMOTE)
    return store, Intent(
        action=action,
        author=identity.name,
        message=message or None,
        barred=barred,
        revision=optional(params, "revision", int),
        allow_breaking=optional(params, "allowBreaking", bool) is True,
        dry_run=dry_run,
    )


def _in_turn(call: Call, store: Store, intent: Intent, operation: Operation) -> Outcome:
    async def prepare() -> Operation:
        return operation

    return partial(_write, call, store, intent, prepare)


async def _write(
    call: Call, store: Store, intent: Intent, prepare: Callable[[], Awaitable[Operation]]
) -> Json:
    async with _turn(call):
        return await store.write(intent, await prepare())


def _turn(call: Call) -> asyncio.Lock:
    """One connection's writes are made in the order that it sent them."""
    session = call.session
    session.writing = session.writing or asyncio.Lock()
    return session.writing


def _target(call: Call, is_required: bool = False) -> str:
    if is_required:
        required(call.params, "label", str)
    label = label_in(call.params, "label")
    if label == LATEST:
        raise InvalidArguments(f"Invalid label: {LATEST} always follows the newest version")
    return label


def _name(call: Call) -> str:
    name = required(call.params, "name", str)
    if "@" in name:
        raise InvalidArguments(f"Invalid name: give the prompt's name alone, not {name}")
    return name


def _check_names(call: Call, names: Iterable[str]) -> None:
    if taken := call.session.service.catalog.functions.keys() & names:
        raise InvalidArguments(f"Invalid name: {min(taken)} is a Python function on this server")


def _digests(values: list[object]) -> list[str]:
    if not all(map(is_digest, values)):
        raise InvalidArguments("Invalid params: a digest is a SHA-256, in lower-case hexadecimal")
    return list(map(str, values))
