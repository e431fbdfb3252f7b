"""An error's kind and data reach both clients, whatever its message says."""

import re
from dataclasses import fields

import pytest

import wsserver
from tests.client import drivers
from tests.support import ROOT
from wsserver.access import tokens
from wsserver.limits import flag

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


async def test_with_no_url_the_environment_says_where_and_who(start, tmp_path, monkeypatch):
    secret = tokens.create(tmp_path / "tokens.json", "agent", "read")
    server = await start(tokens=tmp_path / "tokens.json")
    monkeypatch.setenv("WSSERVER_URL", server.url)
    monkeypatch.setenv("WSSERVER_TOKEN", secret)
    async with wsserver.connect() as client:
        assert (await client.status())["name"] == "agent"
    async with wsserver.connect(server.url) as client:
        with pytest.raises(wsserver.Unauthorized, match="pass token=,"):
            await client.status()


def test_every_flag_that_the_library_names_has_a_keyword():
    library = [path for path in ROOT.glob("wsserver/**/*.py") if "cli" not in path.parts]
    # Only commands show what these say.
    library = [path for path in library if not {"typed", "promptfoo"} & {*path.parts}]
    library.remove(ROOT / "wsserver/client/checkout.py")  # its flags are git's
    flags = {each for path in library for each in re.findall(r"--[a-z][a-z-]+\b", path.read_text())}
    flags |= {flag(limit.name) for limit in fields(wsserver.Limits)}
    # Those of commands that have no counterpart in Python.
    flags -= {"--against", "--json", "--reports", "--expires", "--unprotect", "--audience"}
    flags -= {"--group", "--claim", "--domain", "--email", "--issuer", "--repository"}
    flags = flags - {"--accept"} | {"--accept undone"}
    error = wsserver.SetupError(" ".join(flags))
    assert (len(flags) > 30, "--" in str(error), error.message) == (True, False, " ".join(flags))
