"""What a new version's paths may be, and what one push may cost."""

import gc
import re
import weakref

import orjson
import pytest

from tests import wires
from tests.sources.store.support import snapshot_of, source_of
from tests.support import request, write
from wsserver import Conflict, InvalidArguments, LimitExceeded, Limits
from wsserver.prompt.files import File
from wsserver.prompt.names import EVERYTHING
from wsserver.prompt.packing import Part
from wsserver.sources.store import manifest, pushes
from wsserver.sources.store.moves import WriteOptions
from wsserver.writes.writer import Writer

UNHOLDABLE = [
    ({"語" * 90 + ".md": "x"}, "over 255 bytes"),
    ({"a\nb.md": "x"}, r"a\\nb\.md has a control character"),
    ({"a.md": "x", "a.md/b.md": "y"}, r"a\.md is a file, and also a folder of a\.md/b\.md"),
    ({"p.md": '{% include "_a" %}{% include "_a/b" %}', "_a": "x", "_a/b": "y"}, "_a is a file"),
    ({"p.md": f'{{% include "_{"a" * 255}" %}}', "_" + "a" * 255: "x"}, "over 255 bytes"),
]


@pytest.fixture
async def local(node, tmp_path):
    return await node(tmp_path / "s.db")


async def push_unchecked(client, files):
    folder = await source_of(client).read_files(files, lambda name: True, Limits())
    await Writer(source_of(client), WriteOptions(author="test"), checks=[]).push(
        folder, "production", prune=False
    )


async def uploaded(client, data):
    digest = File("any.png", data).digest
    await source_of(client).upload([Part(digest, 0, data)], EVERYTHING, Limits())
    return digest


@pytest.mark.parametrize(("files", "reason"), UNHOLDABLE)
async def test_a_path_that_no_folder_holds_is_refused_but_a_stored_one_is_served(
    local, tmp_path, stack, files, reason
):
    wire = await stack.enter_async_context(wires.websocket(local.server))
    error = (await wire.ask(request("wsserver/push", {"files": files})))["error"]
    assert error["code"] == InvalidArguments.code
    assert re.search(reason, error["message"])
    await push_unchecked(local, {"0.md": "First", **files})
    for prompt in await local.list():
        assert (await local.get(prompt.name)).text
    with pytest.raises(Conflict, match=f"{reason}.*Nothing was written"):
        await local.pull(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("names", [("a", "a.md/b/c"), ("a.md/b/c", "a")])
async def test_a_prompt_cannot_be_another_ones_folder_until_that_is_archived(client, names):
    await client.publish(names[0], "x", label="staging")
    with pytest.raises(InvalidArguments, match=r"a\.md is a file"):
        await client.publish(names[1], "y")
    await client.publish("unrelated", "z")
    await client.archive(names[0])
    await client.publish(names[1], "y")


async def test_a_tab_and_the_longest_name_go_there_and_back(local, tmp_path):
    files = {"a\tb.md": "x", "語" * 84 + ".md": "y"}
    await local.push(write(tmp_path / "work", files))
    assert (await local.pull(tmp_path / "copy"))["created"] == sorted(files)


async def test_a_push_is_measured_before_it_is_compiled_or_decoded(local, monkeypatch):
    store, limits = source_of(local), Limits(max_push_prompts=2, max_upload_bytes=1000)
    source = await uploaded(local, b"x" * 600)
    entries = [{"path": f"p{n}.md", "source": source, "files": {}} for n in range(3)]
    monkeypatch.setattr(pushes, "compile_prompt", None)
    with pytest.raises(LimitExceeded, match=r"3 prompts.*max_push_prompts"):
        await store.read_files({entry["path"]: "x" for entry in entries}, bool, limits)
    for listed in (entries, await uploaded(local, orjson.dumps(entries))):
        with pytest.raises(LimitExceeded, match=r"3 prompts.*max_push_prompts"):
            await store.read_manifest(listed, bool, EVERYTHING, limits)
    with pytest.raises(LimitExceeded, match=r"too many prompts and files"):
        await store.read_manifest(await uploaded(local, b"[" * 51), bool, EVERYTHING, limits)
    with pytest.raises(LimitExceeded, match="max_upload_bytes"):
        await store.read_manifest(entries[:2], bool, EVERYTHING, limits)


@pytest.mark.parametrize("option", [0, orjson.OPT_INDENT_2])
@pytest.mark.parametrize("piece_bytes", [1, 7, 50, 10_000])
def test_a_manifest_decodes_the_same_in_pieces_of_any_size(monkeypatch, piece_bytes, option):
    monkeypatch.setattr(manifest, "PIECE_BYTES", piece_bytes)
    items = [{"path": "a},{" * n, "files": {'"},{': n}, "more": [{}, {}]} for n in range(20)]
    data, too_large = orjson.dumps(items, option=option), LimitExceeded("too large")
    assert manifest.decode_manifest(data, 10_000, too_large) == items
    with pytest.raises(LimitExceeded):
        manifest.decode_manifest(data, 100, too_large)
    for broken in (data[:-1], data + b"x", b"{}"):
        with pytest.raises(InvalidArguments):
            manifest.decode_manifest(broken, 10_000, too_large)


async def test_a_push_keeps_few_compiled_prompts_and_one_copy_of_a_file(
    local, tmp_path, monkeypatch
):
    alive, counts, compile_prompt = weakref.WeakSet(), [], pushes.compile_prompt

    def counting(*arguments):
        gc.collect(0)
        counts.append(len(alive))
        alive.add(prompt := compile_prompt(*arguments))
        return prompt

    monkeypatch.setattr(pushes, "compile_prompt", counting)
    files = {f"p{n}.md": '{% include "_shared.md" %}' for n in range(20)}
    await local.push(write(tmp_path / "work", {**files, "_shared.md": "Shared"}))
    assert counts == [0] + [1] * 19
    prompts = snapshot_of(local).prompts.values()
    assert len({id(prompt.dependencies["_shared.md"]) for prompt in prompts}) == 1
    assert len({id(prompt.source.data) for prompt in prompts}) == 1
    assert {prompt.source.path for prompt in prompts} == files.keys()
