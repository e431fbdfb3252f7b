import asyncio
import pty
import signal
import subprocess

import orjson
import pytest
import typer

from tests.support import (
    WSSERVER,
    clean_environment,
    free_port,
    get,
    process,
    run,
    server_process,
    texts,
    write,
    wsserver,
)
from tests.timing import DEADLINE
from tests.wires import websocket
from wsserver.cli import build_app

APP = """
from wsserver import Limits, Registry
mine = Registry(limits=Limits(max_batch_calls=1))
mine.prompt(name="from-python")(lambda: "Hi")
"""

REORDERING = "\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\x85"
SPELLED_OUT = ascii(REORDERING)[1:-1]
# Hebrew with a direction mark, Persian with a non-joiner, and an emoji with a joiner.
ORDINARY = "\u05e9\u05dc\u05d5\u05dd\u200f \u0645\u06cc\u200c\u0631\u0648\u0645 👩\u200d💻"


def one_error(done):
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.slow
async def test_serve_takes_the_folder_given_then_a_local_one_then_the_starter(tmp_path):
    async with server_process(cwd=tmp_path) as server:
        assert server.summary == "Serving 8 prompts from the starter library"
    write(tmp_path, {"prompts/a.md": "A", "other/b.md": "B", "other/c.md": "C"})
    async with server_process(cwd=tmp_path) as server:
        assert server.summary == "Serving 1 prompt from prompts"
    async with server_process("other", cwd=tmp_path) as server:
        assert server.summary == "Serving 2 prompts from other"


async def test_an_app_is_served_beside_a_folder_with_its_own_limits(tmp_path):
    write(tmp_path, {"prompts.py": APP, "prompts/a.md": "A"})
    async with (
        server_process(
            "--app", "prompts:mine", cwd=tmp_path, WSSERVER_MAX_RENDER_BYTES="1"
        ) as server,
        websocket(server) as ws,
    ):
        assert texts(await ws.ask(get("a"))) == ["A"]
        assert "--max-render-bytes" in (await ws.ask(get("from-python")))["error"]["message"]
        assert "--max-batch-calls" in (await ws.ask([get("a")] * 2))["error"]["message"]


@pytest.mark.parametrize(
    "number", [pytest.param(signal.SIGINT, marks=pytest.mark.slow), signal.SIGTERM]
)
async def test_a_signal_is_a_clean_exit(folder, number):
    async with server_process(folder) as server, websocket(server) as ws:
        server.send_signal(number)
        assert (await server.wait(), await server.stderr.read()) == (0, b"")
        await ws.socket.wait_closed()
        assert ws.socket.close_code == 1001


async def test_a_broken_file_is_left_out_and_logged(folder):
    async with server_process(write(folder, {"bad.md": "\n{% \x1b[2J %}"})) as server:
        line = await server.stderr.readline()
    assert server.summary.startswith("Serving 8 prompts")
    assert b"bad.md:2: template syntax" in line
    assert b"\x1b" not in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        pytest.param("serve nowhere", "Cannot read the folder nowhere", marks=pytest.mark.slow),
        ("serve --port {port}", "already in use"),
        pytest.param("serve --port 70000", "0 to 65535", marks=pytest.mark.slow),
        pytest.param("serve --app nowhere:registry", "no module nowhere", marks=pytest.mark.slow),
        pytest.param("serve --app json:loads", "no wsserver.Registry", marks=pytest.mark.slow),
        pytest.param(
            "serve --max-connections 0",
            "--max-connections must be more than 0",
            marks=pytest.mark.slow,
        ),
        ("check nowhere", "Cannot read the folder"),
        ("list --url ftp://localhost", "not a server's URL"),
        ("list --url {url}/nowhere", "the endpoints are"),
        ("get sumarize --url {url}", "Unknown prompt: sumarize; did you mean 'summarize'?"),
        ("get summarize --url {url}", "Missing required argument: text"),
        ("get summarize -a text", "KEY=VALUE"),
        ("get summarize -f text=nowhere", "Cannot read nowhere"),
    ],
)
async def test_a_mistake_is_one_clear_line(server, tmp_path, arguments, words):
    arguments = arguments.format(port=server.port, url=server.url).split()
    assert words in one_error(await wsserver(*arguments, cwd=tmp_path))


async def test_an_absent_server_is_one_clear_line():
    done = await wsserver("list", WSSERVER_URL=f"ws://127.0.0.1:{free_port()}")
    assert "nothing is listening" in one_error(done)


async def test_help_lists_every_command_and_an_unknown_one_is_refused():
    listed = (await wsserver("--help")).stdout
    assert all(f" {name} " in listed for name in ("serve", "token", "get", "test", "diff"))
    done = await wsserver("gte")
    assert (done.returncode, "No such command 'gte'" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["serve", "stdio", "check"])
async def test_help_fits_one_screen_and_help_all_has_every_flag(name):
    brief = await run(*WSSERVER, name, "--help", COLUMNS="80")
    assert len(brief.stdout.splitlines()) <= 24
    assert ("--help-all" in brief.stdout, "--max-file-bytes" in brief.stdout) == (True, False)
    full = await wsserver(name, "--max-file-bytes", "wrong", "--help-all")
    parameters = typer.main.get_command(build_app(name)).commands[name].params
    flags = {flag for each in parameters for flag in each.opts if flag.startswith("--")}
    assert (full.returncode, flags - set(full.stdout.split())) == (0, set())


async def test_list(server):
    plain = await wsserver("list", "--url", server.http_url)
    assert "code-review code language [focus]\n    Review code" in plain.stdout
    as_json = await wsserver("list", "--json", WSSERVER_URL=server.url)
    assert len(orjson.loads(as_json.stdout)["prompts"]) == 8


async def test_list_survives_a_terminal_that_lacks_a_script(start, folder):
    write(folder, {"日本.md": "Hi"})
    done = await wsserver("list", WSSERVER_URL=(await start()).url, PYTHONIOENCODING="ascii")
    assert "\\u65e5\\u672c" in done.stdout


async def test_get_takes_values_files_and_standard_input(server, tmp_path):
    write(tmp_path, {"error.txt": "\ufeff[bold]a=b[/bold]"})
    done = await wsserver(
        *("get", "debug-session", "-f", "error=error.txt", "-f", "code=-", "-a", "extra=a=b"),
        stdin="é :smile:".encode(),
        cwd=tmp_path,
        WSSERVER_URL=server.url,
    )
    assert done.stdout.startswith(
        "[user]\nI am getting this error:\n\n[bold]a=b[/bold]\n\n[assistant]"
    )
    assert done.stdout.endswith("```\né :smile:\n```\n")
    assert "no argument 'extra'" in done.stderr


async def test_get_names_the_limit_that_its_input_passed(server):
    done = await wsserver(
        "get", "summarize", "-f", "text=-", stdin=b"x" * 5_000_000, WSSERVER_URL=server.url
    )
    assert "--max-message-bytes" in one_error(done)


async def test_init_overwrites_nothing_and_its_result_passes_check(tmp_path):
    mine = "---\ndescription: Mine\n---\nHi"
    write(tmp_path, {"prompts/summarize.md": mine})
    assert "kept     prompts/summarize.md" in (await wsserver("init", cwd=tmp_path)).stdout
    assert (tmp_path / "prompts/summarize.md").read_text() == mine
    done = await wsserver("check", "--strict", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "8 prompts, 0 errors, 0 warnings\n")


async def test_check_fails_on_errors_and_warns_of_what_hosts_mishandle(tmp_path):
    source = "---\ndescription: D\narguments:\n- {name: a, default: x}\n- b\n---\n{{ a }}{{ b }}"
    done = await wsserver("check", ".", cwd=write(tmp_path, {"order.md": source}))
    assert done.returncode == 0
    assert done.stdout.startswith("order.md:5: warning: required argument 'b' comes after")
    assert (await wsserver("check", ".", "--strict", cwd=tmp_path)).returncode == 1
    done = await wsserver("check", ".", cwd=write(tmp_path, {"bad.md": "\n\n{{"}))
    assert done.returncode == 1
    assert done.stdout.startswith("bad.md:3: error: template syntax")


async def test_what_reorders_or_breaks_a_line_is_made_visible(start, folder):
    text = f"a{REORDERING}z {ORDINARY}"
    write(folder, {"odd.md": f'---\ndescription: "a{SPELLED_OUT}z {ORDINARY}"\n---\n{text}'})
    url = (await start()).url
    listed = (await wsserver("list", WSSERVER_URL=url)).stdout
    assert "\\u202e" in listed
    assert set(listed).isdisjoint(REORDERING)
    assert (await wsserver("get", "odd", WSSERVER_URL=url)).stdout.endswith(f"{text}\n")

    as_json = (await wsserver("get", "odd", "--json", WSSERVER_URL=url)).stdout
    assert set(as_json).isdisjoint(REORDERING)
    assert ORDINARY in as_json
    assert orjson.loads(as_json)["messages"][0]["content"]["text"] == text

    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb"):
        command, environment = [*WSSERVER, "get", "odd"], clean_environment(WSSERVER_URL=url)
        await asyncio.to_thread(
            subprocess.check_call, command, stdout=terminal, env=environment, timeout=DEADLINE
        )
        assert f"a{SPELLED_OUT}z {ORDINARY}" in shown.read(4096).decode()


@pytest.mark.parametrize("format", ["text", "json"])
async def test_the_log_shows_what_reorders_or_breaks_a_line(folder, format):
    write(folder, {f"a@{REORDERING}.md": "Hi"})
    async with process(*WSSERVER, "serve", folder, "--port", 0, "--log-format", format) as server:
        line = (await server.stderr.readline()).decode()
    assert "\\u202e" in line
    assert set(line).isdisjoint(REORDERING)


@pytest.mark.slow
async def test_serve_and_watch_can_print_json(folder):
    async with process(*WSSERVER, "serve", folder, "--port", 0, "--log-format", "json") as server:
        url = orjson.loads(await server.stdout.readline())["url"]
        async with process(*WSSERVER, "watch", "--json", "--url", url) as watching:
            assert orjson.loads(await watching.stdout.readline())["revision"] == 1
