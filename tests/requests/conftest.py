import pytest

from tests.providers.stand_in import stand_in


@pytest.fixture
async def models(stack, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
    return await stack.enter_async_context(stand_in())
