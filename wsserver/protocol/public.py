"""What the scope `use` is shown. Its token is in a public page, so this is what anyone can learn.

Each function lists what passes, so that a new field or kind of error is hidden until it is added.
"""

from wsserver.errors import (
    Forbidden,
    InternalError,
    InvalidArguments,
    LimitExceeded,
    NotFound,
    ProtocolError,
    Unauthorized,
    WsserverError,
)
from wsserver.prompt.canary import Candidate
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import pack_description
from wsserver.results import Json

# In place of the cause, which may name a database's host or a folder.
SOURCE_PROBLEM = "The server may not have the newest prompts"

# These say what is wrong with the call, or give only a reference to the log.
_PLAIN_ERRORS = (
    *(Forbidden, Unauthorized, NotFound, InvalidArguments),
    *(LimitExceeded, ProtocolError, InternalError),
)
# This one goes on to give a file, a line, and words of the template.
_TEMPLATE_MISMATCH = "Invalid arguments for the template"
_WHO_IS_TOLD = "a token with the scope read is told why"
# Not `missing`, which quotes the template.
_RESULT_KEYS = (
    *("name", "digest", "version", "revision", "config", "settings"),
    *("roles", "originals", "cached", "ignored"),
)


def error(raised: WsserverError) -> WsserverError:
    if raised.message.startswith(_TEMPLATE_MISMATCH):
        return InvalidArguments(f"{_TEMPLATE_MISMATCH}; {_WHO_IS_TOLD}")
    if isinstance(raised, _PLAIN_ERRORS):
        return raised
    return type(raised)(f"The server could not answer; {_WHO_IS_TOLD}")


def result_meta(ours: Json, label: str) -> Json:
    """With the label, since a client takes a bare name to mean production."""
    return {key: ours[key] for key in _RESULT_KEYS if key in ours} | {"label": label}


def candidate(running: Candidate[Prompt]) -> Json:
    """Enough to know when to get a prompt again, and not which keys have the candidate."""
    return pack_description(running.prompt) | {"canary": {"since": running.split.since}}
