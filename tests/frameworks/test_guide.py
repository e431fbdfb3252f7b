"""The guide's programs, type-checked and then run on both providers."""

import json
import shutil
import sys

import pytest

from tests.frameworks.test_loop import ANSWER, CALLS
from tests.providers.test_npm_package import MODULES, TSC, succeed
from tests.support import ROOT, check_with_mypy, node, write
from tests.test_docs import BLOCK, TEXT

FILES = {title: body for _, _, title, body in BLOCK.findall(TEXT["frameworks.md"])}
pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, FILES) / "prompts"


async def check_run(model, name, *command, **options):
    model.replies = [CALLS, [json.dumps(ANSWER)]]
    model.bodies.clear()
    assert ANSWER["reply"] in await succeed(*command, **model.environment | options)
    assert [body["model"] for body in model.bodies] == [name, name]
    sent = json.dumps(model.bodies[1])
    assert all(text in sent for text in ("Order 7 is in Oslo.", "Order 7 is refunded."))


async def test_pydantic_ai(server, model, tmp_path):
    other = FILES["orders.py"].replace("refund])", "refund], model=AnthropicModel)")
    imported = "from pydantic_ai.models.anthropic import AnthropicModel\n"
    write(tmp_path, {"claude.py": imported + other})
    programs = {"gpt-5.5": tmp_path / "orders.py", "claude-haiku-4-5": tmp_path / "claude.py"}
    await check_with_mypy(*programs.values())
    for name, path in programs.items():
        await check_run(model, name, sys.executable, path, WSSERVER_URL=server.url)


async def test_the_ai_sdk(server, model, tmp_path):
    command = node(22)
    streamed = FILES["orders.ts"].replace("await generateText", "streamText")
    streamed = streamed.replace("generateText", "streamText").replace("run.o", "await run.o")
    other = streamed.replace("openai", "anthropic")
    write(tmp_path, {"claude.ts": other, "package.json": '{"type": "module"}'})
    shutil.copytree(ROOT / "web", tmp_path / "node_modules/wsserver")
    for name in ("ai", "@ai-sdk", "@types"):
        (tmp_path / "node_modules" / name).symlink_to(MODULES / name)
    strict = [TSC, "--strict", "--exactOptionalPropertyTypes", "--skipLibCheck", "--types", "node"]
    strict += ["--module", "nodenext", "--target", "es2022"]
    await succeed(*strict, "orders.ts", "claude.ts", cwd=tmp_path)
    # This provider's address includes the API's version.
    urls = {"ANTHROPIC_BASE_URL": model.environment["OPENAI_BASE_URL"], "WSSERVER_URL": server.url}
    await check_run(model, "gpt-5.5", *command, tmp_path / "orders.js", **urls)
    await check_run(model, "claude-haiku-4-5", *command, tmp_path / "claude.js", **urls)
