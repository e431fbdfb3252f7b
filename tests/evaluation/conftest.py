import pytest

from tests.evaluation.cases import MODELS
from tests.prompt.compiling import compiled
from wsserver import Limits
from wsserver.evaluation.models import Models
from wsserver.evaluation.runner import Runner


@pytest.fixture
async def judge(provider):
    """Runs a prompt's cases, and gives the outcomes."""
    runner = Runner(Models(MODELS, Limits()), Limits())

    async def ignore(outcome):
        pass

    async def judge(source, files=None, repeat=1, model=None):
        prompt = compiled(source, files)
        trial = runner.trial_of(prompt, prompt.suite, model)
        return (await runner.run(trial, repeat, ignore))["outcomes"]

    yield judge
    await runner.close()
