"""The methods that give all that a label serves: with every change, or once."""

import orjson

from wsserver import results
from wsserver.access.identity import Scope
from wsserver.catalog import Catalog
from wsserver.errors import Conflict, InvalidArguments, InvalidPrompt, NotFound, Unavailable
from wsserver.fleet.watchers import Watcher
from wsserver.prompt.features import KNOWN
from wsserver.prompt.levels import FILE_FEATURES, Features, features_of
from wsserver.prompt.names import EVERYTHING, PRODUCTION
from wsserver.prompt.problems import summary
from wsserver.prompt.template.context import LANGUAGE_LEVEL
from wsserver.prompt.trees import TREE, shared
from wsserver.protocol import public, spec
from wsserver.protocol.feeds import WatchFeed
from wsserver.protocol.methods.fleet import listed
from wsserver.protocol.session import Call, handles
from wsserver.protocol.updates import Audience, Moment, View
from wsserver.protocol.views import AudienceViews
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
    features = _features_in(params) if is_replica else frozenset()
    audience = Audience(label, features, identity.prefixes, has_canaries, bool(identity.label))
    with (
        listed(call, params.get("client"), audience) as watcher,
        call.service.views.following(audience) as views,
    ):
        await call.session.send_until_closing(await _feed(call, params, views, watcher))
    return {}


def _features_in(params: spec.WatchParams) -> Features:
    """Only those that bear on what is sent, so that clients which are alike share a view."""
    listed = frozenset(params.pop("features", ()))
    if TREE in listed:
        return shared(listed.intersection(KNOWN) | {TREE})
    level = max(1, min(params.get("level", 1), LANGUAGE_LEVEL))
    return shared(listed.intersection(FILE_FEATURES) | features_of(level))


async def _feed(
    call: Call, params: spec.WatchParams, views: AudienceViews, watcher: Watcher | None
) -> WatchFeed:
    service, epoch, view = call.service, -1, None
    # Again if the history was replaced while the view was being made.
    while view is None or view.snapshot.epoch != epoch:
        reset = await _is_ahead(service.catalog, params.get("revision", 0), params.get("stamp"))
        epoch, view = service.catalog.snapshot.epoch, await views.first()
    if view.is_current_in(service.catalog):
        view.mark_current_at(Moment.of(service.catalog).time)
    is_replica = bool(view.audience.features)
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
    every = params.get("everyRevision", False) and not view.audience.is_public
    return WatchFeed(views, call.id, view, first, every=every, watcher=watcher)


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
    if not call.session.send_updates() or call.session.awaits_update:
        beat["sending"] = True
    return beat


async def _is_ahead(catalog: Catalog, revision: int, stamp: str | None) -> bool:
    """Whether a client has seen a state that the source's own history does not hold."""

    def is_unknown() -> bool:
        if revision > catalog.snapshot.revision:
            return True
        # Revision 0 with a stamp is a folder's bundle, which is in no history.
        return bool(stamp and not (revision and catalog.source.descends_from(revision, stamp)))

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
    view = call.service.views.newest(Audience(label, features_of(LANGUAGE_LEVEL), prefixes))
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
