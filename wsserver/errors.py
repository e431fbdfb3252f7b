"""Every error that wsserver raises on purpose, in the server and in its clients.

WsserverError
├── NotFound           no such prompt, label or version
├── InvalidArguments   a missing argument, or a value that does not fit
├── InvalidPrompt      a file or a draft that does not compile
├── Unauthorized       no token, or one that the server does not know
├── Forbidden          the caller's scope, or the server's mode, does not allow it
├── Conflict           the write would undo or discard other work, or meets a canary
├── BreakingChange     the write would break a label's callers
├── Untested           the write would ship a version that has not passed its cases
├── ApprovalRequired   the write is now a proposal, which a second person must approve
├── ModelError         a model's provider refused a call, or broke off
├── LimitExceeded      the request passed one of the server's limits
├── Unavailable        the server, or something it needs, cannot be reached
│   └── TimedOut
├── ProtocolError      a message that breaks JSON-RPC or MCP
├── InternalError      the server's own fault
└── SetupError         a server that cannot start as it was asked to
"""

import re
from typing import Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

# Messages are written with the command line's flags. These are Python's words for the same.
_KEYWORDS = {
    "--allow-breaking": "allow_breaking=True",
    "--allow-host": "allow_hosts=",
    "--allow-origin": "allow_origins=",
    "--limit": "limits=",
    "--model": "models=",
    "--no-guard": "guard=False",
    "--no-keys": "keys=[]",
    "--overwrite": "overwrite=True",
    "--prefix": "prefixes=",
    "--prune": "prune=True",
    "--public": "public=True",
    "--require-tests": "require_tests=True",
    "--skip-tests": "skip_tests=True",
    "--tools": "tools=True",
    "--webhook": "webhooks=",
    "--tokens FILE": "tokens=FILE",
}
_FLAG = re.compile(
    r"(?<![\w-])--(?:tokens FILE|allow-(?:breaking|host|origin)|overwrite|"
    r"prefix|public|tools|webhook(?:-secret)?|format|port|protect|store|tls-cert|tls-key|tokens?|url|"
    r"public-url|sign-in-hours|ramp|hold|keys|limit|prune|"
    r"merged|model|no-(?:guard|keys)|oidc(?:-[a-z]+)+|percent|(?:require|skip)-tests|"
    r"(?P<limit>max(?:-[a-z]+)+|rate-limit|(?:call|model|stall|drain)-seconds))(?![\w-])"
)
_ACCEPTS = re.compile(r"(?<![\w-])--accept [a-z-]+(?: --accept [a-z-]+)*")


def _as_keyword(flag: re.Match[str]) -> str:
    name = flag[0].removeprefix("--").replace("-", "_")
    return f"Limits.{name}" if flag["limit"] else _KEYWORDS.get(flag[0], f"{name}=")


class WsserverError(Exception):
    """The root of the tree. `code`, `message` and `data` are those of a JSON-RPC error.

    As text, it names Python's keywords where `message` names flags.
    """

    code: int = INTERNAL_ERROR

    def __init__(self, message: str, *, code: int | None = None, data: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.data = data
        if code is not None:
            self.code = code

    def __str__(self) -> str:
        text = _FLAG.sub(_as_keyword, super().__str__())
        return _ACCEPTS.sub(lambda flags: f"accept={flags[0].split()[1::2]}", text)

    @property
    def findings(self) -> list[dict[str, str]]:
        """If it refuses a write, all that the checks found."""
        return self.data.get("findings", []) if isinstance(self.data, dict) else []


class NotFound(WsserverError):
    code = INVALID_PARAMS


class InvalidArguments(WsserverError):
    code = INVALID_PARAMS


class InvalidPrompt(WsserverError):
    code = 4022


class Unauthorized(WsserverError):
    code = 4001


class Forbidden(WsserverError):
    code = 4003


class Conflict(WsserverError):
    code = 4009


class BreakingChange(WsserverError):
    code = 4012


class Untested(WsserverError):
    code = 4028


class ApprovalRequired(WsserverError):
    code = 4023

    @property
    def proposal(self) -> dict[str, Any]:
        return dict(self.data["proposal"])


class ModelError(WsserverError):
    code = 5002


class LimitExceeded(WsserverError):
    code = 4013


class Unavailable(WsserverError):
    code = 5003


class TimedOut(Unavailable):
    code = 5004


class ProtocolError(WsserverError):
    code = INVALID_REQUEST


class InternalError(WsserverError):
    code = INTERNAL_ERROR


class SetupError(WsserverError):
    pass


def in_doubt(cause: WsserverError) -> Unavailable:
    """For a write that may or may not have been made."""
    doubt = "In doubt: the history will show if this write was made. " * (not is_in_doubt(cause))
    kind = TimedOut if isinstance(cause, TimedOut) else Unavailable
    return kind(doubt + cause.message, data={"inDoubt": True})


def is_in_doubt(error: WsserverError) -> bool:
    return isinstance(error.data, dict) and "inDoubt" in error.data


_KINDS: dict[str, type[WsserverError]] = {
    kind.__name__: kind
    for kind in (*WsserverError.__subclasses__(), TimedOut)
    if kind is not SetupError
}
# An error for a whole message, such as a batch that is too long, has a code and no kind.
_KINDS_BY_CODE = {kind.code: kind for kind in _KINDS.values() if kind is not NotFound}


def to_wire(error: WsserverError, *, with_kind: bool = False) -> dict[str, Any]:
    """A JSON-RPC error object. JSON-RPC has no `kind`, so only a caller that asks gets it."""
    body: dict[str, Any] = {"code": error.code, "message": error.message}
    if error.data is not None:
        body["data"] = error.data
    if with_kind:
        known = (each for each in type(error).__mro__ if each in _KINDS.values())
        body["kind"] = next(known, InternalError).__name__
    return body


def from_wire(error: dict[str, Any]) -> WsserverError:
    """Rebuild the exception behind a JSON-RPC error object."""
    code = error["code"]
    kind = _KINDS.get(error.get("kind", "")) or _KINDS_BY_CODE.get(code, ProtocolError)
    return kind(error["message"], code=code, data=error.get("data"))
