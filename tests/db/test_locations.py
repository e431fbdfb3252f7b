"""What `--store` takes: hosted databases' URLs, TLS, and what is neither a URL nor a path."""

import os
import ssl
import subprocess
import time

import pytest

import wsserver
from tests import postgres
from tests.sources.store.support import at_port
from tests.support import free_port
from tests.timing import DEADLINE, seconds
from wsserver import SetupError
from wsserver.db import conninfo
from wsserver.db.location import database_at


@pytest.fixture(scope="module")
def hosted():
    """The URL of a database that takes only TLS, and its certificate.

    It asks the role `plain` to send its password as it is, as an impostor would.
    """
    with postgres.cluster(fsync=False) as cluster:
        url, certificate = cluster.new_database(), cluster.require_tls()
        cluster.sql(url, "ALTER ROLE test PASSWORD 'hunter2'")
        cluster.sql(url, "CREATE ROLE plain LOGIN SUPERUSER PASSWORD 'hunter2'")
        (cluster.folder / "data/pg_hba.conf").write_text(
            "hostssl all plain 127.0.0.1/32 password\nhostssl all all 127.0.0.1/32 scram-sha-256\n"
        )
        cluster.stop()
        cluster.start()
        yield url.replace("@127.0.0.1", ":hunter2@localhost"), certificate


@pytest.fixture(autouse=True)
def _empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


async def refusal(store):
    with pytest.raises(SetupError) as raised:
        async with wsserver.Registry(store=store):
            pass
    return raised.value.message


def psql(url, query):
    command = [postgres.binaries() / "psql", "-XwAtc", query, url]
    return subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE)


@pytest.mark.slow
@pytest.mark.parametrize(
    "query",
    [
        "sslmode=require&channel_binding=require",
        "sslmode=require&connect_timeout=10&keepalives=1&keepalives_idle=30&gssencmode=disable",
        "sslmode=require&pgbouncer=true&connection_limit=1&supa=base-pooler.x&schema=public",
        "ssl=true",
        "sslmode=verify-full&sslrootcert={certificate}",
        "sslmode=verify-full&sslrootcert=system",
    ],
)
async def test_a_hosted_url_works(hosted, node, query, monkeypatch, caplog):
    url, certificate = hosted
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    client = await node(f"{url}?{query.format(certificate=certificate)}")
    await client.publish("p", query.partition("{")[0])
    warnings = [each.message for each in caplog.records if each.levelname == "WARNING"]
    assert all(each.startswith("Created a new, empty store") for each in warnings)


@pytest.mark.slow
async def test_the_systems_authorities_are_found_with_no_variable(hosted, node, monkeypatch):
    url, certificate = hosted
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    paths = ssl.get_default_verify_paths()._replace(cafile=str(certificate))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    await node(f"{url}?sslrootcert=system")
    assert "another host name" in await refusal(
        f"{url.replace('localhost', '127.0.0.1')}?sslrootcert=system"
    )


@pytest.mark.slow
async def test_channel_binding_keeps_the_password_from_a_server_that_asks_for_it(hosted, node):
    url = hosted[0].replace("test:", "plain:")
    await node(url)
    cause = "channel binding required but not supported by server's authentication request"
    assert cause in await refusal(f"{url}?channel_binding=require")
    assert cause in psql(f"{url}?channel_binding=require", "SELECT 1").stderr
    assert "server requested a cleartext" in await refusal(f"{url}?require_auth=scram-sha-256")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("host", "query", "cause"),
    [
        ("localhost", "sslmode=verify-full", "no root certificate; add sslrootcert"),
        ("localhost", "sslmode=requrie", "invalid sslmode value"),
        ("localhost", "sslmode=verify-ca&sslrootcert=absent.pem", "file that sslrootcert names"),
        ("localhost", "sslrootcert=system", "certificate was refused; check sslrootcert"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={certificate}", "for another host name"),
        ("localhost", "sslmode=require&sslcert={certificate}", "not private key file"),
        ("localhost", "sslmode=require&sslrootcert=system", "weak sslmode"),
        ("localhost", "sslmode=disable", "no encryption"),
        ("localhost", "connect_timeout=soon", "connect_timeout"),
        ("localhost", "ssl_mode=require", "ssl_mode"),
    ],
)
async def test_a_refusal_names_its_cause(hosted, host, query, cause):
    url, certificate = hosted
    url = url.replace("localhost", host)
    message = await refusal(f"{url}?{query.format(certificate=certificate)}")
    assert cause in message
    assert "hunter2" not in message
    assert "password" not in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("demand", "cause"),
    [
        ("sslmode=require", "does not offer TLS"),
        ("ssl=true", "does not offer TLS"),
        ("requiressl=1", "does not offer TLS"),
        ("channel_binding=require", "channel binding required"),
        ("PGSSLMODE=require", "does not offer TLS"),
        ("PGSSLROOTCERT=system", "does not offer TLS"),
        ("PGREQUIRESSL=1", "does not offer TLS"),
        ("PGCHANNELBINDING=require", "channel binding required"),
    ],
)
async def test_what_asks_for_tls_never_goes_without(cluster, monkeypatch, demand, cause):
    url = cluster.url("postgres")
    if demand.startswith("PG"):
        monkeypatch.setenv(*demand.split("="))
    else:
        url += f"?{demand}"
    assert cause in await refusal(url)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "variables"),
    [
        ("test@127.0.0.1:{port}/postgres?dbname={name}", ""),
        ("nobody@127.0.0.1:{closed}/{name}?user=test&port={port}", ""),
        ("test:a?b#c@127.0.0.1:{closed},127.0.0.1:{port}/{name}", ""),
        ("test@/{name}?host={folder}&port={port}", ""),
        ("", "PGHOST=127.0.0.1 PGPORT={port} PGUSER=test PGDATABASE={name}"),
        # A service file comes before the variables.
        ("?service=prompts", "PGHOST=127.0.0.1 PGPORT={closed} PGDATABASE=postgres"),
        ("", "PGSERVICE=prompts PGHOST=127.0.0.1"),
    ],
)
async def test_it_reaches_the_database_that_psql_does(
    cluster, url, node, tmp_path, monkeypatch, place, variables
):
    parts = {"port": cluster.port, "closed": free_port(), "folder": cluster.folder}
    parts["name"] = url.rpartition("/")[2]
    service = "[prompts]\nhost={folder}\nport={port}\nuser=test\ndbname={name}\n"
    (tmp_path / ".pg_service.conf").write_text(service.format(**parts))
    for variable in variables.format(**parts).split():
        monkeypatch.setenv(*variable.split("="))
    store = f"postgresql://{place.format(**parts)}"
    await (await node(store)).publish("p", "x")
    query = "SELECT current_database(), revision FROM wsserver_head"
    assert psql(store, query).stdout == f"{parts['name']}|1\n"
    # A local socket has no address.
    sessions = (
        "SELECT DISTINCT client_addr FROM pg_stat_activity WHERE datname = current_database()"
    )
    assert len(psql(store, sessions).stdout.splitlines()) == 1


@pytest.mark.slow
async def test_a_hung_host_is_passed_over_for_the_next(url, link, stack):
    link.stalls_after = lambda _: True
    database = database_at(f"{url.replace('@', f'@127.0.0.1:{link.port},')}?connect_timeout=2")
    await stack.enter_async_context(database.opened())
    await database.change_schema(lambda writing, _: writing.rows("CREATE TABLE reached ()"))
    assert (link.accepted, psql(url, "TABLE reached").returncode) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("given_by", ["default", "URL", "variable"])
async def test_connect_timeout_bounds_the_wait(url, link, monkeypatch, given_by):
    monkeypatch.setattr(conninfo, "CONNECT_SECONDS", 2 if given_by == "default" else 100)
    if given_by == "variable":
        monkeypatch.setenv("PGCONNECT_TIMEOUT", "2")
    link.stalls_after, began = lambda _: True, time.monotonic()
    message = await refusal(at_port(url, link.port) + "?connect_timeout=2" * (given_by == "URL"))
    assert message.endswith(": no answer")
    assert 2 <= time.monotonic() - began < seconds(10)


@pytest.mark.slow
async def test_each_hosts_failure_is_told_without_its_address(cluster):
    hosts = f"127.0.0.1:{cluster.port},127.0.0.1:{free_port()}"
    assert await refusal(f"postgresql://test:hunter2@{hosts}/absent") == (
        f"Cannot open the store postgresql://{hosts}/absent: "
        f'cannot connect; database "absent" does not exist'
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "schema"),
    [
        ("search_path=ours", "ours"),
        ("options=-c%20search_path%3Dours", "ours"),
        ("schema=ours", "ours"),
        ("schema=It's%20%22ours%22,%25", '"It\'s ""ours"",%"'),
        ('search_path=absent,%20"A,""b",public', '"A,""b"'),
        ("schema=other&search_path=OURS,public", "ours"),
        # The role's own schema comes first in the default path.
        ("schema=public", "test"),
    ],
)
async def test_the_tables_go_in_the_schema_that_is_named(cluster, url, node, query, schema):
    cluster.sql(url, f"CREATE SCHEMA {schema}")
    await (await node(f"{url}?{query}")).publish("p", "x")
    assert cluster.sql(url, f"SELECT revision FROM {schema}.wsserver_head") == "1\n"


@pytest.mark.slow
async def test_a_url_that_is_read_only_takes_no_write(url, node):
    await (await node(url)).publish("p", "x")
    reader = await node(f"{url}?default_transaction_read_only=on")
    assert (await reader.get("p")).text == "x"
    with pytest.raises(wsserver.Unavailable, match="read-only"):
        await reader.publish("p", "y")


@pytest.mark.slow
async def test_any_other_parameter_is_a_setting(url, stack):
    async def work(writing, _):
        assert await writing.rows("SHOW work_mem") == [("7MB",)]

    database = database_at(f"{url}?work_mem=7MB")
    await stack.enter_async_context(database.opened())
    await database.change_schema(work)


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ("app:hunter2@db:5/prompts?sslpassword=hunter2", "postgresql://db:5/prompts"),
        ("db/postgres?password=hunter2&dbname=other", "postgresql://db/postgres?dbname=other"),
        ("db?password=x@hunter2", "PostgreSQL"),
        ("app:x@hunter2?a=b@db/prompts", "PostgreSQL"),
    ],
)
def test_a_name_says_which_database_it_is_and_has_no_password(place, name):
    assert database_at(f"postgresql://{place}").name == name


@pytest.mark.parametrize(
    "store",
    [
        "host=127.0.0.1 password=hunter2",
        "password = hunter2 dbname=prompts",
        "Server=127.0.0.1;Password=hunter2",
        "postgresql:/app:hunter2@127.0.0.1/prompts",
        "postgresql:app:hunter2@127.0.0.1",
        "postgresql//app:hunter2@127.0.0.1",
        "jdbc:postgresql://127.0.0.1/prompts?password=hunter2",
        " postgresql://app:hunter2@127.0.0.1",
        "app:hunter2@127.0.0.1",
        "postgresql://app:hunter2/prompts",
        "postgresql://127.0.0.1:1/hunter2@127.0.0.1/prompts",
        "postgresql://app:x@hunter2@127.0.0.1/prompts",
        "postgresql://127.0.0.1/prompts?password=x&hunter2",
        "postgresql://127.0.0.1/prompts?schema=app;password=hunter2",
        "postgresql://127.0.0.1/prompts&password=hunter2",
        "postgresql://app:hunter2%zz@127.0.0.1/prompts",
        "postgresql://app:hunter2@[::1/prompts",
    ],
)
async def test_a_mistaken_location_is_refused_unprinted_and_makes_no_file(store, tmp_path):
    before = [*tmp_path.iterdir()]
    message = await refusal(store)
    assert message.startswith("--store ")
    assert ("hunter2" in message, [*tmp_path.iterdir()]) == (False, before)


@pytest.mark.parametrize("value", ["false", "require"])
async def test_another_drivers_word_for_tls_is_named(value):
    assert "sslmode" in await refusal(f"postgresql://127.0.0.1/prompts?ssl={value}")


@pytest.mark.parametrize("path", ["postgres.db", "me@home.db", "user=1/prompts.db", "12:00.db"])
async def test_an_unusual_path_is_still_a_file(path, tmp_path):
    (tmp_path / "user=1").mkdir()
    async with wsserver.Registry(store=f"./{path}"):
        assert (tmp_path / path).exists()
