"""The public API. A name or a parameter, once here, stays in every later release."""

import inspect
import sys

import wsserver
from tests.support import run

ERRORS = [
    "InternalError",
    "InvalidArguments",
    "LimitExceeded",
    "NotFound",
    "ProtocolError",
    "SetupError",
    "TimedOut",
    "Unavailable",
    "WsserverError",
]
PARAMETERS = {
    "Argument": "name description type required default choices suggestions",
    "Audio": "data mime_type",
    "Image": "data mime_type",
    "Limits": """max_message_bytes max_batch_calls max_render_bytes max_loop_steps max_file_bytes
        max_attachment_bytes max_suspended_calls max_connections max_completion_rate call_seconds
        stall_seconds drain_seconds""",
    "Message": "role content original",
    "Prompt": "name digest title description tags arguments version",
    "Registry": "folder limits",
    "Resource": "uri data mime_type",
    "ResourceLink": "uri name mime_type",
    "Result": "name description messages digest version config ignored",
    "Server": "host port",
    "serve": "registry host port tools allow_hosts allow_origins",
}
MEMBERS = {
    "Argument": "",
    "Limits": "",
    "Registry": "get list prompt",
    "Result": "text",
    "Server": "http_url serve_forever url",
}


def test_the_names():
    assert sorted(wsserver.__all__) == sorted([*ERRORS, *PARAMETERS])
    assert all(issubclass(getattr(wsserver, name), wsserver.WsserverError) for name in ERRORS)


def test_their_parameters():
    for name, parameters in PARAMETERS.items():
        assert list(inspect.signature(getattr(wsserver, name)).parameters) == parameters.split()


def test_their_members():
    for name, members in MEMBERS.items():
        found = {each for each in dir(getattr(wsserver, name)) if not each.startswith("_")}
        assert found - set(PARAMETERS.get(name, "").split()) == set(members.split()), name


async def test_the_package_loads_the_server_only_when_asked():
    check = "import sys, wsserver; print({'aiohttp', 'watchfiles'} & set(sys.modules))"
    assert (await run(sys.executable, "-c", check)).stdout == "set()\n"
