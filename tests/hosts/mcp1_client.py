"""Runs in the environment that has mcp 1.x. Takes a URL and a folder; prints what it saw."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import ClientSession, McpError, types
from mcp.client.websocket import websocket_client


async def main(url, folder):
    heard = asyncio.Queue()
    async with (
        websocket_client(url) as streams,
        ClientSession(*streams, message_handler=heard.put) as session,
    ):
        await session.initialize()
        listed = await session.list_prompts()
        got = await session.get_prompt("commit-message", {"diff": "+x"})
        completed = await session.complete(
            types.PromptReference(type="ref/prompt", name="code-review"),
            {"name": "language", "value": "py"},
        )
        seen = {
            "listed": "summarize" in [prompt.name for prompt in listed.prompts],
            "roles": [message.role for message in got.messages],
            "completed": completed.completion.values,
        }
        try:
            await session.get_prompt("nope")
        except McpError as refusal:
            seen["error"] = [refusal.error.code, refusal.error.message]
        Path(folder, "new.md").write_text("Hi")
        seen["heard"] = (await heard.get()).root.method
        print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
