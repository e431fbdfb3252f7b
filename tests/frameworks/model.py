"""A stand-in for the three model APIs that gives scripted replies, whole or streamed."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.evaluation import streaming
from tests.evaluation.streaming import SIGNATURE, Call, Thinking
from tests.providers import rules


@dataclass
class Model:
    # Each is a list of texts, `Call`s and `Thinking`s. The last one is repeated.
    replies: list = field(default_factory=lambda: [["Hello."]])
    # Of each request that it accepted.
    bodies: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)
    ids: count = field(default_factory=count)

    async def respond(self, request):
        body = await request.json()
        check, whole, events = APIS[request.path]
        unchecked = {"stream", "stream_options"}
        if request.headers.get("anthropic-version") == "2023-06-01":
            # The SDK's types are those of a later version, which refuses these.
            unchecked |= {"temperature", "top_p", "top_k"}
        try:
            check({key: body[key] for key in body if key not in unchecked})
        except rules.Refused as refusal:
            return streaming.error_response(400, str(refusal))
        self.bodies.append(body)
        self.headers.append(request.headers)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        pieces = [(piece, f"call_{next(self.ids)}") for piece in reply]
        if not body.get("stream"):
            return web.json_response(whole(pieces, body))
        sent = [event async for event in events(_in_bits(pieces), body)]
        data = b"".join(e if isinstance(e, bytes) else streaming.encoded(e) for e in sent)
        return web.Response(body=data, content_type="text/event-stream")


async def _in_bits(pieces):
    for piece, call_id in pieces:
        for bit in streaming.split(piece) if isinstance(piece, str) else [piece]:
            yield bit, call_id


def _completion(pieces, body):
    calls = [
        {"id": id_, "type": "function", "function": {"name": p.name, "arguments": p.text}}
        for p, id_ in pieces
        if isinstance(p, Call)
    ]
    text = "".join(piece for piece, _ in pieces if isinstance(piece, str))
    message = {"role": "assistant", "content": text or None, "tool_calls": calls or None}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    head = {"id": "1", "object": "chat.completion", "created": 1, "model": body["model"]}
    return {**head, "choices": [choice]}


def _item(piece, id_):
    if isinstance(piece, Thinking):
        summary = [{"type": "summary_text", "text": piece.text}]
        signed = {"id": f"rs_{id_}", "encrypted_content": SIGNATURE}
        return {"type": "reasoning", "summary": summary, **signed}
    if isinstance(piece, Call):
        call = {"call_id": id_, "name": piece.name, "arguments": piece.text}
        return {"type": "function_call", "id": f"fc_{id_}", "status": "completed", **call}
    content = [{"type": "output_text", "text": piece, "annotations": []}]
    said = {"role": "assistant", "content": content}
    return {"type": "message", "id": f"msg_{id_}", "status": "completed", **said}


def _response(pieces, body):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"]}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    output = [_item(*each) for each in pieces]
    return {**head, "status": "completed", "output": output, "usage": usage}


async def _response_events(bits, body):
    pieces = {}
    async for bit, id_ in bits:
        pieces[id_] = pieces[id_] + bit if id_ in pieces else bit
    response = _response([(piece, id_) for id_, piece in pieces.items()], body)
    started = {**response, "status": "in_progress", "output": []}
    yield {"type": "response.created", "response": started}
    for at, (item, piece) in enumerate(zip(response["output"], pieces.values(), strict=True)):
        is_text, place = isinstance(piece, str), {"output_index": at}
        empty = {**item, "content": []} if is_text else item
        yield {"type": "response.output_item.added", "item": empty, **place}
        for delta in streaming.split(piece) if is_text else ():
            where = {"item_id": item["id"], "content_index": 0, **place}
            yield {"type": "response.output_text.delta", "delta": delta, **where}
        yield {"type": "response.output_item.done", "item": item, **place}
    yield {"type": "response.completed", "response": response}


def _block(piece, id_):
    if isinstance(piece, Thinking):
        return {"type": "thinking", "thinking": piece.text, "signature": SIGNATURE}
    if isinstance(piece, Call):
        return {"type": "tool_use", "id": id_, "name": piece.name, "input": json.loads(piece.text)}
    return {"type": "text", "text": piece}


def _message(pieces, body):
    stop = "tool_use" if any(isinstance(piece, Call) for piece, _ in pieces) else "end_turn"
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    end = {"stop_reason": stop, "usage": {"input_tokens": 1, "output_tokens": 1}}
    return {**head, "content": [_block(*each) for each in pieces], **end}


APIS = {
    "/v1/chat/completions": (rules.check_chat, _completion, streaming.openai_events),
    "/v1/responses": (rules.check_responses, _response, _response_events),
    "/v1/messages": (rules.check_anthropic, _message, streaming.anthropic_events),
}


@asynccontextmanager
async def scripted_model():
    """Its `environment` points both frameworks at it, and turns off their other requests."""
    model, app = Model(), web.Application()
    app.add_routes([web.post(path, model.respond) for path in APIS])
    async with TestServer(app, host="127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.port}"
        model.environment = {
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_BASE_URL": url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "stand-in"),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "*"),
            **dict.fromkeys(("DO_NOT_TRACK", "PYDANTIC_AI_NO_BANNER"), "1"),
        }
        yield model
