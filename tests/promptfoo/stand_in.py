"""OpenAI's chat API on loopback, which says what a row scripts, streamed or not."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer

PIECE_LENGTH = 7


class StandIn:
    def __init__(self):
        self.script = {}
        self.environment = {}

    async def respond(self, request):
        body = await request.json()
        script = self._script_for(body)
        if "status" in script:
            error = {"message": "Scripted", "type": "invalid_request_error"}
            return web.json_response({"error": error}, status=script["status"])
        calls = [_call(index, each) for index, each in enumerate(script.get("calls", ()))]
        text = script.get("answer", None if calls else _last_text(body))
        finish = script.get("finish", "tool_calls" if calls else "stop")
        tokens_in, tokens_out = script.get("usage", (10, 5))
        usage = {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        }
        head = {"id": "1", "created": 1, "model": body["model"]}
        if not body.get("stream"):
            message = {"role": "assistant", "content": text}
            message |= {"tool_calls": calls} if calls else {}
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            whole = {"object": "chat.completion", "choices": choices, "usage": usage}
            return web.json_response(head | whole)
        steps = [*((delta, None) for delta in _deltas(text, calls)), ({}, finish)]
        chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": f}]} for d, f in steps]
        if body.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        events = [json.dumps(head | {"object": "chat.completion.chunk"} | c) for c in chunks]
        stream = "".join(f"data: {each}\n\n" for each in [*events, "[DONE]"])
        return web.Response(text=stream, content_type="text/event-stream")

    def _script_for(self, body):
        # Both programs use this word when they ask a judge, and no row's prompt does.
        if "rubric" not in json.dumps(body["messages"]).lower():
            return self.script
        reply = self.script.get("judge", 400)
        reply = reply.get(body["model"], 404) if isinstance(reply, dict) else reply
        return {"status" if isinstance(reply, int) else "answer": reply}


def _last_text(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _call(index, written):
    name, arguments = (written, "{}") if isinstance(written, str) else written
    function = {"name": name, "arguments": arguments}
    return {"id": f"call_{index}", "type": "function", "function": function}


def _deltas(text, calls):
    yield {"role": "assistant"}
    yield from ({"content": piece} for piece in _pieces(text or ""))
    for index, call in enumerate(calls):
        opening = {"index": index, "function": call["function"] | {"arguments": ""}}
        yield {"tool_calls": [call | opening]}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _pieces(text):
    return [text[at : at + PIECE_LENGTH] for at in range(0, len(text), PIECE_LENGTH)]


@asynccontextmanager
async def standing_in():
    """Its `environment` points either program at it."""
    stand_in, app = StandIn(), web.Application()
    app.router.add_post("/v1/chat/completions", stand_in.respond)
    async with TestServer(app, host="127.0.0.1") as server:
        stand_in.environment = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{server.port}/v1",
            "OPENAI_API_KEY": "sk-stand-in-0123456789",
            "NO_PROXY": "*",
            "no_proxy": "*",
        }
        yield stand_in
