"""Why a call failed, whether to try it again, and whether any other call could work."""

import random
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Literal

from wsserver.errors import ModelError
from wsserver.evaluation.answers import Unusable
from wsserver.evaluation.redaction import without_secrets
from wsserver.formatting import one_line

MAX_DETAIL_LENGTH = 300
# More than this of an error is not searched.
MAX_SAID_LENGTH = 20_000
# These three are as in both SDKs.
MAX_RETRIES = 2
FIRST_WAIT_SECONDS = 0.5
_PASSING_STATUSES = (408, 409, 429)

# The keys under which servers explain an error.
_WORDS = ("error", "errors", "message", "msg", "detail", "metadata", "raw")
_CODES = ("type", "code", "param")
# The types of the errors that come inside a stream, whose own status is 200.
_STATUS_OF_TYPE = {
    "overloaded_error": 529,
    "api_error": 500,
    "server_error": 500,
    "rate_limit_error": 429,
    "authentication_error": 401,
}
_NOT_CONNECTED = ("ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol")
# Gemini and xAI give 400 for a bad key, Anthropic for no credit, and DeepSeek for no such model.
_BAD_KEY = re.compile(r"api.key.(not valid|invalid|expired)|(valid|incorrect) api.key", re.I)
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit)|credit balance|api usage limit", re.I)
_NO_MODEL = re.compile(
    r"model.not.(found|exist)|(invalid|unknown|not a valid).model\b|model.decommissioned", re.I
)
_UNKNOWN_KEY = re.compile(
    r"unsupported|not supported|unrecogni|unknown|unexpected|extra|not (permitted|allowed)"
    r"|instead|additional prop",
    re.I,
)
_TOO_HIGH = re.compile(
    r"max_\w*tokens.{0,60}(too large|less than|exceed|at most|range|<=)|\d in the completion", re.I
)
# OpenRouter gives 403 for a flagged input, and 404 if no host supports a request's tools.
_OF_THIS_REQUEST = re.compile(r"flagged|moderation|guardrail|endpoints found that", re.I)


@dataclass
class Failure(Exception):
    """Of one try. It may hold a key, so only `error` is shown."""

    kind: Literal["status", "reported", "unreachable", "closed", "unreadable"]
    body: Any = field(default=None, repr=False)
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @cached_property
    def said(self) -> str:
        """With its codes, and without the request, which some servers quote."""
        return " ".join(_reasons(self.body, (*_WORDS, *_CODES)))[:MAX_SAID_LENGTH]

    def unknown_among(self, keys: Iterable[str]) -> set[str]:
        """Those of a request's keys that the server says it does not take."""
        said = self.said.replace("include_usage", "stream_options")
        if self.status not in (400, 422):
            return set()
        # A length can also be refused for its value.
        is_unknown = _UNKNOWN_KEY.search(said)
        return {key for key in keys if key in said and (is_unknown or key == "stream_options")}

    @property
    def is_length_too_high(self) -> bool:
        return self.status in (400, 422) and bool(_TOO_HIGH.search(self.said))

    def wait_before_retry(self, retries: int) -> float | None:
        """None if trying again is of no use."""
        advice = self.headers.get("x-should-retry")
        is_passing = self.status in _PASSING_STATUSES or self.status >= 500
        if retries >= MAX_RETRIES or advice == "false" or _NO_CREDIT.search(self.said):
            return None
        if not (is_passing or advice == "true" or self.kind in ("unreachable", "closed")):
            return None
        return self._asked_wait() or FIRST_WAIT_SECONDS * 2.0**retries * random.uniform(0.75, 1)

    def _asked_wait(self) -> float:
        after = self.headers.get("retry-after", "")
        with suppress(ValueError):
            return max(0, float(self.headers.get("retry-after-ms", "")) / 1000)
        with suppress(ValueError):
            return max(0, float(after))
        with suppress(ValueError, OverflowError):
            return max(0, parsedate_to_datetime(after).timestamp() - time.time())
        return 0

    def error(self, model: str, longest_wait: float) -> ModelError:
        status, said, prefix = self.status, self.said, model.partition(":")[0].upper()
        code = f" (HTTP {status})" if self.kind == "status" else ""
        detail = code + _detail(self.body)
        address = f"check {prefix}_BASE_URL where wsserver runs"
        kind: type[ModelError] = Unusable
        if self.kind == "unreachable":
            what = f"cannot be reached{detail}; {address}"
        elif status == 401 or (status in (400, 403) and _BAD_KEY.search(said)):
            # Its own words may quote a part of the key.
            what = f"refused the key{code}; check {prefix}_API_KEY where wsserver runs"
        elif status == 402 or _NO_CREDIT.search(said):
            what = f"has no quota left{detail}"
        elif status == 403 and not _OF_THIS_REQUEST.search(said):
            what = f"denied access{detail}"
        elif (status == 404 or _NO_MODEL.search(said)) and not _OF_THIS_REQUEST.search(said):
            what = f"was not found{detail}; check the model's name, and {prefix}_BASE_URL"
        elif status == 429 and (wait := self._asked_wait()) > longest_wait:
            what = f"is limiting calls for the next {wait:,.0f} s{detail}"
        else:
            kind, what = ModelError, self._of_this_call(detail)
        return kind(f"{model} {what}", data={"status": status} if code else None)

    def _of_this_call(self, detail: str) -> str:
        if self.kind == "closed":
            return "broke off its answer: the connection was closed"
        if self.kind == "unreadable":
            return f"sent something that is not an answer{detail}"
        if self.status == 429:
            return f"is limiting calls{detail}"
        return f"{'refused the call' if 400 <= self.status < 500 else 'failed'}{detail}"


def failure_of(error: Exception) -> Failure:
    """For what an SDK, or its HTTP client, has raised."""
    raised: Any = error
    if isinstance(getattr(error, "status_code", None), int):
        return Failure("status", raised.body, raised.status_code, raised.response.headers)
    cause = error.__cause__ if type(error).__name__.startswith("API") else error
    kinds = {kind.__name__ for kind in type(cause).__mro__}
    if kinds.intersection(_NOT_CONNECTED):
        return Failure("unreachable", str(cause))
    if "TransportError" in kinds:
        return Failure("closed")
    return Failure("unreadable", type(cause or error).__name__)


def failure_in(event: Any) -> Failure:
    """For an error in a reply whose status was 200."""
    match event.get("error", event) if isinstance(event, dict) else None:
        case {"code": int(status)} if 400 <= status < 600:
            return Failure("reported", event, status)
        case {"type": str(kind)}:
            return Failure("reported", event, _STATUS_OF_TYPE.get(kind, 0))
    return Failure("reported", event)


def _detail(body: Any) -> str:
    """What the provider said, with none of our secrets in it."""
    reasons = "; ".join(dict.fromkeys(_reasons(body, _WORDS)))[:MAX_SAID_LENGTH]
    shown = one_line(" ".join(without_secrets(reasons).split()))[:MAX_DETAIL_LENGTH]
    return f": {shown.encode(errors='replace').decode()}" if shown else ""


def _reasons(body: Any, keys: Iterable[str], depth: int = 0) -> Iterator[str]:
    match body if depth < 8 else None:
        case str(text) if text.strip():
            title = re.search(r"<title>([^<]+)</title>", text[:MAX_SAID_LENGTH], re.I)
            yield title[1] if title else text
        case {"loc": [*path], "msg": str(text)}:
            yield f"{'.'.join(map(str, path))}: {text}"
        case list():
            for each in body[:10]:
                yield from _reasons(each, keys, depth + 1)
        case dict():
            for key in keys:
                yield from _reasons(body.get(key), keys, depth + 1)
