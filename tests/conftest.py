import asyncio
import gc
import inspect
import logging
import os
import pkgutil
import shutil
import sys
from contextlib import AsyncExitStack

import pytest
from hypothesis import HealthCheck, settings

import wsserver
from tests import postgres, timing, wires
from tests.evaluation.streaming import streaming
from tests.support import ROOT
from wsserver.prompt.template import filters

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
# A developer's own settings must not reach a server or a command that runs in this process.
for variable in [name for name in os.environ if name.startswith("WSSERVER_")]:
    del os.environ[variable]


def pytest_asyncio_loop_factories(config, item):
    """The command runs on uvloop and an embedded server may not, so transports run on both."""
    factories = {"asyncio": asyncio.new_event_loop}
    if item.path.parent.name == "transports" and sys.platform != "win32":
        import uvloop

        factories["uvloop"] = uvloop.new_event_loop
    return factories


def pytest_collection_modifyitems(items):
    for item in items:
        limit = item.get_closest_marker("timeout")
        deadline = timing.seconds(limit.args[0]) if limit else timing.DEADLINE
        # A little later, pytest-timeout ends a test that blocks, or a fixture that hangs.
        item.add_marker(pytest.mark.timeout(deadline + timing.seconds(15)), append=False)
        if inspect.iscoroutinefunction(item.obj):
            item.obj = timing.with_deadline(item.obj, deadline)


def pytest_collection_finish():
    # The SDKs that the tests import would make each full collection take most of a second.
    gc.freeze()


@pytest.fixture(autouse=True)
def _short_periods(monkeypatch):
    for name in timing.PERIODS:
        monkeypatch.setattr(name, timing.seconds(pkgutil.resolve_name(name) * timing.PERIOD_FACTOR))
    # Or on a busy machine a client could be entered before it has connected.
    monkeypatch.setattr("wsserver.client.client.ENTER_SECONDS", timing.NEVER)


@pytest.fixture(autouse=True)
def _no_unhandled_errors(caplog):
    """Libraries and the event loop only log an exception in a callback. Here it fails the test."""
    yield
    records = caplog.get_records("call") + caplog.get_records("teardown")
    assert not [r for r in records if r.levelno >= logging.ERROR and r.name != "wsserver"]


@pytest.fixture
def folder(tmp_path):
    """A copy of the starter library."""
    return shutil.copytree(ROOT / "prompts", tmp_path / "library")


@pytest.fixture
async def stack():
    async with AsyncExitStack() as exits:
        yield exits


@pytest.fixture
def start(folder, stack):
    """Starts a server in this event loop. Keywords that name limits become its Limits."""

    async def start(registry=None, **options):
        limits = {key: options.pop(key) for key in [*options] if key in wsserver.Limits.__slots__}
        registry = registry or wsserver.Registry(folder, limits=wsserver.Limits(**limits))
        return await stack.enter_async_context(wsserver.serve(registry, port=0, **options))

    return start


@pytest.fixture(scope="session")
def cluster():
    with postgres.cluster(fsync=False) as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def store(request, tmp_path):
    """The location of an empty store, of each kind."""
    if request.param == "sqlite":
        yield str(tmp_path / "prompts.db")
    else:
        with request.getfixturevalue("cluster").borrowed_database() as url:
            yield url


@pytest.fixture
def node(start, stack):
    """Starts a server on a store, and returns a client that has its `server` and `registry`."""

    async def node(store, token=None, limits=None, **options):
        registry = wsserver.Registry(store=store, limits=limits)
        server = await start(registry, **options)
        client = await stack.enter_async_context(wsserver.connect(server.url, token=token))
        client.server, client.registry = server, registry
        return client

    return node


@pytest.fixture
async def provider(stack, monkeypatch):
    """A stand-in for the models' APIs. Servers that start later, here or as processes, use it."""
    running = await stack.enter_async_context(streaming())
    for name, value in running.environment.items():
        monkeypatch.setenv(name, value)
    return running


@pytest.fixture
def later_filter(monkeypatch):
    """A filter, `shout`, that no language level has."""
    monkeypatch.setitem(filters.FILTERS, "shout", filters.upper)


@pytest.fixture
async def server(start):
    return await start()


@pytest.fixture
async def ws(server, stack):
    return await stack.enter_async_context(wires.websocket(server))


@pytest.fixture
async def http(server, stack):
    return await stack.enter_async_context(wires.http(server))
