"""Importing a promptfoo config."""

import json
from pathlib import Path

import pytest

from tests.support import write, wsserver
from wsserver import Limits
from wsserver.errors import SetupError
from wsserver.evaluation.case_run import render_case
from wsserver.formats.promptfoo import config
from wsserver.limits import Budget
from wsserver.prompt.packing import files_of

CONFIG = "promptfooconfig.yaml"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
HAS_X = {"type": "contains", "value": "x"}


class Imported:
    def __init__(self, written, files, project=None):
        text = written if isinstance(written, str) else json.dumps(written, indent=1)
        write(Path("evals"), {CONFIG: text, **files})
        self.found = config.read(Path("evals", CONFIG), project, Limits(), faults)
        self.prompts = {item.prompt.name: item.prompt for item in self.found.items if item.prompt}
        self.notes = "\n".join(note for item in self.found.items for note in item.notes)
        self.is_whole = all(item.prompt and not item.is_partial for item in self.found.items)
        self.written = b"".join(f.data for each in self.prompts.values() for f in files_of(each))

    @property
    def prompt(self):
        [prompt] = self.prompts.values()
        return prompt

    @property
    def cases(self):
        return self.prompt.suite.cases

    def render(self, **arguments):
        return self.prompt.render(arguments, Budget(Limits()))

    def texts(self, name=None):
        prompt = self.prompts[name] if name else self.prompt
        return [render_case(prompt, case, Limits())[0].text for case in prompt.suite.cases]


def faults(prompt, case):
    return render_case(prompt, case, Limits())[1]


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def imported(written=None, /, files=None, project=None, **keys):
        usual = {"prompts": ["Say {{q}}"], "providers": ["openai:gpt-5-mini"]}
        return Imported(written or usual | keys, files or {}, project)

    return imported


def test_each_way_to_give_a_prompt(imported):
    files = {
        "two.txt": "A {{q}}\r\n --- \r\nB {{q}}\r\n",
        "more/rule.md": "---\nC {{q}}\n---\n",
        "more/d.j2": "D {{q}}",
        "lines.csv": 'prompt,label\n"E, {{q}}",Fifth\n',
    }
    prompts = ["file://two.txt", "file://more/*.{md,j2}", "lines.csv", "See a/b.txt {{q}}"]
    prompts += [{"id": "f", "raw": "F {{q}}"}, {"id": "file://more/d.j2", "label": "My G"}]
    done = imported(prompts=prompts, files=files, tests=[{"vars": {"q": 1}}])
    assert {name: done.texts(name) for name in done.prompts} == {
        "two": ["A 1"],
        "two-2": ["B 1"],
        "d": ["D 1"],
        "rule": ["---\nC 1\n---"],
        "fifth": ["E, 1"],
        "evals": ["See a/b.txt 1"],
        "f": ["F 1"],
        "my-g": ["D 1"],
    }
    assert [*imported(prompts={"file://more/d.j2": "mapped"}).prompts] == ["mapped"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "c.json",
            '[{"role":"system","content":"file://s.txt"},{"role":"user","content":"{{q}}"}]',
        ),
        ("c.json", '[{"role":"system","content":"Hi"},{"role":"user","content": {{ q | dump }}}]'),
        ("c.yaml", "- role: system\n  content: |\n    Hi\n- role: user\n  content: '{{q}}'\n"),
    ],
)
def test_a_chat_keeps_its_roles(imported, name, text):
    done = imported(prompts=[f"file://{name}"], files={name: text, "s.txt": "Hi"})
    messages = [(each.role, each.content) for each in done.render(q='"a"').messages]
    assert messages == [("system", "Hi"), ("user", '"a"')]


def test_a_picture_is_attached(imported):
    parts = [{"type": "text", "text": "What?"}, {"image_url": {"url": "{{photo}}"}}]
    done = imported(
        prompts=[json.dumps([{"role": "user", "content": parts}])],
        tests=[{"vars": {"photo": "file://a.png"}}],
        files={"a.png": PNG},
    )
    rendered, _ = render_case(done.prompt, done.cases[0], Limits())
    assert (done.is_whole, rendered.messages[1].content.data) == (True, PNG)


# Each text is what promptfoo 0.126 sends, less the blank lines at its ends.
TEMPLATES = [
    ("{% for x in q %}\n  {{loop.index}}:{{x}}\n  {% endfor %}.", [1], "  1:1\n  ."),
    ("a\n{% if q %}\nyes\n{% else %}\nno\n{% endif %}\nb", False, "a\n\nno\n\nb"),
    ("{{q.length}} {{ q | dump | safe }} {{q[0].a}}", [{"a": True}], '1 [{"a":true}] true'),
    ("{% for k, v in q %}{{k}}={{v}};{% endfor %}", {"a": 1}, "a=1;"),
    ("{# no #}{% raw %}{{ x }}{% endraw %} {{q | upper}}", "<é>", "{{ x }} <É>"),
    ("<!-- role: system -->\n{{q}}{{absent}}", 1.0, "<!-- role: system -->\n1"),
    ("{{ absent | default('d') }}{% if q > 9 %}!{% endif %}", 10, "d!"),
    ("{{\n q }} {{q}}", "x", "{{\n q }} {{q}}"),
    ("{% for x in q %}{{loop.length}}{% endfor %}", [1, 2], "22"),
    ("{{q}}|", "1e3", "1e3|"),
    ("{{q}}|", " a #b\n\n c: 'd'", " a #b\n\n c: 'd'|"),
]


@pytest.mark.parametrize(("template", "value", "text"), TEMPLATES)
def test_a_template_gives_the_same_text(imported, template, value, text):
    done = imported(prompts=[template], tests=[{"vars": {"q": value}}])
    assert (done.texts(), done.is_whole) == ([text], True)


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("file://p.py:make", "is code"),
        ("exec:./make", "is code"),
        ("file://script.txt", "is code"),
        ("{{ env.KEY }}", "environment"),
        ("{{ q | title }}", "the filter 'title'"),
        ("{{ q * 2 }}", "the operator '*'"),
        ("{{ q.toUpperCase() }}", "a 'call'"),
        ("{{ not a == b }}", "before a comparison"),
        ("{{ a == True }}", "write 'true'"),
        ("{% for a in q %}{% set b = a %}{% endfor %}", "inside a loop"),
        ("{% include 'x' %}", "a 'include'"),
        ("{% if a === 1 %}{% endif %}", "cannot be read"),
        ('[{% for m in q %}{"role": "user"}{% endfor %}]', "markers"),
        ('[{"role": "tool", "content": "x"}]', "needs a 'content', and a 'role'"),
        ("file://none.txt", "no such file"),
        ("file://.env", "hidden"),
        ("file://link.txt", "outside the config's folder"),
        ("file://../secret.txt", "outside the config's folder"),
        ("file://../*.txt", "outside the config's folder"),
    ],
)
def test_a_prompt_is_skipped_with_the_reason(imported, tmp_path, prompt, reason):
    write(tmp_path, {"secret.txt": "S", "evals/.env": "S", "evals/script.txt": "#!/bin/sh"})
    (tmp_path / "evals/link.txt").symlink_to(tmp_path / "secret.txt")
    done = imported(prompts=[prompt, "Fine"])
    assert (done.render().text, reason in done.notes) == ("Fine", True)


def test_a_file_of_the_project_is_read_and_reported(imported, tmp_path):
    write(tmp_path, {"app/p.txt": "Hi"})
    done = imported(prompts=["file://../app/p.txt"], project=tmp_path)
    assert done.render().text == "Hi"
    assert "app/p.txt, which is outside the config's folder" in done.found.notes[0]


TOOL = {"name": "track", "parameters": {"type": "object"}}


@pytest.mark.parametrize(
    ("provider", "given", "expected"),
    [
        ("openai:chat:gpt-4o", {}, {"model": "openai:gpt-4o", "temperature": 0}),
        ("openai:o3", {"temperature": 1, "max_tokens": 5}, {"model": "openai:o3"}),
        (
            "openai:responses:gpt-5",
            {"reasoning": {"effort": "low"}, "tools": [{"type": "function", **TOOL}]},
            {
                "model": "openai:gpt-5",
                "reasoning_effort": "low",
                "tools": [{"type": "function", "function": TOOL}],
            },
        ),
        (
            "anthropic:messages:claude-haiku-4-5",
            {"tools": "file://tools.json", "temperature": 0.5},
            {
                "model": "anthropic:claude-haiku-4-5",
                "temperature": 0.5,
                "tools": [{"name": "track", "input_schema": {"type": "object"}}],
            },
        ),
    ],
)
def test_a_provider_becomes_config(imported, provider, given, expected):
    files = {"tools.json": json.dumps([{"type": "function", "function": TOOL}])}
    done = imported(providers=[{"id": provider, "config": given}], files=files)
    assert (done.render(q="").config, done.is_whole) == (expected, True)
    assert done.found.models == [expected["model"]]


@pytest.mark.parametrize("name", ["openai:gpt-4o", "https://SECRET.example/", "exec:run SECRET"])
def test_no_key_or_address_is_copied_or_shown(imported, name):
    secrets = {"apiKey": "SECRET", "apiBaseUrl": "SECRET", "headers": {"a": "SECRET"}}
    provider = {"id": name, "config": secrets | {"tools": [{"type": "mcp", "url": "SECRET"}]}}
    assertions = [
        {"type": "llm-rubric", "value": "Kind", "provider": provider},
        {"type": "webhook", "value": "https://SECRET.example/", "config": secrets},
    ]
    tests = [{"vars": {"q": "file://.env"}, "assert": assertions}, "https://SECRET.example/t.csv"]
    done = imported(providers=[provider], env=secrets, tests=tests, files={".env": "SECRET"})
    assert "SECRET" not in f"{done.written} {done.notes} {done.found.notes}"
    assert done.prompt.suite.named_models
    assert not done.is_whole


def test_tests_from_each_kind_of_file(imported):
    files = {
        "t/a.yaml": "- vars: v.yml\n  assert: [{type: contains, value: 'file://x.txt'}]",
        "t/v.yml": "q: a",
        "t/b.jsonl": '{"vars": {"q": "b \\ud83d\\ude00"}}\n\n',
        "t/c.csv": "\ufeffq,note,__expected,__expected2\r\n c,,status: ok,not-contains: x\r\n",
        "x.txt": "x",
    }
    done = imported(tests=["file://t/*.yaml", "t/b.jsonl", "file://t/c.csv"], files=files)
    assert (done.texts(), done.is_whole) == (["Say a", "Say b 😀", "Say  c"], True)
    assert [[*map(str, case.assertions)] for case in done.cases] == [
        ['contains "x"'],
        [],
        ['equals "status: ok"', 'not-contains "x"'],
    ]


def test_defaults_aliases_references_and_scenarios(imported):
    done = imported("""
prompts: ["{{q}} {{tone}}"]
assertionTemplates:
  x: &x {type: contains, value: x}
defaultTest:
  vars: {tone: calm}
  assert: [$ref: "#/assertionTemplates/x"]
tests:
  - vars: {q: a}
    assert: [{<<: *x, value: y}]
scenarios:
  - config: [vars: {tone: loud}, vars: {tone: no}]
    tests: [vars: {q: b}]
""")
    assert done.texts() == ["a calm", "b loud", "b no"]
    assert [[each.value for each in case.assertions] for case in done.cases] == [
        ["x", "y"],
        ["x"],
        ["x"],
    ]
    assert done.written.count(b"value: x") == 1


def test_lists_and_patterns_give_a_case_for_each_combination(imported):
    long = "word " * 100 + "end"
    done = imported(
        prompts=["{{a}} {{b}}"],
        tests=[{"vars": {"a": ["1", "2"], "b": "file://d/*", "unused": ["x", "y"]}}],
        files={"d/1.txt": f"\n{long}\n", "d/2.yaml": "k: [1]"},
    )
    assert done.texts() == [f"1 {long}", '1 {"k":[1]}', f"2 {long}", '2 {"k":[1]}']
    assert done.written.count(long.encode()) == 1


def test_cases_past_the_limit_leave_one_that_cannot_pass(imported):
    names = "abcdefghijkl"
    done = imported(
        prompts=["".join(f"{{{{{name}}}}}" for name in names)],
        tests=[{"vars": {name: [*"0123456789"] for name in names}}],
    )
    assert [bool(case.problem) for case in done.cases] == [False] * 999 + [True]
    assert "the rest are left out" in done.notes


def test_filters_choose_among_prompts_and_providers(imported):
    done = imported(
        prompts=[{"raw": "A{{q}}", "label": "a:1"}, {"raw": "B{{q}}", "label": "b"}],
        providers=[{"id": "openai:one", "prompts": ["a"]}, "openai:two"],
        tests=[
            {"vars": {"q": 1}},
            {"vars": {"q": 2}, "prompts": ["a*"]},
            {"vars": {"q": 3}, "providers": ["openai:two"]},
        ],
    )
    assert (done.texts("a-1"), done.texts("b")) == (["A1", "A2"], ["B1", "B3"])
    assert "left out, as it is not for openai:one" in done.notes


@pytest.mark.parametrize(
    ("test", "keys", "reason"),
    [
        ({"assert": [HAS_X, {"type": "python", "value": "True"}]}, {}, "python"),
        ({"assert": [HAS_X | {"transform": "output.a"}]}, {}, "transform"),
        ({"assert": [{"type": "equals", "value": "file://v.js"}]}, {}, "is code"),
        ({"assert": [{"type": "not-contains", "value": "{{env.X}}"}]}, {}, "environment"),
        ({"options": {"prefix": "Hi"}}, {}, "'prefix'"),
        ({"asert": [HAS_X]}, {}, "'asert'"),
        ({"provider": "openai:other"}, {}, "provider of its own"),
        ({"vars": {"q": "file://v.py"}}, {}, "is code"),
        ({"vars": {"q": [1, 2]}}, {}, "prints as JSON"),
        ({"vars": {"q": []}}, {"prompts": ["{% if q %}a{% endif %}."]}, "empty list"),
        ({"vars": {"q": '[{"role": "user"}]'}}, {"prompts": ["{{q}}"]}, "is a chat"),
        ({"vars": {"q": {"length": 5}}}, {"prompts": ["{{q.length}}"]}, "length of an object"),
        ({"options": {"storeOutputAs": "q"}}, {}, "another test's answer"),
        ({}, {"defaultTest": {"options": {"transform": "output.a"}}}, "expression"),
        ({}, {"defaultTest": "file://none.yaml"}, "no such file"),
        ({}, {"extensions": ["file://h.js:hook"]}, "'extensions'"),
        ({}, {"providers": [{"id": "openai:m", "transform": "output"}]}, "'transform'"),
        ({}, {"providers": [{"id": "openai:m", "config": {"mcp": {}}}]}, "'mcp'"),
        ({}, {"tests": "file://make.py:tests"}, "is code"),
        ({}, {"tests": "t.csv", "files": {"t.csv": "q,__expected\na,similar(0.8):b"}}, "similar"),
        ({}, {"tests": "t.csv", "files": {"t.csv": "q,__expected\na,b,c"}}, "heading"),
    ],
)
def test_a_case_is_never_made_easier(imported, test, keys, reason):
    done = imported(**{"tests": [{"vars": {"q": "a"}} | test]} | keys)
    assert [bool(case.problem) for case in done.cases] == [True]
    assert (done.is_whole, reason in done.notes) == (False, True)


def test_what_all_cases_lack_is_written_once(imported):
    done = imported(tests=[{"vars": {"q": ["a", "b"]}}], extensions=["file://h.js:hook"])
    assert [bool(case.problem) for case in done.cases] == [True, True]
    assert done.written.count(b"todo") == 1


def test_each_assertion_that_we_lack_is_named_with_its_line(imported):
    done = imported("""prompts: [Hi]
tests:
  - assert:
      - {type: similar, value: a}
      - {type: contains, value: a}
      - {type: javascript, value: "true"}
""")
    _, similar, javascript = done.notes.splitlines()
    assert similar.startswith(f"evals/{CONFIG}:4: ")
    assert javascript.startswith(f"evals/{CONFIG}:6: ")
    assert "expression" in javascript


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("prompts: [a\n", "invalid YAML"),
        ("redteam: {}", "no 'prompts'"),
        ("prompts: [a]\nx: {$ref: '#/x'}", "in a circle"),
        ("prompts: [a]\n" + BOMB, "expand to too much"),
        ("prompts: " + "[" * 100_000, "nest"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_config_is_refused(imported, text, reason):
    with pytest.raises(SetupError, match=reason):
        imported(text)


SMALL = {
    "prompts": [{"raw": "Say {{q}}", "label": "say"}],
    "providers": ["echo"],
    "tests": [{"vars": {"q": "file://q.txt"}, "assert": [HAS_X]}],
}


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.yml", ["a.yml"]),
        ("a.json", ["a.json"]),
        (CONFIG, ["."]),
        ("a", ["a", "--format=promptfoo"]),
    ],
)
async def test_the_command_finds_a_config(tmp_path, name, source):
    write(tmp_path, {name: json.dumps(SMALL), "q.txt": "x" * 300})
    done = await wsserver("import", *source, "out", cwd=tmp_path)
    assert (done.returncode, done.stdout.endswith(": wsserver test out\n")) == (0, True)


async def test_what_is_imported_runs_and_is_not_replaced(tmp_path):
    write(tmp_path, {CONFIG: json.dumps(SMALL), "q.txt": "x" * 300})
    await wsserver("import", CONFIG, "out", cwd=tmp_path)
    assert "1 passed" in (await wsserver("test", "out", cwd=tmp_path)).stdout
    assert "1 unchanged" in (await wsserver("import", CONFIG, "out", cwd=tmp_path)).stdout
    write(tmp_path, {"out/say.md": "Mine"})
    assert (await wsserver("import", CONFIG, "out", cwd=tmp_path)).returncode == 1
    assert (tmp_path / "out/say.md").read_text() == "Mine"


async def test_a_store_gets_it_under_a_label_of_its_own(tmp_path, node):
    client = await node(tmp_path / "store.db")

    async def run_import(*options):
        return await wsserver("import", CONFIG, "--url", client.server.url, *options, cwd=tmp_path)

    write(tmp_path, {CONFIG: json.dumps(SMALL), "q.txt": "x" * 300})
    assert "imported  say@1" in (await run_import()).stdout
    assert "1 unchanged" in (await run_import()).stdout
    write(tmp_path, {"q.txt": "y" * 300})
    assert "--overwrite adds a version" in (await run_import()).stdout
    assert "imported  say@2" in (await run_import("--overwrite")).stdout
    assert (await client.history("say"))["labels"] == {"imported": 2, "latest": 2}


async def test_a_store_gets_a_case_that_cannot_pass(tmp_path, node):
    url = (await node(tmp_path / "store.db")).server.url
    tests = [{"vars": {"q": "x"}, "options": {"transform": "output"}}, {"vars": {"q": "x"}}]
    write(tmp_path, {CONFIG: json.dumps(SMALL | {"tests": tests})})
    done = await wsserver("import", CONFIG, "--url", url, cwd=tmp_path)
    assert (done.returncode, done.stdout.endswith("test --label imported\n")) == (1, True)
    tested = await wsserver("test", "--label", "imported", "--url", url)
    assert "1 passed, 0 failed, 1 error" in tested.stdout


def test_an_unknown_column_holds_back_only_the_rows_that_fill_it(imported):
    table = "q,__expected,__prefix,__threshold\na,contains: a,,0.5\nb,contains: b,Hi,\n"
    found = imported(tests="file://t.csv", files={"t.csv": table})
    assert [bool(case.problem) for case in found.cases] == [False, True]
    assert "t.csv:3: '__prefix' is not carried over" in found.notes
    assert b"{type: contains, value: b}" in found.written


async def test_a_note_that_prompts_share_is_given_once(tmp_path):
    tests = [{"vars": {"q": "x"}, "assert": [{"type": "similar", "value": "x"}]}]
    write(tmp_path, {CONFIG: json.dumps({"prompts": ["A {{q}}", "B {{q}}"], "tests": tests})})
    shown = (await wsserver("import", tmp_path / CONFIG, tmp_path / "out")).stdout
    assert [shown.count(each) for each in ("'similar'", "cannot pass", "given above")] == [1, 2, 1]
