"""Each official client, unchanged, lists, gets, completes, is refused and hears of a change."""

import asyncio
import sys
from itertools import count

import orjson
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.support import ROOT, lacking, node, run, write
from tests.timing import seconds

EXPECTED = {
    "listed": True,
    "roles": ["user", "user"],
    "completed": ["python"],
    "error": [-32602, "Unknown prompt: nope"],
    "heard": "notifications/prompts/list_changed",
}


@pytest.mark.slow
async def test_python_1_over_websocket(server, folder):
    python = ROOT / ".tools/mcp1/bin/python"
    if not python.exists():
        lacking("mcp 1.x, which 'make test-all' installs")
    done = await run(python, ROOT / "tests/hosts/mcp1_client.py", server.url, folder)
    assert done.returncode == 0, done.stderr
    assert orjson.loads(done.stdout) == EXPECTED


async def test_typescript_over_websocket(server, folder):
    done = await run(*node(), ROOT / "tests/node/sdk-client.js", server.url, folder)
    assert done.returncode == 0, done.stderr
    assert orjson.loads(done.stdout) == EXPECTED


@pytest.mark.parametrize(
    "mode", ["auto", *(pytest.param(m, marks=pytest.mark.slow) for m in ["legacy", "2026-07-28"])]
)
@pytest.mark.parametrize("transport", ["http", "stdio", "bridge"])
async def test_python_2(start, folder, transport, mode):
    server = await start(tools=True)
    arguments = ["--url", server.url] if transport == "bridge" else [str(folder), "--tools"]
    target = StdioServerParameters(
        command=sys.executable, args=["-m", "wsserver", "stdio", *arguments]
    )
    if transport == "http":
        target = f"{server.http_url}/mcp"
    heard = asyncio.Queue()

    async with Client(target, mode=mode, message_handler=heard.put) as client:
        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        assert "summarize" in [prompt.name for prompt in (await client.list_prompts()).prompts]
        got = await client.get_prompt("commit-message", {"diff": "+x"})
        assert [message.role for message in got.messages] == EXPECTED["roles"]
        completed = await client.complete(
            types.PromptReference(name="code-review"), {"name": "language", "value": "py"}
        )
        assert completed.completion.values == EXPECTED["completed"]
        with pytest.raises(MCPError) as refusal:
            await client.get_prompt("nope")
        assert [refusal.value.code, refusal.value.message] == EXPECTED["error"]
        called = await client.call_tool(
            "get_prompt", {"name": "summarize", "arguments": {"text": "X"}}
        )
        assert called.content[0].text.endswith("X")

        if mode == "legacy":
            # The client opens its stream in the background, so an early change may precede it.
            hearing = asyncio.create_task(heard.get())
            for turn in count():
                write(folder, {"new.md": str(turn)})
                if (await asyncio.wait([hearing], timeout=seconds(0.5)))[0]:
                    break
            assert hearing.result().method == EXPECTED["heard"]
        else:
            async with client.listen(prompts_list_changed=True) as changes:
                write(folder, {"new.md": "Hi"})
                await anext(changes)
        # With the client's cache on: no hint of ours may hide the change.
        assert "new" in [prompt.name for prompt in (await client.list_prompts()).prompts]
