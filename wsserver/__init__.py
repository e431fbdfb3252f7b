"""A real-time prompt service. The names here are the public API; every submodule is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from wsserver.errors import (
    ApprovalRequired,
    BreakingChange,
    Conflict,
    Forbidden,
    InternalError,
    InvalidArguments,
    InvalidPrompt,
    LimitExceeded,
    ModelError,
    NotFound,
    ProtocolError,
    SetupError,
    TimedOut,
    Unauthorized,
    Unavailable,
    Untested,
    WsserverError,
)
from wsserver.limits import Limits
from wsserver.prompt.arguments import Argument
from wsserver.prompt.messages import Audio, Image, Message, Resource, ResourceLink
from wsserver.prompt.model import Prompt, Result
from wsserver.results import (
    Answer,
    Clients,
    Comparison,
    Diff,
    Finding,
    History,
    HistoryEntry,
    Move,
    PromptSource,
    Proposal,
    PullReport,
    PushReceipt,
    Receipt,
    Revision,
    Rollout,
    Stats,
    Status,
    Verdict,
)

if TYPE_CHECKING:
    from wsserver.client.blocking import BlockingClient, connect_blocking
    from wsserver.client.client import Client, connect
    from wsserver.client.replica import Replica, from_bundle
    from wsserver.client.state import Change
    from wsserver.registry import Registry
    from wsserver.server import Server, serve

__all__ = [
    "Answer",
    "ApprovalRequired",
    "Argument",
    "Audio",
    "BlockingClient",
    "BreakingChange",
    "Change",
    "Client",
    "Clients",
    "Comparison",
    "Conflict",
    "Diff",
    "Finding",
    "Forbidden",
    "History",
    "HistoryEntry",
    "Image",
    "InternalError",
    "InvalidArguments",
    "InvalidPrompt",
    "LimitExceeded",
    "Limits",
    "Message",
    "ModelError",
    "Move",
    "NotFound",
    "Prompt",
    "PromptSource",
    "Proposal",
    "ProtocolError",
    "PullReport",
    "PushReceipt",
    "Receipt",
    "Registry",
    "Replica",
    "Resource",
    "ResourceLink",
    "Result",
    "Revision",
    "Rollout",
    "Server",
    "SetupError",
    "Stats",
    "Status",
    "TimedOut",
    "Unauthorized",
    "Unavailable",
    "Untested",
    "Verdict",
    "WsserverError",
    "connect",
    "connect_blocking",
    "from_bundle",
    "serve",
]

# Loaded on first use, so that a program which is only a client never imports the server.
_LAZY = {
    "BlockingClient": "client.blocking",
    "Change": "client.state",
    "Client": "client.client",
    "Registry": "registry",
    "Replica": "client.replica",
    "Server": "server",
    "connect": "client.client",
    "connect_blocking": "client.blocking",
    "from_bundle": "client.replica",
    "serve": "server",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'wsserver' has no attribute {name!r}")
        return getattr(import_module(f"wsserver.{_LAZY[name]}"), name)
