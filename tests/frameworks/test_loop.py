"""A prompt's model, settings, tools and output, through both frameworks, on each API."""

import json

import pytest

from tests import support
from tests.evaluation.streaming import Call
from tests.frameworks.conftest import APPS, Failed, Refused

APIS = ("openai", "openai-responses", "anthropic")
MODELS = {"openai": {"model": "gpt-4.1"}, "anthropic": {"model": "claude-haiku-4-5"}}
ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
TOOLS = [
    {"name": "track", "description": "Find a parcel", "parameters": ORDER},
    {"name": "refund", "parameters": ORDER | {"additionalProperties": False}},
]
OUTPUT = {
    "type": "object",
    "properties": {"reply": {"type": "string"}, "done": {"type": "boolean"}},
    "required": ["reply", "done"],
}
AGENT = {**MODELS, "max_tokens": 300, "tools": TOOLS, "output": OUTPUT}
ANSWER = {"reply": "It is in Oslo, and refunded.", "done": True}
CALLS = [Call("track", {"order": 7}), Call("refund", {"order": 7})]


def tools_in(body):
    return {t["name"]: t for t in (each.get("function", each) for each in body["tools"])}


def format_in(body):
    holder = body.get("text") or body.get("output_config")
    return holder["format"] if holder else body["response_format"]["json_schema"]


# Listing the apps here drops their mark, so `make test` runs one loop in each framework.
@pytest.mark.parametrize("app", APPS, indirect=True)
@pytest.mark.parametrize("stream", [False, pytest.param(True, marks=pytest.mark.slow)])
async def test_a_tool_loop_runs_to_its_output(app, model, publish, stream):
    await publish(AGENT, "<!-- role: system -->\nYou help.\n<!-- role: user -->\nWhere is 7?")
    for api in APIS:
        model.replies = [CALLS, [json.dumps(ANSWER)]]
        model.bodies.clear()
        ran = await app(api, stream=stream)
        assert ran.output == ANSWER
        assert sorted(ran.calls) == [["refund", {"order": 7}], ["track", {"order": 7}]]
        assert len(ran.partials) > 2 or not stream
        first, second = model.bodies
        assert "In Oslo." in json.dumps(second)
        for body in first, second:
            assert body["model"] == MODELS[api.partition("-")[0]]["model"]
            assert [body[key] for key in body if key.startswith("max_")] == [300]
            assert [json.dumps(body).count(text) for text in ("You help.", "Where is 7?")] == [1, 1]
            tools = tools_in(body)
            assert [*tools] == ["track", "refund"]
            assert tools["track"]["description"] == "Find a parcel"
            schema = tools["track"].get("parameters") or tools["track"]["input_schema"]
            assert schema.items() >= ORDER.items()
            strict = [bool(tool.get("strict")) for tool in tools.values()]
            assert strict == [False, api != "anthropic"]
            assert [*format_in(body)["schema"]["properties"]] == ["reply", "done"]
            assert not format_in(body).get("strict")


async def test_promoting_changes_the_next_request(app, model, publish, client):
    await publish({**MODELS, "tools": TOOLS})
    newer = {"openai": {"model": "gpt-4o"}, "anthropic": {"model": "claude-opus-4-5"}}
    reworded = [TOOLS[0] | {"description": "Locate it"}, TOOLS[1]]
    await publish({**newer, "tools": reworded}, label="staging")
    for api in APIS:
        await app(api)
    promote = ["promote", "agent@staging", "production"]
    done = await support.wsserver(*promote, WSSERVER_URL=client.server.url)
    assert done.returncode == 0, done.stderr
    for api in APIS:
        await app(api)
    assert [(body["model"], tools_in(body)["track"]["description"]) for body in model.bodies] == [
        *[(name, "Find a parcel") for name in ("gpt-4.1", "gpt-4.1", "claude-haiku-4-5")],
        *[(name, "Locate it") for name in ("gpt-4o", "gpt-4o", "claude-opus-4-5")],
    ]


async def test_arguments_that_do_not_fit_go_back_to_the_model(app, model, publish):
    await publish({**MODELS, "tools": TOOLS})
    wrong = [Call("track", {"order": "seven"}), Call("refund", {"order": 7, "all": True})]
    for api in APIS:
        model.replies = [wrong, CALLS[:1], ["Found."]]
        ran = await app(api)
        assert (ran.output, ran.calls) == ("Found.", [["track", {"order": 7}]])


async def test_an_output_that_does_not_fit_never_reaches_the_app(app, model, publish):
    await publish({**MODELS, "output": OUTPUT})
    for wrong in ('{"reply": 1, "done": true}', "Sorry."):
        model.replies = [[wrong]]
        with pytest.raises(Failed, match="output"):
            await app("openai")


@pytest.mark.parametrize("choice", ["required", {"name": "track"}])
async def test_a_tool_is_forced_only_in_the_first_step(app, model, publish, choice):
    await publish({**MODELS, "tools": TOOLS, "tool_choice": choice})
    for api in APIS:
        model.replies = [CALLS[:1], ["Found."]]
        assert (await app(api)).output == "Found."
        first, second = (json.dumps(body.get("tool_choice", "auto")) for body in model.bodies[-2:])
        forced = "track" if choice != "required" else "any" if api == "anthropic" else choice
        assert (forced in first, "auto" in second) == (True, True)


async def test_a_missing_function_is_named(app, publish):
    await publish(AGENT)
    with pytest.raises(Refused, match="a function for 'refund'"):
        await app("openai", functions=["track", "unlisted"])


async def test_the_apps_model_replaces_the_prompts(app, model, publish):
    await publish({"model": "openai:gpt-4.1", "anthropic": {"max_tokens": 3}})
    with pytest.raises(Refused, match=r"'openai:gpt-4\.1' is not for anthropic"):
        await app("anthropic")
    await app("anthropic", model="claude-haiku-4-5")
    assert [(body["model"], body["max_tokens"]) for body in model.bodies] == [
        ("claude-haiku-4-5", 3)
    ]


THINKING = {"type": "enabled", "budget_tokens": 1024}
SERIAL = {"type": "auto", "disable_parallel_tool_use": True}
MARK = {"type": "ephemeral", "ttl": "1h"}
# The API, the config, and what the body then holds.
SETTINGS = [
    (
        "openai",
        {"stop": "END", "seed": 3, "top_p": 0.5},
        {"stop": ["END"], "seed": 3, "top_p": 0.5},
    ),
    (
        "openai",
        {"openai": {"model": "gpt-4.1", "metadata": {"team_name": "a"}}},
        {"metadata": {"team_name": "a"}},
    ),
    ("openai", {"tools": TOOLS, "tool_choice": "none"}, {"tool_choice": "none"}),
    ("openai", {"tools": TOOLS, "parallel_tool_calls": False}, {"parallel_tool_calls": False}),
    (
        "openai-responses",
        {"openai": {"model": "gpt-5.5", "reasoning": {"effort": "low", "summary": "auto"}}},
        {"reasoning": {"effort": "low", "summary": "auto"}},
    ),
    ("openai-responses", {"temperature": 0}, {"temperature": 0}),
    ("openai-responses", {"store": False, "user": "u"}, {"store": False, "user": "u"}),
    ("anthropic", {"stop": "END"}, {"stop_sequences": ["END"], "max_tokens": 4096}),
    (
        "anthropic",
        {"thinking": THINKING, "max_tokens": 2000},
        {"thinking": THINKING, "max_tokens": 2000},
    ),
    (
        "anthropic",
        {"anthropic": {"model": "claude-haiku-4-5", "metadata": {"user_id": "u"}}},
        {"metadata": {"user_id": "u"}},
    ),
    ("anthropic", {"tools": TOOLS, "parallel_tool_calls": False}, {"tool_choice": SERIAL}),
]


async def test_settings_arrive_as_the_api_names_them(app, model, publish):
    for api, config, expected in SETTINGS:
        await publish(MODELS | config)
        await app(api)
        assert {key: model.bodies[-1].get(key) for key in expected} == expected


async def test_a_setting_beside_the_format_keeps_both(app, model, publish):
    openai = {"model": "gpt-5.5", "verbosity": "low"}
    anthropic = {"model": "claude-opus-4-5", "output_config": {"effort": "low"}}
    await publish({"output": OUTPUT, "openai": openai, "anthropic": anthropic})
    model.replies = [[json.dumps(ANSWER)]]
    await app("openai-responses")
    await app("anthropic")
    first, second = model.bodies
    assert (first["text"]["verbosity"], second["output_config"]["effort"]) == ("low", "low")
    assert all(format_in(body)["schema"]["required"] == ["reply", "done"] for body in model.bodies)


async def test_openais_own_format_keeps_its_options(app, model, publish):
    options = {"name": "order", "description": "An order", "strict": False}
    schema = OUTPUT | {"required": [*OUTPUT["properties"]], "additionalProperties": False}
    await publish(MODELS | {"response_format": {"json_schema": {"schema": schema, **options}}})
    for api in ("openai", "openai-responses"):
        model.replies = [[json.dumps(ANSWER)]]
        await app(api)
        assert options.items() <= format_in(model.bodies[-1]).items()


async def test_a_tools_cache_mark_arrives(app, model, publish):
    await publish({**MODELS, "tools": [TOOLS[0] | {"cache_control": MARK}]})
    await app("anthropic")
    assert model.bodies[0]["tools"][0]["cache_control"] == MARK


async def test_what_cannot_be_taken_is_named(app, publish):
    for api, config, name in [
        ("openai-responses", {"stop": "END"}, "'stop'"),
        ("anthropic", {"seed": 1}, "'seed'"),
        ("openai-responses", {"tools": [{"type": "web_search"}]}, "'web_search'"),
        ("anthropic", {"tools": [TOOLS[0] | {"defer_loading": True}]}, "'defer_loading'"),
    ]:
        await publish(MODELS | config)
        with pytest.raises(Refused, match=name):
            await app(api)


async def test_a_prompt_cannot_set_what_is_the_apps(app, model, publish):
    headers = {"x-from-prompt": "1"}
    keys = {"extra_headers": headers, "headers": headers, "timeout": 1e-6, "api_key": "from-prompt"}
    keys["betas"] = ["from-prompt"]
    await publish({**keys, **{provider: own | keys for provider, own in MODELS.items()}})
    for api in APIS:
        await app(api)
    assert len(model.bodies) == len(APIS)
    assert "from-prompt" not in repr([model.bodies, [dict(each) for each in model.headers]])
