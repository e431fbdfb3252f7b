"""The JWTs of CI jobs and MCP hosts, and the rules that give them access."""

import asyncio
import hashlib
import hmac
import json
import os
import sys
from functools import partial
from pathlib import Path
from time import time

import aiohttp
import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from jwt.algorithms import ECAlgorithm, RSAAlgorithm
from jwt.utils import base64url_decode, base64url_encode
from yarl import URL

from tests.access.providers import CLIENT_ID, allow, jwk, minting, private_key, step
from tests.access.stores import create_token, set_policy
from tests.support import ROOT, program, request, run, until, write, wsserver
from wsserver import Client, Registry, SetupError, Unauthorized, connect
from wsserver.access.identity import ANONYMOUS, Scope
from wsserver.access.rules import GITHUB, GOOGLE, PEOPLE, Rule, SignInRules
from wsserver.access.signin import gate, issuer, sign_ins
from wsserver.access.signin.people import person_in
from wsserver.cli.remote import lasting_connection
from wsserver.cli.store import opened_store
from wsserver.db.database import Lane

WORKFLOW = ROOT / "docs/example/prompts.yml"
AUDIENCE = "https://prompts.example.com"
JOB = {"repository_id": "42", "repository": "acme/app", "ref": "refs/heads/main"}
MEMBER = {"groups": ["eng"], "email": "author@example.com", "email_verified": True}


@pytest.fixture
async def minter(stack):
    return await stack.enter_async_context(minting())


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "prompts.db")


async def trust(store, minter, *flags, audience=AUDIENCE):
    job = ["--issuer", minter.url, "--audience", audience, "--repository", "42"]
    return await allow(store, *job, *flags)


@pytest.fixture
async def server(start, db, minter):
    """It trusts the minter for one repository's jobs, and as its own provider for one group."""
    await trust(db, minter, "--ref", "refs/heads/main", "--scope", "write")
    await allow(db, "--issuer", minter.url, "--group", "eng")
    return await start(Registry(store=db), oidc_issuer=minter.url, oidc_client_id=CLIENT_ID)


async def status(server, token, path=""):
    """The HTTP status, and the server's status or its refusal."""
    async with (
        aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as http,
        http.post(server.http_url + path, json=request("wsserver/status")) as reply,
    ):
        answer = await reply.json()
        return reply.status, answer.get("result") or answer["error"]["message"]


async def rows(store, query):
    async with opened_store(store) as database, database.reading(Lane.READERS) as transaction:
        return [tuple(row) for row in await transaction.rows(query)]


def job(minter, **claims):
    return minter.mint(**{"aud": AUDIENCE, **JOB, **claims})


def with_header(token, header, sign):
    signed = base64url_encode(json.dumps(header).encode()) + b"." + token.split(".")[1].encode()
    return (signed + b"." + base64url_encode(sign(signed))).decode()


async def test_a_jwt_is_verified_once_and_then_known_to_every_node(start, store, minter):
    first, second = [await start(Registry(store=store)) for _ in range(2)]
    await trust(store, minter, "--scope", "write", "--prefix", "billing/")
    token = job(minter)
    answers = await asyncio.gather(*(status(first, token) for _ in range(5)))
    assert {(code, who["scope"], *who["prefixes"]) for code, who in answers} == {
        (200, "write", "billing/")
    }
    minter.answers.clear()
    assert (await status(second, token))[1]["name"].startswith("ci:acme/app~")
    assert minter.requests == ["/.well-known/openid-configuration", "/keys"]
    events = await rows(store, "SELECT event FROM wsserver_audit ORDER BY id")
    assert events == [("policy",), ("sign-in",)]
    assert token not in str(await rows(store, "SELECT * FROM wsserver_tokens"))


async def test_a_jwt_that_is_wrong_in_any_way_is_refused(server, minter, stack, db):
    stranger = await stack.enter_async_context(minting())
    good = job(minter)
    public = private_key("first").public_key()
    pem = public.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    weak = private_key("weak", bits=1024)
    minter.keys.append(jwk("weak", weak.public_key()))
    sign_weakly = partial(RSAAlgorithm(RSAAlgorithm.SHA256).sign, key=weak)
    hs256 = {"alg": "HS256", "kid": "first"}
    wrong = [
        (job(stranger), "which this server does not trust"),
        (job(minter, iss=minter.url + "/"), "which this server does not trust"),
        (job(minter, iss=None), "which this server does not trust"),
        (job(minter, aud="https://other.example.com"), "has the audience 'https://other"),
        (job(minter, aud=None), '"aud"'),
        (job(minter, exp=None), '"exp"'),
        (job(minter, sub=None), '"sub"'),
        (job(minter, exp="99999999999"), "needs an expiry"),
        (job(minter, exp=int(time()) - 1), "expired at"),
        (job(minter, exp=10**30), "lasts for more than 30 days"),
        (job(minter, nbf=int(time()) + 600), "not yet valid"),
        (job(minter, key="second", kid="first"), "Signature verification failed"),
        (job(minter, key="second"), "does not publish"),
        (with_header(good, {"alg": "none"}, lambda _: b""), "algorithm 'none'"),
        (with_header(good, {"alg": ["RS256"]}, lambda _: b""), "algorithm"),
        (with_header(good, {"alg": "ES256", "kid": "first"}, lambda _: b"x"), "is not valid"),
        (with_header(good, hs256, lambda m: hmac.digest(pem, m, hashlib.sha256)), "'HS256'"),
        (with_header(good, {"alg": "RS256", "kid": "weak"}, sign_weakly), "1024 bits"),
        ("eyJh.eyJh.x", "malformed"),
        (minter.mint(aud=[server.http_url, CLIENT_ID], **MEMBER), "is an ID token"),
        (minter.mint(aud=server.http_url, nonce="n", **MEMBER), "is an ID token"),
        (minter.mint(aud=CLIENT_ID, **MEMBER), "has the audience"),
        (job(minter, repository_id="43"), "repository_id=43; ref=refs/heads/main"),
        (job(minter, ref="refs/pull/1/merge"), "no rule"),
        (job(minter, event_name="pull_request_target"), "event_name=pull_request_target"),
        # Each audience has its own rules.
        (minter.mint(aud=AUDIENCE, **MEMBER), "no rule"),
        (minter.mint(aud=server.http_url, **JOB), "no rule"),
    ]
    for token, why in wrong:
        code, message = await status(server, token)
        assert (code, why in message) == (401, True), (why, message)
    assert stranger.requests == []
    assert await rows(db, "SELECT * FROM wsserver_tokens") == []
    assert (await status(server, good))[0] == 200


async def test_a_wrong_id_token_signs_no_one_in(server, minter):
    _, begun = await step(server, "begin")
    sent = URL(begun["url"]).query

    async def finish(state=sent["state"], **claims):
        minter.id_token = minter.mint(
            **{"aud": CLIENT_ID, "nonce": sent["nonce"], **MEMBER, **claims}
        )
        return await step(server, "finish", secret=begun["secret"], state=state, code="c")

    for wrong, why in [
        ({"state": "another"}, "not begun in this tab"),
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"aud": "another"}, "audience"),
        ({"aud": [CLIENT_ID, "another"], "azp": "another"}, "another client"),
        ({"iss": "https://other.example.com"}, "issuer"),
        ({"exp": int(time()) - 1}, "expired"),
        ({"key": "second", "kid": "first"}, "Signature"),
    ]:
        code, message = await finish(**wrong)
        assert (code, why in message) == (401, True), message
    token = (await finish())[1]["token"]
    assert (await status(server, token))[1]["name"] == "person:author@example.com"


async def test_keys_are_fetched_again_when_rotated_but_not_for_each_stranger(
    server, minter, monkeypatch
):
    assert (await status(server, job(minter)))[0] == 200
    minter.keys = [jwk("second", private_key("second").public_key())]
    assert (await status(server, job(minter, key="second")))[0] == 200
    for number in range(20):
        assert (await status(server, job(minter, kid=str(number))))[0] == 401
    assert (await status(server, job(minter)))[0] == 401
    assert minter.requests.count("/keys") == 2


async def test_a_withdrawn_key_stops_working_and_old_keys_outlast_an_outage(
    server, minter, monkeypatch
):
    monkeypatch.setattr(issuer, "FRESH_SECONDS", 0)
    assert (await status(server, job(minter)))[0] == 200
    minter.keys = [jwk("second", private_key("second").public_key())]
    assert (await status(server, job(minter)))[0] == 401
    monkeypatch.setattr(issuer, "PATIENCE_SECONDS", 0.01)
    minter.answers.clear()
    assert (await status(server, job(minter, key="second")))[0] == 200


@pytest.mark.parametrize(
    ("metadata", "why"),
    [
        ({"issuer": "https://other.example.com"}, "calls itself"),
        ({"jwks_uri": "file:///keys"}, "jwks_uri is not"),
        ({"token_endpoint": 1}, "token_endpoint is not"),
        ({"jwks_uri": "{url}/moved"}, "HTTP 302"),
        ({"padding": "x" * 600_000}, "is over"),
    ],
)
async def test_an_issuer_that_answers_badly_is_not_asked_each_time(server, minter, metadata, why):
    minter.metadata = json.loads(json.dumps(metadata).replace("{url}", minter.url))
    for _ in range(3):
        code, message = await status(server, job(minter))
        assert (code, why in message) == (503, True), message
    assert minter.requests.count("/.well-known/openid-configuration") == 1
    assert "/keys" not in minter.requests


async def test_a_silent_issuer_holds_up_only_new_sign_ins(server, minter, start, db, monkeypatch):
    known = job(minter)
    await status(server, known)
    minter.answers.clear()
    monkeypatch.setattr("wsserver.access.signin.fetching.FETCH_SECONDS", 0.2)
    late = await start(Registry(store=db), oidc_issuer=minter.url, oidc_client_id=CLIENT_ID)
    assert (await status(late, known))[0] == 200
    assert await step(late, "begin") == await status(late, job(minter))
    assert "did not answer" in (await step(late, "begin"))[1]


async def test_an_ended_jwt_is_not_admitted_again_in_any_spelling(server, minter, db):
    key = ec.generate_private_key(ec.SECP256R1())
    minter.keys.append(ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "curve"})
    token = job(minter, key=key, algorithm="ES256", kid="curve")
    # Whoever has one signature on this curve can make a second.
    signed, _, signature = token.rpartition(".")
    raw = base64url_decode(signature)
    s = ec.SECP256R1().group_order - int.from_bytes(raw[32:])
    twin = f"{signed}.{base64url_encode(raw[:32] + s.to_bytes(32)).decode()}"
    der = encode_dss_signature(int.from_bytes(raw[:32]), s)
    key.public_key().verify(der, signed.encode(), ec.ECDSA(ECAlgorithm.SHA256()))

    name, unused = (await status(server, token))[1]["name"], job(minter, iat=int(time()))
    assert (await wsserver("token", "revoke", name, "--store", db)).returncode == 0
    await until(lambda: status(server, token), lambda answer: answer[0] == 401)
    for spelling in (token, twin):
        assert "has been ended" in (await status(server, spelling))[1]
    assert "issued before" in (await status(server, unused))[1]
    assert (await status(server, job(minter, iat=int(time()) + 5)))[0] == 200


async def test_a_change_of_rules_reaches_an_open_socket(server, minter, db):
    async with connect(server.url, token=job(minter)) as client:
        narrower = await trust(db, minter, "--ref", "refs/heads/main", "--scope", "undo")
        await until(client.status, lambda found: found["scope"] == "undo")
        assert narrower in (await wsserver("policy", "--store", db)).stdout
        assert (await wsserver("policy", "disallow", narrower, "--store", db)).returncode == 0
        with pytest.raises(Unauthorized):
            await until(client.status, lambda _: False)


async def test_a_new_rule_finds_its_claim_in_a_jwt_that_was_admitted_before(server, minter, db):
    token = job(minter, environment="live", groups=["\ud800"])
    assert (await status(server, token))[1]["scope"] == "write"
    await trust(db, minter, "--claim", "environment=live")
    old = await trust(db, minter, "--ref", "refs/heads/main", "--scope", "write")
    await wsserver("policy", "disallow", old, "--store", db)
    await until(lambda: status(server, token), lambda answer: answer[1]["scope"] == "read")


async def test_a_lasting_command_gets_a_new_jwt_when_one_ends(
    start, db, minter, monkeypatch, tmp_path
):
    server = await start(Registry(store=db))
    await trust(db, minter, audience=server.http_url)
    monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_URL", f"{minter.url}/job?api-version=2.0")
    monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "runner")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    minter.job = JOB
    async with Client(lasting_connection(server.url, None)) as client:
        first = await client.status()
        minter.job = JOB | {"iat": int(time()) + 50, "exp": int(time()) + 3600}
        await wsserver("token", "revoke", first["name"], "--store", db)
        await until(client.status, lambda found: found["expires"] != first["expires"])


async def test_sign_ins_and_recorded_refusals_are_bounded(server, minter, db, monkeypatch):
    monkeypatch.setattr(sign_ins, "MAX_PER_PERSON", 2)
    monkeypatch.setattr(gate, "MAX_REFUSALS", 2)
    assert [(await status(server, job(minter)))[0] for _ in range(3)] == [200, 200, 401]
    monkeypatch.setattr(sign_ins, "time", lambda: time() + 3600)
    assert (await status(server, job(minter)))[0] == 200
    assert await rows(db, "SELECT COUNT(*) FROM wsserver_tokens") == [(1,)]
    for repository in "778899":
        await status(server, job(minter, repository_id=repository))
    refused = await rows(db, "SELECT id FROM wsserver_audit WHERE event = 'sign-in-refused'")
    assert len(refused) == 2


@pytest.mark.slow
async def test_the_workflow_proposes_and_no_other_job_can_approve(start, db, minter, tmp_path):
    server = await start(Registry(store=db))
    await trust(db, minter, "--scope", "promote", audience=server.http_url)
    reviewer = await create_token(db, "reviewer", "promote")
    await set_policy(db, requires_approval=True)
    actions = {
        "ACTIONS_ID_TOKEN_REQUEST_URL": f"{minter.url}/job?api-version=2.0",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner",
        "GITHUB_SHA": "0" * 40,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "WSSERVER_URL": server.http_url,
        "XDG_CONFIG_HOME": str(tmp_path),
    }
    write(tmp_path, {"prompts/p.md": "Hello"})
    script = yaml.safe_load(WORKFLOW.read_text())["jobs"]["propose"]["steps"][-1]["run"]
    program("jq")
    minter.job = JOB | {"sub": "repo:acme/app:ref:refs/heads/main"}
    done = await run("bash", "-e", "-c", script, cwd=tmp_path, **actions)
    assert done.returncode == 0, done.stderr

    minter.job = JOB | {"ref": "refs/tags/v1", "sub": "repo:acme@7/app@42:environment:live"}
    refused = await wsserver("approve", "1", **actions)
    assert (refused.returncode, "Forbidden" in refused.stderr) == (1, True), refused.stderr
    done = await wsserver("approve", "1", "--url", server.url, "--token", reviewer)
    assert done.returncode == 0, done.stderr
    assert (await wsserver("get", "p", **actions)).stdout == "Hello\n"


async def test_the_example_workflow_passes_actionlint():
    done = await run(program("actionlint"), WORKFLOW)
    assert (done.returncode, done.stdout) == (0, "")


def person(issuer=AUDIENCE, **claims):
    return person_in({"iss": issuer, "sub": "1", **claims}, [PEOPLE], SignInRules())


def granted(who, *rules):
    identity = SignInRules(rules).grant(ANONYMOUS, who.claims)
    return identity and (identity.scope, identity.prefixes)


def test_several_rules_give_no_prompt_more_than_one_of_them_does():
    def rule(group, scope, *prefixes):
        return Rule(AUDIENCE, PEOPLE, {"groups": group}, scope, prefixes)

    rules = [
        rule("all", Scope.READ, ""),
        rule("a", Scope.WRITE, "a/"),
        rule("b", Scope.WRITE, "b/"),
        rule("c", Scope.PROMOTE, "c/"),
    ]
    assert granted(person(groups=["all", "a", "b"]), *rules) == (Scope.WRITE, ("a/", "b/"))
    assert granted(person(groups=["a", "c"]), *rules) == (Scope.PROMOTE, ("c/",))
    assert granted(person(groups="small"), *rules) is None
    assert granted(person(GITHUB, groups=["all"]), *rules) is None


def test_only_a_verified_address_counts():
    def is_let_in(issuer=AUDIENCE, **claims):
        rule = Rule(issuer, PEOPLE, {"email_domain": "work.example"}, Scope.READ)
        return bool(granted(person(issuer, **{"email": "a@Work.example", **claims}), rule))

    assert is_let_in(email_verified=True)
    assert is_let_in(email_verified="true")
    assert is_let_in(xms_edov=True)
    assert is_let_in(GOOGLE, email_verified=True, hd="work.example")
    assert not is_let_in(GOOGLE, email_verified=True)
    assert not is_let_in()
    assert not is_let_in(email_verified="false", email_domain="work.example")
    for lookalike in ("a@wor\N{KELVIN SIGN}.example", "a@x.work.example", "a@work.example@x.org"):
        assert not is_let_in(email=lookalike, email_verified=True)
    assert "has not verified" in person(email="a@work.example").refusal
    assert "as Entra does past 200" in person(_claim_names={"groups": "src1"}).refusal


def test_a_name_cannot_be_borrowed():
    real = person(**MEMBER)
    others = [
        person(sub="2", email=MEMBER["email"]),
        person(sub="3", preferred_username=MEMBER["email"]),
        person(sub="4", preferred_username=MEMBER["email"]),
        person(sub="guard\n\x1b"),
        person_in({"iss": GITHUB, "sub": "1", **MEMBER}, [AUDIENCE], SignInRules()),
    ]
    everyone = [real, *others]
    assert len({each.name for each in everyone}) == len({each.id for each in everyone}) == 6
    assert all(each.name.isprintable() and "@" not in each.name for each in others)
    assert person(sub="web", tid="t", oid="o").id == person(sub="host", tid="t", oid="o").id


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (f"--issuer {GITHUB} --audience {AUDIENCE} --ref refs/heads/main", "name a repository"),
        (f"--issuer {GITHUB} --audience {AUDIENCE} --claim sub=repo:a/b", "name a repository"),
        (f"--issuer https://ci.example --audience {AUDIENCE} --group a", "name a repository"),
        (f"--repository acme/app --audience {AUDIENCE}", "takes an id"),
        ("--repository 42", "needs --audience"),
        ("--issuer http://id.example.com --group a", "https://"),
        ("--issuer https://id.example.com", "Say whom"),
        ("--issuer https://id.example.com --group a --group b", "add a rule for each"),
        ("--issuer https://id.example.com --email a@x.com,b@x.com", "add a rule for each"),
        ("--issuer https://id.example.com --claim role", "a name and a value"),
        ("--issuer https://id.example.com --email *@example.com", "wildcards"),
    ],
)
async def test_a_rule_that_is_unsafe_or_mistyped_is_refused(db, flags, why):
    done = await wsserver("policy", "allow", "--store", db, *flags.split())
    assert (done.returncode, why in done.stderr) == (1, True), done.stderr


async def test_a_server_that_cannot_sign_people_in_says_why(start, db, monkeypatch):
    options = {"oidc_issuer": "http://127.0.0.1:1", "oidc_client_id": CLIENT_ID}
    with pytest.raises(SetupError, match="needs store="):
        await start(**options)
    for more, why in [
        ({"oidc_client_id": None}, "needs both"),
        ({"oidc_issuer": "http://id.example.com"}, "https://"),
        ({"allow_hosts": ["prompts.example.com"]}, "needs public_url="),
        ({"public_url": "http://prompts.example.com"}, "https://"),
        ({"sign_in_hours": 0}, "more than 0"),
    ]:
        with pytest.raises(SetupError, match=why):
            await start(Registry(store=db), **options | more)
    monkeypatch.setattr(gate, "find_spec", lambda _: None)
    with pytest.raises(SetupError, match="extra sso"):
        await start(Registry(store=db), **options)


async def test_hosts_are_told_of_the_issuer_only_if_there_is_one(start, db, minter):
    options = {"oidc_issuer": minter.url, "oidc_client_id": CLIENT_ID}
    server = await start(Registry(store=db), public_url=f"{AUDIENCE}/team/", **options)
    plain = await start(Registry(store=db))
    path = "/.well-known/oauth-protected-resource/mcp"
    async with aiohttp.ClientSession() as http:

        async def challenge(server, **headers):
            ping = request("ping")
            async with http.post(f"{server.http_url}/mcp", json=ping, headers=headers) as reply:
                return reply.status, reply.headers["WWW-Authenticate"]

        metadata = f'resource_metadata="{AUDIENCE}/team{path}"'
        for host in ("localhost", "prompts.example.com"):
            assert await challenge(server, Host=host) == (401, f"Bearer {metadata}")
        invalid = f'Bearer error="invalid_token", {metadata}'
        assert await challenge(server, Authorization="Bearer x") == (401, invalid)
        assert await challenge(plain) == (401, "Bearer")
        async with http.get(server.http_url + path) as reply:
            found = await reply.json()
        async with http.get(plain.http_url + path) as reply:
            assert reply.status == 404
    assert found["resource"] == f"{AUDIENCE}/team/mcp"
    assert found["authorization_servers"] == [minter.url]
    assert minter.requests == []


async def test_a_server_with_no_sign_in_does_not_import_its_libraries(db):
    script = f"""if True:
        import asyncio, sys, wsserver
        async def main():
            async with wsserver.serve(wsserver.Registry(store={db!r}), port=0):
                print([name for name in ("jwt", "cryptography") if name in sys.modules])
        asyncio.run(main())"""
    assert (await run(sys.executable, "-c", script)).stdout == "[]\n"
