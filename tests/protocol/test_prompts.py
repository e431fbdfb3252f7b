import orjson

from tests.support import OURS, encode, get, request, write
from tests.wires import websocket


def completion(name, argument, value=""):
    params = {
        "ref": {"type": "ref/prompt", "name": name},
        "argument": {"name": argument, "value": value},
    }
    return request("completion/complete", params)


async def test_two_hundred_prompts_fit_on_the_first_page(start, folder):
    write(folder, {f"many/{n}.md": (folder / "code-review.md").read_text() for n in range(200)})
    async with websocket(await start()) as ws:
        page = (await ws.ask(request("prompts/list")))["result"]
    assert sum(prompt["name"].startswith("many/") for prompt in page["prompts"]) == 200
    assert "nextCursor" not in page


async def test_pages_stay_under_a_mebibyte_and_cursors_work_on_any_node(start, folder):
    write(folder, {f"big/{n}.md": f"---\ndescription: {'é' * 50_000}\n---\nHi" for n in range(25)})
    servers = [await start(), await start()]
    names, params = [], {}
    for turn in range(10):
        async with websocket(servers[turn % 2]) as ws:
            reply = await ws.ask(request("prompts/list", params))
        assert len(encode(reply)) < 2**20
        names += [prompt["name"] for prompt in reply["result"]["prompts"]]
        if "nextCursor" not in reply["result"]:
            break
        params = {"cursor": reply["result"]["nextCursor"]}
    assert turn == 2
    assert names == sorted(set(names))
    assert sum(name.startswith("big/") for name in names) == 25


async def test_a_listing_has_typed_arguments(ws):
    prompts = (await ws.ask(request("prompts/list")))["result"]["prompts"]
    [ours] = [prompt["_meta"][OURS] for prompt in prompts if prompt["name"] == "summarize"]
    assert ours["tags"] == ["writing"]
    assert (ours["arguments"][1]["type"], ours["arguments"][1]["default"]) == ("integer", 3)


async def test_ignored_arguments_are_reported(ws):
    reply = await ws.ask(get("summarize", text="x", tone="dry"))
    assert reply["result"]["_meta"][OURS]["ignored"] == ["tone"]


async def test_completion(ws):
    found = await ws.ask(completion("code-review", "language", "Ja"))
    assert found["result"]["completion"]["values"] == ["javascript", "java"]
    assert (await ws.ask(completion("code-review", "code")))["result"]["completion"]["values"] == []
    assert (await ws.ask(completion("nope", "x")))["error"]["message"] == "Unknown prompt: nope"


async def test_completion_is_rate_limited_for_each_member_of_a_batch(start):
    async with websocket(await start(max_completion_rate=2)) as ws:
        replies = await ws.ask([completion("code-review", "language")] * 50)
    assert "result" in replies[0]
    assert "--max-completion-rate" in replies[-1]["error"]["message"]
    assert replies[-1]["error"]["data"]["retryAfter"] > 0


async def test_a_batch_shares_one_rendering_limit(start):
    async with websocket(await start(max_render_bytes=10_000)) as ws:
        call = get("summarize", text="x" * 4000)
        replies = await ws.ask([call] * 3)
        assert ["result" in reply for reply in replies] == [True, True, False]
        assert "--max-render-bytes" in replies[2]["error"]["message"]
        assert "result" in await ws.ask(call)
        assert len(encode(await ws.ask([request("prompts/list")] * 50))) < 25_000


def tool(tool_name, **arguments):
    return request("tools/call", {"name": tool_name, "arguments": arguments})


async def test_tools_are_off_unless_asked_for(ws):
    assert "tools" not in (await ws.initialize())["result"]["capabilities"]
    assert "--tools" in (await ws.ask(tool("list_prompts")))["error"]["message"]


async def test_tools_search_and_render(start):
    async with websocket(await start(tools=True)) as ws:
        found = (await ws.ask(tool("list_prompts", query="GIT diff")))["result"]["content"]
        assert [each["name"] for each in orjson.loads(found[0]["text"])["prompts"]] == [
            "commit-message"
        ]
        got = await ws.ask(tool("get_prompt", name="commit-message", arguments={"diff": "+x"}))
        assert [block["text"].split("\n")[0] for block in got["result"]["content"]] == [
            "[system]",
            "[user]",
        ]
        refused = (await ws.ask(tool("get_prompt", name="commit-message")))["result"]
        assert refused["isError"]
        assert refused["content"][0]["text"] == "Missing required argument: diff"
