"""Each row gets the verdict that promptfoo gave it, unless a mark on it says otherwise."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from tests.promptfoo.stand_in import standing_in
from tests.promptfoo.table import MODELS, RECORDED, rows, worst_of
from wsserver import Limits
from wsserver.evaluation.models import Models
from wsserver.evaluation.runner import Runner
from wsserver.prompt.compiler import compile_despite_doubts
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.reading import Reading

ROWS = rows()
VERDICTS = json.loads(RECORDED.read_text())["rows"]
WORDS = {"passed": "pass", "failed": "fail", "error": "error"}


def source_of(row):
    fields = {"config": row.config | {"model": row.model}, "tests": row.tests}
    fields |= {"defaultTest": row.default_test} if row.default_test else {}
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    return f"---\ndescription: A row\n{lines}---\n{row.prompt}"


@pytest.fixture(scope="module")
def outcomes_of():
    """The rows share one runner, since starting one takes longer than a row does."""

    async def ignore(outcome):
        pass

    async def run(row):
        stand_in.script = row.script
        # As a folder does: it serves a prompt whose config a write would refuse.
        files = {path: File(path, text.encode()) for path, text in row.files.items()}
        source = File("p.md", source_of(row).encode())
        prompt = compile_despite_doubts("p", source, reader_of(files), Limits(), Reading())
        return (await runner.run(runner.trial_of(prompt, prompt.suite), 1, ignore))["outcomes"]

    stack = AsyncExitStack()
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as loop:
        stand_in = loop.run(stack.enter_async_context(standing_in()))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in stand_in.environment.items():
                patch.setenv(name, value)
            runner = Runner(Models([f"openai:{name}" for name in MODELS], Limits()), Limits())
            stack.push_async_callback(runner.close)
            yield lambda row: loop.run(run(row))
            loop.run(stack.aclose())


def test_each_row_is_recorded_as_it_is_now():
    recorded = {name: digest for name, (_, digest) in VERDICTS.items()}
    assert {row.name: row.digest for row in ROWS} == recorded, "Run `make record-promptfoo`"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_the_verdict_is_promptfoos(row, outcomes_of):
    theirs, digest = VERDICTS.get(row.name, (None, None))
    assert digest == row.digest, "The row has changed; run `make record-promptfoo`"
    outcomes = outcomes_of(row)
    assert outcomes
    ours = worst_of(WORDS[each["status"]] for each in outcomes)
    allowed = ["error"] if row.refused else ["fail", "error"] if theirs == "error" else [theirs]
    if row.differs:
        allowed = [{"pass": "fail", "fail": "pass"}[theirs]]
    seen = [(each.get("answer"), each["reasons"]) for each in outcomes]
    assert ours in allowed, f"promptfoo: {theirs}; refused: {row.refused}; wsserver: {ours} {seen}"
