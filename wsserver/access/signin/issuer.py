"""The one verifier of JWTs: a trusted issuer, with its metadata and its keys."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from time import monotonic, time
from typing import Any

import jwt

from wsserver.access.signin.fetching import fetch
from wsserver.access.urls import is_local
from wsserver.errors import Unauthorized, Unavailable
from wsserver.formatting import one_line, timestamp
from wsserver.results import Json

logger = logging.getLogger("wsserver")

# None is symmetric, so a public key can never serve as a secret.
ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + [
    "EdDSA"
]
# After this long the keys are fetched again, so that one which was withdrawn stops working.
FRESH_SECONDS = 600.0
# Anyone can send an unknown key id, so it causes a fetch at most this often. So does a failure.
REFETCH_SECONDS = 10.0
# How long a caller waits for fresh keys when old ones would do. Our clients allow a dial 3 s.
PATIENCE_SECONDS = 1.5
CLOCK_SKEW_SECONDS = 60
# PyJWT 2.11 ignores this option in a call.
_DECODER = jwt.PyJWT({"enforce_minimum_key_length": True})
_ENDPOINTS = ("jwks_uri", "authorization_endpoint", "token_endpoint", "userinfo_endpoint")


def unverified(token: str) -> tuple[Json, Json]:
    """The header and the claims, which are good only for choosing an issuer and a key."""
    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
    except (jwt.PyJWTError, ValueError, RecursionError):
        raise refused("is malformed") from None
    return parts["header"], parts["payload"]


def refused(why: str) -> Unauthorized:
    return Unauthorized(f"Unauthorized: the JWT {why}")


def quoted(value: object) -> str:
    """For a stranger's text in a message."""
    return ascii(value)[:200]


class Issuer:
    """Nothing is fetched until it is needed. While the issuer is down, its last keys serve."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._metadata: Json = {}
        self._keys: list[Json] = []
        self._problem: str | None = None
        self._stale_at = self._next_refetch = 0.0
        self._loading: asyncio.Task[None] | None = None

    async def metadata(self) -> Json:
        await self._refresh()
        if not self._metadata:
            raise Unavailable(str(self._problem))
        return self._metadata

    async def verify(self, token: str, audiences: Collection[str]) -> Json:
        header, stated = unverified(token)
        if (algorithm := header.get("alg")) not in ALGORITHMS:
            raise refused(f"has the algorithm {quoted(algorithm)}, which is not accepted")
        key = await self._key(header.get("kid"), algorithm)
        try:
            claims = _DECODER.decode(
                token,
                jwt.PyJWK(key, algorithm),
                algorithms=[algorithm],
                issuer=[self.url],
                audience=audiences,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["iss", "aud", "exp", "sub"], "verify_exp": False},
            )
        except jwt.InvalidAudienceError:
            audience = quoted(stated.get("aud"))
            raise refused(f"has the audience {audience}, which is not this server's") from None
        except (jwt.PyJWTError, TypeError, ValueError) as error:
            raise refused(f"is not valid: {one_line(str(error))[:200]}") from None
        # Checked here, since PyJWT would extend it by the leeway.
        if type(claims["exp"]) not in (int, float) or not claims["exp"] > 0 or not claims["sub"]:
            raise refused("is not valid: it needs an expiry and a subject")
        if claims["exp"] <= time():
            raise refused(f"expired at {timestamp(claims['exp'])}")
        return claims

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])

    async def _key(self, key_id: object, algorithm: str) -> Json:
        def find() -> Json | None:
            fitting = [
                key
                for key in self._keys
                if key_id in (None, key.get("kid")) and key.get("alg", algorithm) == algorithm
            ]
            return next(iter(fitting), None)

        await self._refresh()
        if not find():
            if monotonic() >= self._next_refetch:
                self._stale_at, self._next_refetch = 0.0, monotonic() + REFETCH_SECONDS
            await self._refresh(needs_new=True)
        if key := find():
            return key
        if self._problem:
            raise Unavailable(self._problem)
        raise refused(f"is signed with a key that {self.url} does not publish")

    async def _refresh(self, needs_new: bool = False) -> None:
        """Callers share one fetch, which goes on if they leave."""
        if not self._loading and monotonic() >= self._stale_at:
            self._loading = asyncio.create_task(self._load())
        if self._loading:
            patience = PATIENCE_SECONDS if self._keys and not needs_new else None
            await asyncio.wait([self._loading], timeout=patience)

    async def _load(self) -> None:
        try:
            metadata = await _document(f"{self.url.rstrip('/')}/.well-known/openid-configuration")
            self._check(metadata)
            keys = (await _document(metadata["jwks_uri"])).get("keys")
            if not isinstance(keys, list):
                raise Unavailable("It publishes no keys")
            self._keys = [k for k in keys if isinstance(k, dict) and k.get("use", "sig") == "sig"]
            self._metadata, self._problem = metadata, None
            self._stale_at = monotonic() + FRESH_SECONDS
        except Unavailable as error:
            problem = f"The issuer {self.url} is unavailable. {one_line(error.message)}"
            if problem != self._problem:
                logger.warning("%s", problem)
            self._problem = problem
            self._stale_at = self._next_refetch = monotonic() + REFETCH_SECONDS
        finally:
            self._loading = None

    def _check(self, metadata: Json) -> None:
        if metadata.get("issuer") != self.url:
            raise Unavailable(f"It calls itself {quoted(metadata.get('issuer'))}; use that name")
        for name in _ENDPOINTS:
            if (name in metadata or name == "jwks_uri") and not self._trusts(metadata.get(name)):
                raise Unavailable(f"Its {name} is not an https:// URL")

    def _trusts(self, url: Any) -> bool:
        with suppress(AttributeError, TypeError, ValueError):
            if is_local(url):
                return is_local(self.url) and url.startswith(("http://", "https://"))
            return bool(url.startswith("https://"))
        return False


async def _document(url: str) -> Json:
    status, document = await fetch(url)
    if status != 200:
        raise Unavailable(f"{url} answered with HTTP {status}")
    return document
