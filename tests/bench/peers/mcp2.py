"""The Python SDK 2.x over HTTP: its low-level Server, stateless, with JSON replies."""

import sys

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server

from tests.bench.workload import review


async def get_prompt(context, params):
    content = types.TextContent(type="text", text=review(**params.arguments))
    return types.GetPromptResult(
        description=f"Code review for {params.arguments['language']} code",
        messages=[types.PromptMessage(role="user", content=content)],
    )


server = Server("peer", on_get_prompt=get_prompt)
uvicorn.run(
    server.streamable_http_app(json_response=True, stateless_http=True),
    port=int(sys.argv[1]),
    loop="uvloop",
    http="httptools",
    access_log=False,
    proxy_headers=False,
    log_level="critical",
)
