"""The playground's files."""

import gzip
import hashlib
import re
from functools import cache

from aiohttp import web

from wsserver.bundled import WEB

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; media-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
# With a weight of 0, a client refuses it.
_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?![.\d]*[1-9]))", re.IGNORECASE)


@cache
def _files() -> dict[str, tuple[bytes, str, str]]:
    """Each route's content, type and tag. No request's path ever reaches the disk."""
    files = {}
    for path in WEB.rglob("*"):
        # The client is served only as the one module that is built from that folder.
        if path.suffix in _TYPES and not path.is_relative_to(WEB / "client"):
            route = "/" + path.relative_to(WEB).as_posix().removesuffix("index.html")
            content = path.read_bytes()
            files[route] = content, _TYPES[path.suffix], hashlib.sha256(content).hexdigest()[:16]
    files["/client.js"] = files["/dist/client.js"]
    return files


@cache
def _compressed(route: str) -> bytes:
    return gzip.compress(_files()[route][0], compresslevel=5, mtime=0)


def page(request: web.BaseRequest) -> web.Response | None:
    if (file := _files().get(request.path)) is None:
        return None
    content, content_type, tag = file
    is_compressed = _ACCEPTS_GZIP.search(request.headers.get("Accept-Encoding", "")) is not None
    tag += "-gzip" if is_compressed else ""
    headers = {
        "Cache-Control": "no-cache",
        "Content-Security-Policy": _POLICY,
        "ETag": f'"{tag}"',
        "Referrer-Policy": "no-referrer",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    if any(known.value == tag for known in request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    if is_compressed:
        content, headers["Content-Encoding"] = _compressed(request.path), "gzip"
    return web.Response(body=content, content_type=content_type, charset="utf-8", headers=headers)
