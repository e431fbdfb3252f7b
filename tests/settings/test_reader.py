import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsserver
from tests import wires
from tests.formats.loading import Loaded
from tests.settings.configs import ORDER, TEXT, TRACK, holding, result_of, served, settings, source
from tests.support import get, write
from wsserver.prompt.settings.contract import changes_of_settings
from wsserver.prompt.settings.reader import read_config

SEARCH = {"type": "web_search_20250305", "name": "web_search", "max_uses": 3}
FORMAT = {"type": "json_schema", "schema": ORDER}
NAMED = {"name": "track", "description": "Find an order"}


@pytest.mark.parametrize(
    "tool",
    [
        TRACK,
        {"type": "function", "function": TRACK},
        {"type": "function", **TRACK, "strict": None},
        {**NAMED, "input_schema": ORDER},
        {**NAMED, "type": "custom", "input_schema": ORDER},
        {**NAMED, "title": "Track", "inputSchema": ORDER, "annotations": {"readOnlyHint": True}},
        {**NAMED, "parameters": {"properties": {"id": TEXT}, "required": ["id"]}},
        {
            **NAMED,
            "kind": "function",
            "parameters": [{"name": "id", "kind": "string", "required": True}],
        },
        {
            **NAMED,
            "kind": "function",
            "parameters": {"properties": {"id": {"kind": "string", "required": True}}},
        },
    ],
)
def test_a_tool_in_any_shape(tool):
    assert settings({"tools": [tool]}) == {"tools": [TRACK]}


@pytest.mark.parametrize(
    ("choice", "read"),
    [
        ("none", "none"),
        ({"type": "auto"}, "auto"),
        ({"type": "any"}, "required"),
        ({"name": "track"}, {"name": "track"}),
        ({"type": "tool", "name": "track"}, {"name": "track"}),
        ({"type": "function", "name": "track"}, {"name": "track"}),
        ({"type": "function", "function": {"name": "track"}}, {"name": "track"}),
        ({"type": "file_search"}, {"type": "file_search"}),
    ],
)
def test_a_choice_in_any_shape(choice, read):
    assert settings({"tools": [TRACK], "tool_choice": choice})["tool_choice"] == read


@pytest.mark.parametrize(
    ("config", "read"),
    [
        ({"max_completion_tokens": 9, "stop_sequences": ["x"]}, {"max_tokens": 9, "stop": ["x"]}),
        ({"max_output_tokens": 7, "max_tokens": 9, "stop": "x"}, {"max_tokens": 7, "stop": ["x"]}),
        (
            {
                "response_format": {
                    "type": "json_schema",
                    "json_schema": {"name": "a", "schema": ORDER},
                }
            },
            {"output": ORDER, "output_options": {"name": "a"}},
        ),
        ({"text": {"format": FORMAT}}, {"output": ORDER}),
        (
            {"output_config": {"format": FORMAT, "effort": "low"}},
            {"output": ORDER, "output_config": {"effort": "low"}},
        ),
        (
            {"response_format": {"type": "json_object"}},
            {"response_format": {"type": "json_object"}},
        ),
        ({"tools": [SEARCH]}, {"tools": [SEARCH]}),
        (
            {"tools": [{"name": "now", "strict": True}]},
            {
                "tools": [
                    {
                        "name": "now",
                        "parameters": {
                            "type": "object",
                            "properties": {},
                            "additionalProperties": False,
                        },
                        "strict": True,
                    }
                ]
            },
        ),
        (
            {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
            {"tool_choice": "auto", "parallel_tool_calls": False},
        ),
        (
            {"seed": 1, "stop": None, "openai": {"seed": None, "min_p": 0.1}},
            {"seed": 1, "openai": {"seed": None, "min_p": 0.1}},
        ),
        (
            {"tools": [TRACK], "openai": {"tools": []}},
            {"tools": [TRACK], "openai": {"tools": None}},
        ),
        (
            {"openai": {"extra_body": {"min_p": 0.1}, "metadata": {"a": "b"}}},
            {"openai": {"metadata": {"a": "b"}, "min_p": 0.1}},
        ),
        (
            {"response_format": FORMAT, "openai": {"response_format": None}},
            {"output": ORDER, "openai": {"response_format": None, "output": None}},
        ),
        ({"tools": ["Read", "Grep"], "model": ["a", "b"], "metadata": {"author": "x"}}, {}),
        ({"tools": "Read, Grep", "mode": "agent", "models": [], "outputs": ["a"], "top_n": 3}, {}),
        (
            {"extra_headers": {"a": "b"}, "timeout": 1, "stream": True, "problem": "x", "step": 1},
            {},
        ),
    ],
)
def test_what_is_translated_and_what_is_left_out(config, read):
    assert settings(config) == read
    assert result_of(served(config)).config == config


def test_a_schema_keeps_the_order_of_its_keys():
    schema = holding(why=TEXT, answer=TEXT)
    assert [
        *settings({"text": {"format": FORMAT | {"schema": schema}}})["output"]["properties"]
    ] == ["why", "answer"]


def schema_with(field):
    return f"output:\n  type: object\n  properties:\n    a: {field}"


@pytest.mark.parametrize(
    ("config", "line", "words"),
    [
        ("tools:\n- name: a\n- description: b", 5, "needs a 'name'"),
        ("tools:\n- name: a\n- name: a", 5, "two tools are named 'a'"),
        ("tools:\n- name: get order", 4, "cannot be named 'get order'"),
        ("tools:\n- name: " + "a" * 65, 4, "up to 64"),
        ("tools:\n- name: a\n  paramters: {}", 5, "did you mean 'parameters'"),
        ("tools:\n- name: a\n  parameters: {id: string}", 5, "must be a JSON Schema"),
        ("tools:\n- name: a\n  parameters: {type: array}", 5, "'type: object'"),
        ("tools:\n- name: a\n  description: [b]", 5, "must be text"),
        ("tools:\n- {type: funtion, name: a}", 4, "no type of tool"),
        ("tools:\n- name: a\n- search", 5, "'search' is no tool"),
        ("tools:\n  name: a", 3, "must be a list"),
        ("tools: [{name: track}]\ntool_choice: {name: trak}", 4, "did you mean 'track'"),
        (
            "tools: [{name: a}]\ntool_choice: {name: a}\nopenai: {tools: [{name: b}]}",
            4,
            "not among",
        ),
        ("tools: [{name: a}]\ntool_choice: a", 4, "must be auto, none"),
        (schema_with("string"), 6, "stands where a schema should"),
        ("tools: [{name: a, description: Refund, if lost}]", 3, "a comma cuts"),
        (schema_with("{pattern: '^[a-z+$'}"), 6, "never closed"),
        (schema_with("{pattern: '^(a|[)]$'}"), 6, "do not match"),
        (schema_with("{type: str}"), 6, "did you mean 'string'"),
        (schema_with("{type: [string, null]}"), 6, "needs its quotes"),
        (schema_with("{type: string, enum: [200, 404]}"), 6, "put it in quotes"),
        (schema_with("{type: string, required: true}"), 6, "a list of names"),
        (schema_with("{$ref: '#/$defs/A'}"), 6, "leads to nothing"),
        (schema_with("{enum: a}"), 6, "must be a list"),
        (schema_with("{}\n  required: [b]"), 7, "'b' is required, but is no property"),
        ("response_format: {type: json_schema, json_schema: {name: a}}", 3, "needs a 'schema'"),
        ("text: {format: {type: json_schema, schema: {type: object}, strict: 1}}", 3, "or false"),
        ("stop: a\nstop_sequences: [b]", 4, "a second time"),
        ("max_tokens: '300'", 3, "whole number"),
        ("openai:\n  temperature: hot", 4, "must be a number"),
        ("top_p: 90", 3, "from 0 to 1"),
        ("stop: [1]", 3, "list of texts"),
        ("output: file://_gone.json", 3, "no such file"),
    ],
)
def test_what_is_malformed_is_an_error_and_is_still_served(config, line, words):
    prompt = served(config)
    [found] = prompt.warnings
    assert (found.file, found.line, found.severity) == ("p.md", line, "error")
    assert words in found.message
    result = result_of(prompt)
    assert (result.text, result.settings["problem"]) == ("Hi", found.message)
    with pytest.raises(ValueError, match="malformed"):
        result.request("openai", model="m")


@pytest.mark.parametrize(
    ("config", "words", "makes_a_request"),
    [
        ("modle: a", "did you mean 'model'", True),
        ("maxTokens: 1", "did you mean 'max_tokens'", True),
        ("temprature: 1", "did you mean 'temperature'", True),
        ("antropic: {}", "did you mean 'anthropic'", True),
        ("openai: {tool: []}", "did you mean 'tools'", True),
        ("output_schema: {type: object}", "did you mean 'output'", True),
        ("anthropic: {schema: {properties: {}}}", "did you mean 'output'", True),
        ("system: Be brief", "belongs in the prompt's text", True),
        ("messages: [{role: user}]", "belongs in the prompt's text", True),
        ("openai: {extra_headers: {a: b}}", "for the app to set", True),
        ("anthropic: {workspace_id: a}", "for the app to set", True),
        ("output: {type: object, requried: []}", "did you mean 'required'", True),
        ("output: markdown", "left out", True),
        ("model: {name: a}", "left out", True),
        ("output: report.json", "no such file", False),
        ("output: {answer: string}", "must be a JSON Schema", False),
        ("tools: [{name: search, url: here}]", "no 'parameters'", False),
        ("tools: {search: {depth: 2}}", "must be a list", False),
        ("tool_choice: required", "no 'tools'", False),
        ("tools: [{type: mcp, headers: {a: b}}]", "the app adds such a server", False),
        ("anthropic: {mcp_servers: [{name: a}]}", "the app adds such a server", False),
        ("mcp_servers: [{name: a}]", "the app adds such a server", False),
        ("output: {properties: {why: {}, '1': {}}}", "JavaScript sends '1' earlier", True),
    ],
)
def test_what_may_be_an_apps_own_is_a_warning(config, words, makes_a_request):
    prompt = served(config)
    [found] = prompt.warnings
    assert (found.line, found.severity, words in found.message) == (3, "warning", True)
    assert ("problem" not in result_of(prompt).settings) == makes_a_request
    assert not any(word in str(result_of(prompt).settings) for word in ("headers", "workspace"))


@pytest.mark.parametrize(
    ("config", "target"),
    [
        ({"model": "claude-haiku-4-5", "seed": 1}, "anthropic"),
        ({"model": "gpt-5.5", "top_k": 1}, "openai"),
        ({"seed": 1, "openai": {"model": "a"}, "anthropic": {"model": "b"}}, "anthropic"),
        ({"model": "gpt-5.5", "stop": "END"}, None),
        ({"model": "gpt-5.5", "tools": [{"type": "web_search"}]}, None),
        ({"model": "llama3", "tools": [SEARCH]}, None),
    ],
)
def test_a_config_that_its_provider_cannot_be_sent_is_a_warning(config, target):
    found = [(each.severity, each.message.partition(":")[0]) for each in served(config).warnings]
    assert found == ([("warning", f'request("{target}") would raise')] if target else [])


def test_a_format_with_no_schema_never_replaces_the_output_unsaid():
    plain = {"response_format": {"type": "json_object"}}
    assert "a second time" in read_config({"output": ORDER, **plain})[0]["problem"]
    assert read_config({"output": ORDER, "openai": plain})[0]["openai"]["output"] is None


def test_a_description_that_a_comma_has_cut_is_an_error():
    field = {"type": "string", "description": "The order", "as digits": None}
    assert "put it in quotes" in read_config({"output": {"properties": {"a": field}}})[0]["problem"]


def test_older_names_are_read_as_todays():
    older = {"functions": [TRACK], "function_call": {"name": "track"}, "output_format": FORMAT}
    read = {"tools": [TRACK], "tool_choice": {"name": "track"}, "output": ORDER}
    assert settings(older) == read
    assert settings({"openai": older}) == {"openai": read}
    assert settings({"output_format": "markdown", "schema": {"type": "sql"}}) == {}


@pytest.mark.parametrize("config", [{"outputs": ORDER}, {"stops": ["END"]}])
def test_a_plural_is_a_near_miss(config):
    [warning] = served(config).warnings
    assert f"did you mean '{next(iter(config))[:-1]}'" in warning.message


@pytest.mark.parametrize(
    ("tools", "severity"), [("_t/t.yam", "error"), (["_t/t"], "error"), (["track"], "warning")]
)
def test_tools_are_not_dropped_unsaid(tools, severity):
    [problem] = served({"model": "gpt-4.1", "tools": tools}).warnings
    assert problem.severity == severity


def test_a_near_miss_in_a_section_is_not_sent():
    prompt = served({"openai": {"temprature": 1, "json_schema": ORDER, "top_a": 1}})
    assert len(prompt.warnings) == 1
    request = result_of(prompt).request("openai", model="llama3")
    assert request["extra_body"] == {"json_schema": ORDER, "top_a": 1}


WORDS = st.sampled_from(
    [
        "tools",
        "output",
        "tool_choice",
        "openai",
        "response_format",
        "text",
        "format",
        "json_schema",
        "schema",
        "outputs",
        "name",
        "type",
        "kind",
        "function",
        "parameters",
        "properties",
        "items",
        "required",
        "enum",
        "const",
        "anyOf",
        "allOf",
        "$ref",
        "#",
        "object",
        "array",
        "string",
        "null",
        "stop",
        "max_tokens",
        "model",
        "claude",
        "gpt-5",
        "strict",
        "thinking",
        "extra_body",
        "a.json",
        "patternProperties",
        "nullable",
    ]
)
DATA = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-1, 2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
)
CONFIGS = st.dictionaries(WORDS, DATA) | st.builds(
    lambda tool, schema: {"tools": [{"name": "a"} | tool], "output": {"type": "object"} | schema},
    st.dictionaries(WORDS, DATA, max_size=2),
    st.dictionaries(WORDS, DATA, max_size=2),
)


@given(CONFIGS, CONFIGS)
def test_no_config_raises_or_is_changed(config, other):
    before = repr(config)
    read = read_config(config)[0]
    changes_of_settings(read, read_config(other)[0])
    assert changes_of_settings(read, read) == ([], [])
    assert repr(config) == before


PROMPTY = """---
model:
  id: gpt-5.5
  connection: {kind: key, endpoint: here}
  options:
    maxOutputTokens: 50
    topP: 0.5
    additionalProperties: {reasoning_effort: low, extra_headers: {a: b}}
tools:
  - name: track
    kind: function
    description: Find an order
    parameters: [{name: id, kind: string, required: true}]
outputs:
  - {name: prices, kind: array, items: {kind: float}}
---
Hi
"""


def test_other_tools_files(tmp_path):
    files = {
        "a.prompty": PROMPTY,
        "b.prompty": PROMPTY.replace("0.5", "high").replace("name: track", "name: a b"),
        "old.prompty": "---\noutputs:\n  score: {type: string}\n---\nHi",
        "skills/s/SKILL.md": "---\nname: s\nmetadata: {version: 1}\ntools: Read\n---\nHi",
    }
    loaded = Loaded(tmp_path, files)
    prices = {"type": "array", "items": {"type": "number"}}
    assert loaded.render("a").settings == {
        "model": "gpt-5.5",
        "max_tokens": 50,
        "top_p": 0.5,
        "reasoning_effort": "low",
        "tools": [TRACK],
        "output": {
            "type": "object",
            "properties": {"prices": prices},
            "additionalProperties": False,
        },
    }
    assert loaded.render("old").settings == loaded.render("skills/s").settings == {}
    assert [each.split(": ")[:2] for each in loaded.problems] == [
        ["b.prompty:7", "error"],
        ["b.prompty:10", "error"],
    ]


async def test_settings_travel_only_where_they_differ_and_no_caller_changes_them(
    start, tmp_path, stack
):
    same, other = {"stop": ["x"]}, {"stop": "x", "team": "a"}
    files = {"same.md": source(same), "other.md": source(other), "own.md": source({"team": "a"})}
    registry = wsserver.Registry(write(tmp_path / "work", files))
    registry.prompt(name="function", config=other)(lambda: "Hi")
    server = await start(registry)
    wire = await stack.enter_async_context(wires.http(server))
    client = await stack.enter_async_context(wsserver.connect(server.url))
    for name, sent in {"same": None, "other": same, "function": same, "own": {}}.items():
        reply = await wire.ask(get(name))
        assert reply["result"]["_meta"]["wsserver/prompt"].get("settings") == sent
        for ask in (registry.get, client.get) * 2:
            result = await ask(name)
            assert result.settings == (same if sent is None else sent)
            result.settings.setdefault("stop", []).append("changed")
