import pytest

from tests.settings.configs import ORDER, TEXT, TRACK, as_yaml, holding, served, source
from tests.support import write
from tests.support import wsserver as command
from wsserver import BreakingChange
from wsserver.prompt.settings.contract import call_changes

NUMBER, INTEGER, NULL = {"type": "number"}, {"type": "integer"}, {"type": "null"}


def changes(old, new, files=None):
    before, after = served(old, files), served(new, files)
    assert before.warnings == after.warnings == ()
    return call_changes(before, after)


def taking(schema):
    return {"tools": [TRACK | {"parameters": schema}]}


def listing(item):
    return {"type": "array", "items": item}


def by_reference(name, schema):
    return holding(a={"$ref": f"#/$defs/{name}"}) | {"$defs": {name: schema}}


def tree(leaf):
    return holding(leaf=leaf, children=listing({"$ref": "#"}))


CAT, DOG = holding(kind={"const": "cat"}, lives=INTEGER), holding(kind={"const": "dog"}, name=TEXT)
THE_SAME = [
    (holding(a=TEXT), holding(a=TEXT | {"description": "A", "title": "B"}) | {"title": "C"}),
    (holding("a", "b", a=TEXT, b=NUMBER), holding("b", "a", b=NUMBER, a=TEXT)),
    (holding(a=ORDER), by_reference("Order", ORDER)),
    (by_reference("A", ORDER), by_reference("B", {"allOf": [ORDER]})),
    (
        holding(a={"enum": ["x", "y"]}),
        holding(a={"anyOf": [{"const": "y"}, TEXT | {"const": "x"}]}),
    ),
    (holding(a={"type": ["string", "null"]}), holding(a={"anyOf": [NULL, TEXT]})),
    (holding(a={"anyOf": [CAT, DOG]}), holding(a={"oneOf": [DOG, CAT]})),
    (tree(TEXT), tree(TEXT | {"description": "A"})),
    (ORDER, ORDER | {"additionalProperties": False}),
]
OPENED = [
    (ORDER, ORDER | {"additionalProperties": True}),
    (holding(a=ORDER | {"additionalProperties": False}), holding(a=ORDER)),
]
ONLY_NARROWER = [
    (holding(a=TEXT), holding(a=TEXT, b=TEXT), "'b'", "is new"),
    (holding(a=TEXT), holding("a", a=TEXT), "'a'", "is now required"),
    (holding(a=NUMBER), holding(a=INTEGER), "'a'", "from number to integer"),
    (holding(a={}), holding(a=TEXT), "'a'", "from anything to string"),
    (holding(a={"enum": ["x", "y"]}), holding(a={"enum": ["x"]}), "'a'", 'no longer be "y"'),
    (holding(a=NUMBER), holding(a=NUMBER | {"maximum": 3}), "'a'", "another 'maximum'"),
    (holding(a={"anyOf": [CAT, DOG]}), holding(a=CAT), "'a.kind'", '"cat"'),
]
WIDER = [
    (holding(a=TEXT, description=TEXT), holding(a=TEXT), "'description'", "is removed"),
    (holding(title=TEXT), holding(title=NUMBER), "'title'", "from string to number"),
    (holding(a={"const": 1}), holding(a={"const": True}), "'a'", "from integer to boolean"),
    (holding(a=INTEGER), holding(a=NUMBER), "'a'", "from integer to number"),
    (holding(a=TEXT), holding(a=TEXT | {"nullable": True}), "'a'", "to null or string"),
    (holding("a", a=TEXT), holding(a=TEXT), "'a'", "no longer required"),
    (holding(a={"enum": ["x"]}), holding(a={"enum": ["x", "y"]}), "'a'", 'also be "y"'),
    (holding(a={"enum": ["x"]}), holding(a=TEXT), "'a'", "no longer one of"),
    (holding(a=listing(ORDER)), holding(a=listing(holding())), "'a[].id'", "is removed"),
    (holding(a=listing(TEXT)), holding(a={"type": "array"}), "'a[]'", "to anything"),
    (by_reference("A", ORDER), by_reference("A", holding("id", id=NUMBER)), "'a.id'", "to number"),
    (tree(TEXT), tree(NUMBER), "'leaf'", "to number"),
    (holding(a=CAT), holding(a={"anyOf": [CAT, DOG]}), "'a.kind'", 'also be "dog"'),
    (holding(a=TEXT | {"format": "date"}), holding(a=TEXT), "'a'", "another 'format'"),
]


@pytest.mark.parametrize(("old", "new"), THE_SAME)
def test_another_way_to_write_a_schema_breaks_nothing(old, new):
    for one, other in ((old, new), (new, old)):
        assert changes(taking(one) | {"output": one}, taking(other) | {"output": other}) == ([], [])


@pytest.mark.parametrize(("old", "new", "path", "words"), ONLY_NARROWER + WIDER)
def test_any_change_of_parameters_breaks_and_only_a_wider_output(old, new, path, words):
    reason = changes(taking(old), taking(new)).breaks[0]
    assert reason.startswith(f"the parameter {path} of the tool 'track' ")
    assert words in reason
    breaks = changes({"output": old}, {"output": new}).breaks
    if (old, new, path, words) in WIDER:
        assert breaks[0].startswith(f"the output field {path} ")
        assert words in breaks[0]
    else:
        assert breaks == []


@pytest.mark.parametrize(("old", "new"), OPENED)
def test_letting_unlisted_arguments_through_to_a_function_breaks(old, new):
    [reason] = changes(taking(old), taking(new)).breaks
    assert reason.endswith("now takes keys that it does not list")


ONE, TWO = {"tools": [TRACK]}, {"tools": [TRACK, {"name": "refund"}]}
JSON = {"type": "json_object"}
GPT, CLAUDE = {"model": "gpt-5.5"}, {"model": "claude-haiku-4-5"}


def searching(*stores, **more):
    return {"tools": [{"type": "file_search", "vector_store_ids": [s], **more} for s in stores]}


@pytest.mark.parametrize(
    ("old", "new", "breaks", "notes"),
    [
        (ONE, TWO, ["the tool 'refund' is new"], []),
        (TWO, ONE, [], ["the tool 'refund' is removed"]),
        (ONE, {"tools": [TRACK | {"name": "find"}]}, ["the tool 'track' becomes 'find'"], []),
        (ONE, ONE | {"anthropic": TWO}, ["for anthropic, the tool 'refund' is new"], []),
        (ONE, {"tools": [TRACK | {"description": "Other"}]}, [], []),
        (TWO, {"tools": TWO["tools"][::-1]}, [], []),
        (ONE, {"tools": "_track.yaml"}, [], []),
        (ONE, {"tools": [{"type": "function", "function": TRACK | {"strict": True}}]}, [], []),
        (searching("a", "b"), searching("c", "b"), ["the tool 'file_search' has another 'vec"], []),
        (searching("a"), searching("a", description="Other"), [], []),
        ({"response_format": JSON}, {"seed": 1}, ["the format json_object is removed"], []),
        ({"seed": 1}, {"response_format": JSON}, ["the format is now json_object"], []),
        ({"response_format": JSON}, {"text": {"format": JSON}}, [], []),
        ({"seed": 1}, {"output": ORDER}, ["there is now an output schema"], []),
        (
            {"output": ORDER},
            {"output": ORDER, "openai": {"output": None}},
            ["for openai, the output schema is removed"],
            [],
        ),
        (GPT | {"output": ORDER}, GPT | {"openai": {"output": ORDER}}, [], []),
        ({"anthropic": CLAUDE | ONE}, {"anthropic": CLAUDE} | ONE, [], []),
        (GPT | ONE, GPT | {"openai": TWO}, ["the tool 'refund' is new"], []),
        (
            GPT | {"output": ORDER, "anthropic": {"max_tokens": 9}},
            GPT | {"openai": {"output": ORDER}},
            ["for anthropic, the output schema is removed"],
            [],
        ),
        ({"model": "a"}, {"model": "b"}, [], ["the model changes from a to b"]),
        (
            {"model": "a"},
            {"model": "a", "openai": {"model": "b"}},
            [],
            ["for openai, the model changes from a to b"],
        ),
    ],
)
def test_tools_outputs_and_models(old, new, breaks, notes):
    found = changes(old, new, {"_track.yaml": as_yaml(TRACK)})
    assert all(each.startswith(start) for each, start in zip(found.breaks, breaks, strict=True))
    assert found.notes == notes


def test_two_models_with_none_first_break_a_framework():
    [why] = changes(GPT, {"openai": GPT, "anthropic": CLAUDE}, {}).breaks
    assert why.startswith('request("pydantic-ai") would raise')
    assert changes(GPT, GPT | {"anthropic": CLAUDE}, {}).breaks == []


BOTH_OF_OPENAI = 'request("openai") and request("openai-responses")'


@pytest.mark.parametrize(
    ("old", "new", "raising"),
    [
        (CLAUDE, CLAUDE | {"seed": 1}, 'request("anthropic")'),
        (
            CLAUDE | {"output": holding(a=TEXT)},
            CLAUDE | {"output": holding(a=TEXT, b={"type": "object"})},
            'request("anthropic")',
        ),
        (GPT, GPT | {"stop": "END"}, 'request("openai-responses")'),
        (GPT, {"max_tokens": 9}, BOTH_OF_OPENAI),
        ({"model": "openai:gpt-5.5"}, {"model": "anthropic:claude-haiku-4-5"}, BOTH_OF_OPENAI),
        (CLAUDE, CLAUDE | {"stop": "END", "top_k": 3}, None),
        (GPT, GPT | {"reasoning_effort": "low"}, None),
        (GPT | {"stop": "END"}, {"model": "o3", "stop": "END", "seed": 1}, None),
        (CLAUDE, {"model": "anthropic:claude-opus-4-5"}, None),
        ({"model": "llama3"}, {"model": "llama3", "seed": 1}, None),
        ({"openai": {"model": "llama3"}}, {"openai": {"model": "llama3"}, "seed": 1}, None),
    ],
)
def test_a_request_that_an_app_may_make_must_not_start_to_raise(old, new, raising):
    found = call_changes(served(old), served(new))
    assert [why.partition(" would raise: ")[0] for why in found.breaks] == [raising] * bool(raising)
    assert raising or not any("provider" in note for note in found.notes)


def test_a_change_of_provider_is_named():
    breaks, notes = changes(GPT, CLAUDE)
    assert breaks == []
    assert notes[1].startswith("the provider changes from openai to anthropic")


def test_a_config_that_no_longer_makes_a_request_breaks():
    [reason] = call_changes(served(ONE), served({"tools": "gone.yaml"})).breaks
    assert reason.startswith("request() would raise: cannot read 'gone.yaml'")


@pytest.mark.parametrize("branches", [1, 2])
def test_a_schema_without_end_is_called_breaking(branches):
    def endless(kind):
        return {"output": {"type": kind, "anyOf": [{"$ref": "#"}] * branches}}

    assert "too intricate" in changes(endless("string"), endless("number")).breaks[0]


async def test_a_plan_and_a_diff_say_it_and_a_rollback_is_not_held(node, store, tmp_path):
    client = await node(store)
    files = {"p.md": source({"model": "a", "tools": "_t.yaml"}), "_t.yaml": as_yaml([TRACK])}
    await client.push(folder := write(tmp_path / "work", files))
    write(folder, {"_t.yaml": as_yaml([TRACK | {"name": "find"}])})
    with pytest.raises(BreakingChange, match="'track' becomes 'find'"):
        await client.push(folder)
    write(folder, {"p.md": source({"model": "b", "tools": "_t.yaml"})})
    done = await command(
        "push", folder, "--dry-run", "--allow-breaking", "--url", client.server.url
    )
    assert "may break callers: the tool 'track' becomes 'find'" in done.stderr
    assert "p@production: the model changes from a to b" in done.stderr
    await client.push(folder, accept=["breaking"])
    diff = await client.diff("p@1", "p@2")
    assert (len(diff["breaks"]), diff["notes"]) == (1, ["the model changes from a to b"])
    done = await command("diff", "p@1", "p@2", "--url", client.server.url)
    assert "In p@2, the model changes from a to b" in done.stdout
    receipt = await client.rollback("p")
    assert "'find' becomes 'track'" in receipt["changes"][0]["breaks"][0]
    assert receipt["warnings"] == ["p@production: the model changes from b to a"]


def test_a_new_section_can_break_an_app_that_passes_its_own_model():
    new = GPT | ONE | {"anthropic": TWO}
    assert changes(GPT | ONE, new).breaks[0].startswith("for anthropic, the tool 'refund' is new")


def test_a_model_of_no_known_provider_is_pointed_out():
    assert 'request("pydantic-ai") raises' in changes(GPT, {"model": "llama3"}).notes[-1]
