"""A real OpenID provider, and an issuer of any JWT that a test asks for, both on loopback."""

import asyncio
import json
import secrets
from contextlib import asynccontextmanager
from functools import cache
from time import time

import aiohttp
import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa
from yarl import URL

from tests.support import ROOT, node, process, wsserver

CLIENT_ID = "prompts"
# With characters that must be escaped in HTTP's basic scheme.
CLIENT_SECRET = "a secret: 100%+"
ACCOUNTS = {
    "author": {"email": "Author@example.com", "email_verified": True, "groups": ["eng"]},
    "reviewer": {"email": "reviewer@example.com", "email_verified": True, "groups": ["leads"]},
    "outsider": {"email": "outsider@example.org", "email_verified": True, "groups": ["sales"]},
}


@cache
def private_key(name, bits=2048):
    return rsa.generate_private_key(65537, bits)


def jwk(name, key):
    return jwt.algorithms.RSAAlgorithm.to_jwk(key, as_dict=True) | {"kid": name}


async def allow(store, *flags):
    done = await wsserver("policy", "allow", "--store", store, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()[1].rstrip(":")


class RealProvider:
    def __init__(self, child, url):
        self.process, self.url = child, url
        self.options = {
            "oidc_issuer": url,
            "oidc_client_id": CLIENT_ID,
            "oidc_client_secret": CLIENT_SECRET,
        }

    async def register(self, *servers, key="first"):
        client = {
            "client_id": CLIENT_ID,
            "client_secret": CLIENT_SECRET,
            "redirect_uris": [f"{url}/" for url in servers],
        }
        private = jwk(key, private_key(key))
        del private["key_ops"]
        settings = {"accounts": ACCOUNTS, "clients": [client], "keys": [private]}
        self.process.stdin.write(json.dumps(settings).encode() + b"\n")
        assert await self.process.stdout.readline() == b"ready\n"

    async def authorize(self, url, account):
        """Does what a person's browser would, and returns the query that it is sent back with."""
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
            url = URL(url)
            while str(url.origin()) == self.url:
                form = {"account": account} if url.path.startswith("/interaction/") else None
                method = "POST" if form else "GET"
                async with browser.request(method, url, data=form, allow_redirects=False) as reply:
                    assert reply.status == 303, await reply.text()
                    url = url.join(URL(reply.headers["Location"]))
        return dict(url.query)

    async def sign_in(self, account, begin_at, finish_at=None, **more):
        _, begun = await step(begin_at, "begin")
        back = await self.authorize(begun["url"], account)
        body = {"secret": begun["secret"], "state": back["state"], "code": back["code"], **more}
        return await step(finish_at or begin_at, "finish", **body)


@asynccontextmanager
async def real_provider():
    async with process(*node(22), ROOT / "tests/node/provider.js") as child:
        url = (await child.stdout.readline()).decode().strip()
        assert url, (await child.stderr.read()).decode()
        yield RealProvider(child, url)


async def step(server, name, token=None, **body):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        aiohttp.ClientSession() as http,
        http.post(f"{server.http_url}/sign-in/{name}", json=body, headers=headers) as reply,
    ):
        answer = await reply.json()
        return reply.status, answer["error"]["message"] if "error" in answer else answer


class Minter:
    """Like GitHub's issuer. It also redeems any code, for the ID token in `id_token`."""

    def __init__(self):
        self.keys = [jwk("first", private_key("first").public_key())]
        self.metadata = {}
        self.job = {}
        self.id_token = None
        self.requests = []
        # Cleared to make it silent.
        self.answers = asyncio.Event()
        self.answers.set()

    def mint(self, key="first", algorithm="RS256", kid=None, **claims):
        usual = {"iss": self.url, "sub": "someone", "exp": int(time()) + 300}
        claims = usual | {"jti": secrets.token_hex(8)} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        signer = private_key(key) if isinstance(key, str) else key
        return jwt.encode(claims, signer, algorithm, {"kid": kid or str(key)})

    async def handle(self, request):
        self.requests.append(request.path)
        await self.answers.wait()
        match request.path:
            case "/.well-known/openid-configuration":
                paths = {"jwks_uri": "keys", "authorization_endpoint": "a", "token_endpoint": "t"}
                urls = {name: f"{self.url}/{path}" for name, path in paths.items()}
                return web.json_response({"issuer": self.url, **urls, **self.metadata})
            case "/keys":
                return web.json_response({"keys": self.keys})
            case "/moved":
                return web.Response(status=302, headers={"Location": "/keys"})
            case "/t":
                return web.json_response({"id_token": self.id_token})
            case "/job" if request.headers.get("Authorization") == "Bearer runner":
                assert request.query["api-version"] == "2.0"
                value = self.mint(aud=request.query["audience"], **self.job)
                return web.json_response({"value": value})
        return web.json_response({}, status=403)


@asynccontextmanager
async def minting():
    minter = Minter()
    runner = web.ServerRunner(web.Server(minter.handle, handler_cancellation=True))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    minter.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield minter
    finally:
        minter.answers.set()
        await runner.cleanup()
