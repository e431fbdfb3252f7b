"""A watched folder whose disk, events or scans fail."""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import eventually, run, write
from tests.timing import DEADLINE, NEVER, seconds
from wsserver import Limits
from wsserver.sources import watched_folder
from wsserver.sources.folder import Folder

NOBODY = 65534


class Followed(watched_folder.WatchedFolder):
    def __init__(self, root):
        super().__init__(root, Limits(), None)
        self.published = []

    def following(self):
        return self.follow(self.published.append)

    @property
    def texts(self):
        return {name: each.source.text() for name, each in self.published[-1].prompts.items()}

    async def serves(self, name, text):
        await eventually(lambda: self.texts.get(name) == text)


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "library", {"a.md": "one"})


@pytest.fixture
def follow(folder, stack):
    async def follow():
        source = Followed(folder)
        await stack.enter_async_context(source.following())
        return source

    return follow


@pytest.fixture
def no_rescans(monkeypatch):
    monkeypatch.setattr(watched_folder, "RESCAN_SECONDS", NEVER)


@pytest.fixture
def quick_rescans(monkeypatch):
    monkeypatch.setattr(watched_folder, "RESCAN_SECONDS", seconds(0.05))


async def save_beside_unreadable_folders():
    """Runs in a process of its own, since root can read any folder. It must log nothing."""
    watched_folder.RESCAN_SECONDS = NEVER
    # A first run does the late imports, which the other user may be unable to read.
    for user in (os.geteuid(), os.geteuid() or NOBODY):
        os.setuid(user)
        with tempfile.TemporaryDirectory() as temporary:
            names = [f"{letter}/p" for letter in "abcdefgh"]
            root = write(Path(temporary), {f"{name}.md": "0" for name in names})
            for name in ("lost+found", ".hidden", "_private", *(f"{n[0]}/.x" for n in names)):
                (root / name).mkdir(mode=0)
            source = Followed(root)
            async with asyncio.timeout(DEADLINE), source.following():
                for name in names * 2:
                    write(root, {f"{name}.md": (text := str(len(source.published)))})
                    await source.serves(name, text)
                assert not source.published[-1].problems
    with tempfile.TemporaryDirectory() as temporary:
        folder = Folder(write(Path(temporary), {"team/a.md": "A"}), Limits())
        folder.load()
        (folder.root / "team").chmod(0)
        assert list(folder.load().prompts) == ["team/a"]
        assert "cannot list it: Permission denied" in folder.load().problems[0].message
        assert folder.is_partial


async def test_an_unreadable_folder_hides_no_save_and_loses_no_prompt():
    program = f"import asyncio, {__name__} as t; asyncio.run(t.save_beside_unreadable_folders())"
    done = await run(sys.executable, "-c", program, cwd=Path(__file__).parents[2])
    assert (done.returncode, done.stderr) == (0, "")


async def test_a_folder_that_is_made_again_is_watched_again(folder, follow, no_rescans):
    source = await follow()
    for turn in range(6):
        if turn % 3 == 0:
            shutil.rmtree(folder / "team", ignore_errors=True)
        write(folder, {"team/deep/b.md": str(turn)})
        await source.serves("team/deep/b", str(turn))


async def test_polling_serves_each_of_several_saves_in_a_second(
    folder, follow, quick_rescans, monkeypatch
):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "true")
    monkeypatch.setenv("WATCHFILES_POLL_DELAY_MS", "10")
    source = await follow()
    for text in ("two", "six", "ten", "end"):
        (folder / "a.md").write_text(text)
        os.utime(folder / "a.md", (1, 1))
        await source.serves("a", text)


async def test_forced_polling_does_not_wait_for_a_rescan(folder, follow, no_rescans, monkeypatch):
    monkeypatch.setenv("WATCHFILES_FORCE_POLLING", "true")
    source = await follow()
    for name in ("b", "team/c", "team/d"):
        write(folder, {f"{name}.md": "new"})
        await source.serves(name, "new")


async def test_a_save_behind_a_link_or_in_a_new_folder_of_partials_is_noticed(
    folder, follow, no_rescans
):
    write(folder, {"_real/b.md": "one", "c.md": '{% include "_parts/deep/p.md" %}'})
    (folder / "b.md").symlink_to("_real/b.md")
    source = await follow()
    (folder / "_parts").mkdir()
    for text in ("two", "three", "four"):
        write(folder, {"_real/b.md": text})
        await source.serves("b", text)
    write(folder, {"_parts/deep/p.md": "Part"})
    await eventually(lambda: "c" in source.texts)


async def test_an_update_of_a_config_map_does_not_wait_for_a_rescan(folder, follow, no_rescans):
    def update(text):
        write(folder, {f"..{text}/b.md": text})
        (folder / "..data_tmp").symlink_to(f"..{text}")
        (folder / "..data_tmp").replace(folder / "..data")

    update("one")
    (folder / "b.md").symlink_to("..data/b.md")
    source = await follow()
    for old, new in [("one", "two"), ("two", "three")]:
        update(new)
        shutil.rmtree(folder / f"..{old}")
        await source.serves("b", new)


async def test_a_swapped_link_to_the_folder_is_followed_and_then_watched(
    folder, stack, quick_rescans, monkeypatch
):
    current, other = folder.with_name("current"), write(folder.with_name("next"), {"a.md": "two"})
    current.symlink_to(folder)
    source = Followed(current)
    await stack.enter_async_context(source.following())
    current.with_name("link").symlink_to(other)
    current.with_name("link").replace(current)
    await source.serves("a", "two")
    monkeypatch.setattr(watched_folder, "RESCAN_SECONDS", NEVER)
    for text in ("three", "four", "five"):
        write(other, {"a.md": text})
        await source.serves("a", text)


async def test_a_system_with_no_watches_left_is_polled_with_one_warning(
    folder, follow, no_rescans, monkeypatch, caplog
):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watched_folder, "awatch", refuse)
    source = await follow()
    for text in ("two", "three"):
        write(folder, {"a.md": text})
        await source.serves("a", text)
    assert caplog.text.count("so polling it: OS file watch limit reached") == 1


async def test_a_mount_that_sends_no_events_is_scanned_anyway(
    folder, follow, quick_rescans, monkeypatch
):
    async def silence(*_, stop_event, **__):
        await stop_event.wait()
        yield set()

    monkeypatch.setattr(watched_folder, "awatch", silence)
    source = await follow()
    write(folder, {"a.md": "two"})
    await source.serves("a", "two")
    await eventually(lambda: source.freshness().age > 0.03)
    await eventually(lambda: source.freshness().age < 0.03)
    assert len(source.published) == 2


async def test_a_folder_that_is_gone_or_swapped_for_an_empty_one_keeps_its_prompts(
    folder, follow, no_rescans, caplog
):
    source = await follow()
    assert source.freshness().problem is None
    folder.rename(folder.with_name("unmounted"))
    await eventually(lambda: "No such file" in (source.freshness().problem or ""))
    assert str(folder.parent) not in source.freshness().problem
    age = source.freshness().age
    folder.mkdir()
    await eventually(lambda: "no prompts" in source.freshness().problem)
    assert source.freshness().age > age
    assert source.texts == {"a": "one"}
    assert caplog.text.count("replaced by one with no prompts") == 1
    write(folder, {"b.md": "new"})
    await source.serves("b", "new")
    assert (source.texts, source.freshness().problem) == ({"b": "new"}, None)
    (folder / "b.md").unlink()
    await source.serves("b", None)
    assert source.freshness().problem is None


async def test_a_scan_that_raises_is_logged_reported_and_tried_again(
    folder, follow, no_rescans, monkeypatch, caplog
):
    def fail(*_):
        raise RuntimeError(f"a bug at {folder}")

    source = await follow()
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "load", fail)
        write(folder, {"a.md": "two"})
        await eventually(lambda: "a bug at" in caplog.text)
        assert "its log has the cause" in source.freshness().problem
        assert str(folder) not in source.freshness().problem
    await source.serves("a", "two")
    assert source.freshness().problem is None


async def test_an_embedded_servers_log_shows_a_file_names_controls(folder, follow, caplog):
    write(folder, {"a\u202e\n.md": "Hi"})
    await follow()
    assert "a\\u202e\\n.md:1:" in caplog.text
