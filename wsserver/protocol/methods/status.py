"""The methods that describe the server and the caller."""

from contextlib import suppress
from dataclasses import asdict

from wsserver import results
from wsserver.access.identity import Identity, Scope
from wsserver.deferred import Deferred, InOrder
from wsserver.errors import ProtocolError, Unavailable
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
    # Read now, since this call may itself have to wait.
    is_idle = session.is_idle

    def become(identity: Identity | None) -> results.Caller:
        # A watch would outlive its token, and a call have one token's scope and another's prefixes.
        if identity and identity.key != session.identity.key and not is_idle:
            raise ProtocolError(
                "Invalid request: this connection has subscriptions or unanswered calls, so it "
                "keeps its token; open another"
            )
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
    if source.is_reachable and not identity.label:
        with suppress(Unavailable):
            await source.catch_up()
    labels = catalog.snapshot.labels_within(identity.prefixes)
    report: results.Status = {
        "version": SERVER_INFO["version"],
        "source": source.kind,
        "revision": catalog.snapshot.revision,
        "labels": [each for each in labels if identity.label in (None, each)],
        "tokens": access.demands_token,
        "name": identity.name,
        "scope": str(identity.scope),
        "protected": [],
        "models": [],
        "limits": {},
    }
    if identity.scope < Scope.PROMOTE:
        report["why"] = identity.why
    if identity.prefixes != EVERYTHING:
        report["prefixes"] = [*identity.prefixes]
    if identity.expires:
        report["expires"] = timestamp(identity.expires)
    if identity.label:
        # A public page is told only of itself.
        report["label"] = identity.label
        return report
    report["protected"] = [*access.policy.protected]
    report["models"] = call.service.runner.models.listed
    report["requiresTests"] = access.policy.requires_tests
    report["requiresApproval"] = access.policy.requires_approval
    report["limits"] = asdict(call.service.limits)
    if source.is_reachable is not None:
        report["reachable"] = source.is_reachable
    return report
