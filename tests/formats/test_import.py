"""wsserver import."""

import csv
import io
import json

import pytest

from tests.formats.loading import Loaded
from tests.formats.test_readers import MIXED
from tests.support import write, wsserver
from wsserver.formats import prompts_csv
from wsserver.prompt.files import File

ROWS = [
    ["act", "prompt", "type"],
    ["Tour Guide", 'See ${City Name}, "${City Name:Oslo}";\n${City Name:Rome} {{ x }}', "TEXT"],
    ["tour guide!", "x" * 200_000, "TEXT"],
    ["翻译", "${Text}\n", "TEXT"],
    ["../🎉", "Party", "TEXT"],
    ["Blank", "", "TEXT"],
]


def as_csv(rows, **options):
    csv.writer(saved := io.StringIO(), **options).writerows(rows)
    return saved.getvalue()


async def test_a_folder_becomes_files_that_render_the_same(tmp_path):
    before = Loaded(tmp_path / "theirs", MIXED)
    done = await wsserver("import", "theirs", "ours", cwd=tmp_path)
    assert done.stdout.endswith("13 prompts: 11 imported, 2 changed, 0 unchanged, 0 skipped\n")
    after = Loaded(tmp_path / "ours", {})
    assert set(after.formats.values()) == {"native"}
    assert {n: p.digest for n, p in after.prompts.items()} == {
        n: p.digest for n, p in before.prompts.items()
    }
    listing = (await wsserver("check", "theirs", cwd=tmp_path)).stdout
    assert "copilot  theirs/plan.prompt.md\n" in listing


async def test_nothing_is_overwritten_unasked_or_written_outside(tmp_path):
    write(tmp_path, {"in/a.toml": "prompt='A'", "in/b/c.toml": "prompt='C'", "out/a.md": "Mine"})
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out/b").symlink_to(tmp_path / "elsewhere")
    done = await wsserver("import", "in", "out", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "out/a.md").read_text()) == (1, "Mine")
    assert "out/a.md is in the way" in done.stdout
    await wsserver("import", "in", "out", "--overwrite", cwd=tmp_path)
    assert list((tmp_path / "elsewhere").iterdir()) == []
    assert "1 unchanged" in (await wsserver("import", "in/a.toml", "out", cwd=tmp_path)).stdout


async def test_a_csv(tmp_path):
    write(tmp_path, {"p.csv": as_csv(ROWS)})
    done = await wsserver("import", "p.csv", "out", cwd=tmp_path)
    assert "skipped   p.csv:8\n            the row has no prompt" in done.stdout
    assert "not carried over: type" in done.stderr
    loaded = Loaded(tmp_path / "out", {})
    assert sorted(loaded.prompts) == ["prompt", "tour-guide", "tour-guide-2", "翻译"]
    assert loaded.render("tour-guide").text == 'See Oslo, "Oslo";\nOslo {{ x }}'
    assert loaded.render("翻译", Text="a").text == "a\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + as_csv(ROWS[:2], delimiter=";"),
        "act, prompt\nTour Guide, " + as_csv([ROWS[1][1:2]]),
        "sep=;\r\n" + as_csv(ROWS[:2], delimiter=";", quoting=csv.QUOTE_ALL),
        "Our prompts, 2026\n\n" + as_csv(ROWS[:2]),
        as_csv([['The "best"\nprompts', "", ""], [], *ROWS[:2]], delimiter=";"),
        "\n" + as_csv([[" Prompt", "ACT"], [], ["", ""], ROWS[1][1::-1]], delimiter="\t"),
    ],
)
def test_a_csv_as_spreadsheets_save_it(saved):
    def sources(text):
        records, _ = prompts_csv.records(File("p", text.encode()).text(), "p")
        return [(record.name, record.translation.source()) for record in records]

    assert sources(saved) == sources(as_csv(ROWS[:2]))


async def test_a_title_above_the_heading_is_reported_and_rows_keep_their_lines(tmp_path):
    write(tmp_path, {"p.csv": "Our prompts\n\nact,prompt\nGuide,Hi\n"})
    done = await wsserver("import", "p.csv", "out", cwd=tmp_path)
    assert "line 1 is above the heading, and is passed over: Our prompts" in done.stderr
    assert "out/guide.md, from p.csv:4" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("p.csv", {"p.csv": "act,prompt\n翻译,é"}),
        ("表.csv", {"表.csv": "表\nact,prompt,类\n翻译,é"}),
        ("p.json", {"p.json": '[{"name": "翻译", "prompt": "é"}]'}),
        ("in", {"in/翻译.md": '{% include "_é.md" %}', "in/_é.md": "é"}),
    ],
)
async def test_an_ascii_locale_makes_no_difference(tmp_path, source, files):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for outcome in ("0 unchanged", "1 unchanged"):
        done = await wsserver("import", source, "出", cwd=write(tmp_path, files), **locale)
        assert (done.returncode, outcome in done.stdout) == (0, True), done.stderr
    assert Loaded(tmp_path / "出", {}).render("翻译").text == "é"


async def test_the_format_jinja_takes_a_file_of_any_name(tmp_path):
    write(tmp_path, {"p.txt": "{# note #}{{ a.upper() }}"})
    await wsserver("import", "p.txt", "out", "--format", "jinja", cwd=tmp_path)
    assert Loaded(tmp_path / "out", {}).render("p", a="hi").text == "HI"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.csv", "act,prompt\nCafé,x".encode("cp1252"), "p.csv:2: the file is not UTF-8"),
        ("p.csv", "title,text\na,b", "must name the columns act and prompt"),
        ("p.csv", 'act,prompt\na,b\nc,"open\nd,e', "p.csv:3: invalid CSV"),
        ("p.json", '[{"name": "a"}]', "item 1 needs"),
        ("p.json", "[\n", "invalid JSON"),
        ("p.txt", "x", "not named like a prompt file"),
    ],
)
async def test_a_bad_source_names_its_cause(tmp_path, name, content, cause):
    done = await wsserver("import", name, "out", cwd=write(tmp_path, {name: content}))
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert not (tmp_path / "out").exists()


def version(name, number, prompt, *labels, **more):
    return {"name": name, "version": number, "prompt": prompt, "labels": labels, **more}


CHAT = [
    {"role": "system", "content": "@@@langfusePrompt:name=base|version=1@@@ {{ topic }}"},
    {"type": "placeholder", "name": "history"},
    {"role": "user", "content": '{"a": {{"b": 1}}}'},
]
EXPORT = [
    version("team/my chat", 3, "Three {{x}}", "staging", "latest", "v3"),
    version("team/my chat", 1, "One", commitMessage="First"),
    version("team/my chat", 2, CHAT, "production", config={"model": "m"}, tags=["t"]),
    version("base", 1, "Be brief."),
    version("loop", 1, "@@@langfusePrompt:name=loop|label=latest@@@"),
]


async def test_a_langfuse_export_to_a_folder_takes_production(tmp_path):
    write(tmp_path, {"export.json": json.dumps(EXPORT)})
    done = await wsserver("import", "export.json", "out", cwd=tmp_path)
    assert "one of 3 versions" in done.stdout
    assert "nests too deeply" in done.stdout
    history = [{"role": "assistant", "content": "Hi"}]
    assert Loaded(tmp_path / "out", {}).chat("team/my-chat", topic="T", history=history) == [
        *[("system", "Be brief. T"), ("assistant", "Hi"), ("user", CHAT[2]["content"])]
    ]


async def test_a_langfuse_export_to_a_store_keeps_versions_and_labels(tmp_path, node):
    client = await node(tmp_path / "store.db")
    command = ("import", write(tmp_path, {"e.json": json.dumps(EXPORT)}) / "e.json")
    await wsserver(*command, "--url", client.server.url)
    history = await client.history("team/my-chat")
    assert history["labels"] == {"latest": 3, "staging": 3, "label-v3": 3, "production": 2}
    assert history["changes"][-1]["message"] == "First"
    assert (await client.get("team/my-chat", {"topic": "T"})).config == {"model": "m"}
    assert (await client.get("base@1")).text == "Be brief."
    again = await wsserver(*command, "--url", client.server.url)
    assert "the store already has base" in again.stdout
    assert await client.history("team/my-chat") == history
