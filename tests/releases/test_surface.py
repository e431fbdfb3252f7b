"""Every name that release 1 offered is still offered. Release 1 itself supplies the lists."""

from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests import wires
from tests.releases.support import INSTALLED, RELEASE_1, TODAY, assert_keeps, output_of
from tests.support import ROOT, get, modern, request

METHOD_NOT_FOUND = -32601
TABLES = """
import json, wsserver
from wsserver.protocol.methods import METHODS
from wsserver.transports.port import ENDPOINTS, PROBES
print(json.dumps({"file": wsserver.__file__, "methods": [*METHODS], "routes": ENDPOINTS + PROBES}))
"""


@pytest.fixture(scope="module")
def surfaces():
    return [release.run("surface.py", cwd=ROOT) for release in (TODAY, RELEASE_1)]


@pytest.fixture(scope="module")
def tables():
    return output_of(*RELEASE_1.python, "-c", TABLES, cwd=ROOT)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    work = tmp_path_factory.mktemp("stores")
    with (
        TODAY.serving("--tools", "--store", work / "today.db") as today,
        RELEASE_1.serving("--tools", "--store", work / "before.db") as before,
    ):
        yield today, before


def assert_accepts_the_same_calls(today, before):
    """Release 1's parameters are kept, and none has become required."""
    assert [*newly_required(today, before, "")] == []
    assert_keeps(today, without_required(before))


def newly_required(today, before, path):
    for key, facts in today.items():
        if not isinstance(facts, dict):
            continue
        if path.endswith("/parameters"):
            if "required" in facts and "required" not in before.get(key, {}):
                yield f"{path}/{key}"
        elif key in before:
            yield from newly_required(facts, before[key], f"{path}/{key}")


def without_required(facts):
    return {
        key: without_required(value) if isinstance(value, dict) else value
        for key, value in facts.items()
        if (key, value) != ("required", True)
    }


def test_each_release_imports_its_own_code(surfaces, tables):
    today, before = surfaces
    assert Path(today["file"]).resolve() == ROOT / "wsserver/__init__.py"
    for file in (before["file"], tables["file"]):
        assert Path(file).resolve().is_relative_to((INSTALLED / "lib").resolve())


def test_python_names_members_and_parameters(surfaces):
    today, before = (surface["python"] for surface in surfaces)
    # The default may be written another way. The next test holds what it does.
    for name in ("connect", "connect_blocking"):
        for surface in (today, before):
            surface[name]["parameters"]["url"]["default"] = "any"
    assert_accepts_the_same_calls(today, before)


@pytest.mark.parametrize("function", ["connect", "connect_blocking"])
def test_a_client_with_no_url_has_the_same_address(function):
    today, before = (r.run("user.py", "default_address", function) for r in (TODAY, RELEASE_1))
    assert today == before == ["localhost", 8080]


def test_commands_flags_variables_and_defaults(surfaces):
    assert_accepts_the_same_calls(*(surface["cli"] for surface in surfaces))


async def test_wire_methods(servers, tables):
    async def is_known(server, message):
        async with wires.websocket(server) as wire:
            return (await wire.ask(message)).get("error", {}).get("code") != METHOD_NOT_FOUND

    today, before = servers
    assert not await is_known(today, request("no/such"))
    for method in tables["methods"]:
        forms = [request(method, {}), modern(request(method))]
        known = [message for message in forms if await is_known(before, message)]
        assert known, method
        for message in known:
            assert await is_known(today, message), message


async def test_http_routes(servers, tables):
    async def answers(server):
        seen = {}
        async with wires.http(server) as http:
            for route in [*tables["routes"], "/metrics", "/client.js"]:
                for verb in ("GET", "HEAD", "OPTIONS", "POST"):
                    body = request("ping") if verb == "POST" else None
                    async with http.session.request(verb, http.url + route, json=body) as response:
                        if response.ok:
                            seen[f"{verb} {route}"] = [response.status, response.content_type]
        return seen

    today, before = [await answers(server) for server in servers]
    assert {"GET /", "POST /mcp", "GET /readyz", "GET /metrics", "GET /client.js"} <= before.keys()
    assert_keeps(today, before)


async def test_metrics_and_their_labels(servers):
    async def metrics(server):
        async with wires.http(server) as http:
            await http.ask(get("nope"))
            async with http.session.get(f"{http.url}/metrics") as response:
                families = text_string_to_metric_families(await response.text())
        return {
            sample.name: [family.type, dict.fromkeys(sample.labels)]
            for family in families
            for sample in family.samples
        }

    today, before = [await metrics(server) for server in servers]
    assert "wsserver_errors_total" in before
    assert_keeps(today, before)
