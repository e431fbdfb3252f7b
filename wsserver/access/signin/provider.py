"""The company's provider, and how this server is registered with it."""

from dataclasses import dataclass, field

from wsserver.access.urls import check_secure
from wsserver.errors import SetupError

SIGN_IN_HOURS = 12.0
MAX_SIGN_IN_HOURS = 30 * 24


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str | None = field(repr=False)
    sign_in_seconds: float


def provider_from(
    issuer: str | None, client_id: str | None, client_secret: str | None, hours: float
) -> Provider | None:
    if issuer is None and client_id is None:
        return None
    if not (issuer and client_id):
        raise SetupError("Sign-in needs both --oidc-issuer and --oidc-client-id")
    check_secure(issuer, "--oidc-issuer")
    if not 0 < hours <= MAX_SIGN_IN_HOURS:
        raise SetupError(f"--sign-in-hours takes more than 0, and at most {MAX_SIGN_IN_HOURS}")
    return Provider(issuer, client_id, (client_secret or "").strip() or None, hours * 3600)
