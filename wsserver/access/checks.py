"""Who may make a move, under the policy."""

from wsserver.access.identity import Identity, Scope
from wsserver.access.policy import Policy


def why_forbidden(policy: Policy, identity: Identity, label: str) -> str | None:
    if identity.scope < Scope.PROMOTE and policy.protects(label):
        return f"changing {label} takes the scope {Scope.PROMOTE}, and {identity.why}"
    return None
