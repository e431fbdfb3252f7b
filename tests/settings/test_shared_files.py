import json

import pytest

import wsserver
from tests.settings.configs import ORDER, TRACK, as_yaml, result_of, served, settings, source
from tests.support import until, write
from tests.support import wsserver as command
from wsserver import InvalidPrompt, Limits
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.packing import pack, unpack
from wsserver.prompt.reading import FIRST_READING
from wsserver.prompt.template.context import SECOND_READING_LEVEL
from wsserver.sources.folder import Folder

REFUND = TRACK | {"name": "refund"}
FILES = {
    "_tools/track.yaml": as_yaml(TRACK),
    "_tools/both.YML": as_yaml([TRACK, REFUND]),
    "_schemas/order.json": json.dumps(ORDER),
}
CONFIG = {"tools": "file://_tools/track.yaml", "output": "_schemas/order.json"}
READ = {"tools": [TRACK], "output": ORDER}
REWORDED = {"_tools/track.yaml": as_yaml(TRACK | {"description": "Look it up"})}


@pytest.mark.parametrize(
    ("config", "read"),
    [
        (CONFIG, READ),
        ({"anthropic": CONFIG}, {"anthropic": READ}),
        ({"tools": "_tools/both.YML"}, {"tools": [TRACK, REFUND]}),
        ({"tools": [REFUND, "./_tools\\track.yaml"]}, {"tools": [REFUND, TRACK]}),
    ],
)
def test_a_path_stands_for_what_its_file_holds(config, read):
    assert settings(config, FILES) == read
    assert result_of(served(config, FILES)).config == config


def test_json_as_programs_write_it():
    schema = ORDER | {"description": "Order #1 \U0001f4e6", "maxProperties": 1e2}
    text = "\ufeff" + json.dumps(schema, indent="\t").replace("\n", "\r\n")
    assert settings({"output": "_a.json"}, {"_a.json": text}) == {"output": schema}


@pytest.mark.parametrize(
    ("path", "text", "place", "words"),
    [
        ("_a.yaml", "- name: a\n- name: a b\n", "_a.yaml:2", "cannot be named"),
        ("_a.json", '[\n{"name": "a"},\n{"name": "a"}]', "_a.json:3", "two tools"),
        ("_a.json", '[\n{"name": "a",}]', "_a.json:2", "invalid JSON"),
        ("_a.json", "[" * 100 + "]" * 100, "_a.json:1", "levels deep"),
        ("_a.yaml", "", "_a.yaml:1", "empty"),
        ("_a.yaml", "- _a.yaml", "_a.yaml:1", "is no tool"),
        ("_a.yaml", "name: a\ndescription: See #notes", "_a.yaml:2", "#notes"),
        ("../a.yaml", "name: a", "p.md:3", "outside the prompt folder"),
        (".a.yaml", "name: a", "p.md:3", "hidden"),
    ],
)
def test_a_fault_is_placed_in_the_file_that_has_it(path, text, place, words):
    [found] = served({"tools": f"file://{path}"}, {path: text}).warnings
    assert str(found).startswith(f"{place}: error: ")
    assert words in found.message


def test_files_cannot_add_up_past_the_limit():
    prompt = served(
        {"tools": ["_a.yaml"] * 50},
        {"_a.yaml": "type: web_search"},
        limits=Limits(max_render_bytes=200),
    )
    assert "add up to too much" in str(prompt.warnings[0])


def test_a_version_that_was_stored_without_its_files_still_compiles():
    old, new = served(CONFIG, FILES, FIRST_READING), served(CONFIG, FILES)
    result = result_of(unpack(pack(old), lambda *_: old.source))
    assert (result.text, result.config, result.digest) == ("Hi", CONFIG, old.digest)
    assert "push its folder again" in result.settings["problem"]
    assert new.digest != old.digest


def test_only_a_prompt_with_shared_files_is_kept_from_older_replicas():
    assert (served(READ).level, served(CONFIG, FILES).level) == (1, SECOND_READING_LEVEL)


async def test_pushing_again_makes_a_version_only_if_a_file_is_now_read(
    node, tmp_path, monkeypatch
):
    files = FILES | {
        "own.md": source({"output": "report.json", "tools": ["search"]}),
        "inline.md": source(READ),
        "shown.md": source({"output": "_schemas/order.json"})
        + '{% include "_schemas/order.json" %}',
    }
    client, folder = await node(tmp_path / "store.db"), write(tmp_path / "work", files)
    with monkeypatch.context() as patched:
        patched.setattr(compile_prompt, "__defaults__", (FIRST_READING,))
        await client.push(folder)
    assert "problem" in (await client.get("shown")).settings
    receipt = await client.push(folder)
    assert [move["name"] for move in receipt["changes"]] == ["shown"]
    assert (await client.get("shown")).settings == {"output": ORDER}
    assert (await client.get("inline")).settings == READ


async def test_a_folder_reloads_when_a_file_comes_or_changes(start, stack, tmp_path):
    folder = write(tmp_path / "work", {"p.md": source(CONFIG)})
    server = await start(wsserver.Registry(folder))
    client = await stack.enter_async_context(wsserver.connect(server.url))
    assert "no such file" in (await client.get("p")).settings["problem"]
    write(folder, FILES)
    await until(lambda: client.get("p"), lambda result: result.settings == READ)
    write(folder, REWORDED)
    await until(lambda: client.get("p"), lambda result: "Look it up" in str(result.settings))


def test_a_folder_keeps_the_last_good_prompt_while_its_file_is_broken(tmp_path):
    folder = Folder(write(tmp_path, FILES | {"p.md": source(CONFIG)}), Limits(), None)
    folder.load()
    write(tmp_path, {"_tools/track.yaml": ""})
    snapshot = folder.load()
    assert result_of(snapshot.prompts["p"]).settings == READ
    assert [each.message for each in snapshot.problems] == ["the file is empty"]


async def test_a_version_holds_its_files_for_replicas_drafts_and_pulls(node, tmp_path):
    client = await node(tmp_path / "store.db")
    folder = write(tmp_path / "work", FILES | {"p.md": source(CONFIG)})
    await client.push(folder)
    await client.push(write(folder, REWORDED))
    assert (await client.get("p@1")).settings == READ
    newest = (await client.get("p@2")).settings
    assert newest["tools"][0]["description"] == "Look it up"
    assert (await client.replica()).render("p").settings == newest
    await client.publish("draft", source(CONFIG))
    assert (await client.get("draft")).settings == newest
    await client.pull(pulled := tmp_path / "pulled")
    async with wsserver.Registry(pulled) as registry:
        assert (await registry.get("p")).settings == newest
    assert (await client.push(pulled))["changes"] == []


async def test_what_is_malformed_is_never_stored_and_a_doubt_is_told(node, tmp_path):
    client, text = await node(tmp_path / "store.db"), source("tools: [{description: a}]")
    folder = write(tmp_path / "work", {"p.md": text})
    done = await command("check", folder)
    assert (done.returncode, "p.md:3: error: a tool needs" in done.stdout + done.stderr) == (
        1,
        True,
    )
    for attempt in (lambda: client.push(folder), lambda: client.publish("p", text)):
        with pytest.raises(InvalidPrompt, match="needs a 'name'"):
            await attempt()
    write(folder, {"p.md": source("modle: a")})
    assert (await command("check", folder, "--strict")).returncode == 1
    assert "did you mean 'model'" in (await client.publish("p", source("modle: a")))["warnings"][0]
