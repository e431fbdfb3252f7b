"""Runs the manual's examples, and holds its reference tables to the code."""

import asyncio
import json
import re
import shlex
import sys
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from dataclasses import fields
from pathlib import Path

import pytest
import typer

import wsserver
from tests import reference
from tests.guide_model import refusing_proxy, stand_in_model
from tests.hosts.test_conformance import OUT_OF_REACH
from tests.support import ROOT, clean_environment, free_port, node, process, program, run, write
from wsserver.cli import build_app
from wsserver.limits import flag
from wsserver.prompt import front_matter
from wsserver.prompt.template.filters import FILTERS
from wsserver.protocol.spec import METHODS

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]}
TEXT = {name: path.read_text() for name, path in PAGES.items()}
MANUAL = "\n".join(TEXT.values())
BLOCK = re.compile(r'^(```+)(\w+)(?: title="(.+?)")?\n(.*?)^\1$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)
# The prompt server's, and those of the examples' own servers.
PORT = re.compile(r"\b(?:8080|8001|8002)\b")
# Printed only on a machine that is slow enough.
PROGRESS = re.compile(r"^\w+ing: [\d,]+ of [\d,]+\n", re.MULTILINE)


class Reader:
    """Follows a page in an empty folder. Until the page starts a server, the starter one runs.

    A command that ends in `&` runs on, once it has printed a line.
    """

    def __init__(self, folder, environment):
        self.ports = defaultdict(lambda: str(free_port()))
        self.port = self.ports["8080"]
        self.folder = folder
        self.environment = {
            **environment,
            # gunicorn makes its control socket under one of these.
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "LANGSMITH_TRACING_V2": "false",
            "PATH": f"{Path(sys.executable).parent}:{clean_environment()['PATH']}",
            "WSSERVER_PORT": self.port,
            "WSSERVER_URL": f"ws://localhost:{self.port}",
        }
        self.server = AsyncExitStack()
        self.jobs = AsyncExitStack()

    def with_free_ports(self, text):
        return PORT.sub(lambda found: self.ports[found[0]], text)

    async def type(self, command):
        if re.match(r"wsserver serve\b", command):
            await self.server.aclose()
            child = await self.server.enter_async_context(
                process("bash", "-c", f"exec {command}", cwd=self.folder, **self.environment)
            )
            return "".join([(await child.stdout.readline()).decode() for _ in range(4)])
        if command.endswith("&\n"):
            job = process("bash", "-c", f"exec {command[:-2]}", cwd=self.folder, **self.environment)
            child = await self.jobs.enter_async_context(job)
            self.jobs.push_async_callback(stop, child)
            return (await child.stdout.readline()).decode()
        if command.startswith("curl"):
            program("curl")
        if command.startswith("node"):
            command = command.replace("node", shlex.join(node()), 1)
        script = f"exec 2>&1; set -o pipefail; {command}"
        done = await run("bash", "-c", script, cwd=self.folder, **self.environment)
        assert done.returncode == 0, done.stdout
        return PROGRESS.sub("", done.stdout)


async def stop(job):
    """Before it is killed, which would leave gunicorn's workers running."""
    with suppress(ProcessLookupError, TimeoutError):
        job.terminate()
        await asyncio.wait_for(job.wait(), 10)


@pytest.fixture
def refused():
    """The requests that examples have made for any other host."""
    return []


@pytest.fixture
async def reader(tmp_path, stack, refused):
    model = await stack.enter_async_context(stand_in_model())
    proxy = await stack.enter_async_context(refusing_proxy(refused))
    reader = Reader(tmp_path, model | proxy)
    await stack.enter_async_context(reader.server)
    await stack.enter_async_context(reader.jobs)
    return reader


@pytest.mark.timeout(180)
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(name, marks=[] if name == "README.md" else pytest.mark.slow)
        for name in PAGES
        if "```console" in TEXT[name]
    ],
)
async def test_examples_print_what_the_page_shows(page, tmp_path, reader, refused):
    await reader.type("wsserver serve")
    for _, language, title, body in BLOCK.findall(reader.with_free_ports(TEXT[page])):
        if title:
            write(tmp_path, {title: body})
        elif language == "console":
            for command, shown in COMMAND.findall(body):
                printed = await reader.type(command.replace("\n> ", "\n"))
                pattern = ".*".join(map(re.escape, shown.strip().split("...")))
                assert re.fullmatch(pattern, printed.strip(), re.DOTALL), (command, printed)
    assert refused == []


@pytest.mark.slow
@pytest.mark.timeout(180)
async def test_the_example_plays_the_readmes_story(reader):
    [story] = [
        body for _, language, _, body in BLOCK.findall(TEXT["README.md"]) if language == "text"
    ]
    printed = await reader.type(f"bash {shlex.quote(str(ROOT / 'docs/example/story.sh'))}")
    assert re.search(".*".join(map(re.escape, story.split("..."))), printed, re.DOTALL), printed


@pytest.mark.parametrize(
    "call",
    [
        "import openai; openai.OpenAI(base_url=URL, max_retries=0).models.list()",
        "import anthropic; anthropic.Anthropic(base_url=URL, max_retries=0).models.list()",
        "import requests; requests.get(URL)",  # as LangChain's tracing does
    ],
)
@pytest.mark.slow
async def test_an_example_cannot_reach_another_host(call, reader, refused, stack):
    reached = []
    other = await asyncio.start_server(
        lambda _, writer: reached.append(writer.close()), "127.0.0.2"
    )
    await stack.enter_async_context(other)
    address = f"127.0.0.2:{other.sockets[0].getsockname()[1]}"
    script = f"URL = 'https://{address}'; {call}"
    await reader.type(f"! python -c {shlex.quote(script)}")
    assert ([line.split()[:2] for line in refused], reached) == ([["CONNECT", address]], [])


def test_json_blocks_parse_and_no_python_block_is_left_unrun():
    for _, language, title, body in BLOCK.findall(MANUAL):
        if language == "json":
            json.loads(body)
        assert title or language != "python", body


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXT[page]):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    assert page == "README.md" or f"({PAGES[page].relative_to(ROOT)})" in TEXT["README.md"]


def test_no_page_hides_another_of_the_same_name():
    assert {*PAGES.values()} == {ROOT / "README.md", *ROOT.glob("docs/*/*.md")}


def test_the_start_pages_and_guides_stay_short():
    pages = [name for name, path in PAGES.items() if path.parent.name in ("start", "guides")]
    words = sum(len(TEXT[name].split()) for name in pages)
    assert words < 20_000, "move rules and corner cases to docs/reference"


def test_the_manual_lists_exactly_the_methods_and_their_scopes():
    assert TEXT["methods.md"] == reference.current_page(), "run: make generate"
    listed = dict(re.findall(r"^\| \[`(.+)`]\S+ \| (\w+) \|", TEXT["methods.md"], re.MULTILINE))
    assert listed == {name: str(method.scope) for name, method in METHODS.items()}


def test_the_limits_page_has_each_default():
    for limit in fields(wsserver.Limits):
        assert f"| `{flag(limit.name)}` | {limit.default:,.0f} |" in TEXT["limits.md"]


def commands(group, path="wsserver"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def test_all_that_is_public_is_in_the_manual():
    names = [f"`{name}" for name in (*wsserver.__all__, *FILTERS, *front_matter.KEYS)]
    names += [check for checks in OUT_OF_REACH.values() for check in checks]
    for path, command in commands(typer.main.get_command(build_app())):
        names += [path, *(o for each in command.params for o in each.opts if o.startswith("--"))]
    assert [name for name in names if name not in MANUAL] == []
