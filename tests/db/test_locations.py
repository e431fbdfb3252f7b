"""What `--store` takes: hosted databases' URLs, TLS, and what is neither a URL nor a path."""

import pytest

import wsserver
from tests import postgres
from tests.sources.store.support import at_port
from wsserver import SetupError
from wsserver.db.postgres_url import read_url


@pytest.fixture(scope="module")
def hosted():
    """The URL of a database that takes only TLS, and its certificate."""
    with postgres.cluster() as cluster:
        url = cluster.new_database().replace("127.0.0.1", "localhost")
        yield url, cluster.require_tls()


@pytest.fixture(autouse=True)
def _empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


async def refusal(store):
    with pytest.raises(SetupError) as raised:
        async with wsserver.Registry(store=store):
            pass
    return raised.value.message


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
    assert ("is not enforced" in caplog.text) == ("channel_binding" in query)


@pytest.mark.parametrize(
    ("host", "query", "cause"),
    [
        ("localhost", "sslmode=verify-full", "no root certificate; add sslrootcert"),
        ("localhost", "sslmode=requrie", "sslmode must be one of"),
        ("localhost", "sslmode=verify-ca&sslrootcert=absent.pem", "file that sslrootcert names"),
        ("localhost", "sslrootcert=system", "certificate was refused (self"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={certificate}", "IP address mismatch"),
        ("localhost", "sslmode=require&sslcert={certificate}", "TLS failed"),
        ("localhost", "sslmode=disable", "no encryption"),
        ("localhost", "connect_timeout=soon", "connect_timeout"),
        ("localhost", "ssl_mode=require", "ssl_mode"),
    ],
)
async def test_a_refusal_names_its_cause(hosted, host, query, cause):
    url, certificate = hosted
    url = url.replace("test@localhost", f"test:hunter2@{host}")
    message = await refusal(f"{url}?{query.format(certificate=certificate)}")
    assert cause in message
    assert "hunter2" not in message
    assert "password" not in message


@pytest.mark.parametrize("query", ["sslmode=require", "ssl=true", "channel_binding=require"])
async def test_a_url_that_asks_for_tls_never_goes_without(url, query):
    assert "does not offer TLS" in await refusal(f"{url}?{query}")


async def test_connect_timeout_bounds_the_wait(url, link):
    assert read_url(f"{url}?connect_timeout=7").connect_seconds == 7
    link.stalls_after = lambda _: True
    assert "no answer" in await refusal(f"{at_port(url, link.port)}?connect_timeout=1")


@pytest.mark.parametrize(
    "query", ["search_path=ours", "options=-c%20search_path%3Dours", "schema=ours"]
)
async def test_server_settings_are_passed_on(cluster, url, node, query):
    cluster.sql(url, "CREATE SCHEMA ours")
    await (await node(f"{url}?{query}")).publish("p", "x")
    assert cluster.sql(url, "SELECT revision FROM ours.wsserver_head") == "1\n"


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
    ],
)
async def test_a_mistaken_location_is_refused_unprinted_and_makes_no_file(store, tmp_path):
    before = [*tmp_path.iterdir()]
    message = await refusal(store)
    assert message.startswith("--store ")
    assert ("hunter2" in message, [*tmp_path.iterdir()]) == (False, before)


@pytest.mark.parametrize("path", ["postgres.db", "me@home.db", "user=1/prompts.db", "12:00.db"])
async def test_an_unusual_path_is_still_a_file(path, tmp_path):
    (tmp_path / "user=1").mkdir()
    async with wsserver.Registry(store=f"./{path}"):
        assert (tmp_path / path).exists()
