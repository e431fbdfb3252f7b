"""Finds the prompts that share a file, and prepares an edit of it."""

import asyncio
from collections.abc import Mapping
from typing import cast

from wsserver import results
from wsserver.errors import InvalidArguments
from wsserver.prompt.files import File
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import PRODUCTION
from wsserver.prompt.packing import without_none
from wsserver.protocol import spec
from wsserver.protocol.methods.drafts import as_files, served_for
from wsserver.protocol.session import Call, handles
from wsserver.sources.base import Prompts, Snapshot
from wsserver.tasks import in_reader_thread
from wsserver.writes import edited_files
from wsserver.writes.edited_files import FileEdit, User, copy_held_by, users_of

# About what a user takes on the wire, besides its name.
_USER_BYTES = 50


@handles(spec.PARTIAL)
async def partial(call: Call, params: spec.PartialParams) -> results.PartialCopies:
    path, label = params["path"], params.get("label", PRODUCTION)
    snapshot, candidates = await _candidates(call, params)
    prefixes = call.session.identity.prefixes

    def describe() -> results.PartialCopies:
        copies = _copies_of(call, path, users_of([path], candidates))
        labels = [
            each
            for each in sorted(snapshot.labels or [PRODUCTION])
            if any(copy_held_by(prompt, path) for prompt in snapshot.under(each, prefixes).values())
        ]
        # What the label itself serves comes first, and then what most prompts have.
        copies.sort(key=lambda c: (all(u["label"] != label for u in c["users"]), -len(c["users"])))
        return {"copies": copies, "labels": labels}

    return await in_reader_thread(describe)


def _copies_of(call: Call, path: str, users: list[User]) -> list[results.PartialCopy]:
    copies: dict[str, results.PartialCopy] = {}
    for prompt, label in users:
        if not ((file := copy_held_by(prompt, path)) and file.is_text):
            continue
        if file.digest not in copies:
            call.budget.spend_bytes(len(file.data))
            copies[file.digest] = {"digest": file.digest, "text": file.text(), "users": []}
        call.budget.spend_bytes(_USER_BYTES + len(prompt.name))
        user = without_none(name=prompt.name, label=label, version=prompt.version)
        copies[file.digest]["users"].append(cast(results.PartialUser, user))
    return [*copies.values()]


async def edit_beside(
    call: Call, params: spec.PublishParams, prompt: FilePrompt
) -> FileEdit | None:
    """Of those of a draft's files that it reaches."""
    reached = prompt.dependencies.keys() & params.get("files", {}).keys()
    files = {path: prompt.dependencies[path] for path in reached}
    return await _edit_of(call, params, files, but=prompt.name) if files else None


async def edit_alone(call: Call, params: spec.PublishFilesParams) -> FileEdit:
    files = await asyncio.to_thread(as_files, params["files"])
    edit = await _edit_of(call, params, files)
    prompts = [*(user.prompt for user in edit.users), *edit.rebuilt.values()]

    def unused() -> list[str]:
        return [path for path in files if not any(copy_held_by(each, path) for each in prompts)]

    if paths := await asyncio.to_thread(unused):
        raise InvalidArguments(
            f"Cannot publish {min(paths)}: a store keeps a file only as part of a prompt, and "
            f"none in {params.get('label', PRODUCTION)} uses it. Publish it with one that does"
        )
    return edit


async def _edit_of(
    call: Call,
    params: spec.PublishParams | spec.PublishFilesParams,
    files: Mapping[str, File],
    but: str | None = None,
) -> FileEdit:
    snapshot, candidates = await _candidates(call, params)
    served = served_for(call, params.get("label", PRODUCTION))
    users = await asyncio.to_thread(users_of, files, candidates)
    others = [user.prompt for user in users if user.prompt.name != but]
    rebuilt = await edited_files.rebuild(others, files, served, call.service.limits)
    return FileEdit(files, params.get("replaces", {}), snapshot.revision, users, rebuilt)


async def _candidates(
    call: Call, params: spec.PartialParams | spec.PublishParams | spec.PublishFilesParams
) -> tuple[Snapshot, dict[str, Prompts]]:
    """The prompts that an edit for a label can change, by the label that they are taken from."""
    catalog, prefixes = call.service.catalog, call.session.identity.prefixes
    await catalog.source.catch_up()
    snapshot, label = catalog.snapshot, params.get("label", PRODUCTION)
    by_label: dict[str, Prompts] = {}
    if other := params.get("fillFrom"):
        # One that was taken out of the label stays out.
        removed = {*await catalog.source.removed(label, prefixes)}
        prompts = snapshot.under(other, prefixes)
        by_label[other] = {name: each for name, each in prompts.items() if name not in removed}
    return snapshot, by_label | {label: snapshot.under(label, prefixes)}
