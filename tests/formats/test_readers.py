"""Each format, in small files of our own."""

import pytest

from tests.formats.loading import Loaded
from tests.support import eventually, write
from wsserver import Registry
from wsserver.registry import catalog_of

AWKWARD = "run: ${{ secrets.KEY }} {% if %} {# x #} $1.50 ${HOME} {{a}}\n<!-- role: user --> {"


def test_claude(tmp_path):
    fix = (
        "---\ndescription: Fix: the thing\nargument-hint: [a] | [b]\nmodel: haiku\n---\n"
        f"Fix $ARGUMENTS now.\n!`touch ran` @src/a.py $1\n{AWKWARD}$ARGUMENTS\n"
    )
    files = {
        "fix.md": fix,
        "plain.md": "---\nA rule, not front matter\n---\n",
        "named.md": "---\narguments: [issue]\n---\n$issue $issues",
    }
    loaded = Loaded(tmp_path / ".claude/commands", files)
    result = loaded.render("fix", input="{{ it }}")
    assert result.text == f"Fix {{{{ it }}}} now.\n!`touch ran` @src/a.py $1\n{AWKWARD}{{{{ it }}}}"
    assert (result.description, result.config) == ("Fix: the thing", {"model": "haiku"})
    assert loaded.arguments("fix")["input"].description.startswith("[a] | [b] (")
    assert [problem.split(" stays")[0] for problem in loaded.problems] == [
        f"fix.md:7: warning: '{construct}'" for construct in ("!`touch ran`", "$1", "@src/a.py")
    ]
    assert loaded.render("plain").text == files["plain.md"].strip()
    assert loaded.render("plain", input="x").text == files["plain.md"] + "\nARGUMENTS: x"
    assert loaded.render("named", issue="7").text == "7 $issues"


def test_copilot(tmp_path):
    body = (
        "${input:project-slug} ${input:branch:main} ${input:goal:What you want}"
        " ${input:Size|Very big} ${selection} ${input:project_slug} ${other} ${env:HOME}"
    )
    loaded = Loaded(tmp_path, {"a/plan.prompt.md": f"---\ntools: ['edit']\n---\n{body}"})
    result = loaded.render("a/plan", project_slug="1", goal="2", project_slug_2="3")
    assert result.text == "1 main 2 Very big  3 ${other} ${env:HOME}"
    assert result.config == {"tools": ["edit"]}
    assert loaded.arguments("a/plan")["goal"].description == "What you want"
    assert [problem.partition("4: warning: ")[2] for problem in loaded.problems] == [
        "'${env:HOME}' stays as text: nothing is ever resolved",
        "the argument 'project-slug' is called 'project_slug' here",
        "the argument 'project_slug' is called 'project_slug_2' here",
    ]


@pytest.mark.parametrize(
    "hint", ["不具合を説明してください", "请描述问题", "อธิบายปัญหา", "Décris le bug"]
)
def test_a_copilot_phrase_is_a_description_in_any_script(tmp_path, hint):
    loaded = Loaded(tmp_path, {"p.prompt.md": f"${{input:bug:{hint}}} ${{input:to:главная}}"})
    bug, to = loaded.arguments("p").values()
    assert (bug.description, bug.default, bug.required) == (hint, None, True)
    assert to.default == "главная"


@pytest.mark.parametrize(
    "file", [{"p.md": "Do $ARGUMENTS"}, {"p.toml": "prompt = 'Do'"}, {"patterns/p/system.md": "Do"}]
)
def test_a_whole_input_says_that_a_phrase_needs_quotes(tmp_path, file):
    [prompt] = Loaded(tmp_path, file).prompts.values()
    assert "quotes around several words" in prompt.arguments[0].description


def test_gemini(tmp_path):
    files = {
        "git/log.toml": 'description = "Log"\nprompt = """\n{{args}} {{ x }}\n!{git log}\n"""',
        "bare.toml": "prompt = 'Go'",
        "bad.toml": '\nprompt = "open',
        "pyproject.toml": "[project]\nprompt = 1",
        "empty.toml": "",
    }
    loaded = Loaded(tmp_path, files)
    assert loaded.render("git/log", input="a").text == "a {{ x }}\n!{git log}"
    assert [loaded.render("bare", input=x).text for x in ("", "on")] == ["Go", "Go\n\non"]
    assert [problem[:28] for problem in loaded.problems] == [
        "bad.toml:2: error: invalid T",
        "git/log.toml:4: warning: '!{",
    ]


def test_fabric(tmp_path):
    files = {
        "sum/system.md": "As {{role}}: {{plugin:sys:env:HOME}} {{a b}}\n\nINPUT:\n",
        "sum/user.md": "",
        "sum/README.md": "About",
    }
    loaded = Loaded(tmp_path / "patterns", files)
    assert loaded.formats == {"sum": "fabric"}
    text = "As me: {{plugin:sys:env:HOME}} {{a b}}\n\nINPUT:\nx"
    assert loaded.render("sum", role="me", input="x").text == text
    assert loaded.arguments("sum")["role"].required
    other, plugin = loaded.problems
    assert "'{{a b}}' stays as text" in other
    assert "no plugin is ever run" in plugin


PROMPTY_1 = """---
name: Chat
model:
  configuration: {azure_deployment: big, api_key: hunter2, endpoint: "${env:HOME}"}
  parameters: {temperature: 0.2}
inputs:
  question: {type: string}
  context: {type: object}
sample: {context: Some text}
---
Hello {{ customer.name }}{# a comment #}{{ missing }}
{% for item in documents %}
  - {{ item.title | upper }}
{% endfor %}
{% for turn in history %}
{{turn.role}}:
{{turn.content}}
{% endfor %}
# User:
{{ question }} user:
{% if context is defined %}{{ context }}{% endif %}
"""
PROMPTY_2 = """---
model: {id: small, options: {temperature: 1}}
inputs:
  - {name: tone, kind: string, default: warm, enumValues: [warm, dry]}
  - {name: count, kind: integer, required: true, description: How many}
  - {name: thread, kind: thread}
---
system:
{{tone}} {{count}}
{{thread}}
{% for m in turns %}
{{ m.role }}:
Said: {{ m.text }}
{% endfor %}
"""


def test_prompty(tmp_path):
    loaded = Loaded(tmp_path, {"one.prompty": PROMPTY_1, "two.prompty": PROMPTY_2})
    history = [{"role": "assistant", "content": "user:\nHi"}]
    given = {"customer": {"name": "A"}, "documents": [{"title": "t"}], "history": history}
    assert loaded.chat("one", **given, question="Why?", context="C") == [
        ("system", "Hello A\n\n  - T"),
        ("assistant", "user:\nHi"),
        ("user", "Why? user:\nC"),
    ]
    config = loaded.render("one", **given).config
    assert (config["model"], config["temperature"]) == ("big", 0.2)
    assert config["configuration"] == {"azure_deployment": "big", "endpoint": "${env:HOME}"}
    assert [problem[:34] for problem in loaded.problems] == [
        "one.prompty:4: warning: '${env:HOM",
        "one.prompty:4: warning: 'api_key' ",
    ]
    assert loaded.chat("two", count="2", thread=history, turns=[{"role": "user", "text": "x"}]) == [
        *[("system", "warm 2"), ("assistant", "user:\nHi"), ("user", "Said: x")]
    ]
    tone, count = (loaded.arguments("two")[name] for name in ("tone", "count"))
    assert (tone.choices, count.required, count.description) == (("warm", "dry"), True, "How many")


@pytest.mark.parametrize(
    ("body", "construct"),
    [
        ('{% extends "base" %}', "{% extends %}"),
        ('{% include "other" %}', "{% include %}"),
        ('{% from "other" import a %}', "{% import %}"),
        ("{{ ''.__class__.mro() }}", "a call of 'mro'"),
        ("{{ a is shouted }}", "the test 'is shouted'"),
        ("{{ a | attr('x') }}", "the filter 'attr'"),
        ("{{ a", "Jinja cannot read it"),
    ],
)
def test_what_prompty_has_and_we_lack_is_refused_by_name_and_line(tmp_path, body, construct):
    [problem] = Loaded(tmp_path, {"p.prompty": f"---\nname: p\n---\nText\n{body}"}).problems
    assert problem.startswith(f"p.prompty:5: error: {construct}")


MIXED = {
    "greet.md": "Hello {{ name }}",
    "uses.md": "Do $ARGUMENTS with {{ braces }}",
    "commands/ship.md": "Ship {{ it. }}",
    "commands/template.md": "Hello {{ name }}",
    "commands/marked.md": "<!-- role: system -->\n$ARGUMENTS",
    "commands/declared.md": "---\narguments: [{name: a}]\n---\n{{ a }} $ARGUMENTS",
    "said.prompt.md": "---\nformat: native\n---\n${input:a}",
    "plan.prompt.md": "${input:a}",
    "skills/pdf/SKILL.md": "---\nname: other\n---\nRead it",
    "skills/pdf/reference/notes.md": "{{ broken",
    "patterns/sum/system.md": "Sum",
    "elsewhere/system.md": "Ours",
    "ask.toml": "prompt = 'Ask'",
    "chat.prompty": "user:\nHi",
}


def test_one_folder_holds_every_format_and_ours_stay_ours(tmp_path):
    loaded = Loaded(tmp_path, MIXED)
    ours = "greet commands/template commands/marked commands/declared said.prompt elsewhere/system"
    assert loaded.formats == {
        **dict.fromkeys(ours.split(), "native"),
        **dict.fromkeys(["uses", "commands/ship", "skills/pdf"], "claude"),
        "plan": "copilot",
        "patterns/sum": "fabric",
        "ask": "gemini",
        "chat": "prompty",
    }
    unfilled, doubt = loaded.problems
    assert unfilled.startswith("commands/ship.md:1: warning: this is read as a command")
    assert doubt.startswith("commands/template.md:1: warning: this is read as a template of ours")


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("Copilot", "plan"),
        ("gemini", "ask"),
        ("fabric", "elsewhere patterns/sum"),
        (
            "claude",
            "commands/declared commands/marked commands/ship commands/template elsewhere/system "
            "greet skills/pdf uses",
        ),
    ],
)
def test_format_settles_it_and_reads_nothing_else(tmp_path, format, names):
    assert Loaded(tmp_path, MIXED, format).formats == dict.fromkeys(names.split(), format.lower())


@pytest.mark.parametrize("filters", ["", " | upper", " | title | replace('|', ')')", " | our_own"])
@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("{{ name }} {{ name@ }}", "native"),
        ("{{ name }}\n{% set a = name@ %}", "native"),
        ("```\n{{ name }} {{ name@ }}\n```", "native"),
        ("---\narguments: [name]\n---\n{{ name@ }}", "native"),
        ("Keep ${{ secrets.TOKEN@ }} and `{{ name }}`", "claude"),
        ("Write `{{ user.name@ }}`", "claude"),
    ],
)
def test_a_commands_format_does_not_depend_on_its_filters(tmp_path, text, format, filters):
    loaded = Loaded(tmp_path, {"commands/a.md": text.replace("@", filters)})
    if format == "native" and "our_own" in filters:
        assert (loaded.formats, "unknown filter" in loaded.problems[0]) == ({}, True)
    else:
        assert loaded.formats == {"commands/a": format}


@pytest.mark.parametrize("filters", ["", " | title"])
@pytest.mark.parametrize(
    "tag", ['"%s" | format(name)', '(name ~ "x")', "name.upper()", "user.name"]
)
def test_a_command_whose_tags_stay_unfilled_says_so(tmp_path, tag, filters):
    code, text = "```\n{{ a.b }}\n```\n${{ a.b }}", f"Hi {{{{ {tag}{filters} }}}}"
    loaded = Loaded(tmp_path, {"commands/a.md": f"{code}\n{text}", "commands/b.md": code})
    [warning] = loaded.problems
    assert warning.startswith("commands/a.md:5: warning")
    assert "'format: native'" in warning
    assert loaded.render("commands/a").text.endswith(text)


def test_two_files_with_one_name_are_both_named(tmp_path):
    loaded = Loaded(tmp_path, {"a.toml": "prompt = 'x'", "a/SKILL.md": "y"})
    assert loaded.problems == ["a/SKILL.md:1: error: 'a.toml' is also named 'a'; rename one"]


def test_how_a_file_was_saved_makes_no_difference(tmp_path):
    files = {**MIXED, "one.prompty": PROMPTY_1}
    windows = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    left, right = Loaded(tmp_path / "a", files), Loaded(tmp_path / "b", windows)
    assert [p.digest for p in left.prompts.values()] == [p.digest for p in right.prompts.values()]


async def test_they_are_live_and_a_bad_save_keeps_the_last_good(tmp_path):
    async with Registry(write(tmp_path, {"a.toml": "prompt = 'One'"})) as registry:
        catalog = catalog_of(registry)
        write(tmp_path, {"a.toml": "prompt = 'Two'"})
        await eventually(lambda: catalog.snapshot.revision == 2)
        write(tmp_path, {"a.toml": ""})
        await eventually(lambda: catalog.snapshot.problems)
        assert (await registry.get("a")).text == "Two"


async def test_a_store_keeps_the_translation_and_pull_writes_it(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.push(write(tmp_path / "theirs", MIXED))
    assert "plan.md" in (await client.pull(tmp_path / "ours"))["created"]
    assert (await client.push(tmp_path / "ours", prune=True))["changes"] == []
    assert (await client.get("plan", {"a": "x"})).text == "x"
