"""One table of literal frames, on every transport."""

import pytest

from tests import wires
from tests.support import write

PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}'
NOTIFY = '{"jsonrpc":"2.0","method":"ping"}'
META = (
    '"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",'
    '"io.modelcontextprotocol/clientCapabilities":{}}'
)


def ok(request_id, result=None):
    return {"jsonrpc": "2.0", "id": request_id, "result": result or {}}


def error(request_id, code, message=...):
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def hello(request_id, who, name="team/hello"):
    message = {"role": "user", "content": {"type": "text", "text": f"Hello {who}"}}
    meta = {"wsserver/prompt": {"name": name, "digest": ...}}
    return ok(request_id, {"messages": [message], "_meta": meta})


def get(params, request_id="1"):
    return f'{{"jsonrpc":"2.0","id":{request_id},"method":"prompts/get","params":{params}}}'


def greet(who, name="team/hello", request_id="1"):
    return get(f'{{"name":"{name}","arguments":{{"who":{who}}}}}', request_id)


# A frame and its reply: None for no reply, and `...` for any value.
FRAMES = [
    (PING, ok(1)),
    (PING.replace(":1", ":0"), ok(0)),
    (PING.replace(":1", ':""'), ok("")),
    (PING.replace(":1", ":18446744073709551615"), ok(2**64 - 1)),
    *[
        (PING.replace(":1", f":{bad}"), error(None, -32600))
        for bad in ("null", "true", "1.5", "[1]", "18446744073709551616")
    ],
    (NOTIFY, None),
    ('{"jsonrpc":"2.0","method":"nope"}', None),
    ('{"jsonrpc":"2.0","method":"prompts/get","params":{"name":"nope"}}', None),
    ('{"jsonrpc":"2.0","id":1,"result":{}}', None),
    ('{"jsonrpc":"2.0","id":1,"method":"nope"}', error(1, -32601, "Method not found: nope")),
    ('{"id":1,"method":"ping"}', error(1, -32600)),
    ('{"jsonrpc":"2.0","id":1}', error(1, -32600)),
    ('{"jsonrpc":"2.0","method":1}', error(None, -32600)),
    ('{"jsonrpc":"2.0","id":1,"method":"ping","params":"x"}', error(1, -32600)),
    ('{"jsonrpc":"2.0","id":1,"method":"tools/list"}', ok(1, {"tools": []})),
    ("{", error(None, -32700)),
    (b'"\xff"', error(None, -32700)),
    ("[" * 100_000, error(None, -32700)),
    ("7", error(None, -32600)),
    ("[]", error(None, -32600)),
    ("[1,2]", [error(None, -32600), error(None, -32600)]),
    (f"[[{PING}]]", [error(None, -32600)]),
    (f"[{PING}]", [ok(1)]),
    (f"[{PING},{PING}]", [ok(1), ok(1)]),
    (f"[{NOTIFY},{NOTIFY}]", None),
    (f"[{PING},", error(None, -32700)),
    (
        f'[{greet("1", request_id="9")},{NOTIFY},{{"x":1}},{{"id":5,"error":{{}}}},{PING}]',
        [hello(9, 1), error(None, -32600), ok(1)],
    ),
    ('[{"jsonrpc":"2.0","id":1,"method":"initialize"}]', [error(1, -32600)]),
    ("[" + ",".join([PING] * 500) + "]", [ok(1)] * 500),
    (
        "[" + ",".join([PING] * 501) + "]",
        {
            "jsonrpc": "2.0",
            "id": None,
            "error": {
                "code": 4013,
                "message": "The batch has too many calls: the limit is 500 (--max-batch-calls)",
                "data": {"limit": "max_batch_calls", "value": 500},
            },
        },
    ),
    (greet('"a\u2028b\\n😀"'), hello(1, "a\u2028b\n😀")),
    (greet('"x"', "my-prompt"), hello(1, "x", "my-prompt")),
    (greet('"x"', "team/hello@staging"), hello(1, "x")),
    (greet('"x"', "team/hello@3"), error(1, -32602)),
    (greet('"x"', "../nope"), error(1, -32602, "Unknown prompt: ../nope")),
    (greet("null"), error(1, -32602, "Missing required argument: who")),
    (greet("[" * 1000 + "]" * 1000), {**error(1, -32602), "error": ...}),
    (greet('"cut \\ud83d"'), error(1, -32602)),
    ("[" + greet('"\\ud83d"', request_id="2") + f",{PING}]", [error(2, -32602), ok(1)]),
    (get('{"name":"team/hello"}'), error(1, -32602, "Missing required argument: who")),
    (get('{"name":"team/hello","arguments":null}'), error(1, -32602)),
    (get('{"name":"team/hello","arguments":["x"]}'), error(1, -32602)),
    (get('{"name":7}'), error(1, -32602)),
    (get('["team/hello"]'), error(1, -32602)),
    ('{"jsonrpc":"2.0","id":1,"method":"prompts/list","params":{"cursor":"?"}}', error(1, -32602)),
    ('{"jsonrpc":"2.0","id":1,"method":"server/discover"}', error(1, -32602)),
    (
        f'[{{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{{{META}}}}}]',
        [{**error(1, ...), "error": ...}],
    ),
]


def matches(actual, expected):
    if isinstance(expected, dict) and isinstance(actual, dict):
        return actual.keys() == expected.keys() and all(
            matches(actual[key], expected[key]) for key in expected
        )
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(matches, actual, expected))
    return expected is ... or (type(actual) is type(expected) and actual == expected)


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, dict.fromkeys(["team/hello.md", "my prompt.md"], "Hello {{ who }}"))


@pytest.mark.parametrize("transport", ["websocket", "http", "stdio"])
async def test_every_frame_gets_its_reply_and_none_ends_the_connection(transport, folder, server):
    target = folder if transport == "stdio" else server
    async with getattr(wires, transport)(target) as wire:
        for frame, expected in FRAMES:
            if transport == "websocket" and isinstance(frame, bytes):
                # As a text frame, it ends the connection; tests/transports checks that.
                await wire.socket.send(frame)
                assert matches(await wire.receive(), expected)
                continue
            replies = await wire.replies_to(frame)
            assert matches(replies, [] if expected is None else [expected]), (frame[:200], replies)
