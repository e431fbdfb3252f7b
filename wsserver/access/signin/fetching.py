"""One HTTP request for a JSON object, bounded in size and time."""

import asyncio
from collections.abc import Mapping
from urllib.parse import urlsplit

import aiohttp
import orjson

from wsserver.access.urls import is_local
from wsserver.errors import Unavailable
from wsserver.results import Json

FETCH_SECONDS = 10.0
MAX_REPLY_BYTES = 512 * 1024


async def fetch(
    url: str,
    *,
    form: Mapping[str, str] | None = None,
    json: Json | None = None,
    authorization: str | None = None,
) -> tuple[int, Json]:
    """It is a POST if it has a body. A redirect is not followed, since it could lead anywhere."""
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    if authorization:
        headers["Authorization"] = authorization
    method = "GET" if form is None and json is None else "POST"
    body = bytearray()
    try:
        async with (
            asyncio.timeout(FETCH_SECONDS),
            # A proxy named in the environment has a localhost of its own.
            aiohttp.ClientSession(trust_env=not is_local(url), auto_decompress=False) as session,
            session.request(
                method, url, data=form, json=json, headers=headers, allow_redirects=False
            ) as reply,
        ):
            while len(body) <= MAX_REPLY_BYTES and (chunk := await reply.content.readany()):
                body += chunk
        if len(body) > MAX_REPLY_BYTES:
            reason = f"its answer is over {MAX_REPLY_BYTES:,} bytes"
        elif isinstance(document := orjson.loads(body), dict):
            return reply.status, document
        else:
            reason = "its answer is not a JSON object"
    except orjson.JSONDecodeError:
        reason = f"it answered with HTTP {reply.status}, and no JSON"
    except TimeoutError:
        reason = "it did not answer"
    except aiohttp.ClientConnectorError as error:
        reason = str(error.os_error)
    except (aiohttp.ClientError, ValueError) as error:
        # Its text may quote the request, which holds secrets.
        reason = type(error).__name__
    raise Unavailable(f"Cannot reach {urlsplit(url).netloc}: {reason}")
