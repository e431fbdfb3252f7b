"""A stand-in for the two streaming APIs, on loopback, for the real SDKs to call."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web
from aiohttp.test_utils import TestServer

KEY = "sk-stand-in-0123456789"
SIGNATURE = "c2lnbmVk"


@dataclass
class Call:
    """A call to a tool. Arguments that are text are sent as they are."""

    name: str
    arguments: dict | str = field(default_factory=dict)

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Thinking:
    """Reasoning, apart from the text. It must come back with the results of the turn's calls."""

    text: str


@dataclass
class Events:
    """Just these events, for what other servers send. Bytes are sent as they are."""

    events: list


def last_text(body):
    """Of the last message, which may be a tool's result."""
    content = body["messages"][-1]["content"]
    if isinstance(content, str):
        return content
    return content[-1].get("text", content[-1].get("content", ""))


def tool_results(body):
    """All that the request holds, in order."""
    return [
        part["content"]
        for message in body["messages"]
        for part in (message, *_blocks(message))
        if "tool_call_id" in part or "tool_use_id" in part
    ]


def _blocks(message):
    return message["content"] if isinstance(message.get("content"), list) else []


class Streaming:
    """`answer` takes a request's body, and gives an HTTP status, an aiohttp response, `Events`,
    a piece, or a list or an async iterator of pieces.

    A piece is text, a `Call` or `Thinking`. None ends the stream early, a
    `ConnectionResetError` cuts the connection, and a dict gives each API's reason for stopping.
    A request that the real API refuses goes into `refused`, and not into `bodies`.
    """

    def __init__(self):
        self.bodies = []
        self.headers = []
        self.refused = []
        self.open_calls = 0
        self.answer = lambda body: f"{body['model']} heard: {last_text(body)}"
        # Keys of a request that it refuses, as Mistral does those that it does not know.
        self.unknown_keys = set()
        self._ids = (f"call_{number}" for number in count(1))
        # What was thought before each call, by its id.
        self._thoughts = {}

    async def respond(self, request):
        body, is_anthropic = await request.json(), request.path.endswith("/messages")
        if (refusal := self._refusal(body, is_anthropic)) is not None:
            self.refused.append(body)
            return refusal
        self.bodies.append(body)
        self.headers.append(request.headers)
        answer = self.answer(body)
        if isinstance(answer, int):
            return error_response(answer, f"No, {KEY}\x1b[2J", {"retry-after-ms": "1"})
        if isinstance(answer, web.Response):
            return answer
        self.open_calls += 1
        try:
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
            await response.prepare(request)
            if isinstance(answer, Events):
                for event in answer.events:
                    await response.write(event if isinstance(event, bytes) else encoded(event))
            else:
                events = anthropic_events if is_anthropic else openai_events
                async for event in events(self._with_ids(pieces_of(answer)), body):
                    await response.write(event if isinstance(event, bytes) else encoded(event))
            return response
        except ConnectionResetError:
            if request.transport:
                request.transport.abort()
            return response
        finally:
            self.open_calls -= 1

    async def _with_ids(self, pieces):
        thought = None
        async for piece in pieces:
            if isinstance(piece, ConnectionResetError):
                raise piece
            call_id = next(self._ids) if isinstance(piece, Call) else None
            thought = piece.text if isinstance(piece, Thinking) else thought
            if call_id and thought:
                self._thoughts[call_id] = thought
            yield piece, call_id

    def _refusal(self, body, is_anthropic):
        if unknown := sorted(self.unknown_keys & body.keys()):
            reason = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
            detail = [reason | {"loc": ["body", key], "input": body[key]} for key in unknown]
            return web.json_response({"object": "error", "message": {"detail": detail}}, status=422)
        problems = anthropic_problems if is_anthropic else openai_problems
        problem = next(problems(body, self._thoughts), None)
        return problem and error_response(400, problem)


def error_response(status, message, headers=None):
    error = {"type": "api_error" if status >= 500 else "invalid_request_error", "message": message}
    return web.json_response({"type": "error", "error": error}, status=status, headers=headers)


def openai_problems(body, thoughts):
    if "max_tokens" in body and re.match(r"gpt-5|o\d|reasoning-", body["model"]):
        yield (
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead."
        )
    if {"max_tokens", "max_completion_tokens"} <= body.keys():
        yield "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported."
    waiting = []
    for message in [*body["messages"], {"role": "assistant"}]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield "A message with role 'tool' must answer a message with 'tool_calls'."
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            yield f"These tool_call_ids have no response: {waiting}"
        waiting = [call["id"] for call in message.get("tool_calls", ())]
        if any(
            thoughts.get(each) not in (None, message.get("reasoning_content")) for each in waiting
        ):
            yield "The reasoning_content in the thinking mode must be passed back to the API."


def anthropic_problems(body, thoughts):
    if "stream_options" in body:
        yield "stream_options: Extra inputs are not permitted"
    if body["max_tokens"] <= body.get("thinking", {}).get("budget_tokens", 0):
        yield "`max_tokens` must be greater than `thinking.budget_tokens`."
    waiting = []
    for message in [*body["messages"], {}]:
        blocks = _blocks(message)
        if [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] != waiting:
            yield f"Each tool_use must have a tool_result in the next message: {waiting}"
        if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            yield "text content blocks must be non-empty"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for thought in filter(None, map(thoughts.get, waiting)):
            if blocks[0] != {"type": "thinking", "thinking": thought, "signature": SIGNATURE}:
                yield "Expected `thinking`, with its signature, at the start of the turn."


def split(text):
    return [text[at : at + 8] for at in range(0, len(text), 8)]


async def pieces_of(answer):
    if hasattr(answer, "__aiter__"):
        async for piece in answer:
            yield piece
        return
    for piece in answer if isinstance(answer, list | tuple) else [answer]:
        for part in split(piece) if isinstance(piece, str) else [piece]:
            yield part


async def hanging(first="Well"):
    yield first
    await asyncio.Event().wait()


def encoded(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def chunk(delta=None, stop=None, **more):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": stop}]
    head = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return head | {"choices": choices} | more


async def openai_events(pieces, body):
    stop, calls = None, 0
    async for piece, call_id in pieces:
        if piece is None:
            return
        if isinstance(piece, dict):
            stop = piece["openai"]
        elif isinstance(piece, Thinking):
            for part in split(piece.text):
                yield chunk({"content": None, "reasoning_content": part})
        elif isinstance(piece, Call):
            function = {"name": piece.name, "arguments": ""}
            first = {"index": calls, "id": call_id, "type": "function", "function": function}
            yield chunk({"tool_calls": [first]})
            for part in split(piece.text):
                yield chunk({"tool_calls": [{"index": calls, "function": {"arguments": part}}]})
            calls += 1
        else:
            yield chunk({"content": piece})
    yield chunk({}, stop or ("tool_calls" if calls else "stop"))
    if body.get("stream_options", {}).get("include_usage"):
        yield chunk(usage={"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18})
    yield b"data: [DONE]\n\n"


async def anthropic_events(pieces, body):
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": []}
    usage = {"input_tokens": 11, "output_tokens": 0}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    stop, index, kinds = None, -1, [None]
    async for piece, call_id in pieces:
        if piece is None:
            return
        if isinstance(piece, dict):
            stop = piece["anthropic"]
            continue
        block, deltas = _block_of(piece, call_id)
        if not block["type"] == kinds[-1] == "text":
            if index >= 0:
                yield {"type": "content_block_stop", "index": index}
            index += 1
            kinds.append(block["type"])
            yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
    if index >= 0:
        yield {"type": "content_block_stop", "index": index}
    stop = stop or ("tool_use" if "tool_use" in kinds else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def _block_of(piece, call_id):
    if isinstance(piece, Call):
        block = {"type": "tool_use", "id": call_id, "name": piece.name, "input": {}}
        return block, [{"type": "input_json_delta", "partial_json": p} for p in split(piece.text)]
    if isinstance(piece, Thinking):
        deltas = [{"type": "thinking_delta", "thinking": part} for part in split(piece.text)]
        signed = {"type": "signature_delta", "signature": SIGNATURE}
        return {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signed]
    return {"type": "text", "text": ""}, [{"type": "text_delta", "text": piece}]


@asynccontextmanager
async def streaming():
    """Its `environment` points both SDKs at it."""
    provider, app = Streaming(), web.Application()
    app.add_routes(
        [web.post(p, provider.respond) for p in ("/v1/chat/completions", "/v1/messages")]
    )
    async with TestServer(app, host="127.0.0.1") as server:
        provider.environment = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{server.port}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.port}",
            "ANTHROPIC_API_KEY": KEY,
            "NO_PROXY": "*",
            "no_proxy": "*",
        }
        yield provider
