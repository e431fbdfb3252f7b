"""The methods that describe the server and the caller."""

from contextlib import suppress
from dataclasses import asdict

from wsserver import results
from wsserver.access.identity import Identity, Scope
from wsserver.deferred import Deferred, InOrder
from wsserver.errors import Unavailable
from wsserver.formatting import timestamp
from wsserver.prompt.names import EVERYTHING
from wsserver.protocol import spec
from wsserver.protocol.mcp_versions import SERVER_INFO
from wsserver.protocol.session import Call, handles


@handles(spec.AUTHENTICATE)
def authenticate(
    call: Call, params: spec.AuthenticateParams
) -> results.Caller | Deferred[results.Caller]:
    session, access = call.session, call.service.access

    def become(identity: Identity | None) -> results.Caller:
        session.identity = identity or session.identity
        return {"name": session.identity.name, "scope": str(session.identity.scope)}

    async def after_looking_up() -> results.Caller:
        return become(await access.identify(params["token"]))

    if (known := access.known(params["token"])) or not (access.store or access.demands_token):
        return become(known)
    return InOrder(after_looking_up)


@handles(spec.STATUS)
async def status(call: Call, params: spec.Empty) -> results.Status:
    catalog, identity = call.service.catalog, call.session.identity
    source, access = catalog.source, call.service.access
    if source.is_reachable:
        with suppress(Unavailable):
            await source.catch_up()
    report: results.Status = {
        "version": SERVER_INFO["version"],
        "source": source.kind,
        "revision": catalog.snapshot.revision,
        "labels": catalog.snapshot.labels_within(identity.prefixes),
        "tokens": access.demands_token,
        "name": identity.name,
        "scope": str(identity.scope),
        "protected": [*access.policy.protected],
        "models": call.service.runner.models.listed,
        "requiresTests": access.policy.requires_tests,
        "requiresApproval": access.policy.requires_approval,
        "limits": asdict(call.service.limits),
    }
    if source.is_reachable is not None:
        report["reachable"] = source.is_reachable
    if identity.scope < Scope.PROMOTE:
        report["why"] = identity.why
    if identity.prefixes != EVERYTHING:
        report["prefixes"] = [*identity.prefixes]
    if identity.label:
        report["label"] = identity.label
    if identity.expires:
        report["expires"] = timestamp(identity.expires)
    return report
