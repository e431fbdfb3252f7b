"""Apps that send `request` through the providers' own SDKs."""

import json
import re
import shutil
import sys
from pathlib import Path

import anthropic
import openai
import pytest

import wsserver
from tests.providers.test_npm_package import MODULES, TSC, succeed
from tests.providers.test_tool_loop import open_sdk
from tests.requests.refusals import CHECKS
from tests.support import ROOT, check_with_mypy, node, process, write

HERE = Path(__file__).parent
STARTER = (ROOT / "prompts/order-support.md").read_text()


def with_config(lines):
    """In place of its models, and with a case that asks one."""
    config = "".join(f"  {each}\n" for each in lines)
    text = re.sub(r"  model: .*\n  anthropic: .*\n", lambda _: config, STARTER)
    return text.replace("tests:\n", "tests:\n  - vars: {question: 'Where is order 7?'}\n")


async def python_app(tmp_path):
    return [sys.executable, HERE / "loops.py"]


async def typescript_app(tmp_path):
    command = node()
    modules = write(tmp_path, {"package.json": '{"type": "module"}'}) / "node_modules"
    modules.mkdir()
    (modules / "wsserver").symlink_to(ROOT / "web")
    for name in ("openai", "@anthropic-ai", "@types"):
        (modules / name).symlink_to(MODULES / name)
    shutil.copy(HERE / "loops.ts", tmp_path)
    options = "--strict --exactOptionalPropertyTypes --skipLibCheck --module nodenext --types node"
    await succeed(TSC, *options.split(), "--target", "es2022", "loops.ts", cwd=tmp_path)
    return [*command, tmp_path / "loops.js"]


@pytest.mark.slow
@pytest.mark.timeout(120)
@pytest.mark.parametrize("app", [python_app, typescript_app])
@pytest.mark.slow
async def test_a_tool_loop_runs_on_each_api_and_follows_a_promotion(app, request, models, tmp_path):
    client = await request.getfixturevalue("node")(str(tmp_path / "prompts.db"))

    async def promote(gpt, claude, description):
        text = with_config([f"openai: {{model: {gpt}}}", f"anthropic: {{model: {claude}}}"])
        await client.publish("order-support", text.replace("Find where", description), label="next")
        receipt = await client.promote("order-support@next", "production")
        assert (await client.wait(receipt))["complete"]

    async def check_loops(child, gpt, claude, description):
        models.bodies.clear()
        child.stdin.write(b"\n")
        printed = await child.stdout.readline()
        assert printed, (await child.stderr.read()).decode()
        answer = {"answer": "track_order(Paris) track_order(Oslo)", "needs_person": False}
        assert [*map(json.loads, json.loads(printed))] == [answer] * 3
        assert [body["model"] for body in models.bodies] == [gpt] * 4 + [claude] * 2
        assert all(len(body["tools"]) == 2 for body in models.bodies)
        assert all(description in str(body["tools"]) for body in models.bodies)

    first, second = ("gpt-5", "claude-a", "Look up where"), ("gpt-5.5", "claude-b", "Say where")
    await promote(*first)
    environment = {"WSSERVER_URL": client.server.url, **models.environment}
    async with process(*await app(tmp_path), **environment) as child:
        await check_loops(child, *first)
        await promote(*second)
        await check_loops(child, *second)


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_strict_mypy_takes_the_python_app():
    await check_with_mypy("--follow-imports=silent", HERE / "loops.py")


@pytest.mark.parametrize("model", ["openai:gpt-5", "openai:llama3", "anthropic:claude"])
async def test_the_server_sends_the_body_that_an_app_does(
    model, provider, models, folder, start, stack
):
    own = "extra_headers: {X-Own: a}, workspace_id: w, timeout: 0"
    lines = ["temperature: 0.5", "stop: END", "tool_choice: auto", "for_the_app: 1"]
    lines += [f"openai: {{seed: 1, {own}}}", f"anthropic: {{top_k: 3, {own}}}"]
    write(folder, {"order-support.md": with_config(lines)})
    client = await stack.enter_async_context(wsserver.connect((await start(models=[model])).url))
    arguments = {"question": "Where is order 7?"}
    await client.run("order-support", arguments)
    await client.test(only=["order-support"])

    result = await client.get("order-support", arguments)
    if model.startswith("openai"):
        async with open_sdk(openai, openai.AsyncOpenAI, f"{models.url}/v1") as gpt:
            await gpt.chat.completions.create(**result.request("openai", model=model))
    else:
        async with open_sdk(anthropic, anthropic.AsyncAnthropic, models.url) as claude:
            await claude.messages.create(**result.request("anthropic", model=model))

    for body in provider.bodies:
        del body["stream"]
        body.pop("stream_options", None)
    assert provider.bodies == models.bodies * 2
    assert provider.refused == []
    for headers in provider.headers + models.headers:
        assert not {"x-own", "anthropic-workspace-id"} & {*map(str.lower, headers)}


@pytest.mark.parametrize("target", CHECKS)
async def test_each_starter_prompt_makes_a_request_that_the_api_takes(target, server):
    async with wsserver.connect(server.url) as client:
        for prompt in await client.list():
            required = [each for each in prompt.arguments if each.required]
            arguments = {each.name: ["x"] if each.type == "list" else "x" for each in required}
            request = (await client.get(prompt.name, arguments)).request(target, model="gpt-5")
            CHECKS[target](request)
