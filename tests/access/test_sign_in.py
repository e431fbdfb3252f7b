"""Real sign-ins with a real provider, begun on one node and finished on another."""

import json
import stat
from contextlib import asynccontextmanager
from time import time
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientMetadata

from tests.access.providers import allow, real_provider, step
from tests.access.stores import create_token
from tests.access.test_jwts import rows, status
from tests.proxy import Proxy
from tests.support import WSSERVER, encode, get, modern, process, texts, until, wsserver
from wsserver import Registry, connect
from wsserver.access.signin import logins

pytestmark = pytest.mark.slow


@pytest.fixture
async def company(stack, start, store, tmp_path, monkeypatch):
    """Two nodes behind a proxy that gives each connection to the other."""
    provider = await stack.enter_async_context(real_provider())
    proxy = await stack.enter_async_context(Proxy())
    url = proxy.http_url = f"http://127.0.0.1:{proxy.port}"
    nodes = [
        await start(Registry(store=store), public_url=url, **provider.options) for _ in range(2)
    ]
    proxy.ports = [each.port for each in nodes]
    await provider.register(url)
    await allow(store, "--group", "eng", "--scope", "write")
    await allow(store, "--email", "reviewer@example.com", "--scope", "promote")
    agent = await create_token(store, "agent", "promote")
    async with connect(nodes[0].url, token=agent) as client:
        await client.publish("p", "Hello", label="production")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return SimpleNamespace(provider=provider, proxy=proxy, url=url, nodes=nodes, agent=agent)


async def token_of(company, account):
    code, answer = await company.provider.sign_in(account, *company.nodes)
    assert code == 200, answer
    return answer["token"]


@asynccontextmanager
async def logging_in(company):
    async with process(*WSSERVER, "login", "--url", company.url) as login:
        link, words = [(await login.stdout.readline()).decode().split() for _ in range(2)]
        login.code = words[-1]
        assert link == ["Open", f"{company.url}/#login={login.code}"]
        yield login


async def test_a_sign_in_holds_on_every_node_and_outlasts_the_provider(company, store):
    token = await token_of(company, "author")
    await company.provider.register(company.url, key="second")
    assert (await status(company.proxy, await token_of(company, "reviewer")))[1][
        "scope"
    ] == "promote"
    company.provider.process.kill()
    await company.provider.process.wait()
    for node in company.nodes:
        async with connect(node.url, token=token) as client:
            await client.publish("q", node.url, label="staging")
            assert (await client.revisions(limit=1))[0]["author"] == "person:author@example.com"
        assert (await status(node, company.agent))[0] == 200
    await step(company.nodes[0], "end", token)
    await until(lambda: status(company.nodes[1], token), lambda answer: answer[0] == 401)
    events = await rows(store, "SELECT event FROM wsserver_audit WHERE actor LIKE 'person:a%'")
    assert sorted(events) == [("sign-in",), ("sign-out",)]


async def test_a_code_serves_only_the_tab_that_asked_for_it_and_only_once(company):
    [(_, mine), (_, other)] = [await step(company.proxy, "begin") for _ in range(2)]
    backs = [await company.provider.authorize(each["url"], "author") for each in (mine, other)]

    def finish(begun, state, code):
        return step(company.proxy, "finish", secret=begun["secret"], state=state, code=code)

    assert "not begun in this tab" in (await finish(mine, backs[1]["state"], backs[1]["code"]))[1]
    assert "invalid_grant" in (await finish(mine, backs[0]["state"], backs[1]["code"]))[1]
    assert [(await finish(mine, backs[0]["state"], backs[0]["code"]))[0] for _ in range(2)] == [
        200,
        401,
    ]


async def test_a_login_serves_every_command_of_that_server_until_logout(company, tmp_path):
    def get_prompt(url=company.url):
        return wsserver("get", "p", "--url", url)

    assert f"run 'wsserver login --url {company.url}'" in (await get_prompt()).stderr
    async with logging_in(company) as login:
        assert (await step(company.proxy, "confirm", company.agent, login=login.code))[0] == 401
        token = await token_of(company, "author")
        assert (await step(company.proxy, "poll", token, login=login.code))[0] == 404
        assert (await step(company.proxy, "confirm", token, login=login.code))[0] == 200
        assert (await step(company.proxy, "confirm", token, login=login.code))[0] == 404
        assert b"Logged in as person:author@example.com (write)" in await login.stdout.read()
    [file] = (tmp_path / "config").rglob("*.json")
    saved = json.loads(file.read_text())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    ends = [(await status(company.proxy, each))[1]["expires"] for each in (token, saved["token"])]
    assert ends[0] == ends[1]
    assert (await get_prompt(f"{company.proxy.url}/mcp")).stdout == "Hello\n"
    # This address would take the token, so a refusal shows that it was not sent.
    assert "needs a sign-in" in (await get_prompt(company.nodes[0].url)).stderr
    async with process(*WSSERVER, "stdio", "--url", company.url) as bridge:
        bridge.stdin.write(encode(modern(get("p"))) + b"\n")
        assert texts(json.loads(await bridge.stdout.readline())) == ["Hello"]
    async with process(*WSSERVER, "watch", "--url", company.url) as watch:
        assert await watch.stdout.readline() == b"Watching 1 prompt under production\n"

    assert (await wsserver("logout", "--url", company.url)).stdout == "Logged out\n"
    assert not file.exists()
    for node in company.nodes:
        await until(lambda n=node: status(n, saved["token"]), lambda answer: answer[0] == 401)
    file.write_text(json.dumps(saved | {"expires": int(time()) - 1}))
    assert "your login expired at" in (await get_prompt()).stderr


async def test_the_terminal_is_told_why_a_person_is_refused(company):
    async with logging_in(company) as login:
        code, why = await company.provider.sign_in("outsider", *company.nodes, login=login.code)
        assert (code, "person:outsider@example.org (groups=sales)" in why) == (401, True)
        assert (await login.stderr.read()).decode() == f"error: {why}\n"
        assert await login.wait() == 1


async def test_logins_that_no_one_confirms_give_nothing_and_are_bounded(
    company, store, monkeypatch
):
    monkeypatch.setattr(logins, "MAX_LOGINS", 3)
    for _ in range(8):
        _, begun = await step(company.proxy, "login", machine="laptop")
    assert len(await rows(store, "SELECT id FROM wsserver_logins")) <= 3
    assert await step(company.proxy, "poll", begun["token"], login=begun["code"]) == (200, {})
    assert (await status(company.proxy, begun["token"]))[0] == 401
    token = await token_of(company, "author")
    monkeypatch.setattr(logins, "time", lambda: time() + logins.WAIT_SECONDS)
    assert (await step(company.proxy, "confirm", token, login=begun["code"]))[0] == 404
    assert (await step(company.proxy, "login", machine=1))[0] == 400
    assert (await step(company.proxy, "login", machine="x" * 20_000))[0] == 413


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def test_the_official_mcp_client_finds_the_provider_and_signs_in(company):
    back, storage, url = {}, Storage(), f"{company.url}/mcp"

    async def open_browser(link):
        back.update(await company.provider.authorize(link, "author"))

    async def callback():
        return AuthorizationCodeResult(**back)

    metadata = OAuthClientMetadata(
        redirect_uris=["http://localhost/back"],
        grant_types=["authorization_code"],
        token_endpoint_auth_method="none",
    )
    oauth = OAuthClientProvider(url, metadata, storage, open_browser, callback)
    async with (
        httpx2.AsyncClient(auth=oauth, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as host,
    ):
        assert (await host.get_prompt("p")).messages[0].content.text == "Hello"
    for node in company.nodes:
        _, who = await status(node, storage.tokens.access_token)
        assert (who["name"], who["scope"]) == ("person:author@example.com", "write")
    _, begun = await step(company.proxy, "login")
    traded = await step(company.proxy, "confirm", storage.tokens.access_token, login=begun["code"])
    assert traded[0] == 401
