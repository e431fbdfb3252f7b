"""A browser's sign-in: OpenID Connect's code flow, with PKCE.

The state, the nonce and the PKCE verifier all derive from one secret that only the browser's tab
keeps. So a sign-in that has begun takes no room in the store, and any node can finish it.
"""

import hashlib
import hmac
import logging
import secrets
from base64 import b64encode, urlsafe_b64encode
from time import time
from urllib.parse import quote, urlencode

from wsserver.access.rules import PEOPLE
from wsserver.access.signin import sign_ins
from wsserver.access.signin.fetching import fetch
from wsserver.access.signin.gate import Gate
from wsserver.access.signin.issuer import quoted, refused
from wsserver.access.signin.people import person_in
from wsserver.access.signin.provider import Provider
from wsserver.errors import Unauthorized, Unavailable
from wsserver.results import Json

logger = logging.getLogger("wsserver")

SCOPES = ("openid", "email", "profile")
# Anyone can make this node ask the provider about a code.
MAX_EXCHANGES = 32


class CodeFlow:
    def __init__(self, gate: Gate, provider: Provider) -> None:
        self._gate = gate
        self._provider = provider
        self._issuer = gate.issuer(provider.issuer)
        self._redirect_uri = f"{gate.public_url}/"
        self._exchanges = 0

    async def begin(self) -> Json:
        """The `url` to send the browser to, and the `secret` that it must bring back."""
        metadata = await self._metadata()
        secret = secrets.token_urlsafe(32)
        # Some providers refuse a scope that they do not know.
        groups = ["groups"] if "groups" in (metadata.get("scopes_supported") or ()) else []
        query = {
            "response_type": "code",
            "client_id": self._provider.client_id,
            "redirect_uri": self._redirect_uri,
            "scope": " ".join([*SCOPES, *groups]),
            "state": _derived("state", secret),
            "nonce": _derived("nonce", secret),
            "code_challenge": _hashed(_derived("verifier", secret)),
            "code_challenge_method": "S256",
        }
        endpoint = metadata["authorization_endpoint"]
        separator = "&" if "?" in endpoint else "?"
        return {"url": f"{endpoint}{separator}{urlencode(query)}", "secret": secret}

    async def finish(self, secret: str, state: str, code: str) -> str:
        """Returns a token of our own."""
        if not hmac.compare_digest(state.encode(), _derived("state", secret).encode()):
            raise Unauthorized("Unauthorized: that sign-in was not begun in this tab; try again")
        if self._exchanges >= MAX_EXCHANGES:
            raise Unavailable("Too many people are signing in at once; try again")
        self._exchanges += 1
        try:
            verified = await self._claims(secret, code)
        finally:
            self._exchanges -= 1
        await self._gate.access.catch_up()
        person = person_in(verified, [PEOPLE], self._gate.access.policy.sign_in)
        token, expires = sign_ins.new_secret(), int(time() + self._provider.sign_in_seconds)
        await self._gate.sign_in(person, token, expires, "browser")
        return token

    async def _metadata(self) -> Json:
        metadata = await self._issuer.metadata()
        if not {"authorization_endpoint", "token_endpoint"} <= metadata.keys():
            raise Unavailable(f"The issuer {self._issuer.url} does not sign people in")
        return metadata

    async def _claims(self, secret: str, code: str) -> Json:
        metadata, client_id = await self._metadata(), self._provider.client_id
        tokens = await self._redeem(metadata, code, _derived("verifier", secret))
        claims = await self._issuer.verify(str(tokens.get("id_token")), [client_id])
        if claims.get("nonce") != _derived("nonce", secret):
            raise refused("has the nonce of another sign-in")
        if claims.get("azp", client_id) != client_id:
            raise refused("was made for another client")
        more = await self._user_info(metadata, tokens)
        if more.get("sub") != claims["sub"]:
            return claims
        # An address and the word that it is verified must come from the same place.
        if "email" in claims and claims["email"] != more.get("email"):
            more.pop("email_verified", None)
            more.pop("xms_edov", None)
        return more | claims

    async def _redeem(self, metadata: Json, code: str, verifier: str) -> Json:
        client_id, secret = self._provider.client_id, self._provider.client_secret
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": self._redirect_uri,
            "code_verifier": verifier,
        }
        methods = metadata.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        authorization = None
        if secret and "client_secret_basic" in methods:
            pair = f"{quote(client_id, safe='')}:{quote(secret, safe='')}"
            authorization = f"Basic {b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": client_id, **({"client_secret": secret} if secret else {})}
        url = metadata["token_endpoint"]
        status, tokens = await fetch(url, form=form, authorization=authorization)
        if status != 200:
            why = quoted(tokens.get("error"))
            if tokens.get("error") == "invalid_client":
                why += "; check --oidc-client-id and WSSERVER_OIDC_CLIENT_SECRET"
            raise Unauthorized(f"Unauthorized: the provider refused the sign-in with {why}")
        return tokens

    async def _user_info(self, metadata: Json, tokens: Json) -> Json:
        """A provider may keep the email and the groups out of the ID token."""
        if "userinfo_endpoint" not in metadata:
            return {}
        bearer = f"Bearer {tokens.get('access_token')}"
        try:
            status, claims = await fetch(metadata["userinfo_endpoint"], authorization=bearer)
        except Unavailable as error:
            logger.warning("Only the ID token's claims are used. %s", error.message)
            return {}
        return claims if status == 200 else {}


def _hashed(text: str) -> str:
    return urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def _derived(purpose: str, secret: str) -> str:
    return _hashed(f"{purpose} {secret}")
