"""The commands that sign a person's command line in and out."""

import asyncio
import os
import socket
from time import monotonic, time

import orjson

from wsserver.access.signin.fetching import fetch
from wsserver.access.urls import check_secure, server_url
from wsserver.cli.credentials import login_file, saved_login
from wsserver.cli.options import Url
from wsserver.cli.output import echo, warn
from wsserver.client.connection import DEFAULT_URL
from wsserver.client.dialing import websocket_urls
from wsserver.errors import SetupError, Unauthorized, Unavailable
from wsserver.formatting import timestamp
from wsserver.results import Json
from wsserver.sources.disk import replace_file

POLL_SECONDS = 1.0
# How long the wait outlasts a server that cannot be reached, as during its restart.
OUTAGE_SECONDS = 30.0


def login(url: Url = DEFAULT_URL) -> None:
    """Sign in with your company's provider, for later commands to this server."""
    nodes = [server_url(each) for each in websocket_urls(url)]
    for node in nodes:
        check_secure(node, "login --url")
    caller = asyncio.run(_log_in(nodes))
    until = timestamp(caller["expires"])
    echo("Logged in as ", (caller["name"], "bold"), f" ({caller['scope']}) until {until}")
    if os.environ.get("WSSERVER_TOKEN"):
        warn("WSSERVER_TOKEN is set, and commands use it in place of this login")


def logout(url: Url = DEFAULT_URL) -> None:
    """End this machine's login, also on the server."""
    nodes = [server_url(each) for each in websocket_urls(url)]
    if not any(map(saved_login, nodes)):
        echo(f"You are not logged in to {', '.join(nodes)}")
        return
    try:
        asyncio.run(_end_saved(nodes))
    except Unavailable as error:
        raise Unavailable(f"{error.message}. You are still logged in; try again") from None
    for node in nodes:
        login_file(node).unlink(missing_ok=True)
    echo("Logged out")


async def _log_in(nodes: list[str]) -> Json:
    begun = await _post(nodes, "login", {"machine": socket.gethostname()})
    echo("Open ", (begun["url"], "cyan"))
    echo("Sign in there, and confirm the code ", (begun["code"], "bold"))
    caller: Json = {}
    heard_at = monotonic()
    while not caller:
        await asyncio.sleep(POLL_SECONDS)
        try:
            caller = await _post(nodes, "poll", {"login": begun["code"]}, begun["token"])
            heard_at = monotonic()
        except Unavailable:
            if monotonic() - heard_at > OUTAGE_SECONDS:
                raise
    # The login that this replaces could not be ended later.
    try:
        await _end_saved(nodes)
    except Unavailable as error:
        warn(f"The earlier login lasts until it expires. {error.message}")
    for node in nodes:
        _save(node, {"url": node, "token": begun["token"], **caller})
    return caller


async def _end_saved(nodes: list[str]) -> None:
    saved = {node: saved_login(node) for node in nodes}
    tokens = {
        node: each["token"] for node, each in saved.items() if each and each["expires"] > time()
    }
    for token in set(tokens.values()):
        await _post([node for node in tokens if tokens[node] == token], "end", {}, token)


async def _post(nodes: list[str], step: str, body: Json, token: str | None = None) -> Json:
    """To the first node that answers."""
    problems = []
    for node in nodes:
        try:
            status, answer = await fetch(
                f"{node}/sign-in/{step}", json=body, authorization=token and f"Bearer {token}"
            )
        except Unavailable as error:
            problems.append(error.message)
            continue
        match answer:
            case _ if status == 200:
                return answer
            case {"error": {"message": str(message)}} if status < 500:
                raise Unauthorized(message)
            case {"error": {"message": str(message)}}:
                problems.append(message)
            case _:
                problems.append(f"{node} answered with HTTP {status}")
    raise Unavailable("; ".join(problems))


def _save(node: str, saved: Json) -> None:
    path = login_file(node)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A file that exists would keep its mode.
        path.unlink(missing_ok=True)
        replace_file(path, orjson.dumps(saved), mode=0o600)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}") from None
