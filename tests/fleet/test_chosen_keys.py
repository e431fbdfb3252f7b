"""Giving a canary chosen keys while a replica cannot pick them out."""

import pytest

import wsserver
from tests import wires
from tests.support import request


@pytest.mark.parametrize(("label", "is_breaking"), [("production", True), ("staging", False)])
async def test_it_breaks_only_the_labels_replicas(node, tmp_path, label, is_breaking):
    client = await node(tmp_path / "store.db")
    for each in ("production", "staging"):
        await client.publish("p", f"Of {each}", label=each)
    await client.replica()
    async with wires.websocket(client.server) as wire:
        old = {"features": ["tree"], "label": label, "client": {"id": "1", "name": "old"}}
        await wire.ask(request("wsserver/watch", old, "watch"))
        if is_breaking:
            with pytest.raises(wsserver.WsserverError, match=r"old.* cannot give chosen keys"):
                await client.promote("p@2", "production", keys=["ada"])
        await client.promote("p@2", "production", keys=["ada"], accept=["breaking"] * is_breaking)
        await client.promote("p@2", "production", percent=5)
