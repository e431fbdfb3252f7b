"""The token of a command that was given none: a saved login, or else a GitHub Actions job's JWT."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from time import time
from urllib.parse import urlencode

import orjson
import typer

from wsserver.access.urls import server_url
from wsserver.cli.output import warn
from wsserver.errors import Unauthorized, Unavailable
from wsserver.formatting import timestamp
from wsserver.results import Json


def login_file(url: str) -> Path:
    """One for each server, so that no server is sent another's token."""
    name = hashlib.sha256(server_url(url).encode()).hexdigest()[:32]
    return Path(typer.get_app_dir("wsserver"), "logins", f"{name}.json")


def saved_login(url: str) -> Json | None:
    with suppress(OSError, ValueError):
        match orjson.loads(login_file(url).read_bytes()):
            case {"token": str(), "expires": int()} as login:
                return dict(login)
    return None


class FoundCredentials:
    """Asked at each connection, so that a command which runs on gets a new login or a new JWT."""

    async def token_for(self, url: str) -> str:
        # Even an expired one is sent, since the server may no longer need any.
        if login := saved_login(url):
            return str(login["token"])
        return await _jobs_jwt(server_url(url))

    async def explain(self, url: str, refusal: Unauthorized) -> Unauthorized:
        command = f"run 'wsserver login --url {server_url(url)}'"
        if login := saved_login(url):
            expires = login["expires"]
            what = "was ended, or no rule allows it any more"
            if expires <= time():
                what = f"expired at {timestamp(expires)}"
            return Unauthorized(f"Unauthorized: your login {what}; {command} again")
        if "ACTIONS_ID_TOKEN_REQUEST_URL" not in os.environ and await _offers_sign_in(url):
            return Unauthorized(f"Unauthorized: this server needs a sign-in or a token; {command}")
        return refusal


async def _jobs_jwt(audience: str) -> str:
    """The audience is never the server's choice, or it could ask for a JWT meant for another."""
    url = os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL")
    if not (url and (bearer := os.environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))):
        return ""
    from wsserver.access.signin.fetching import fetch

    url += ("&" if "?" in url else "?") + urlencode({"audience": audience})
    try:
        status, answer = await fetch(url, authorization=f"Bearer {bearer}")
        if status == 200 and isinstance(jwt := answer.get("value"), str):
            return jwt
        problem = f"GitHub answered with HTTP {status}"
    except Unavailable as error:
        problem = error.message
    warn(f"Going on without the job's JWT. {problem}")
    return ""


async def _offers_sign_in(url: str) -> bool:
    from wsserver.access.signin.fetching import fetch

    with suppress(Unavailable):
        return "issuer" in (await fetch(f"{server_url(url)}/sign-in"))[1]
    return False
