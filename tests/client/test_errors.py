"""An error's kind and data reach both clients, whatever its message says."""

import pytest

import wsserver
from tests.client import drivers

ERRORS = [
    wsserver.NotFound("No customer 7"),
    wsserver.InvalidArguments("Unknown colour: mauve"),
    wsserver.NotFound("Gone", data={"kind": "customer"}),
    wsserver.NotFound("Gone", data=["a list"]),
    wsserver.NotFound("Gone", code=4040),
    wsserver.LimitExceeded("Too many", code=4009, data=0),
]


@pytest.mark.parametrize("language", ["python", "javascript"])
async def test_the_kind_travels_with_the_error(language, start, stack):
    registry = wsserver.Registry()

    @registry.prompt
    async def failing(index: int):
        raise ERRORS[index]

    server = await start(registry)
    client = await stack.enter_async_context(getattr(drivers, language)(server.url))
    for index, error in enumerate(ERRORS):
        with pytest.raises(wsserver.WsserverError) as caught:
            await client.text("failing", {"index": index})
        got = caught.value
        assert (type(got), got.code, got.data) == (type(error), error.code, error.data)
