"""A real-time prompt service. The names here are the public API; every submodule is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from wsserver.errors import (
    BreakingChange,
    Conflict,
    Forbidden,
    InternalError,
    InvalidArguments,
    InvalidPrompt,
    LimitExceeded,
    NotFound,
    ProtocolError,
    SetupError,
    TimedOut,
    Unauthorized,
    Unavailable,
    WsserverError,
)
from wsserver.limits import Limits
from wsserver.registry.arguments import Argument
from wsserver.registry.messages import Audio, Image, Message, Resource, ResourceLink
from wsserver.registry.result import Result

if TYPE_CHECKING:
    from wsserver.client.blocking import BlockingClient, connect_blocking
    from wsserver.client.changes import Change
    from wsserver.client.client import Client, connect
    from wsserver.client.replica import Replica
    from wsserver.prompt_registry import Registry
    from wsserver.registry.prompt import Prompt
    from wsserver.server import Server, serve

__all__ = [
    "Argument",
    "Audio",
    "BlockingClient",
    "BreakingChange",
    "Change",
    "Client",
    "Conflict",
    "Forbidden",
    "Image",
    "InternalError",
    "InvalidArguments",
    "InvalidPrompt",
    "LimitExceeded",
    "Limits",
    "Message",
    "NotFound",
    "Prompt",
    "ProtocolError",
    "Registry",
    "Replica",
    "Resource",
    "ResourceLink",
    "Result",
    "Server",
    "SetupError",
    "TimedOut",
    "Unauthorized",
    "Unavailable",
    "WsserverError",
    "connect",
    "connect_blocking",
    "serve",
]

# Loaded on first use, so that a program which is only a client never imports the server.
_LAZY = {
    "BlockingClient": "client.blocking",
    "Change": "client.changes",
    "Client": "client.client",
    "Prompt": "registry.prompt",
    "Registry": "prompt_registry",
    "Replica": "client.replica",
    "Server": "server",
    "connect": "client.client",
    "connect_blocking": "client.blocking",
    "serve": "server",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'wsserver' has no attribute {name!r}")
        return getattr(import_module(f"wsserver.{_LAZY[name]}"), name)
