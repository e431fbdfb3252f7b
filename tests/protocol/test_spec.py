"""The table of methods against the server's handlers, its results and both clients."""

import json
import re
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin, is_typeddict

import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

import wsserver
from tests import wires
from tests.client import drivers
from tests.support import ROOT, request
from wsserver.access.identity import Scope
from wsserver.protocol import spec
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.params import checker_of, fields_of

# Each client's calls, in an order that succeeds on an empty store.
CALLS = [
    ("publish", "p", "One {{ x }}"),
    ("publish", "p", "Two {{ x }}"),
    ("promote", "p@1", "staging"),
    ("promote_all", "staging", "other"),
    ("get", "p", {"x": "1"}),
    ("batch", [["p", {"x": "1"}]]),
    ("list",),
    ("complete", "p", "x"),
    ("status",),
    ("history", "p"),
    ("diff", "p@1", "p@2"),
    ("source", "p"),
    ("compare", "production", "staging"),
    ("revisions",),
    ("clients",),
    ("stats", "p"),
    ("publish", "tested", "---\ntests: [{assert: [{type: contains, value: x}]}]\n---\nx"),
    ("run", "tested"),
    ("revert", 4),
    ("promote", "p@2", "staging", {"ramp": [5], "limits": ["cost<+5%"], "keys": ["k"]}),
    ("pause", "p", {"label": "staging"}),
    ("stats", "p"),
    ("rollback", "p", {"label": "staging"}),
    ("rollback", "p"),
    ("unlabel", "p", "other"),
    ("archive", "p"),
    ("archived",),
    ("proposals",),
]
# The tests of proposals make these, which need a second person.
ON_A_PROPOSAL = {"proposal", "approve", "reject"}


def check_type(value, hint):
    origin, members = get_origin(hint) or hint, get_args(hint)
    if is_typeddict(hint):
        fields = {each.key: each for each in fields_of(hint)}
        assert {key for key in fields if fields[key].is_required} <= value.keys() <= fields.keys()
        for key in value:
            check_type(value[key], fields[key].hint)
    elif origin is Literal:
        assert value in members
    elif origin not in (object, Any):
        assert type(value) is origin
        if members:
            for item in value.values() if origin is dict else value:
                check_type(item, members[-1])


@pytest.fixture
async def relay(node, tmp_path, stack, provider):
    """Stands before a server. It notes each call, and with `cuts` hangs up on its first try."""
    server = (await node(tmp_path / "store.db", models=["openai:a"])).server

    async def handle(socket):
        with suppress(ConnectionClosed):
            await forward(socket)

    async def forward(socket):
        async with wires.websocket(server) as wire:
            async for message in socket:
                sent = json.loads(message)
                call = sent[0] if isinstance(sent, list) else sent
                if call["method"] == "wsserver/heartbeat":
                    await socket.send(json.dumps(await wire.ask(sent)))
                if "id" not in call or call["method"] == "wsserver/heartbeat":
                    continue
                relay.calls.append(call)
                if relay.cuts:
                    relay.cuts = False
                    return
                reply = await wire.ask(sent)
                while "method" in reply:  # progress
                    reply = await wire.receive()
                call["result"] = (reply[0] if isinstance(reply, list) else reply).get("result")
                await socket.send(json.dumps(reply))

    relay = await stack.enter_async_context(serve(handle, "127.0.0.1", 0))
    relay.url = f"ws://127.0.0.1:{relay.sockets[0].getsockname()[1]}"
    relay.calls, relay.cuts = [], False
    return relay


@pytest.fixture(params=["python", "javascript"])
async def calls(request, relay, stack, folder):
    """A function that makes one call, and all the calls that the client has.

    Each call has a new client, since one that is often cut off waits ever longer to reconnect.
    """

    async def in_python(name, *args):
        async with wsserver.connect(relay.url) as client:
            has_options = name in ("promote", "pause", "rollback") and isinstance(args[-1], dict)
            *args, options = args if has_options else (*args, {})
            await getattr(client, name)(*args, **options)

    async def in_javascript(name, *args):
        await driver.call("rename", "new")
        await driver.call(name.replace("_a", "A"), *args)

    if request.param == "python":
        return in_python, [*CALLS, ("push", folder), ("pull", folder)]
    driver = await stack.enter_async_context(drivers.javascript(relay.url))
    more = [("push", {"q.md": "Text"}), ("pull",), ("preview", "p", "Text", {})]
    more += [("ancestor", "p", 1, 2), ("rollout", 1), ("test", "tested"), ("suites",)]
    more += [("comparison", "tested"), ("proposalPage",), ("cases", "tested"), ("edit", "Text")]
    more += [("partial", "q.md"), ("publishFiles", {"q.md": "Edited"})]
    return in_javascript, CALLS + more


def test_every_method_has_a_handler():
    assert {name: route.method for name, route in ROUTES.items()} == spec.METHODS


async def test_what_clients_send_and_receive_has_the_tables_types(relay, calls):
    make, everything = calls
    for call in everything:
        await make(*call)
    for call in relay.calls:
        method = spec.METHODS[call["method"]]
        call["params"].pop("_meta", None)
        check_type(call["params"], method.params)
        check_type(call["result"], method.result)
    assert len({call["method"] for call in relay.calls}) >= 14


@pytest.mark.slow
async def test_clients_send_again_exactly_the_repeatable_calls(relay, calls):
    make, everything = calls
    for call in everything:
        relay.calls, relay.cuts = [], True
        try:
            await make(*call)
            was_sent_again = True
        except wsserver.Unavailable:
            was_sent_again = False
            await make(*call)
        assert was_sent_again == spec.METHODS[relay.calls[0]["method"]].is_repeatable, call


def test_the_javascript_client_names_no_other_method():
    source = (ROOT / "web/dist/client.js").read_text()
    named = set(re.findall(r'"((?:wsserver|prompts|completion|notifications)/\w+)"', source))
    assert named - spec.METHODS.keys() == {
        "wsserver/prompt",
        "wsserver/errorKind",
        "wsserver/shapes",
    }


def test_the_calls_above_cover_both_clients():
    source = (
        (ROOT / "web/client/client.js")
        .read_text()
        .partition(" class Client {")[2]
        .partition("\n}")[0]
    )
    defined = re.findall(r"^  (?:async )?(\w+)\(", source, re.MULTILINE)
    methods = {*defined, *(name for name in dir(wsserver.Client) if name[0] != "_")}
    subscriptions = {"changes", "replica", "watch", "live", "wait"}
    local = {"constructor", "close", "onState", "onStale", "is_connected", "report"}
    covered = {call[0] for call in CALLS} | {"promoteAll", "push", "pull", "preview", "ancestor"}
    covered |= {"rollout", "test", "suites", "comparison", "proposalPage"}
    covered |= {"cases", "edit", "partial", "publishFiles"}
    assert methods == covered | subscriptions | local | ON_A_PROPOSAL


def test_a_careless_declaration_is_refused():
    with pytest.raises(TypeError, match="needs the scope write"):
        spec.Method("wsserver/new", spec.Empty, spec.Empty, "", is_write=True)
    with pytest.raises(TypeError, match="declare it with _write"):
        spec.Method("wsserver/new", spec.Empty, wsserver.Receipt, "", scope=Scope.WRITE)
    with pytest.raises(TypeError, match="must be a str"):
        checker_of(spec.Heartbeat)


async def test_each_param_is_checked_and_named(node, tmp_path):
    examples = {str: "x", dict: {}, list: [], int: 1, bool: True}
    async with wires.websocket((await node(tmp_path / "store.db")).server) as wire:
        for method in spec.METHODS.values():
            fields = [each for each in fields_of(method.params) if each.json_type is not object]
            if method in (spec.LISTEN, spec.COMPLETE):  # these need more, to get that far
                continue
            valid = {each.key: examples[each.json_type] for each in fields if each.is_required}
            for field in fields:
                reply = await wire.ask(request(method.name, {**valid, field.key: 1.5}))
                assert f'"{field.key}" must be' in reply["error"]["message"]
