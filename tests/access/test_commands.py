"""`wsserver token` and `wsserver policy`."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import datetime
from time import time

import orjson
import pytest

from tests.access.stores import as_json, create_token, printed, refused, sql
from tests.support import wsserver
from wsserver import SetupError
from wsserver.access import table, tokens
from wsserver.access.tokens import Token, TokenFile, hash_of
from wsserver.cli.store import opened_store
from wsserver.db import schema
from wsserver.db.database import Lane

DAY = 86_400


class Place:
    def __init__(self, flag, location):
        self.flags = flag, location

    async def token(self, *arguments):
        return await printed("token", *arguments, *self.flags)

    async def refused(self, *arguments):
        return await refused("token", *arguments, *self.flags)

    async def listed(self):
        return (await as_json("token", "list", *self.flags))["tokens"]

    async def identity(self, secret):
        flag, location = self.flags
        if flag == "--tokens":
            return TokenFile(location).identities.get(hash_of(secret))
        async with opened_store(location) as database, database.reading(Lane.READERS) as reading:
            return (await table.read(reading)).identities.get(hash_of(secret))


@pytest.fixture(params=["file", "sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def place(request, tmp_path):
    if request.param == "postgres":
        with request.getfixturevalue("cluster").borrowed_database() as url:
            yield Place("--store", url)
    elif request.param == "sqlite":
        yield Place("--store", str(tmp_path / "prompts.db"))
    else:
        yield Place("--tokens", tmp_path / "tokens.json")


@pytest.fixture
def set_clock(monkeypatch):
    """Sets the clock of the commands to some seconds from now, and returns that time."""
    start = int(time())

    def set_clock(seconds):
        monkeypatch.setattr(tokens, "time", lambda: start + seconds)
        return start + seconds

    return set_clock


async def test_a_rotation_keeps_the_access_and_the_lifetime(place, set_clock):
    set_clock(-DAY)
    terms = "--scope", "use", "--label", "beta", "--reports", "--prefix", "a/", "--expires", "30d"
    old = await place.token("create", "page", *terms)
    now = set_clock(0)
    new = await place.identity(await place.token("rotate", "page"))
    assert (str(new.scope), new.label, new.may_report) == ("use", "beta", True)
    assert (new.prefixes, new.expires, new.id) == (("a/",), now + 30 * DAY, "token:page")
    assert await place.identity(old) is None
    shorter = await place.token("rotate", "page", "--expires", "1d")
    assert (await place.identity(shorter)).expires == now + DAY


async def test_no_rotation_lengthens_a_grace_and_a_revocation_ends_them_all(place, set_clock):
    now = set_clock(0)
    secrets = [await place.token("create", "ci")]

    async def ends_after(*arguments):
        if (secret := await place.token(*arguments)).startswith("wss_"):
            secrets.append(secret)
        found = [await place.identity(each) for each in secrets]
        return [each and (each.expires - now if each.expires else "never") for each in found]

    assert await ends_after("rotate", "ci", "--grace", "1h") == [3600, "never"]
    assert await ends_after("rotate", "ci", "--grace", "2h") == [3600, 7200, "never"]
    assert await ends_after("rotate", "ci", "--grace", "1m") == [60, 60, 60, "never"]
    assert sum("replaced" in each for each in await place.listed()) == 3
    assert await ends_after("revoke", "ci") == [None] * 4


async def test_an_expired_token_keeps_its_name_and_no_grace_brings_it_back(place, set_clock):
    set_clock(-2 * DAY)
    old = await place.token("create", "ci", "--expires", "1d")
    now = set_clock(0)
    assert "expired" in await place.token("list")
    assert "which has expired; rotate or revoke" in await place.refused("create", "ci")
    new = await place.token("rotate", "ci", "--grace", "1h")
    assert await place.identity(old) is None
    [listed] = await place.listed()
    assert datetime.fromisoformat(listed["expires"]).timestamp() == now + DAY
    assert not (await place.identity(new)).has_expired


async def test_names_that_look_alike_are_one_name(place):
    secret = await place.token("create", "ci")
    for name in ("CI", "\uff43i"):
        assert "already a token named ci" in await place.refused("create", name)
    for command in ("revoke", "rotate"):
        assert "did you mean 'ci'?" in await place.refused(command, "CI")
    assert await place.identity(secret)


async def test_a_page_token_has_production_and_no_reports_unless_told(place):
    identity = await place.identity(await place.token("create", "page", "--scope", "use"))
    assert (identity.label, identity.may_report) == ("production", False)
    identity = await place.identity(await place.token("create", "on-call", "--scope", "undo"))
    assert (str(identity.scope), identity.label, identity.may_report) == ("undo", None, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--label", "beta"], "for the scope use, not read"),
        (["--scope", "write", "--reports"], "for the scope use, not write"),
        (["--scope", "use", "--label", "7"], "not the name of a label"),
        (["--scope", "use", "--label", ""], "not the name of a label"),
        (["--expires", "30"], "a span such as"),
        (["--expires", "9999999w"], "up to 36500d"),
        (["--expires", "0d"], "would never work"),
        (["--prefix", "a/*"], "Invalid prefix"),
        (["--tokens", "t"], "not both"),
    ],
)
async def test_bad_terms_make_no_token_and_no_store(tmp_path, arguments, cause):
    assert cause in await refused("token", "create", "a", "--store", "s", *arguments, cwd=tmp_path)
    assert [*tmp_path.iterdir()] == []


@pytest.mark.parametrize("terms", ["--scope use", "--scope undo", "--expires 1d", ""])
async def test_a_file_has_the_later_format_only_while_it_needs_it(tmp_path, terms):
    """Release 2 refuses that format. It would ignore the keys."""

    async def format_after(*arguments):
        await printed("token", *arguments, cwd=tmp_path)
        return orjson.loads((tmp_path / "tokens.json").read_bytes())["format"]

    assert await format_after("create", "a", *terms.split()) == (3 if terms else 2)
    assert await format_after("rotate", "a", "--grace", "1h") == 3
    assert await format_after("revoke", "a") == 2


@pytest.mark.parametrize("edit", [{"expires": "soon"}, {"expires": None}, {"label": "beta"}])
def test_a_restriction_that_cannot_hold_admits_no_one(tmp_path, edit):
    tokens.create(file := tmp_path / "t", "a", "read")
    document = orjson.loads(file.read_bytes())
    document["tokens"][0] |= edit
    file.write_bytes(orjson.dumps(document))
    with pytest.raises(SetupError, match="Cannot read the tokens"):
        TokenFile(file)


async def test_administrators_who_race_lose_nothing(store):
    made = await asyncio.gather(
        *(create_token(store, name) for name in ("a", "b", "c", "C", "c")), return_exceptions=True
    )
    assert sorted(type(each).__name__ for each in made) == ["SetupError"] * 2 + ["str"] * 3
    await asyncio.gather(
        printed("policy", "--store", store, "--protect", "one"),
        printed("policy", "--store", store, "--protect", "two"),
    )
    protected = (await as_json("policy", "--store", store))["protected"]
    assert sorted(protected) == ["one", "production", "two"]


@pytest.mark.parametrize(
    "command",
    [
        *("token list", "token revoke a", "token rotate a", "audit", "policy"),
        *("policy --no-require-approval", "policy --unprotect a --protect b"),
    ],
)
async def test_a_mistyped_store_is_not_made(store, tmp_path, command):
    for _ in range(2):
        assert "There is no store at" in await refused(*command.split(), "--store", store)
    assert [*tmp_path.iterdir()] == []


@pytest.mark.parametrize("command", ["token create a", "policy --require-tests"])
async def test_a_command_that_makes_a_store_says_so(store, command):
    done = await wsserver(*command.split(), "--store", store)
    assert (done.returncode, "Created a new, empty store" in done.stderr) == (0, True)
    assert (await wsserver("policy", "--protect", "a", "--store", store)).stderr == ""


async def test_only_a_change_migrates_a_store_under_older_nodes(tmp_path, monkeypatch):
    store = tmp_path / "s.db"
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:2])
        async with opened_store(str(store), may_create=True):
            pass
    assert "an earlier release" in await refused("token", "list", "--store", store)
    with closing(sqlite3.connect(store)) as file:
        assert file.execute("SELECT version FROM wsserver_schema").fetchall() == [(2,)]
    assert "upgrade them" in (await wsserver("token", "create", "a", "--store", store)).stderr


async def test_with_both_variables_a_revocation_reaches_both_places(tmp_path):
    both = {"WSSERVER_STORE": "s.db", "WSSERVER_TOKENS": "t.json", "cwd": tmp_path}
    await printed("token", "create", "ci", **both)
    assert [path.name for path in tmp_path.iterdir()] == ["t.json"]
    assert "ci" in await printed("token", "list", **both)
    await printed("token", "create", "ci", "--store", "s.db", **both)
    listed = (await as_json("token", "list", **both))["tokens"]
    assert [each.get("file") for each in listed] == ["t.json", None]
    assert "pass --store or --tokens" in await refused("token", "rotate", "ci", **both)
    assert (await as_json("token", "revoke", "ci", **both))["revokedIn"] == ["t.json", "s.db"]
    assert await as_json("token", "list", **both) == {"tokens": []}


async def test_a_revocation_in_the_wrong_place_fails_and_names_the_flag(tmp_path):
    await create_token(tmp_path / "s.db", "ci")
    assert "pass --store" in await refused("token", "revoke", "ci", cwd=tmp_path)
    tokens.create(tmp_path / "tokens.json", "other", "read")
    assert "pass --store" in await refused("token", "revoke", "ci", cwd=tmp_path)
    for name in ("ci", "other"):
        await printed("token", "revoke", name, cwd=tmp_path, WSSERVER_STORE="s.db")


async def test_a_person_has_one_line_and_a_revocation_ends_all_of_their_sign_ins(store):
    async def sign_in(transaction):
        for number, person in enumerate("aab"):
            name, expires = f"{person}@example.com", int(time()) + DAY
            row = Token(name, "read", f"{number}", "", expires=expires, person=f"person:{person}")
            await table.add_token(transaction, row)

    async with opened_store(store, may_create=True) as database:
        await table.change(database, sign_in)
    place = Place("--store", store)
    assert [each["signIns"] for each in await place.listed()] == [2, 1]
    assert "has no token" in await place.refused("rotate", "a@example.com")
    assert "Ended 2 sign-ins" in await place.token("revoke", "A@example.com")
    assert [each["name"] for each in await place.listed()] == ["b@example.com"]
    ended = await sql(
        store, "SELECT is_ended FROM wsserver_tokens WHERE sha256 <> person ORDER BY sha256"
    )
    assert [row[0] for row in ended] == [1, 1, 0]


async def test_the_policy_changes_only_what_is_named(store):
    async def after(*flags):
        policy = await as_json("policy", "--store", store, *flags)
        return policy["protected"][1:], policy["requireTests"], policy["requireApproval"]

    assert await after("--protect", "eu-*", "--require-tests") == (["eu-*"], True, False)
    assert await after("--require-approval") == (["eu-*"], True, True)
    for flags, cause in [
        (("--unprotect", "eu-west"), "as the policy has it"),
        (("--unprotect", "production"), "always protected"),
        (("--protect", "latest"), "cannot cover"),
    ]:
        assert cause in await refused("policy", "--store", store, "--no-require-tests", *flags)
    assert await after() == (["eu-*"], True, True)
    assert await after("--unprotect", "eu-*", "--no-require-tests") == ([], False, True)


async def test_approval_with_no_one_to_approve_is_pointed_out(tmp_path):
    command = "policy", "--store", tmp_path / "s.db", "--require-approval"
    assert "No one can approve" in (await wsserver(*command)).stderr
    await create_token(tmp_path / "s.db", "reviewer", "promote")
    assert (await wsserver(*command)).stderr == ""


async def test_a_store_named_before_a_subcommand_is_not_passed_over(tmp_path):
    command = "policy", "--store", "a.db", "allow", "--repository", "1"
    assert "after its name" in await refused(*command, cwd=tmp_path, WSSERVER_STORE="b.db")
    assert [*tmp_path.iterdir()] == []
