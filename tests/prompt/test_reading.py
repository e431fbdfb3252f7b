"""What the second reading of the file format changes, and what the first keeps."""

import pytest

from tests.formats.loading import Loaded
from tests.prompt.compiling import DEFAULT_LIMITS, compiled, problem
from tests.support import write
from tests.support import wsserver as command
from wsserver import InvalidPrompt
from wsserver.client.state import State, apply
from wsserver.limits import Budget
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.packing import pack, unpack
from wsserver.prompt.reading import FIRST_READING
from wsserver.prompt.template.dialect import FULL_LANGUAGE

REFUND = "---\ndescription: Refund an order like #123 only after approval\n---\nHi"


def config_of(lines):
    return compiled(f"---\nconfig:\n  {lines}\n---\nHi").render({}, Budget(DEFAULT_LIMITS)).config


def at_first(source):
    return compile_prompt("p", File("p.md", source.encode()), reader_of({}), DEFAULT_LIMITS, 1)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("é😀 like #1, #2 # a note #3", "é😀 like #1, #2"),
        ('say "hi" #1', 'say "hi" #1'),
        ("Fix #12: now", "Fix #12: now"),
        ("order #1\n    and more", "order #1 and more"),
        ("[bug #1, {b: c #2}] #3 a note", ["bug #1", {"b": "c #2"}]),
        ("\n    - bug #1\n    # 2 a note\n    - 'x #y'", ["bug #1", "x #y"]),
        ('"quoted #1" #2 a note', "quoted #1"),
        ("|\n    text #1 #a", "text #1 #a\n"),
        ("#1 a note\n    - a", ["a"]),
        ("0.2 #low", 0.2),
        ("C# # a note", "C#"),
    ],
)
def test_a_hash_and_a_digit_after_text_is_text(written, value):
    assert config_of(f"a: {written}") == {"a": value}


@pytest.mark.parametrize(
    "written",
    [
        *("é😀 see #notes", "order #{{ id }}", "#general", "#1", "300 #1 cap"),
        *("a\n    #12 b", "Use ## headings", "a ##"),
    ],
)
def test_any_other_hash_that_touches_a_word_is_refused(written):
    found = problem(f"---\nconfig:\n  a: {written}\n---\nHi")
    assert (found.line, "start of a comment" in found.message) == (3, True)


@pytest.mark.parametrize(
    ("other", "errors"),
    [("a: 0.2 #1 cap", 1), ("a.b: 'x' #1 note", 0), ("a: [x,\n   y, #1 note\n  ]", 0)],
)
def test_a_comment_on_one_line_does_not_cut_another(tmp_path, other, errors):
    loaded = Loaded(tmp_path, {"p.md": f"---\nconfig:\n  stop: END #1\n  {other}\n---\nHi"})
    assert (loaded.render("p").config["stop"], len(loaded.problems)) == ("END #1", errors)


@pytest.mark.parametrize("line", ["description: Post to #general", "config:\n  color: #ff0000"])
def test_a_replica_compiles_what_a_folder_serves(tmp_path, line):
    loaded = Loaded(tmp_path, {"p.md": f"---\n{line}\n---\nHi"})
    served = loaded.prompts["p"]
    contents = [{"digest": served.source.digest, "start": 0, "text": served.source.text()}]
    frame = {"put": [pack(served)], "delete": [], "contents": contents, "revision": 1, "stamp": ""}
    state = apply(State(), [frame], contents=True, compiles=True)
    assert state.held_back == {}
    assert state.prompts["p"].render({}, Budget(DEFAULT_LIMITS)) == loaded.render("p")


def test_files_of_cases_and_of_other_tools_are_read_alike(tmp_path):
    files = {
        "a.md": "---\ntests: _a.yaml\n---\n{{ q }}",
        "_a.yaml": "- vars:\n    q: order #1\n- vars:\n    q: see #this",
        "b.prompt.md": "---\ndescription: Fix #1\nname: Use #codebase\n---\nHi",
    }
    loaded = Loaded(tmp_path, files)
    assert loaded.prompts["a"].suite.cases[0].arguments == {"q": "order #1"}
    assert loaded.prompts["b"].description == "Fix #1"
    assert [each.split(": ")[:2] for each in loaded.problems] == [
        ["_a.yaml:4", "error"],
        ["b.prompt.md:3", "error"],
    ]


async def test_a_doubt_is_served_from_a_folder_and_never_stored(node, tmp_path):
    text = "---\ndescription: See #notes\n---\nHi"
    folder, client = write(tmp_path / "work", {"p.md": text}), await node(tmp_path / "store.db")
    assert Loaded(folder, {}).render("p").text == "Hi"
    assert (await command("check", folder)).returncode == 1
    for attempt in (lambda: client.push(folder), lambda: client.publish("p", text)):
        with pytest.raises(InvalidPrompt, match="#notes"):
            await attempt()


@pytest.mark.parametrize("text", ["Like #123 only", "Like #this"])
def test_an_entry_with_no_reading_has_the_first(text):
    old = at_first(f"---\ndescription: {text}\ntests: a note\n---\nHi")
    assert "reading" not in pack(old)
    prompt = unpack(pack(old), lambda *_: old.source).compile()
    assert (prompt.reading, prompt.description, prompt.suite) == (FIRST_READING, "Like", None)


def test_only_what_is_rendered_anew_is_kept_from_older_replicas():
    listed = "---\ntitle: No #1\narguments:\n- name: a\n  description: Like #1\n---\n{{ a }}"
    default = listed.replace("description", "default")
    plain = "---\ndescription: 'Like #1' #2\n---\nHi"
    assert [
        (compiled(each).level > FULL_LANGUAGE, compiled(each).digest != at_first(each).digest)
        for each in (REFUND, default, listed, plain)
    ] == [(True, True), (True, True), (False, True), (False, False)]


async def test_pushing_the_same_file_again_mends_a_version_that_was_cut(
    node, tmp_path, monkeypatch
):
    client = await node(tmp_path / "store.db")
    with monkeypatch.context() as patched:
        patched.setattr(compile_prompt, "__defaults__", (FIRST_READING,))
        await client.publish("p", REFUND, label="old")
    folder = write(tmp_path / "work", {"p.md": REFUND})
    assert [len((await client.push(folder))["changes"]) for _ in range(2)] == [1, 0]
    for label, end in (("old", "like"), ("production", "approval")):
        cache = tmp_path / f"{label}.cache"
        result = await client.get(f"p@{label}")
        assert result.description.endswith(end)
        assert (await client.replica(label, cache=cache)).render("p") == result
