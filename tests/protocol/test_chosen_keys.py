"""Who is sent the hashes of a canary's chosen keys, and how often."""

import json

import pytest

from tests.protocol.test_trees import update_on, watching  # noqa: F401
from tests.support import write
from wsserver.prompt.canary import chosen_hash, key_sha256


@pytest.fixture
async def client(node, tmp_path):
    client = await node(tmp_path / "store.db")
    for label in ("production", "staging"):
        files = {f"{name}.md": f"{name} of {label}" for name in "pq"}
        await client.push(write(tmp_path / label, files), label=label)
    await client.promote_all("staging", "production", keys=["ada"])
    return client


@pytest.mark.parametrize("features", [["keys"], ["keys", "tree", "dialect:native", "node:text"]])
async def test_they_are_sent_once_for_all_prompts_and_steps(client, watching, features):  # noqa: F811
    wire = await watching(client.server, features, canaries=True)
    first = await update_on(wire)
    p, q = (each["canary"] for each in first["candidates"])
    texts = [part["text"] for part in first["contents"] if part["digest"] == p["chosen"]]
    assert (p, p["share"], texts) == (q, 0, [f"{chosen_hash(p['salt'], key_sha256('ada')):016x}"])
    await client.promote_all("staging", "production", percent=5)
    step = await update_on(wire)
    assert {each["canary"]["chosen"] for each in step["candidates"]} == {p["chosen"]}
    assert texts[0] not in json.dumps(step)


async def test_a_plain_watch_is_sent_only_that_they_changed(client, watching):  # noqa: F811
    wire = await watching(client.server, ["keys"], canaries=True, contents=False)
    first = await update_on(wire)
    await client.promote_all("staging", "production", keys=["bob"])
    step = await update_on(wire)
    for update in (first, step):
        assert "contents" not in update
        assert "chosen" not in update["candidates"][0]["canary"]
    assert step["candidates"][0]["canary"]["since"] > first["candidates"][0]["canary"]["since"]


@pytest.mark.parametrize("features", [[], ["tree"]])
async def test_a_replica_without_the_feature_is_not_sent_the_canary(client, watching, features):  # noqa: F811
    update = await update_on(await watching(client.server, features, canaries=True))
    assert ("candidates" in update, [*update["withheld"]]) == (False, ["p@2", "q@2"])
    assert "chosen keys" in update["withheld"]["p@2"]
