"""A large folder is compiled by the server while its client still reads it."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from tests.sources.store.support import snapshot_of, source_of
from tests.support import write
from wsserver import InvalidArguments, InvalidPrompt, Limits, WsserverError
from wsserver.client import uploading
from wsserver.prompt.files import File
from wsserver.prompt.names import EVERYTHING
from wsserver.prompt.packing import Part
from wsserver.sources.store import checked, pushes, uploads

FILES = {f"p{n}.md": f'{{% include "_voice.md" %}} {n}' for n in range(7)} | {"_voice.md": "Hi"}


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(uploading, "FILES_PER_STEP", 3)


@pytest.fixture
async def local(node, tmp_path):
    return await node(tmp_path / "s.db")


@pytest.fixture
def compiled(monkeypatch):
    """The name of each prompt that the server compiles, in order."""
    names, compile_prompt = [], pushes.compile_prompt

    def noting(name, *arguments):
        names.append(name)
        return compile_prompt(name, *arguments)

    monkeypatch.setattr(pushes, "compile_prompt", noting)
    return names


async def uploaded(store, texts, prefixes=EVERYTHING):
    """Their manifest."""
    files = [File(path, text.encode()) for path, text in texts.items()]
    await store.upload([Part(each.digest, 0, each.data) for each in files], prefixes, Limits())
    return [{"path": each.path, "source": each.digest, "files": {}} for each in files]


async def test_each_new_prompt_is_compiled_once_and_most_before_the_push(
    client, tmp_path, compiled
):
    progress = []
    receipt = await client.push(
        write(tmp_path / "work", FILES),
        on_progress=lambda done, total: progress.append((done, total, len(compiled))),
    )
    assert progress == [(3, 7, 3), (6, 7, 6)]
    assert compiled == [f"p{n}" for n in range(7)] == [c["name"] for c in receipt["changes"]]
    assert (await client.get("p4")).text == "Hi 4"
    compiled.clear()
    await client.push(write(tmp_path / "work", {"p1.md": "Edited"}))
    assert compiled == ["p1"]


async def test_a_broken_folder_reports_its_own_problem_and_moves_nothing(local, tmp_path):
    with pytest.raises(InvalidPrompt, match=r"z\.md:1"):
        await local.push(write(tmp_path / "work", FILES | {"z.md": "{{"}))
    assert not snapshot_of(local).prompts
    await local.push(write(tmp_path / "work", {"z.md": "Mended", "_voice.md": "Bye"}))
    assert (await local.get("p0")).text == "Bye 0"


async def test_only_the_prefixes_that_are_asked_for_are_sent_ahead(local, tmp_path, compiled):
    await local.push(write(tmp_path / "work", FILES | {"a/mine.md": "Mine"}), prefixes=["a/"])
    assert compiled == ["a/mine"]
    digest = File("_voice.md", b"Hi").digest
    entry = {"path": "stolen.md", "source": digest, "files": {}}
    with pytest.raises(InvalidArguments, match="has not been uploaded"):
        await source_of(local).read_manifest([entry], lambda name: True, EVERYTHING, Limits())


async def test_a_finding_of_one_part_is_left_to_the_push(local, tmp_path, compiled):
    await local.push(work := write(tmp_path / "work", FILES))
    compiled.clear()
    with pytest.raises(WsserverError) as refused:
        await local.push(write(work, {"_voice.md": "{{ tone }}"}))
    assert {each["code"] for each in refused.value.findings} == {"breaking"}
    assert len((await local.push(work, accept=["breaking"]))["changes"]) == len(compiled) == 7


async def test_a_team_cannot_take_what_another_has_had_compiled(local):
    store = source_of(local)
    manifest = await uploaded(store, {"a/p.md": "Secret"})
    await store.read_manifest(manifest, lambda name: True, EVERYTHING, Limits())
    with pytest.raises(InvalidArguments, match="has not been uploaded"):
        await store.read_manifest(manifest, lambda name: True, ("a/",), Limits())


async def test_the_oldest_make_room_and_all_go_if_no_push_comes(local, compiled, monkeypatch):
    monkeypatch.setattr(checked, "MOST_BYTES", 25_000)
    store = source_of(local)
    manifest = await uploaded(store, {f"{name}.md": name * 10_000 for name in "abc"})

    async def read():
        await store.read_manifest(manifest, lambda name: True, EVERYTHING, Limits())

    await read()
    monkeypatch.setattr(checked, "KEPT_SECONDS", 0)
    await read()
    assert compiled == [*"abca"]
    await asyncio.sleep(0.001)  # timers run in order
    await read()
    assert compiled[4:] == [*"abc"]


async def test_nothing_is_kept_once_it_is_stored(local, tmp_path):
    await local.push(write(tmp_path / "work", FILES))
    assert not source_of(local)._checked._prompts


async def test_a_teams_uploads_outlast_a_dry_run_by_minutes(local, monkeypatch):
    store, team = source_of(local), ("a/",)
    manifest = await uploaded(store, {"a/p.md": "Early"}, team)
    await store.read_manifest(manifest, lambda name: True, team, Limits(), is_dry_run=True)
    monkeypatch.setattr(uploads, "time", SimpleNamespace(time=lambda: time.time() + 600))
    manifest += await uploaded(store, {"a/q.md": "Late"}, team)
    folder = await store.read_manifest(manifest, lambda name: True, team, Limits())
    assert folder.new.keys() == {"a/p", "a/q"}
