"""A store's tokens and policy, as running nodes hold to them."""

import asyncio
from time import time

import pytest
from websockets import ConnectionClosed

from tests import postgres, wires
from tests.access.stores import (
    as_json,
    create_token,
    printed,
    refused,
    revoke_token,
    set_policy,
    sql,
)
from tests.proxy import Proxy
from tests.support import eventually, get, request, texts, until, write
from tests.timing import NEVER, seconds
from wsserver import Registry, Unauthorized
from wsserver.access import live, table, tokens


@pytest.fixture(autouse=True)
def _short_periods_of_saving(monkeypatch):
    monkeypatch.setattr(live, "SAVE_SECONDS", seconds(0.05))
    monkeypatch.setattr(live, "SAVE_RETRY_SECONDS", seconds(0.05))


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"} if secret else {}


async def status_of(server, secret=None):
    async with wires.http(server, bearer(secret)) as http:
        return (await http.post(request("prompts/list"))).status


async def until_status(server, secret, status):
    await until(lambda: status_of(server, secret), lambda found: found == status)


@pytest.fixture
def connections(stack):
    """Opens a socket and an HTTP stream on each server, and returns a wait for the end of all."""

    async def ended(socket, stream):
        with pytest.raises(ConnectionClosed) as closed:
            await socket.receive()
        await eventually(lambda: stream.content.exception() or stream.content.is_eof())
        return closed.value.rcvd.reason

    async def connections(servers, secret=None):
        opened = []
        for server in servers:
            socket = wires.websocket(server, additional_headers=bearer(secret))
            http = await stack.enter_async_context(wires.http(server, bearer(secret)))
            events = http.session.get(http.url + "/mcp", headers={"Accept": "text/event-stream"})
            opened.append([await stack.enter_async_context(each) for each in (socket, events)])
            assert opened[-1][1].status == 200
        return lambda: asyncio.gather(*(ended(*each) for each in opened))

    return connections


@pytest.fixture
async def servers(store, start):
    return [await start(Registry(store=store)) for _ in range(2)]


async def test_a_first_token_shuts_local_callers_out_for_good(store, servers, connections, start):
    ended = await connections(servers)
    await create_token(store, "ci")
    assert await ended() == ["Unauthorized: this server now needs a token"] * 2
    await revoke_token(store, "ci")
    servers.append(await start(Registry(store=store), public=True))
    assert [await status_of(each) for each in servers] == [401] * 3


@pytest.mark.parametrize("command", ["revoke", "rotate"])
async def test_an_ended_secret_loses_its_connections_on_every_node(
    store, servers, connections, command
):
    secret, other = [await create_token(store, name) for name in ("ci", "other")]
    ended = await connections(servers, secret)
    async with wires.websocket(servers[1], additional_headers=bearer(other)) as bystander:
        await printed("token", command, "ci", "--store", store)
        assert all("revoked" in reason for reason in await ended())
        assert "result" in await bystander.ask(request("prompts/list"))
    assert [await status_of(each, secret) for each in servers] == [401, 401]


async def test_a_grace_keeps_connections_until_it_expires(store, servers, connections, monkeypatch):
    old = await create_token(store, "ci")
    ended = await connections(servers, old)
    new = await printed("token", "rotate", "ci", "--grace", "1h", "--store", store)
    assert [await status_of(each, s) for each in servers for s in (new, old)] == [200] * 4
    for module in ("live", "identity"):
        monkeypatch.setattr(f"wsserver.access.{module}.time", lambda: time() + 3601)
    assert all("expired at" in reason for reason in await ended())
    assert [await status_of(servers[0], each) for each in (new, old)] == [200, 401]


async def test_a_node_that_has_yet_to_poll_takes_a_new_token_and_no_revoked_write(
    store, node, monkeypatch
):
    monkeypatch.setattr(live, "POLL_SECONDS", NEVER)
    client = await node(store, await create_token(store, "ci", "promote"))
    assert await status_of(client.server, await create_token(store, "new")) == 200
    await revoke_token(store, "ci")
    with pytest.raises(Unauthorized, match="revoked"):
        await client.publish("p", "x")


async def test_a_token_that_a_store_ignores_costs_one_read(tmp_path, start, monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", NEVER)
    server, reads, edition = await start(Registry(store=tmp_path / "s.db")), [], table.edition
    monkeypatch.setattr(table, "edition", lambda each: reads.append(1) or edition(each))
    assert [await status_of(server, "meant-for-production") for _ in range(5)] == [200] * 5
    assert len(reads) == 1


async def test_a_flag_binds_every_node_and_a_node_without_it_loosens_nothing(store, node):
    plain = await node(store)
    await node(store, protect=["eu"], require_tests=True)
    await until(plain.status, lambda status: status["requiresTests"])
    await set_policy(store, requires_approval=True)
    status = await (await node(store)).status()
    assert status["protected"] == ["production", "eu"]
    assert status["requiresTests"] is status["requiresApproval"] is True


async def test_a_row_from_a_later_release_blocks_no_revocation(store, servers):
    later, secret = [await create_token(store, name) for name in ("later", "ci")]
    await sql(store, "UPDATE wsserver_tokens SET scope = 'later' WHERE name = 'later'")
    await revoke_token(store, "ci")
    await until_status(servers[0], secret, 401)
    assert await status_of(servers[0], later) == 401


async def last_uses(store):
    listed = (await as_json("token", "list", "--store", store))["tokens"]
    return {each["name"]: each["lastUsed"] for each in listed if "lastUsed" in each}


async def test_a_use_is_saved_once_a_period_and_makes_no_edition(store, servers):
    first, second, _ = [await create_token(store, name) for name in ("first", "second", "idle")]
    edition = await sql(store, "SELECT edition FROM wsserver_access")
    await status_of(servers[0], first)
    assert [*await until(lambda: last_uses(store), bool)] == ["first"]
    await sql(store, "UPDATE wsserver_tokens SET last_used = NULL")
    for secret in (first, second):
        await status_of(servers[0], secret)
    assert [*await until(lambda: last_uses(store), bool)] == ["second"]
    assert await sql(store, "SELECT edition FROM wsserver_access") == edition


async def test_a_silent_socket_counts_as_use(store, start, monkeypatch):
    monkeypatch.setattr(live, "USE_SECONDS", seconds(0.05))
    secret, server = await create_token(store, "agent"), await start(Registry(store=store))
    async with wires.websocket(server, additional_headers=bearer(secret)):
        for _ in range(3):
            await until(lambda: last_uses(store), bool)
            await sql(store, "UPDATE wsserver_tokens SET last_used = NULL")


async def test_stdio_has_its_tokens_access_and_ends_with_it(store, node, tmp_path):
    owner = await node(store, await create_token(store, "owner", "promote"))
    await owner.push(write(tmp_path / "prompts", {"a/p.md": "ours", "b/p.md": "theirs"}))
    assert "pass --token" in await refused("stdio", "--store", store)
    assert "unknown" in await refused("stdio", "--store", store, "--token", "wss_wrong")
    secret = await create_token(store, "host", "read", ["a/"])
    async with wires.stdio("--store", store, WSSERVER_TOKEN=secret) as host:
        assert texts(await host.ask(get("a/p"))) == ["ours"]
        for call in (get("b/p"), request("wsserver/publish", {"name": "a/p", "text": "x"})):
            assert "Forbidden" in (await host.ask(call))["error"]["message"]
        await revoke_token(store, "host")
        assert await host.process.wait() == 1
        assert b"revoked" in await host.process.stderr.read()


async def test_stdio_with_no_token_ends_at_the_stores_first(tmp_path):
    async with wires.stdio("--store", tmp_path / "s.db") as host:
        await host.initialize()
        await create_token(tmp_path / "s.db", "ci")
        assert await host.process.wait() == 1
        assert b"now needs a token" in await host.process.stderr.read()


@pytest.mark.slow
async def test_known_tokens_carry_on_while_the_database_is_down(cluster, start, stack):
    url = stack.enter_context(cluster.borrowed_database())
    proxy = await stack.enter_async_context(Proxy(cluster.port))
    known, revoked = [await create_token(url, name) for name in ("known", "revoked")]
    server = await start(Registry(store=url.replace(str(cluster.port), str(proxy.port))))
    proxy.is_down = True
    proxy.cut()
    new = await create_token(url, "new")
    await revoke_token(url, "revoked")
    assert [await status_of(server, each) for each in (known, new, None)] == [200, 503, 401]
    proxy.is_down = False
    await until_status(server, revoked, 401)
    assert await status_of(server, new) == 200
    await until(lambda: last_uses(url), lambda uses: "known" in uses)


@pytest.mark.slow
async def test_a_backup_from_before_the_first_token_lets_no_one_in(cluster, start, stack):
    url = stack.enter_context(cluster.borrowed_database())
    server = await start(Registry(store=url))
    await asyncio.to_thread(cluster.run, "pg_dump", "-Fc", "-f", "open", url)
    secret = await create_token(url, "ci")
    assert await status_of(server, secret) == 200
    restore = "pg_restore", "--clean", "--single-transaction", "-d", url, "open"
    await asyncio.to_thread(cluster.run, *restore)
    await until_status(server, secret, 401)
    assert await status_of(server) == 401
    await until(lambda: as_json("policy", "--store", url), lambda policy: policy["requireToken"])
    assert await status_of(await start(Registry(store=url))) == 401


async def test_tokens_that_a_restore_brings_after_their_edition_are_read(store, servers):
    secret = await create_token(store, "ci")
    await sql(store, "CREATE TABLE kept AS SELECT * FROM wsserver_tokens")
    await revoke_token(store, "ci")
    await until_status(servers[0], secret, 401)
    await sql(store, "INSERT INTO wsserver_tokens SELECT * FROM kept")
    await until_status(servers[0], secret, 200)


@pytest.mark.slow
async def test_a_node_on_a_standby_demands_tokens_and_keeps_its_own_flags(node, stack):
    cluster = stack.enter_context(postgres.cluster(fsync=False))
    secret = await create_token(url := cluster.new_database(), "ci")
    cluster.stop()
    (cluster.folder / "data/standby.signal").touch(0o666)
    cluster.start()
    client = await node(url, secret, protect=["eu"])
    assert (await client.status())["protected"] == ["production", "eu"]
    assert await status_of(client.server) == 401
    assert "read-only" in await refused("token", "revoke", "ci", "--store", url)
    assert "token-created" in await printed("audit", "--store", url)
    cluster.run("pg_ctl", "promote", "-D", "data")
    await until(lambda: as_json("policy", "--store", url), lambda found: "eu" in found["protected"])


async def test_a_file_and_a_store_both_admit_their_tokens(store, start, tmp_path):
    in_file = tokens.create(tmp_path / "t", "old", "read")
    server = await start(Registry(store=store), tokens=tmp_path / "t")
    stored = await create_token(store, "new")
    assert [await status_of(server, each) for each in (in_file, stored, None)] == [200, 200, 401]
