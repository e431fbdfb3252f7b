"""The methods by which clients say what they hold and render, and by which people ask."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, cast

from wsserver import results
from wsserver.access.identity import ANONYMOUS, Identity, Scope
from wsserver.canary import ramp
from wsserver.canary.measures import with_failures
from wsserver.catalog import Catalog
from wsserver.deferred import Deferred
from wsserver.errors import Forbidden, NotFound, Unavailable, WsserverError
from wsserver.fleet import usage
from wsserver.fleet.census import Viewer
from wsserver.fleet.watchers import Introduction, Watcher
from wsserver.prompt.canary import as_key
from wsserver.prompt.files import is_digest
from wsserver.prompt.means import MAX_METRICS, Sum
from wsserver.prompt.model import Prompt
from wsserver.prompt.names import LATEST, PRODUCTION, within
from wsserver.protocol import spec
from wsserver.protocol.costs import with_cost
from wsserver.protocol.mcp_objects import encoded_list
from wsserver.protocol.session import Call, handles
from wsserver.protocol.updates import Audience
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread, paced

# More would hold up the event loop.
OUTCOMES_AT_ONCE = 20
# Of one outcome. It is twice as many as are kept, and the rest are passed over.
METRICS_AT_ONCE = 2 * MAX_METRICS
# Of the versions in one report that may not exist, since each costs a query.
LOOKUPS_AT_ONCE = 3


@contextmanager
def listed(
    call: Call, client: spec.WatchingClient | None, audience: Audience
) -> Iterator[Watcher | None]:
    """List a watch for as long as the block lasts, or only count it. Yields it if it confirms."""
    catalog, identity = call.service.catalog, call.session.identity
    watchers, label = call.service.node.fleet.watchers, audience.label
    name = client and client.get("name", "").strip()
    watcher = None
    # Anyone can open a public page, so no write waits for one, and no table has a row for it.
    if (name or audience.features) and not audience.is_public:
        said = client or {"id": ""}
        watcher = watchers.join(
            Introduction(
                id=said["id"],
                attempt=said.get("attempt", 0),
                name=name or None,
                host=said.get("host") or call.session.address,
                pid=said.get("pid"),
                release=said.get("release"),
                token=identity.name,
                prefixes=identity.prefixes,
                label=label,
                features=audience.features,
            )
        )
    if watcher is None:
        counted_as = watchers.join_nameless(label)
        try:
            yield None
        finally:
            watchers.leave_nameless(counted_as)
        return
    try:
        yield watcher if name else None
    except WsserverError as error:
        watcher.error = error.message
        raise
    finally:
        watchers.leave(watcher, catalog.snapshot.revision)


def viewer_of(identity: Identity) -> Viewer:
    return Viewer(
        identity.prefixes,
        # One who writes must know who has the change. A token in a browser app need not.
        sees_shared=identity.scope >= Scope.WRITE,
        sees_hosts=identity.name != ANONYMOUS.name,
    )


def may_report(call: Call) -> bool:
    """Not a stranger to a server with no tokens, or anyone could end any canary."""
    return call.service.access.demands_token or call.session.identity.scope >= Scope.WRITE


@handles(spec.ACKNOWLEDGE)
def acknowledge(call: Call, params: spec.AcknowledgeParams) -> spec.Empty:
    if call.session.identity.label:
        return {}
    call.service.node.fleet.watchers.acknowledge(
        call.session.identity.name,
        params["id"],
        params.get("revision"),
        params.get("error"),
        params.get("closed", False),
    )
    return {}


@handles(spec.REPORT)
def report(call: Call, params: spec.ReportParams) -> results.Reported | Deferred[results.Reported]:
    identity, outcomes = call.session.identity, params.get("outcomes", ())
    if not identity.may_report:
        raise Forbidden(f"Forbidden: the token {identity.name} was made without --reports")
    if outcomes:
        call.session.check_room()
    # Only a replica has these, and a public page can have none.
    if not identity.label:
        _add_renders(call, params)
    if outcomes and not may_report(call):
        raise Forbidden(
            "Forbidden: outcomes from a caller with no token count only in local use; "
            "start the server with --tokens"
        )
    # Most reports are small and name no model, and need no task.
    if len(outcomes) <= OUTCOMES_AT_ONCE and not any(any(entry[7:]) for entry in outcomes):
        for entry in outcomes:
            _add_outcome(call, *entry[:7])
        doubtful = _doubtful(call, outcomes)
        return partial(_unknown_among, call, doubtful) if doubtful else {}
    # A client may hang up right after its last report, which must still be counted.
    adding = asyncio.create_task(_add_priced(call, outcomes))

    async def reply() -> results.Reported:
        await asyncio.shield(adding)
        return await _unknown_among(call, _doubtful(call, outcomes))

    return reply


async def _add_priced(call: Call, outcomes: Sequence[list[Any]]) -> None:
    def priced() -> list[list[Any]]:
        return [[*each[:6], with_cost(*each[6:])] if each[6:] else each for each in outcomes]

    async for entry in paced(await in_reader_thread(priced)):
        _add_outcome(call, *entry)


def _doubtful(call: Call, outcomes: Sequence[list[Any]]) -> list[str]:
    """The versions that may be typos. One with a label was taken from a result."""
    identity, latest = call.session.identity, call.service.catalog.snapshot.under(LATEST)

    def is_known(name: str, version: int) -> bool:
        prompt = latest.get(name) if name.startswith(identity.prefixes) else None
        return bool(prompt and version <= (prompt.version or 0))

    # A public page must not learn what other labels have.
    named = {} if identity.label else dict.fromkeys((*e[:2],) for e in outcomes if e[2] is None)
    doubtful = (f"{name}@{version}" for name, version in named if not is_known(name, version))
    return [*islice(doubtful, LOOKUPS_AT_ONCE)]


async def _unknown_among(call: Call, references: list[str]) -> results.Reported:
    """The store also has those that are archived, and those that this node has yet to hear of."""
    source, prefixes, unknown = call.service.catalog.source, call.session.identity.prefixes, []
    # Or the client would send again what has been counted.
    with suppress(Unavailable):
        for each in references:
            with suppress(NotFound):
                if each.startswith(prefixes) and await source.look_up(each):
                    continue
            unknown.append(each)
    return {"unknown": unknown} if unknown else {}


def _add_outcome(
    call: Call,
    name: str,
    version: int,
    said: str | None,
    key: object,
    ok: bool | None,
    count: int,
    metrics: Mapping[str, Sum] | None = None,
) -> None:
    identity, node = call.session.identity, call.service.node
    # An outcome with no label would count for the canaries of every label.
    label = identity.label or said
    if name.startswith(identity.prefixes) and said in (None, label):
        metrics = dict(islice(metrics.items(), METRICS_AT_ONCE)) if metrics else {}
        node.guard.add_outcomes(name, version, label, as_key(key), ok, count, metrics)
        if name in call.service.catalog.snapshot.under(LATEST):
            node.fleet.counts.means.add(name, version, with_failures(metrics, ok, count))


def _add_renders(call: Call, params: spec.ReportParams) -> None:
    known, prefixes = call.service.catalog.snapshot.under(LATEST), call.session.identity.prefixes
    call.service.node.fleet.counts.add_reported(
        (name, digest, count)
        for name, digest, count in params.get("renders", ())
        if name in known and name.startswith(prefixes) and is_digest(digest)
    )
    for salt, since, side, count in params.get("sides", ()):
        call.service.node.guard.add_renders(salt, since, side, count)


@handles(spec.CLIENTS)
async def clients(call: Call, params: spec.ClientsParams) -> results.Clients:
    catalog, labels = call.service.catalog, [params["label"]] if "label" in params else None
    await catalog.source.catch_up()
    # Taken first: a client that has a later one by the time of the census is current too.
    revision = catalog.snapshot.revision
    viewer = viewer_of(call.session.identity)
    census = await call.service.node.fleet.census_at(revision, viewer, labels)

    def answer() -> results.Clients:
        found = census.clients(revision, params.get("limit"))
        # Encoded here, since the reply is encoded in one call that holds the event loop.
        return cast(results.Clients, {**found, "clients": encoded_list(found["clients"])})

    return await in_reader_thread(answer)


@handles(spec.ROLLOUT)
async def rollout(call: Call, params: spec.RolloutParams) -> results.Rollout:
    catalog, revision = call.service.catalog, params["revision"]
    if revision > catalog.snapshot.revision:
        await catalog.source.catch_up()
    if revision > catalog.snapshot.revision:
        raise NotFound(f"Unknown revision: {revision}; the newest is {catalog.snapshot.revision}")
    labels = set(params["labels"]) if "labels" in params else None
    viewer = viewer_of(call.session.identity)
    census = await call.service.node.fleet.census_at(revision, viewer, labels)
    found = await in_reader_thread(census.rollout, revision)
    # A client may have skipped it, and either way no longer runs it.
    prefixes = call.session.identity.prefixes
    if later := await catalog.source.replaced_by(revision, labels, prefixes):
        found["complete"], found["replacedBy"] = False, later
    return found


@handles(spec.STATS)
async def stats(call: Call, params: spec.StatsParams) -> results.Stats:
    catalog, node, identity = call.service.catalog, call.service.node, call.session.identity
    await catalog.source.catch_up()
    names = await _names_for_stats(catalog, identity, params)
    await node.fleet.counts.save()
    await node.guard.try_saving()
    census = await node.fleet.census(replace(viewer_of(identity), sees_shared=True), None)
    # A node that cannot write its own row has no other way to know that others cannot write.
    unsaved = node.why_unsaved() or node.fleet.problem or census.why_unsaved()
    since, prompts, next_cursor = await usage.page_of(
        node.fleet.counts,
        names,
        params.get("cursor", ""),
        params.get("versions"),
        partial(_served_as, catalog),
    )
    canaries = await node.guard.stats((each["name"] for each in prompts), is_saved=not unsaved)
    await node.fleet.counts.means.add_to_stats(prompts)
    if isinstance(catalog.source, Store):
        await ramp.add_to_stats(catalog.source.database, canaries, unsaved)
    for prompt in prompts:
        if prompt["name"] in canaries:
            prompt["canaries"] = canaries[prompt["name"]]
    page: results.Stats = {"since": since, "prompts": prompts, "uncounted": census.uncounted()}
    if unsaved:
        page["unsaved"] = unsaved
    if next_cursor:
        page["nextCursor"] = next_cursor
    return page


async def _names_for_stats(
    catalog: Catalog, identity: Identity, params: spec.StatsParams
) -> list[str]:
    served = {**catalog.snapshot.under(LATEST), **catalog.functions}
    if name := params.get("name"):
        # An archived prompt keeps its counts.
        if name not in served and not await catalog.source.look_up(f"{name}@1"):
            raise NotFound(f"Unknown prompt: {name}")
        return [name]
    return sorted(within(identity.prefixes, served))


def _served_as(catalog: Catalog, name: str) -> dict[str, Prompt]:
    """By label. A folder's file and a Python function have every label, and are listed as one."""
    if name in catalog.functions:
        return {PRODUCTION: catalog.functions[name]}
    labels = catalog.snapshot.labels or {PRODUCTION: catalog.snapshot.prompts}
    served: dict[str, Prompt] = {key: each[name] for key, each in labels.items() if name in each}
    for label, candidates in catalog.snapshot.candidates.items():
        if name in candidates:
            served[f"{label} (canary)"] = candidates[name].prompt
    return served
