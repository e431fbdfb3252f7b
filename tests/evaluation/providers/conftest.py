import pytest

from wsserver.evaluation.models import Models
from wsserver.limits import Limits
from wsserver.prompt.messages import Message
from wsserver.prompt.model import Result
from wsserver.prompt.settings.reader import read_config


@pytest.fixture
def ask(provider, stack):
    """Gives a model's reply, with no server between.

    What a model's server has refused is remembered from one question to the next.
    """
    known = {}

    async def ask(model="openai:a", config=None, earlier=(), write=None, **limits):
        if (key := (model, *limits.items())) not in known:
            known[key] = Models([model], Limits(**limits))
            stack.push_async_callback(known[key].close)
        prompt = Result("hi", None, [Message("user", "Hi")], "", config=config or {})
        prompt.read_settings, _ = read_config(prompt.config)
        if write:
            return await known[key].run(model, prompt, write)
        return await known[key].run_in_turn(model, prompt, earlier)

    return ask
