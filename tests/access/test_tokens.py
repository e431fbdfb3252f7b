import re
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from tests.support import wsserver
from wsserver import SetupError
from wsserver.access import tokens
from wsserver.access.tokens import TokenFile


async def test_create_list_and_revoke(tmp_path):
    made = await wsserver("token", "create", "ci", "--scope", "Write", cwd=tmp_path)
    secret, file = made.stdout.strip(), tmp_path / "tokens.json"
    assert str(TokenFile(file).identities[tokens.hash_of(secret)].scope) == "write"
    assert secret not in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    assert "already a token" in (await wsserver("token", "create", "ci", cwd=tmp_path)).stderr
    listed = await wsserver("token", "list", "--json", "--tokens", file)
    assert [token["name"] for token in orjson.loads(listed.stdout)["tokens"]] == ["ci"]
    await wsserver("token", "revoke", "ci", cwd=tmp_path)
    assert tokens.read(file) == []


def test_racing_commands_lose_no_token(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: tokens.create(tmp_path / "t", f"t{n}", "read"), range(40)))
    assert len(tokens.read(tmp_path / "t")) == 40


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"notes", "not JSON"),
        (b'{"name": "a package"}', "not a file that"),
        (b'{"format": 4}', "newer wsserver"),
        (b'{"format": 1, "tokens": [{}]}', "token 1 needs"),
        (b'{"format": 2, "tokens": [], "prefixes": ["a/"]}', "it has the unknown key 'prefixes'"),
        (b'{"format": 2, "tokens": [{"Scope": "read"}]}', "token 1 has the unknown key 'Scope'"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_file_that_is_not_ours_is_left_alone(tmp_path, content, cause):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(SetupError, match=cause):
        tokens.create(tmp_path / "t", "ci", "read")
    assert (tmp_path / "t").read_bytes() == content


def test_a_misspelt_restriction_admits_no_one(tmp_path):
    tokens.create(file := tmp_path / "t", "billing", "read", ["billing/"])
    file.write_text(file.read_text().replace('"prefixes"', '"prefix"'))
    with pytest.raises(SetupError, match=r"unknown key 'prefix'; the keys are .*prefixes"):
        TokenFile(file)
    file.write_text(re.sub(r'"prefix": \[[^]]*]', '"prefixes": null', file.read_text()))
    with pytest.raises(SetupError, match="prefixes"):
        TokenFile(file)


@pytest.mark.parametrize("name", ["guard", "ramp", "Guard", "LOCAL", "Anonymous", "\uff47uard"])
async def test_a_token_is_never_taken_for_one_of_the_servers_own_names(node, tmp_path, name):
    file, store = tmp_path / "t", tmp_path / "store.db"
    with pytest.raises(SetupError, match="the server itself uses"):
        tokens.create(file, name, "promote")
    # Earlier releases let such a token be made.
    secret = tokens.create(file, "old", "promote")
    file.write_bytes(file.read_bytes().replace(b'"old"', orjson.dumps(name)))
    tokens.create(file, "another", "read")
    client = await node(store, secret, tokens=file)
    await client.publish("p", "x")
    [change] = (await client.history(author=f"token:{name}"))["changes"]
    assert change["author"] == (await client.status())["name"] == f"token:{name}"
    assert (await client.history(author=name))["changes"] == []
    tokens.revoke(file, name)
    assert [token.name for token in tokens.read(file)] == ["another"]
