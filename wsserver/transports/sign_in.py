"""The HTTP routes of signing in, and what tells an MCP host where to sign in."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

import orjson
from aiohttp import web

from wsserver.access.http import HttpError
from wsserver.errors import NotFound, ProtocolError, Unauthorized, Unavailable, WsserverError
from wsserver.limits import Limits
from wsserver.results import Json
from wsserver.transports.http import json_response, read_body

if TYPE_CHECKING:
    from wsserver.access.signin.gate import Gate

ROOT = "/sign-in"
METADATA = "/.well-known/oauth-protected-resource"
MAX_BODY_BYTES = 16 * 1024
_STATUSES: dict[type[WsserverError], int] = {Unauthorized: 401, NotFound: 404, Unavailable: 503}


class SignInRoutes:
    """A node with no provider offers only the sign-out."""

    def __init__(self, gate: "Gate | None", limits: Limits) -> None:
        self._gate = gate
        self._limits = Limits(max_message_bytes=MAX_BODY_BYTES, stall_seconds=limits.stall_seconds)
        self._offer: Json = {}
        self._metadata: dict[str, Json] = {}

    def offer_provider(self) -> None:
        """Once the public URL is known."""
        from wsserver.access.signin.code_flow import SCOPES, CodeFlow
        from wsserver.access.signin.logins import Logins

        gate = self._gate
        assert gate
        assert gate.provider
        self._flow, self._logins = CodeFlow(gate, gate.provider), Logins(gate)
        self._offer = {"url": f"{gate.public_url}/", "issuer": gate.provider.issuer}
        for path in ("", "/mcp"):
            self._metadata[METADATA + path] = {
                "resource": gate.public_url + path,
                "authorization_servers": [gate.provider.issuer],
                "scopes_supported": SCOPES,
                "bearer_methods_supported": ["header"],
                "resource_name": "wsserver",
            }

    def add_to_challenge(self, request: web.BaseRequest, response: web.StreamResponse) -> None:
        if self._offer and (challenge := response.headers.get("WWW-Authenticate")):
            path = METADATA + ("/mcp" if request.path.startswith("/mcp") else "")
            challenge += "," * (challenge != "Bearer")
            metadata = self._offer["url"].rstrip("/") + path
            response.headers["WWW-Authenticate"] = f'{challenge} resource_metadata="{metadata}"'

    async def respond(self, request: web.BaseRequest) -> web.Response | None:
        """None if the request is for something else."""
        path = request.path
        if request.method == "GET":
            answer = self._offer if path == ROOT else self._metadata.get(path)
        elif request.method == "POST" and path.startswith(f"{ROOT}/"):
            try:
                answer = await self._step(path.removeprefix(f"{ROOT}/"), request)
            except (Unauthorized, NotFound, Unavailable) as error:
                status = next(s for kind, s in _STATUSES.items() if isinstance(error, kind))
                challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
                raise HttpError(status, error, challenge) from None
        else:
            answer = None
        if answer is None:
            return None
        return json_response(orjson.dumps(answer), headers={"Cache-Control": "no-store"})

    async def _step(self, step: str, request: web.BaseRequest) -> Json | None:
        body = await self._body(request)
        token = re.sub(r"(?i)^bearer +", "", request.headers.get("Authorization", "").strip())
        if step == "end":
            if self._gate:
                await self._gate.sign_out(token)
            return {}
        if not self._offer:
            raise NotFound("This server has no sign-in; it was started without --oidc-issuer")
        code = body.get("login", "")
        match step:
            case "begin":
                return await self._flow.begin()
            case "finish":
                return {"token": await self._finish(body)}
            case "login":
                return await self._logins.begin(body.get("machine", ""), request.remote)
            case "poll":
                return await self._logins.poll(code, token)
            case "describe":
                return await self._logins.describe(code, token)
            case "confirm":
                await self._logins.confirm(code, token)
                return {}
            case "deny":
                await self._logins.deny(code, "The login was cancelled in the browser")
                return {}
        return None

    async def _finish(self, body: dict[str, str]) -> str:
        try:
            return await self._flow.finish(*(body.get(k, "") for k in ("secret", "state", "code")))
        except Unauthorized as error:
            # The terminal that is waiting for this person also learns why.
            if "login" in body:
                with suppress(NotFound):
                    await self._logins.deny(body["login"], error.message)
            raise

    async def _body(self, request: web.BaseRequest) -> dict[str, str]:
        with suppress(orjson.JSONDecodeError):
            body = orjson.loads(await read_body(request, self._limits))
            if isinstance(body, dict) and all(isinstance(each, str) for each in body.values()):
                return body
        raise HttpError(400, ProtocolError("Invalid request: send a JSON object of strings"))
