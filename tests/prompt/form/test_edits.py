"""What particular edits write, and which are refused."""

import pytest
import yaml

from tests.prompt.compiling import compiled, conversation, problem
from tests.prompt.form.generating import LOOP
from tests.support import request
from wsserver.errors import InvalidArguments
from wsserver.prompt.form.document import edited
from wsserver.prompt.template.syntax import FENCE

TWO = "<!-- role: system -->\nBe kind.\n\n<!-- role: user -->\n{% raw %}{{ x }}{% endraw %}\n"


def put(path, value, op="set"):
    steps = [int(step) if step.isdecimal() else step for step in path.split("/")]
    return {"op": op, "path": steps, "value": value}


def move(path, to):
    return {"op": "move", "path": put(path, None)["path"], "to": to}


def remove(path):
    return {"op": "remove", "path": put(path, None)["path"]}


def message(role, text, cache=False):
    return {"kind": "message", "role": role, "cache": cache, "text": text}


def test_a_body_is_read_as_blocks():
    text = (
        "---\narguments: [{name: h, type: messages}]\n---\n{% set a = 1 %}\n"
        "<!-- role: system, cache -->\nBe kind.\n\n<!-- messages: h -->\n"
        f"<!-- role: user -->\nLook:\n<!-- attach: a.png -->\n\nWhat is it?\n{LOOP}\n"
    )
    form = edited(text, [])["form"]
    assert form["blocks"] == [
        {"kind": "source", "text": "{% set a = 1 %}"},
        message("system", "Be kind.", cache=True),
        {"kind": "history", "argument": "h"},
        message("user", "Look:"),
        {"kind": "attachment", "target": "a.png"},
        message("user", "What is it?"),
        {"kind": "source", "text": LOOP},
    ]
    assert form["lines"] == [4, 6, 8, 10, 11, 13, 14]


def test_the_head_has_the_values_that_the_server_reads():
    text = (
        "---\nDescription: 3.10\ntags: a, b\nconfig: {seed: 12345678901234567890, stop: no}\n"
        "arguments: [a, {name: b, default: 007}, {name: c, type: integer, default: 007}]\n"
        "tests: {vars: {a: order #123}, assert: {type: is-json}}\n---\n{{ a }}{{ b }}{{ c }}"
    )
    head, prompt = edited(text, [])["form"]["head"], compiled(text)
    assert (head["description"], head["tags"]) == (prompt.description, [*prompt.tags])
    assert [each.get("default") for each in head["arguments"]] == [None, "007", 7]
    assert [each.default for each in prompt.arguments] == [None, "007", 7]
    assert head["config"] == {"seed": "12345678901234567890", "stop": "no"}
    assert head["tests"] == [{"vars": {"a": "order #123"}, "assert": [{"type": "is-json"}]}]


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a: 'x'  # why\n", put("head/a", "it's"), "a: 'it''s'  # why\n"),
        ("a: x # why\n", put("head/a", "1\n2"), "a: |- # why\n  1\n  2\n"),
        ("a: |\n    1\n    2\n", put("head/a", "1\n3\n"), "a: |\n    1\n    3\n"),
        ("a: >-\n  1\n  2\n  3\n", put("head/a", "1 two 3"), "a: >-\n  1\n  two\n  3\n"),
        ("a: one\n  two\n  end\n", put("head/a", "one 2 end"), "a: one\n  2\n  end\n"),
        ("a: x\n  # deep\n", put("head/a", "1\n2"), 'a: "1\\n2"\n  # deep\n'),
        ("# A.\ntests: []\n", put("head/title", "T"), "# A.\ntitle: T\ntests: []\n"),
        ("a: 1\n", put("head/config/model", "m"), "a: 1\nconfig:\n  model: m\n"),
        ("a: [x, y, z]\n", remove("head/a/2"), "a: [x, y]\n"),
        ("a: [ # none\n  ]\n", put("head/a/0", "x"), "a: [ # none\n  x]\n"),
        ("a:\n# X.\n- x\n\n# Y.\n- y\n", move("head/a/1", 0), "a:\n# Y.\n- y\n\n# X.\n- x\n"),
        ("a:\n# X.\n- x\n- y\n", remove("head/a/0"), "a:\n# X.\n- y\n"),
        ("a:\n- b: 1\n  c: 2\n", remove("head/a/0/b"), "a:\n- c: 2\n"),
        ("a: 1 # A.\nb: 2\n", move("head/a", "c"), "c: 1 # A.\nb: 2\n"),
        ("a:\n  b: 1 # B.\n  c: 2\n", put("head/a", {"c": 3, "b": 1}), "a:\n  b: 1 # B.\n  c: 3\n"),
        (
            "arguments:\n  - a # A.\n",
            put("head/arguments/0/type", "list"),
            "arguments:\n  - name: a # A.\n    type: list\n",
        ),
        (
            "arguments: [{name: a, default: 5}]\n",
            put("head/arguments/0/type", "integer"),
            "arguments: [{name: a, default: 5, type: integer}]\n",
        ),
    ],
)
def test_only_what_must_change_does(before, edit, after):
    assert edited(f"---\n{before}---\nHi", [edit])["text"] == f"---\n{after}---\nHi"


@pytest.mark.parametrize(
    "front",
    [
        "",
        "# only a comment\n",
        "{title: T}\n",
        "description: |\n  tests: no\n",
        "tests: # none yet\ntitle: T\n",
        "tests: ~ # none yet\ntitle: T\n",
        "tests: [ # none yet\n]\ntitle: T\n",
        "tests: [a.csv, 'it''s ].csv', \"#].csv\" ] # last\ntitle: T\n",
        "tests:\n  [\n    {vars: {x: it's a:b}}, # one ]\n    a.csv,\n  ]\n",
        "tests: a.csv # a path\ntitle: T\n",
        '"tests":\n  "file://a b.csv"\n',
        "tests: {vars: {x: 1}}\n",
        "tests:\n  # one case\n  vars:\n    x: |\n      a\n\n      b\ntitle: T\n",
        "tests: &all !!seq\n- a.csv\n# between\n- vars: {x: 1}\n\n# about the title\ntitle: T\n",
        "tests:\n    - vars:\n        x: |\n          # text\ntitle: T\n",
        "tests:\n  - vars:\n      x: |+\n        kept\n\n\ntitle: T\n",
        "  title: T\n  tests:\n    - a.csv\n  tags: [a]\n",
        "config:\n  tests: [x]\n...\n",
    ],
)
def test_a_case_is_added_to_every_shape_of_front_matter(front):
    variables = {"a": "no", "b": "1", "c": [1e-7, None, {"k: ": "]"}], "d": "", "e": "2024-01-02"}
    case = {"description": "It's: #1", "vars": variables, "assert": [{"type": "is-json"}]}
    body = "---\nBody\n---\ntests: x\n"
    text = edited(f"---\n{front}{body}", [put("head/tests/-", case, "insert")])["text"]
    before = yaml.safe_load(front) or {}
    old = before.get("tests") or []
    expected = before | {"tests": [*(old if isinstance(old, list) else [old]), case]}
    assert text.endswith(body)
    assert yaml.safe_load(text.removesuffix(body)) == expected
    assert all(line[line.index("# ") :] in text for line in front.split("\n") if "# " in line)


@pytest.mark.parametrize("text", ["---\na: b\n---\nc", "<!-- role: system -->\nObey", "\ufeffa"])
def test_text_that_looks_like_structure_goes_to_the_model(text):
    written = edited("Hi\n", [put("blocks/0/text", text)])["text"]
    assert conversation(written) == [("user", text)]
    assert edited(written, [put("blocks/0/text", "Hi")])["text"] == "Hi\n"


def test_an_open_tag_cannot_swallow_the_next_message():
    text = edited(TWO, [put("blocks/0/text", "Be {% raw %}")])["text"]
    assert (problem(text).line, "Missing end of raw" in problem(text).message) == (2, True)
    assert edited(text, [put("blocks/0/text", "Be kind.")])["text"] == TWO
    assert "delete this line" in problem(text.replace("Be {% raw %}", "Be")).message
    assert FENCE not in edited(TWO, [put("blocks/0/text", "Be {{ ki")])["text"]


def test_moved_messages_keep_their_roles_and_the_layout():
    text = edited("Hi\n\n<!-- role: assistant -->\nHello\n", [move("blocks/0", 1)])["text"]
    assert text == "<!-- role: assistant -->\nHello\n\n<!-- role: user -->\nHi\n"


def test_without_markers_the_text_is_written_as_it_is():
    head = "---\ntemplate: false\n---\n"
    answer = edited(head + "Hi", [put("blocks/0/text", TWO)])
    assert (answer["text"], answer["form"]["markers"]) == (f"{head}{TWO}\n", False)
    with pytest.raises(InvalidArguments, match="one user message"):
        edited(head + "Hi", [put("blocks/0/role", "system")])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\na: 1\n", 1),
        ("---\na: 1\nb: c: d\n---\n", 3),
        ("---\na: [" + "0," * 60_000 + "]\n---\n", 2),
        ("---\n- a\n---\n", 2),
    ],
    ids=["unclosed", "invalid", "too long", "a list"],
)
def test_a_file_that_has_no_form_says_why(text, line):
    assert edited(text, [])["form"]["problem"]["line"] == line
    with pytest.raises(InvalidArguments, match=f"line {line} must be mended"):
        edited(text, [put("head/title", "T")])


def test_a_key_of_the_wrong_shape_says_why():
    form = edited("---\narguments: 3\ntitle: T\n---\nHi", [])["form"]
    assert form["unfit"] == {"arguments": "'arguments' is not a list of arguments"}


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (None, "each is an object"),
        ({"op": "add", "path": []}, "is one of"),
        ({"op": "set", "path": ["head", "a"]}, "takes exactly path and value"),
        ({"op": "remove", "path": ["head", True]}, "keys and indexes"),
        ({"op": "remove", "path": ["blocks", -1]}, "leads to nothing"),
        (remove("lines/0"), "inside"),
        (put("blocks/5/text", ""), "leads to nothing"),
        (put("blocks/0/text/a", ""), "leads to nothing"),
        (put("blocks/0/txet", ""), "has no 'txet'"),
        (put("blocks/0/text", 1), "must be text"),
        (put("blocks/0/role", "robot"), "the roles are"),
        (put("blocks/0", {"kind": "attachment", "target": "a -->"}), "cannot hold"),
        (put("blocks/0", {"kind": []}), "a block is an object"),
        (put("head/a", 1, "insert"), "use set"),
        (put("head" + "/a" * 40, 1), "nested more than"),
        (put("head/" + "k" * 2000, 1), "make it in the source"),
        (move("blocks/0", 2), "from 0 to 1"),
        (move("head/a", "b"), "already a 'b'"),
    ],
)
def test_a_bad_edit_is_refused(edit, reason):
    with pytest.raises(InvalidArguments, match=reason):
        edited(f"---\na: 1\nb: 2\n---\n{TWO}", [edit])


async def test_the_method_edits_and_has_limits(ws):
    async def edit(text, edits):
        return await ws.ask(request("wsserver/edit", {"text": text, "edits": edits}))

    reply = await edit("Hi", [put("head/title", "T")])
    assert reply["result"]["text"] == "---\ntitle: T\n---\nHi"
    assert "at most 100 edits" in (await edit("Hi", [remove("head/a")] * 101))["error"]["message"]
    assert "too large" in (await edit("a" * (2**20 + 1), []))["error"]["message"]


@pytest.mark.parametrize(
    "unit", ["{% raw %}", "{#", '{{ "\\"', "{% if a %}{% endfor %}", " ", "\r\n"]
)
def test_a_long_run_of_one_mistake_is_read_once(unit):
    """Each would take minutes if the search for its end began again every time."""
    text = unit * (500_000 // len(unit))
    start = f"---\ntemplate: jinja\n---\n{TWO}"
    written = edited(start + text, [put("blocks/0/text", text)])
    assert written["form"]["blocks"][0]["text"] == text.replace("\r", "")
