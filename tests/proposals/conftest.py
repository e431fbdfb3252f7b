from types import SimpleNamespace

import pytest

import wsserver
from tests.proposals.support import require_approval
from tests.support import until
from wsserver.access import tokens

SCOPES = {"editor": "write", "lead": "promote", "second": "promote", "on-call": "undo"}


@pytest.fixture
async def team(node, store, tmp_path, stack):
    """Clients of two nodes under --require-approval. Production serves `p`, as "One".

    `editor` and `on_call` use the first node, and `lead` and `second` one each.
    """
    file = tmp_path / "tokens.json"
    keys = {name: tokens.create(file, name, scope) for name, scope in SCOPES.items()}
    founder = await node(store, tokens.create(file, "founder", "promote"), tokens=file)
    second = await node(store, keys["second"], tokens=file)
    await founder.publish("p", "One")
    await require_approval(founder)
    await until(second.status, lambda status: status["requiresApproval"])

    def connect(key, url=founder.server.url):
        return stack.enter_async_context(wsserver.connect(url, token=key))

    async def join(name, scope, *prefixes):
        return await connect(tokens.create(file, name, scope, *prefixes))

    others = {name: await connect(keys[name]) for name in ("editor", "lead")}
    on_call = await connect(keys["on-call"])
    return SimpleNamespace(
        founder=founder,
        second=second,
        on_call=on_call,
        **others,
        keys=keys,
        file=file,
        connect=connect,
        join=join,
        url=founder.server.url,
    )
