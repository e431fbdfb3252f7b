import os
import shutil
from itertools import count

import pytest

from tests.support import write
from wsserver import Limits, SetupError
from wsserver.sources.disk import replace_file
from wsserver.sources.folder import Folder


def load(root):
    return Folder(root, Limits()).load()


def test_names_come_from_paths(tmp_path):
    served = ["my prompt.md", "team/faq.md", "हिन्दी.md", "LOUD.MD", "v1.2.md", "cafe\u0301.md"]
    skipped = ["_p.md", "_d/a.md", ".a.md", ".git/a.md", "Readme.md", "a.md~", "#a.md", "a.txt"]
    snapshot = load(write(tmp_path, dict.fromkeys(served + skipped, "Hi")))
    assert set(snapshot.prompts) == {"my-prompt", "team/faq", "हिन्दी", "LOUD", "v1.2", "café"}
    assert not snapshot.problems


@pytest.mark.parametrize("name", ["a@b.md", "a\x1b[2J.md", os.fsdecode(b"\xff.md")], ids=ascii)
def test_a_name_that_cannot_be_served_is_reported(tmp_path, name):
    snapshot = load(write(tmp_path, {name: "Hi", "fine.md": "Hi"}))
    assert list(snapshot.prompts) == ["fine"]
    assert "rename the file" in str(snapshot.problems[0])
    assert str(snapshot.problems[0]).isprintable()


def test_two_files_with_one_name_are_an_error_that_names_both(tmp_path):
    snapshot = load(write(tmp_path, {"a b.md": "1", "a-b.md": "2"}))
    assert snapshot.prompts["a-b"].source.path == "a-b.md"
    assert str(snapshot.problems[0]).startswith("a b.md:1: error: 'a-b.md' is also named")


def test_no_link_reaches_outside_or_to_a_hidden_file(tmp_path):
    outside = write(tmp_path / "library-private", {"secret.md": "secret"})
    root = write(
        tmp_path / "library",
        {
            ".env": "secret",
            "real.md": "Hi",
            "includes.md": '{% include "_out/secret.md" %}',
            "attaches.md": "<!-- attach: env.txt -->",
        },
    )
    (root / "linked.md").symlink_to(outside / "secret.md")
    (root / "_out").symlink_to(outside)
    (root / "out").symlink_to(outside)
    (root / "env.txt").symlink_to(root / ".env")
    (root / "circle").symlink_to(root)
    (root / "alias.md").symlink_to(root / "real.md")
    snapshot = load(root)
    assert set(snapshot.prompts) == {"real", "alias"}
    reported = {problem.file for problem in snapshot.problems}
    assert reported == {"linked.md", "includes.md", "attaches.md", "out", "circle"}


def test_a_kubernetes_config_map_is_served(tmp_path):
    write(tmp_path, {"..2026_01/a.md": "Hi"})
    (tmp_path / "..data").symlink_to("..2026_01")
    (tmp_path / "a.md").symlink_to("..data/a.md")
    assert list(load(tmp_path).prompts) == ["a"]


def test_a_pipe_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.md")
    assert "not a regular file" in load(tmp_path).problems[0].message


def test_only_what_changed_is_compiled_again(tmp_path):
    write(tmp_path, {"a.md": '{% include "_p.md" %}', "b.md": "B", "_p.md": "1"})
    folder = Folder(tmp_path, Limits())
    before = folder.load()
    assert folder.load().revision == before.revision
    write(tmp_path, {"_p.md": "2", "b.md": "B"})
    after = folder.load()
    assert after.prompts["a"].digest != before.prompts["a"].digest
    assert after.prompts["b"] is before.prompts["b"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SetupError, match="nowhere: No such file"):
        load(tmp_path / "nowhere")


def test_only_a_durable_write_syncs_the_file_before_the_rename_and_the_folder_after(
    tmp_path, monkeypatch
):
    path, synced, sync = tmp_path / "file", [], os.fsync

    def record(descriptor):
        status = os.fstat(descriptor)
        what = "folder" if os.path.samestat(status, tmp_path.stat()) else status.st_size
        synced.append((what, path.read_bytes()))
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", record)
    replace_file(path, b"old")
    replace_file(path, b"newer", durable=True)
    assert synced == [(5, b"old"), ("folder", b"newer")]


def update_config_map(mount, version, files):
    """The steps of the kubelet, with a pause after each one from the swap on."""
    write(mount / f"..{version}", files)
    (mount / "..data_tmp").symlink_to(f"..{version}")
    (mount / "..data_tmp").replace(mount / "..data")
    yield
    names = {path.partition("/")[0] for path in files}
    present = {name for name in os.listdir(mount) if not name.startswith("..")}
    for name in names - present:
        (mount / name).symlink_to(f"..data/{name}")
    yield
    for name in present - names:
        (mount / name).unlink()
    yield
    shutil.rmtree(mount / f"..{version - 1}", ignore_errors=True)


def served(snapshot):
    return {name: prompt.digest for name, prompt in snapshot.prompts.items()}, snapshot.problems


@pytest.mark.parametrize("steps", [1, 2, 4])
@pytest.mark.parametrize("mount", ["", "team/", "_partials/"])
def test_a_config_map_swapped_at_any_point_of_a_scan_is_all_old_or_all_new(
    tmp_path, monkeypatch, mount, steps
):
    own = {f"uses-{n}.md": f'{{% include "{mount}{n}.md" %}}' for n in "ab"} if mount else {}
    old = dict.fromkeys(["a.md", "b.md", "deep/c.md", "removed.md"], "old")
    new = dict.fromkeys(["a.md", "b.md", "deep/c.md", "added.md"], "new")
    whole = [
        served(load(write(tmp_path / name, own | {mount + k: v for k, v in files.items()})))
        for name, files in (("old", old), ("new", new))
    ]
    for moment in count():
        root = write(tmp_path / str(moment), own)
        [*update_config_map(root / mount, 1, old)]
        folder = Folder(root, Limits())
        assert served(folder.load()) == whole[0]
        update, calls = update_config_map(root / mount, 2, new), count()

        def interrupted(function, calls=calls, moment=moment, update=update):
            def call(*arguments, **options):
                if next(calls) == moment:
                    for _ in range(steps):
                        next(update, None)
                return function(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for name in ("stat", "scandir", "listdir", "readlink"):
                patch.setattr(os, name, interrupted(getattr(os, name)))
            assert served(folder.load()) in whole
        if next(calls) <= moment:
            break
        assert served(folder.load()) == whole[1]
    assert moment > 10


@pytest.mark.parametrize("clock_error", [0, -3600])
def test_two_saves_with_one_signature_are_both_seen(tmp_path, monkeypatch, clock_error):
    folder = Folder(write(tmp_path, {"a.md": "first"}), Limits())
    folder.load()
    (tmp_path / "a.md").write_text("one")
    stat, status = os.stat, (tmp_path / "a.md").stat()
    times = {"st_mtime": status.st_mtime + clock_error, "st_ctime": status.st_ctime + clock_error}
    coarse = os.stat_result(status, times)
    monkeypatch.setattr(
        os, "stat", lambda path, **more: coarse if str(path)[-4:] == "a.md" else stat(path, **more)
    )
    assert folder.load().prompts["a"].source.text() == "one"
    (tmp_path / "a.md").write_text("two")
    assert folder.load().prompts["a"].source.text() == "two"


def test_a_scan_of_settled_files_reads_none(tmp_path, monkeypatch):
    monkeypatch.setattr("wsserver.sources.disk.TICK_SECONDS", 0)
    folder = Folder(write(tmp_path, {"a.md": "A"}), Limits())
    before = folder.load()
    monkeypatch.setattr("pathlib.Path.read_bytes", None)
    assert folder.load() is before


def test_each_folder_of_installed_packages_is_skipped_with_one_warning(tmp_path):
    paths = [
        "node_modules/x/CHANGELOG.md",
        "node_modules/x/node_modules/y/HISTORY.md",
        "lib/site-packages/z/LICENSE.md",
        "env/lib/site-packages/z/LICENSE.md",
        "modules/mine.md",
    ]
    others = ["env/pyvenv.cfg", "web/node_modules/x/README.md", "lost+found/a.md"]
    snapshot = load(write(tmp_path, dict.fromkeys(paths + others, "Hi")))
    assert set(snapshot.prompts) == {"modules/mine"}
    assert [(problem.file, problem.severity) for problem in snapshot.problems] == [
        (folder, "warning")
        for folder in ("env/", "lib/site-packages/", "node_modules/", "web/node_modules/")
    ]
