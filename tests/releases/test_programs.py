"""Programs see the same with either release's client and server as with release 1's alone."""

import json
import shutil
from functools import cache

import pytest

import wsserver
from tests.releases.support import PROGRAMS, RELEASE_1, TODAY, assert_keeps, output_of, stable
from tests.support import encode, get, modern, node, notification, request

# Each command line, with its exit status in release 1.
COMMANDS = [
    ("push prompts --dry-run --json", 0),
    ("push prompts -m First --prune --json", 0),
    ("list --json", 0),
    ("get greet -a name=Ada", 0),
    ("get team/chat -f question=prompts/_notes.txt --arg tone=dry", 0),
    ("get media --json", 0),
    ("get nope", 1),
    ("get greet", 1),
    ("get greet --no-such-flag", 2),
    ("push edits --label staging --json", 0),
    ("diff greet greet@staging --json", 0),
    ("promote greet@staging production --json", 1),
    ("promote greet@staging production --allow-breaking --json", 0),
    ("promote --all staging canary --json", 0),
    ("unlabel greet canary --json", 0),
    ("rollback greet --json", 0),
    ("push edits --allow-breaking --json", 1),
    ("archive media --json", 0),
    ("history greet -n 3 --json", 0),
    ("pull pulled --json", 0),
]


def python(client, url, tokens, work):
    return client.run("user.py", "client", url, tokens["owner"], tokens["reader"], cwd=work)


def javascript(client, url, tokens, work):
    module = shutil.copy(client.source / "web/client.js", work / "client.mjs").as_uri()
    return output_of(*node(), PROGRAMS / "user.mjs", module, url, tokens["owner"], tokens["reader"])


def command_line(client, url, tokens, work):
    (work / "edits").mkdir()
    (work / "edits/greet.md").write_text("Greet {{ name }} in {{ language }}.")
    lines = [[*line.split(), "--url", url, "--token", tokens["owner"]] for line, _ in COMMANDS]
    seen = {}
    for (line, status), done in zip(COMMANDS, client.commands(lines, work), strict=True):
        assert done["status"] == status, (line, done["stderr"])
        is_json = "--json" in line and status == 0
        seen[line] = json.loads(done["stdout"]) if is_json else done["stdout"]
    return seen


def bridge_and_watch(client, url, tokens, work):
    where = ["--url", url, "--token", tokens["owner"]]
    with (
        client.started("stdio", *where) as bridge,
        client.started("watch", "--json", *where) as watch,
    ):

        def ask(*messages):
            bridge.stdin.write(b"".join(encode(message) + b"\n" for message in messages))
            bridge.stdin.flush()
            return [json.loads(bridge.stdout.readline())]

        seen = ask(request("initialize", {"protocolVersion": "2025-06-18"}))
        seen += ask(notification("notifications/initialized"), request("prompts/list"))
        seen.append(json.loads(watch.stdout.readline()))
        with wsserver.connect_blocking(url, token=tokens["owner"]) as writer:
            writer.publish("p", "Hi {{ name }}")
        seen += [json.loads(told.stdout.readline()) for told in (bridge, watch)]
        for message in (get("p", name="Ada"), modern(get("p", name="Ada")), get("p"), get("nope")):
            seen += ask(message)
        return seen + ask(request("prompts/list"))


@pytest.fixture(scope="module")
def outcome(new_library, tokens):
    @cache
    def outcome(program, client, server):
        work = new_library()
        with server.serving("--store", work / "store.db", "--tokens", tokens["file"]) as running:
            return stable(program(client, running.url, tokens, work))

    return outcome


@pytest.mark.parametrize(
    ("client", "server"),
    [
        pytest.param(RELEASE_1, TODAY, id="old_client_new_server"),
        pytest.param(TODAY, RELEASE_1, id="new_client_old_server"),
    ],
)
@pytest.mark.parametrize("program", [python, javascript, command_line, bridge_and_watch])
def test_a_client_and_a_server_of_different_releases(outcome, program, client, server):
    assert_keeps(outcome(program, client, server), outcome(program, RELEASE_1, RELEASE_1))


def test_a_program_that_embeds_a_server(new_library):
    work = new_library()
    assert_keeps(*(release.run("user.py", "embed", cwd=work) for release in (TODAY, RELEASE_1)))
