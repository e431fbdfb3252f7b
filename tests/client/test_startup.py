"""What makes a program start and stop at once. tests/bench/startup.py measures the times."""

import asyncio
import sys
import threading

import pytest

import wsserver
from tests.support import run, until
from tests.timing import DEADLINE, NEVER

# Runs its first argument as a program, and then prints every module that was imported.
LIST_MODULES = """
import sys
try:
    exec(sys.argv.pop(1))
finally:
    print(*sys.modules, file=sys.stderr)
"""
RENDER = """
import wsserver
with wsserver.connect_blocking() as client:
    print(client.replica().render("summarize", {"text": "Hi"}).text)
"""
COMMAND = "from wsserver.cli import main; main()"
SERVER = "aiohttp watchfiles sqlite3 uvloop wsserver.protocol.session wsserver.registry"
FOLDERS = "wsserver.sources wsserver.formats"


@pytest.mark.parametrize(
    ("program", "unused"),
    [
        ([RENDER], f"{SERVER} {FOLDERS} typer rich pydantic"),
        (
            [COMMAND, "get", "summarize", "-a", "text=Hi"],
            f"{SERVER} {FOLDERS} rich jinja2 yaml wsserver.client.client wsserver.cli.versions",
        ),
        ([COMMAND, "serve", "--help"], "wsserver.client wsserver.bridge wsserver.cli.versions"),
    ],
    ids=["a script", "get", "serve"],
)
async def test_a_program_imports_only_what_it_uses(server, program, unused):
    done = await run(sys.executable, "-c", LIST_MODULES, *program, WSSERVER_URL=server.url)
    imported = set(done.stderr.split())
    assert (done.returncode, "wsserver" in imported) == (0, True), done.stderr
    assert imported & set(unused.split()) == set()


@pytest.fixture
def _no_timeout_ends_a_close(monkeypatch):
    for name in (
        "blocking.LAST_CALLS_SECONDS",
        "channel.CLOSE_SECONDS",
        "dialing.CLOSE_SECONDS",
        "reporting.LAST_REPORT_SECONDS",
        "reporting.REPORT_SECONDS",
    ):
        monkeypatch.setattr(f"wsserver.client.{name}", NEVER)


async def in_daemon_thread(work):
    """Unlike `asyncio.to_thread`, a thread that hangs does not keep the tests from ending."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    await asyncio.to_thread(thread.join, DEADLINE)
    assert not thread.is_alive()


@pytest.mark.usefixtures("_no_timeout_ends_a_close")
async def test_closing_waits_for_no_timeout_and_sends_the_last_messages(node, tmp_path):
    writer = await node(tmp_path / "store.db")
    await writer.publish("p", "one")

    def use():
        with wsserver.connect_blocking(writer.server.url) as client:
            client.replica(cache=tmp_path / "cache").render("p")

    await in_daemon_thread(use)
    await until(writer.stats, lambda stats: stats["prompts"][0]["versions"][0]["replicas"] == 1)
    await until(writer.clients, lambda found: [c.get("closed") for c in found["clients"]] == [True])


@pytest.mark.usefixtures("_no_timeout_ends_a_close")
async def test_calls_that_race_with_a_close_end_with_the_clients_own_error(server):
    errors = []

    def call_until_closed(client, has_called):
        try:
            while True:
                client.status()
                has_called.set()
        except BaseException as error:
            errors.append(type(error))

    def race():
        for _ in range(10):
            client, has_called = wsserver.connect_blocking(server.url), threading.Event()
            callers = [
                threading.Thread(target=call_until_closed, args=(client, has_called), daemon=True)
                for _ in range(4)
            ]
            for caller in callers:
                caller.start()
            has_called.wait(DEADLINE)
            client.close()
            for caller in callers:
                caller.join(DEADLINE)

    await in_daemon_thread(race)
    assert errors == [wsserver.Unavailable] * 40
