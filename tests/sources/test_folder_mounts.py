"""A subfolder that loses its volume keeps its prompts, and one that is deleted does not."""

import os
import shutil
import threading
from pathlib import Path

import pytest

import wsserver
from tests.support import eventually, write
from tests.timing import seconds
from wsserver import Limits
from wsserver.client import channel
from wsserver.sources import disk, mounts, watched_folder
from wsserver.sources.folder import Folder

FILES = {"top.md": "Top", "org/team/a.md": "A", "org/team/deep/b.md": "B"}
ALL = {"top", "org/team/a", "org/team/deep/b"}
SWAPPING = threading.RLock()


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "served", FILES)


@pytest.fixture
def team(root):
    return root / "org/team"


@pytest.fixture
def loaded(root):
    folder = Folder(root, Limits())
    folder.load()
    return folder


@pytest.fixture
def as_volume(monkeypatch):
    """Mounting takes privileges, so a folder with a file of this name passes for a volume."""

    def volume_of(place):
        return any((each / ".volume").exists() for each in Path(place, "_").parents)

    monkeypatch.setattr(mounts, "_volume_of", volume_of)
    return lambda folder: write(folder, {".volume": ""})


@pytest.fixture(autouse=True)
def scans_wait_for_swaps(monkeypatch):
    """A real unmount is one step, and leaves no moment with no folder."""
    load = Folder.load

    def load_between_swaps(*arguments, **options):
        with SWAPPING:
            return load(*arguments, **options)

    monkeypatch.setattr(Folder, "load", load_between_swaps)


def swap(folder, away, files=()):
    """Returns how to undo it."""
    with SWAPPING:
        folder.rename(away)
        folder.mkdir()
        write(folder, dict.fromkeys(files, ""))

    def undo():
        with SWAPPING:
            shutil.rmtree(folder)
            away.rename(folder)

    return undo


def state(folder):
    snapshot = folder.load()
    return set(snapshot.prompts), [each.file for each in snapshot.problems], folder.is_partial


def test_a_real_mount_is_told_from_a_plain_folder(team):
    assert [mounts.site_at(str(each), None).is_mount for each in ("/dev", team)] == [True, False]


@pytest.mark.parametrize("beneath", [[], [".gitkeep", "notes.txt", "deep/.gitkeep"]])
def test_an_unmounted_subfolder_is_kept_while_the_rest_changes(
    root, team, as_volume, tmp_path, beneath
):
    as_volume(team)
    folder = Folder(root, Limits())
    folder.load()
    mount = swap(team, tmp_path / "away", beneath)
    assert state(folder) == (ALL, ["org/team/"], True)
    (root / "top.md").rename(root / "new.md")
    assert state(folder) == (ALL ^ {"top", "new"}, ["org/team/"], True)
    (tmp_path / "away/a.md").unlink()
    mount()
    assert state(folder) == ({"new", "org/team/deep/b"}, [], False)


def test_a_link_into_an_unmounted_volume_is_kept(tmp_path, as_volume):
    root = write(tmp_path / "library", {"_volume/team/a.md": "A"})
    as_volume(root / "_volume/team")
    (root / "team").symlink_to("_volume/team")
    folder = Folder(root, Limits())
    folder.load()
    swap(root / "_volume", tmp_path / "away")
    assert state(folder) == ({"team/a"}, ["team/"], True)
    (root / "team").unlink()
    assert state(folder) == (set(), [], False)


@pytest.mark.parametrize(
    ("way_out", "left"),
    [(os.rmdir, {"top"}), (lambda team: write(team, {"c.md": "C"}), {"top", "org/team/c"})],
)
def test_deleting_it_or_adding_a_prompt_ends_the_keeping(loaded, team, tmp_path, way_out, left):
    swap(team, tmp_path / "away")
    assert state(loaded) == (ALL, ["org/team/"], True)
    way_out(team)
    assert state(loaded) == (left, [], False)


@pytest.mark.parametrize("step", ["site_at", "may_be_prompt"])
def test_an_unmount_during_a_scan_loses_nothing(loaded, team, tmp_path, monkeypatch, step):
    original, away = getattr(disk, step), tmp_path / "away"

    def then_unmount(path, *others):
        outcome = original(path, *others)
        if "org/team" in path and not away.exists():
            swap(team, away)
        return outcome

    monkeypatch.setattr(disk, step, then_unmount)
    assert [state(loaded), state(loaded)] == [(ALL, ["org/team/"], True)] * 2


@pytest.mark.parametrize("how", ["its files", "the folder", "moving", "a checkout", "a deployment"])
def test_what_is_deleted_on_purpose_is_removed(loaded, root, team, tmp_path, how):
    away = tmp_path / "away"
    match how:
        case "its files":
            (team / "a.md").unlink()
            shutil.rmtree(team / "deep")
        case "the folder":
            shutil.rmtree(team)
        case "moving":
            team.rename(away)
        case "a checkout":
            swap(team, away, [".gitkeep"])
        case "a deployment":
            root.rename(away)
            write(root, {"top.md": "Top"})
            team.mkdir(parents=True)
    assert state(loaded) == ({"top"}, [], False)


async def test_a_replica_keeps_them_and_is_not_live_meanwhile(
    start, root, team, tmp_path, monkeypatch
):
    monkeypatch.setattr(channel, "HEARTBEAT_INTERVAL", seconds(0.05))
    monkeypatch.setattr(watched_folder, "RESCAN_SECONDS", seconds(0.05))
    server = await start(wsserver.Registry(root))
    async with wsserver.connect(server.url) as client:
        replica = await client.replica()
        mount = swap(team, tmp_path / "away")
        await eventually(lambda: "unmounted" in (replica.stale_reason or ""))
        assert "team" not in replica.stale_reason
        write(root, {"top.md": "Changed"})
        await eventually(lambda: replica.render("top").text == "Changed")
        assert ({prompt.name for prompt in replica.list()}, replica.is_live) == (ALL, False)
        mount()
        await eventually(lambda: replica.is_live)


@pytest.mark.parametrize("way_out", ["mounting", "deleting"])
async def test_a_server_that_starts_without_the_volume_empties_no_cache(
    start, root, team, tmp_path, way_out
):
    cache, team = tmp_path / "cache", team.rename(root / "my team")
    async with wsserver.connect((await start(wsserver.Registry(root))).url) as client:
        await client.replica(cache=cache)
    swap(team, tmp_path / "away")
    async with wsserver.connect((await start(wsserver.Registry(root))).url) as client:
        replica = await client.replica(cache=cache)
        assert replica.render("my-team/a").text == "A"
        assert "started with my team/ empty" in replica.stale_reason
        assert (await client.replica()).is_live
        if way_out == "mounting":
            (tmp_path / "away").replace(team)
        else:
            team.rmdir()
        await eventually(lambda: replica.is_live)
        assert len(replica.list()) == (3 if way_out == "mounting" else 1)
