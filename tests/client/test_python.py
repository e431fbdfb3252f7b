"""The Python client, its replica and its blocking variant."""

import asyncio
import datetime
import shutil
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wsserver
from tests.support import eventually, free_port, write
from tests.timing import seconds
from wsserver import Audio, Image, Message, Resource, ResourceLink, Result

CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
HISTORY = [
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "42", "tool_call_id": "1"},
]
EVERY_TYPE = """---
arguments:
  - {name: s, required: false}
  - {name: i, type: integer, default: 1}
  - {name: n, type: number, required: false}
  - {name: b, type: boolean, required: false}
  - {name: l, type: list, required: false}
  - {name: o, type: object, required: false}
  - {name: m, type: messages, required: false}
config: {temperature: 0.5}
result_description: "{{ s }}"
---
<!-- role: system -->
{{ s }} {{ i }} {{ n }} {{ b }} {{ o | tojson }}
{% for each in l %}
<!-- role: assistant -->
{{ each }}
{% endfor %}
<!-- messages: m -->
<!-- attach: _pixel.png -->
"""


@pytest.fixture
async def client(server, stack):
    return await stack.enter_async_context(wsserver.connect(server.url))


def outcome(render, *arguments):
    try:
        return render(*arguments)
    except wsserver.WsserverError as error:
        return type(error), error.message, error.data


@pytest.mark.filterwarnings("ignore:.*so it was ignored")
@pytest.mark.slow
async def test_a_replica_and_the_server_always_agree(start, folder):
    write(folder, {"all.md": EVERY_TYPE, "_pixel.png": b"\x89PNG\0"})
    server = await start(max_loop_steps=6, max_render_bytes=900)
    scalars = st.one_of(
        st.text(st.characters()),
        st.sampled_from(["", "5", "1.5", "true", "[1]", "{}", "x" * 500, "\ud83d"]),
        *(st.none(), st.booleans(), st.integers(), st.floats(), st.dates(), st.binary()),
    )
    values = st.recursive(
        scalars | st.just(HISTORY),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )

    def check():
        with wsserver.connect_blocking(server.url) as client:
            replica = client.replica()

            @settings(max_examples=400)
            @given(
                st.sampled_from(["all", "all", "all", "all@production", "summarize", "absent"]),
                st.dictionaries(st.sampled_from([*"sinblom", "text", 1]), values, max_size=3),
            )
            def agree(name, arguments):
                local = outcome(replica.render, name, arguments)
                assert local == outcome(client.get, name, arguments)

            agree()

    await asyncio.to_thread(check)


async def test_a_result_has_its_system_role_and_history_back(folder, start):
    write(folder, {"all.md": EVERY_TYPE, "_pixel.png": b"\x89PNG\0"})
    async with wsserver.connect((await start()).url) as client:
        result = await client.get("all", {"m": HISTORY})
    assert [message.role for message in result.messages] == [
        "system",
        "assistant",
        "tool",
        "system",
    ]
    assert [message.original for message in result.messages[1:3]] == HISTORY
    assert result.config == {"temperature": 0.5}


def test_a_result_converts_for_each_sdk():
    messages = [
        Message("system", "Be brief."),
        Message("user", Image(b"i", "image/png")),
        Message("user", Resource("wsserver:///a%20b.pdf", b"p", "application/pdf")),
        Message("user", Resource("wsserver:///notes.md", "Notes")),
        Message("user", ResourceLink("file:///x", "x")),
        Message("assistant", "text form", HISTORY[0]),
    ]
    result = Result("p", None, messages, "")
    pdf = {"filename": "a b.pdf", "file_data": "data:application/pdf;base64,cA=="}
    assert [message.get("content") for message in result.to_openai()] == [
        "Be brief.",
        [{"type": "image_url", "image_url": {"url": "data:image/png;base64,aQ=="}}],
        [{"type": "file", "file": pdf}],
        *("Notes", "x: file:///x", None),
    ]
    converted = result.to_anthropic()
    assert converted["system"] == "Be brief."
    assert converted["messages"][-1] == {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "1", "name": "f", "input": {}}],
    }
    assert converted["messages"][0]["content"] == [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aQ=="}}
    ]
    result.messages = [Message("user", Audio(b"a", "audio/mpeg"))]
    assert result.to_openai()[0]["content"][0]["input_audio"] == {"data": "YQ==", "format": "mp3"}
    with pytest.raises(ValueError, match="Anthropic's API takes no audio/mpeg"):
        result.to_anthropic()


async def test_an_ignored_argument_warns_at_the_callers_line(client):
    replica = await client.replica()
    arguments = {"text": "x", "lenght": 1}
    with pytest.warns(UserWarning, match="summarize has no argument 'lenght'") as caught:
        assert replica.render("summarize", arguments) == await client.get("summarize", arguments)
    assert [warning.filename for warning in caught] == [__file__] * 2


async def test_a_replica_follows_changes_and_outlives_the_server(folder, stack):
    port, running = free_port(), await stack.enter_async_context(AsyncExitStack())
    await running.enter_async_context(wsserver.serve(wsserver.Registry(folder), port=port))
    client = await stack.enter_async_context(wsserver.connect(f"localhost:{port}"))
    replica = await client.replica()
    assert (replica.is_live, replica.stale_since) == (True, None)
    write(folder, {"_partials/engineer.md": "Changed"})
    await eventually(lambda: "Changed" in replica.render("commit-message", {"diff": "x"}).text)

    began = datetime.datetime.now(datetime.UTC)
    await running.aclose()
    await eventually(lambda: not replica.is_live)
    assert replica.stale_since >= began
    assert replica.render("summarize", {"text": "still here"}).text.endswith("still here")

    (folder / "summarize.md").unlink()
    await running.enter_async_context(wsserver.serve(wsserver.Registry(folder), port=port))
    await eventually(lambda: replica.is_live)
    with pytest.raises(wsserver.NotFound):
        replica.render("summarize")
    replica.close()
    await eventually(lambda: not replica.is_live)


async def test_a_replica_sends_functions_and_other_labels_to_get(start, folder):
    registry = wsserver.Registry(folder)
    registry.prompt(name="made")(lambda: "by Python")
    async with wsserver.connect((await start(registry)).url) as client:
        replica = await client.replica()
    for name in ("made", "summarize@staging"):
        with pytest.raises(wsserver.WsserverError, match=r"use client\.get"):
            replica.render(name)


async def render_offline(cache, name, arguments, label="production"):
    async with wsserver.connect(f"ws://127.0.0.1:{free_port()}", timeout=seconds(0.1)) as client:
        replica = await client.replica(label, cache=cache)
        assert not replica.is_live
        return replica.render(name, arguments)


async def test_with_a_cache_a_process_starts_while_the_server_is_down(server, folder, tmp_path):
    cache = tmp_path / "new/folder/cache"
    async with wsserver.connect(server.url) as client:
        replica = await client.replica(cache=cache)
        write(folder, {"summarize.md": "The last change"})
        await eventually(lambda: replica.revision == 2)
    assert (await render_offline(cache, "summarize", {})).text == "The last change"
    assert cache.stat().st_mode & 0o777 == 0o600
    with pytest.raises(wsserver.SetupError, match="cache of the label production"):
        await render_offline(cache, "summarize", {}, "staging")
    with pytest.raises(wsserver.Unavailable, match="Cannot reach"):
        await render_offline(tmp_path / "absent", "summarize", {})


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:10],
        lambda b: b[:-99],
        lambda b: b.replace(b"careful", b"reckless"),
        lambda b: b"",
    ],
)
async def test_a_damaged_cache_is_never_served_and_is_mended(server, tmp_path, damage):
    cache = tmp_path / "cache"
    async with wsserver.connect(server.url) as client:
        await client.replica(cache=cache)
    whole = cache.read_bytes()
    cache.write_bytes(damage(whole))
    with pytest.raises(wsserver.Unavailable):
        await render_offline(cache, "summarize", {})
    async with wsserver.connect(server.url) as client:
        await client.replica(cache=cache)
    assert cache.read_bytes() == whole


async def test_a_file_that_is_no_cache_is_left_alone(client, tmp_path):
    notes = write(tmp_path, {"notes": "Mine"}) / "notes"
    with pytest.raises(wsserver.SetupError, match="not a replica cache"):
        await client.replica(cache=notes)
    assert notes.read_text() == "Mine"


async def test_a_cache_of_format_1_opens(tmp_path):
    cache = shutil.copy(Path(__file__).parent / "cache-1", tmp_path)
    result = await render_offline(cache, "greet", {"name": "Ada"})
    assert (result.text, result.version) == ("Be brief.\n\nGreet Ada.", 1)
    assert result.messages[2].content == Image(b"\x89PNG\0", "image/png")


async def test_the_blocking_client_serves_threads_and_ends_cleanly(server, folder):
    def use():
        with wsserver.connect_blocking(server.url) as client:
            changes = client.changes()
            assert len(next(changes).put) == len(client.list())
            write(folder, {"new.md": "Fresh"})
            assert [prompt.name for prompt in next(changes).put] == ["new"]
            assert client.get("new").text == "Fresh"
        with pytest.raises(wsserver.Unavailable, match="closed"):
            client.get("new")
        assert list(changes) == []

    await asyncio.to_thread(use)
    public = [
        {n for n in dir(c) if n[0] != "_"} for c in (wsserver.BlockingClient, wsserver.Client)
    ]
    assert public[0] == public[1] | {"close"}
