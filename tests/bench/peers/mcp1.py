"""The Python SDK 1.x over WebSocket: its low-level Server, on uvicorn and uvloop."""

import sys
import warnings
import weakref

import uvicorn
from mcp import types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.websocket import websocket_server

from tests.bench.workload import review

server = Server("peer")
sessions = weakref.WeakSet()
options = server.create_initialization_options(NotificationOptions(prompts_changed=True))


@server.list_prompts()
async def list_prompts():
    sessions.add(server.request_context.session)
    return []


@server.get_prompt()
async def get_prompt(name, arguments):
    if name == "announce":
        for session in list(sessions):
            await session.send_prompt_list_changed()
        return types.GetPromptResult(messages=[])
    content = types.TextContent(type="text", text=review(**arguments))
    return types.GetPromptResult(
        description=f"Code review for {arguments['language']} code",
        messages=[types.PromptMessage(role="user", content=content)],
    )


async def app(scope, receive, send):
    async with websocket_server(scope, receive, send) as streams:
        await server.run(*streams, options)


warnings.simplefilter("ignore", DeprecationWarning)
uvicorn.run(
    app,
    port=int(sys.argv[1]),
    loop="uvloop",
    ws=sys.argv[2],
    ws_per_message_deflate=False,
    lifespan="off",
    log_level="critical",
    backlog=8192,
)
