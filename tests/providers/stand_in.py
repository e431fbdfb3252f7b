"""A stand-in for the three model APIs, on loopback, for the real SDKs to call.

It refuses what the APIs do, with status 400. Offered tools and given no result, it calls the
first tool for Paris and for Oslo. Otherwise it answers with the results that it was given, or with
"Hello." if there are none. Given a schema for its output, it puts that answer in an object.
"""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from anthropic.types import Message
from openai.types.chat import ChatCompletion
from openai.types.responses import ResponseOutputItem

from tests.providers import rules
from tests.requests import refusals

CITIES = ("Paris", "Oslo")
PREAMBLE = "Let me look."


@dataclass
class StandIn:
    url: str = ""
    # Each request that it accepted.
    bodies: list = field(default_factory=list)
    headers: list = field(default_factory=list)

    @property
    def environment(self):
        """Points both SDKs of another process at it."""
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "stand-in",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "stand-in",
        }


def answer(results, output):
    text = " ".join(map(str, results)) or "Hello."
    return json.dumps(filled(output["schema"], text)) if "schema" in output else text


def filled(schema, text):
    if schema.get("type") == "object":
        return {name: filled(each, text) for name, each in schema.get("properties", {}).items()}
    return {"string": text, "boolean": False, "array": []}.get(str(schema.get("type")), 1)


def arguments_for(schema, city):
    return filled({"type": "object"} | (schema or {}), city) or {"city": city}


def chat_reply(body):
    results = [each["content"] for each in body["messages"] if each["role"] == "tool"]
    text = answer(results, body.get("response_format", {}).get("json_schema", {}))
    message = {"role": "assistant", "content": text, "refusal": None, "annotations": []}
    if body.get("tools") and not results:
        tool = body["tools"][0]["function"]
        message["content"] = None
        message["tool_calls"] = [
            {
                "id": f"call_{city}",
                "type": "function",
                "function": {
                    "name": tool["name"],
                    "arguments": json.dumps(arguments_for(tool.get("parameters"), city)),
                },
            }
            for city in CITIES
        ]
    reason = "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "message": message, "finish_reason": reason, "logprobs": None}
    reply = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "choices": [choice]}
    reply["model"] = body["model"]
    rules.check_type(reply, ChatCompletion)
    return reply


def responses_reply(body):
    items = body["input"] if isinstance(body["input"], list) else []
    results = [each["output"] for each in items if each.get("type") == "function_call_output"]
    is_calling = body.get("tools") and not results
    text = PREAMBLE if is_calling else answer(results, body.get("text", {}).get("format", {}))
    done = {"status": "completed"}
    content = [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}]
    output = [{"type": "message", "id": "msg_1", "role": "assistant", "content": content, **done}]
    if body.get("reasoning"):
        output.insert(0, {"type": "reasoning", "id": "rs_1", "summary": []})
    for city in CITIES if is_calling else ():
        call = {"type": "function_call", "id": f"fc_{city}", "call_id": f"call_{city}", **done}
        tool = body["tools"][0]
        name, arguments = tool["name"], json.dumps(arguments_for(tool["parameters"], city))
        output.append({**call, "name": name, "arguments": arguments})
    rules.check_type(output, list[ResponseOutputItem])
    return {"id": "resp_1", "object": "response", "model": body["model"], "output": output, **done}


def anthropic_reply(body):
    lists = [each["content"] for each in body["messages"] if isinstance(each["content"], list)]
    results = [b.get("content") for blocks in lists for b in blocks if b["type"] == "tool_result"]
    is_calling = body.get("tools") and not results
    text = answer(results, body.get("output_config", {}).get("format", {}))
    content = [{"type": "text", "text": PREAMBLE if is_calling else text}]
    content[0]["citations"] = None
    if body.get("thinking"):
        content.insert(0, {"type": "thinking", "thinking": "Two cities.", "signature": "c2ln"})
    for city in CITIES if is_calling else ():
        call = {"type": "tool_use", "id": f"toolu_{city}", "caller": {"type": "direct"}}
        tool = body["tools"][0]
        arguments = arguments_for(tool["input_schema"], city)
        content.append({**call, "name": tool["name"], "input": arguments})
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    reply |= {"content": content, "stop_reason": "tool_use" if is_calling else "end_turn"}
    reply |= {"stop_sequence": None, "usage": {"input_tokens": 1, "output_tokens": 1}}
    rules.check_type(reply, Message)
    return reply


ROUTES = {
    "/v1/chat/completions": (refusals.check_chat, chat_reply),
    "/v1/responses": (refusals.check_responses, responses_reply),
    "/v1/messages": (refusals.check_anthropic, anthropic_reply),
}


@asynccontextmanager
async def stand_in():
    """Give Anthropic's SDK its `url` as `base_url`, and OpenAI's that with `/v1`."""
    running = StandIn()

    async def respond(request):
        body = await request.json()
        check, reply = ROUTES[request.path]
        try:
            check(body)
        except rules.Refused as refusal:
            error = {"type": "invalid_request_error", "message": str(refusal)}
            return web.json_response({"type": "error", "error": error}, status=400)
        running.bodies.append(body)
        running.headers.append(request.headers)
        return web.json_response(reply(body))

    app = web.Application()
    app.add_routes([web.post(path, respond) for path in ROUTES])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        running.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        yield running
    finally:
        await runner.cleanup()
