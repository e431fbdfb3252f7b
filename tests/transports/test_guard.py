import pytest
from websockets.exceptions import InvalidStatus

from tests import wires
from tests.support import request
from wsserver import SetupError
from wsserver.access.http import HostPolicy

LOCAL = HostPolicy("127.0.0.1", [], [])
NAMED = HostPolicy("127.0.0.1", ["Prompts.example.com"], ["https://app.example.com/"])
EXPOSED = HostPolicy("0.0.0.0", [], [])


@pytest.mark.parametrize(
    ("guard", "host", "origin", "flag"),
    [
        (LOCAL, "localhost:8080", None, None),
        (LOCAL, "[::1]:8080", "http://127.0.0.1:3000", None),
        (LOCAL, "LOCALHOST", "https://localhost", None),
        (LOCAL, "evil.example", None, "--allow-host"),
        (LOCAL, "evil.example", "http://evil.example", "--allow-host"),
        (LOCAL, "evil.example@localhost", None, "--allow-host"),
        (LOCAL, "localhost.evil.example", None, "--allow-host"),
        (LOCAL, "localhost", "http://localhost.evil.example", "--allow-origin"),
        (LOCAL, "localhost", "http://[", "--allow-origin"),
        (LOCAL, "localhost", "null", "--allow-origin"),
        (NAMED, "prompts.example.com", "https://prompts.example.com", None),
        (NAMED, "prompts.example.com:443", "https://app.example.com", None),
        (NAMED, "localhost", "http://app.example.com", "--allow-origin"),
        (NAMED, "localhost", "https://app.example.com:8443", "--allow-origin"),
        (EXPOSED, "any-name:8080", None, None),
        (EXPOSED, "192.0.2.1:8080", "http://192.0.2.1:8080", None),
        (EXPOSED, "evil.example", "http://evil.example", "--allow-origin"),
    ],
)
def test_hosts_and_origins(guard, host, origin, flag):
    refusal = guard.refusal(host, origin)
    assert flag in refusal if flag else refusal is None


@pytest.mark.parametrize(
    ("hosts", "origins"),
    [(["https://a.example"], []), (["*.example"], []), ([], ["a.example"]), ([], ["http://a/b"])],
)
def test_a_setting_that_could_never_match_is_refused(hosts, origins):
    with pytest.raises(SetupError, match="such as"):
        HostPolicy("127.0.0.1", hosts, origins)


async def test_both_transports_are_guarded(server, http):
    for headers in ({"Host": "evil.example"}, {"Origin": "https://evil.example"}):
        response = await http.post(request("ping"), headers)
        assert response.status == 403
        assert "Access-Control-Allow-Origin" not in response.headers
    with pytest.raises(InvalidStatus, match="403"):
        await wires.websocket(server, origin="https://evil.example").__aenter__()
    async with wires.tcp(server) as (reader, writer):
        writer.write(wires.UPGRADE.replace(b"localhost", b"evil.example"))
        assert (await reader.readline()).startswith(b"HTTP/1.1 403")


async def test_an_allowed_origin_gets_cors_headers(start):
    origin = "https://app.example.com"
    async with wires.http(await start(allow_origins=[origin]), {"Origin": origin}) as http:
        async with http.session.options(http.url + "/mcp") as preflight:
            assert "Mcp-Method" in preflight.headers["Access-Control-Allow-Headers"]
        async with http.session.get(http.url, headers={"Accept": "text/event-stream"}) as stream:
            pass
        for response in (preflight, stream, await http.post("{")):
            assert response.headers["Access-Control-Allow-Origin"] == origin
