"""The methods that give all that a label serves: with every change, or once."""

import orjson

from wsserver import results
from wsserver.access.identity import Scope
from wsserver.catalog import Catalog
from wsserver.errors import Conflict, InvalidArguments, InvalidPrompt, NotFound, Unavailable
from wsserver.fleet.watchers import Watcher
from wsserver.prompt.names import EVERYTHING, PRODUCTION
from wsserver.prompt.problems import summary
from wsserver.prompt.template.context import LANGUAGE_LEVEL
from wsserver.protocol import public, spec
from wsserver.protocol.feeds import Audience, View, WatchFeed
from wsserver.protocol.methods.fleet import listed
from wsserver.protocol.session import Call, handles
from wsserver.results import Json
from wsserver.tasks import in_reader_thread, paced

# With more names than this to compare, the first update is worked out in a thread.
_QUICK_NAMES = 2000


@handles(spec.WATCH)
async def watch(call: Call, params: spec.WatchParams) -> Json:
    identity, is_replica = call.session.identity, params.get("contents", True)
    if is_replica and identity.label:
        raise identity.refusal("a replica, which is sent the templates,", Scope.READ)
    label, has_canaries = identity.label_for(params.get("label")), params.get("canaries", False)
    level = max(1, min(params.get("level", 1), LANGUAGE_LEVEL)) if is_replica else None
    audience = Audience(label, level, identity.prefixes, has_canaries, bool(identity.label))
    with listed(call, params.get("client"), audience) as watcher:
        await call.session.send_until_closing(await _feed(call, params, audience, watcher))
    return {}


async def _feed(
    call: Call, params: spec.WatchParams, audience: Audience, watcher: Watcher | None
) -> WatchFeed:
    service, revision, is_replica = call.service, params.get("revision", 0), bool(audience.level)
    reset = await _is_ahead(service.catalog, revision, params.get("stamp"))
    view = service.views.newest(audience)
    # Popped, so that a large one is not held for as long as the watch lasts.
    have = params.pop("have", {})
    if is_replica and reset and _would_lose_prompts(service.catalog, view, have):
        raise spec.empty_source(view.audience.label, view.snapshot.revision)
    if is_replica and reset and (subfolder := service.catalog.source.unmounted_subfolder(have)):
        raise Unavailable(
            f"The server started with {subfolder} empty, as when a volume is not mounted; the "
            f"replica keeps its prompts until that folder has some, or is deleted"
        )
    if reset or not have:
        first = view.since(None, reset=reset)
    elif len(have) > _QUICK_NAMES:
        first = await in_reader_thread(view.since_digests, have)
    else:
        first = view.since_digests(have)
    # It would tell a public page when other labels move.
    every = params.get("everyRevision", False) and not audience.is_public
    return WatchFeed(service.views, call.id, view, first, every=every, watcher=watcher)


def _would_lose_prompts(catalog: Catalog, view: View, have: Json) -> bool:
    if not (view.is_empty or catalog.is_fallback):
        return False
    return any(name not in view.prompts for name in have)


@handles(spec.HEARTBEAT)
def heartbeat(call: Call, params: spec.Empty) -> spec.Heartbeat:
    catalog = call.service.catalog
    # Read before the updates are sent, so that they are at least this new.
    age = catalog.source.freshness().age
    beat: spec.Heartbeat = {"revision": catalog.snapshot.revision, "age": round(age, 3)}
    if problem := call.service.source_problem():
        beat["problem"] = public.SOURCE_PROBLEM if call.session.identity.label else problem
    if not call.session.send_updates():
        beat["sending"] = True
    return beat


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
    prefixes = call.session.identity.narrowed_to(params.get("prefixes"))
    view = call.service.views.newest(Audience(label, LANGUAGE_LEVEL, prefixes))
    if not view.has_files:
        where = "" if prefixes == EVERYTHING else f" under {', '.join(prefixes)}"
        raise NotFound(f"Unknown label: no prompt{where} has {label}")
    if view.withheld:
        raise InvalidPrompt(summary([*view.withheld.values()]))
    frame = None
    if fingerprint == view.fingerprint or (fingerprint, position) == ("", "0"):
        update, index = view.since(None), int(position)
        # The pages before it may have come from another node, and must be encoded here too.
        async for each in paced(range(min(len(update.frames), index), index + 1)):
            if (frame := update.frame(each)) is None:
                break
    if frame is None:
        raise Conflict(f"Conflict: {label} changed during the pull; start again")
    call.budget.spend_bytes(len(frame))
    found = orjson.loads(frame)
    page: results.PullPage = {"prompts": found["put"], "contents": found.get("contents", [])}
    if found.get("more"):
        page["nextCursor"] = f"{view.fingerprint}:{int(position) + 1}"
    else:
        page["revision"] = found["revision"]
        page["unpushed"] = await source.unpushed(label, prefixes)
        if removed := await source.removed(label, prefixes):
            page["removed"] = removed
    return page
