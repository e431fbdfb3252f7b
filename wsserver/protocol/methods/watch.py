"""The methods that give all that a label serves: with every change, or once."""

import orjson

from wsserver import results
from wsserver.errors import Conflict, InvalidArguments, NotFound
from wsserver.prompt.names import PRODUCTION
from wsserver.protocol import spec
from wsserver.protocol.feeds import WatchFeed
from wsserver.protocol.session import Call, handles
from wsserver.registry import Catalog
from wsserver.results import Json


@handles(spec.WATCH)
async def watch(call: Call, params: spec.WatchParams) -> Json:
    with call.session.subscribed(await _feed(call, params)):
        await call.service.closing.wait()
    return {}


async def _feed(call: Call, params: spec.WatchParams) -> WatchFeed:
    views, contents = call.service.views, params.get("contents", True)
    reset = await _is_ahead(call.service.catalog, params.get("revision", 0), params.get("stamp"))
    view = views.newest(params.get("label", PRODUCTION))
    # Popped, so that a large one is not held for as long as the watch lasts.
    have = params.pop("have", {})
    first = (
        view.since(None, contents=contents, reset=True)
        if reset
        else view.since_digests(have, contents=contents)
    )
    every = params.get("everyRevision", False)
    return WatchFeed(views, call.id, view, first, contents=contents, every=every)


async def _is_ahead(catalog: Catalog, revision: int, stamp: str | None) -> bool:
    """Whether a client has seen a state that the source's own history does not hold."""

    def is_unknown() -> bool:
        if revision > catalog.snapshot.revision:
            return True
        return bool(stamp and not catalog.source.descends_from(revision, stamp))

    if is_unknown():
        # Most likely it is only this node that is behind.
        await catalog.source.catch_up()
    return is_unknown()


@handles(spec.PULL)
async def pull(call: Call, params: spec.PullParams) -> results.PullPage:
    source, label = call.service.catalog.source, params.get("label", PRODUCTION)
    fingerprint, _, position = (params.get("cursor") or ":0").partition(":")
    if not (position.isascii() and position.isdigit() and len(position) < 10):
        raise InvalidArguments("Invalid cursor: pass the nextCursor of the page before, unchanged")
    if not fingerprint:
        await source.catch_up()
    view = call.service.views.newest(label)
    if not view.snapshot.under(label):
        raise NotFound(f"Unknown label: no prompt has {label}")
    frame = view.since(None, contents=True).frame(int(position))
    if frame is None or fingerprint not in ("", view.fingerprint):
        raise Conflict(f"Conflict: {label} changed during the pull; start again")
    call.budget.spend_bytes(len(frame))
    found = orjson.loads(frame)
    page: results.PullPage = {"prompts": found["put"], "contents": found.get("contents", [])}
    if found.get("more"):
        page["nextCursor"] = f"{view.fingerprint}:{int(position) + 1}"
    else:
        page["revision"] = found["revision"]
        page["unpushed"] = await source.unpushed(label)
    return page
