"""HTTP responses that carry JSON-RPC, and the headers that let other origins read them."""

from aiohttp import web

from wsserver.errors import WsserverError
from wsserver.protocol import jsonrpc

_ALLOWED_HEADERS = (
    "Authorization, Content-Type, Last-Event-ID, "
    "MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id"
)


class Refusal(Exception):
    """A request that is turned away before any of its messages is read."""

    def __init__(
        self, status: int, error: WsserverError, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(error.message)
        self.response = json_response(jsonrpc.error(None, error), status, headers)


def json_response(
    body: bytes, status: int = 200, headers: dict[str, str] | None = None
) -> web.Response:
    return web.Response(
        status=status, body=body, headers={"Content-Type": "application/json", **(headers or {})}
    )


def preflight() -> web.Response:
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, DELETE",
        "Access-Control-Allow-Headers": _ALLOWED_HEADERS,
        "Access-Control-Max-Age": "600",
    }
    return web.Response(status=204, headers=headers)


def add_common_headers(request: web.BaseRequest, response: web.StreamResponse) -> None:
    """Only for a request that has passed the guard, since this approves its origin."""
    # aiohttp's own value gives away versions.
    response.headers["Server"] = "wsserver"
    if origin := request.headers.get("Origin"):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Expose-Headers"] = "Mcp-Session-Id, WWW-Authenticate"
        response.headers["Vary"] = "Origin"
