"""What the manual's examples reach in place of a model's API, and in place of any other host."""

import asyncio
import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer
from anthropic.types import Message
from openai.types.chat import ChatCompletion

from tests.evaluation.streaming import Streaming


def describe(body):
    """The reply: a request's settings and roles, so that a page shows what was sent."""
    settings = {key: value for key, value in body.items() if key not in ("messages", "system")}
    roles = ["system"] * ("system" in body) + [message["role"] for message in body["messages"]]
    described = {"model": settings.pop("model"), **settings, "roles": ",".join(roles)}
    return " ".join(f"{key}={value}" for key, value in described.items())


def tool_loop_message(body):
    """Calls the first tool, and then answers with its result."""
    *_, last = body["messages"]
    if last["role"] == "tool":
        return {"role": "assistant", "content": json.dumps({"answer": last["content"]})}
    function = {"name": body["tools"][0]["function"]["name"], "arguments": '{"order": 7}'}
    call = {"id": "call_1", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


async def chat_completion(request):
    body = await request.json()
    if body.get("stream"):
        provider = Streaming()
        provider.answer = lambda body: "Our policy allows returns within 30 days."
        return await provider.respond(request)
    message = {"role": "assistant", "content": describe(body)}
    if body.get("tools") and body.get("response_format"):
        message = tool_loop_message(body)
    reply = ChatCompletion(
        id="completion",
        object="chat.completion",
        created=0,
        model=body["model"],
        choices=[{"index": 0, "finish_reason": "stop", "message": message}],
    )
    return web.json_response(reply.to_dict())


async def anthropic_message(request):
    body = await request.json()
    reply = Message(
        id="message",
        type="message",
        role="assistant",
        model=body["model"],
        content=[{"type": "text", "text": describe(body)}],
        stop_reason="end_turn",
        usage={"input_tokens": 1, "output_tokens": 1},
    )
    return web.json_response(reply.to_dict())


@asynccontextmanager
async def stand_in_model():
    """Gives the environment that points both SDKs at it."""
    app = web.Application()
    app.router.add_post("/v1/chat/completions", chat_completion)
    app.router.add_post("/v1/messages", anthropic_message)
    async with TestServer(app, host="127.0.0.1") as server:
        yield {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{server.port}/v1",
            "OPENAI_API_KEY": "unused",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.port}",
            "ANTHROPIC_API_KEY": "unused",
        }


@asynccontextmanager
async def refusing_proxy(refused):
    """Gives the environment that sends it all HTTP for other hosts. It forwards nothing, and adds
    each request's first line to `refused`."""

    async def refuse(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        refused.append(head.decode().splitlines()[0])
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        settings = {f"{scheme}_proxy": url for scheme in ("http", "https", "all")}
        settings["no_proxy"] = "localhost,127.0.0.1"
        yield settings | {name.upper(): value for name, value in settings.items()}
