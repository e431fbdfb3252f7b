"""A real-time prompt service. The names here are the public API; every submodule is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from wsserver.errors import (
    InternalError,
    InvalidArguments,
    LimitExceeded,
    NotFound,
    ProtocolError,
    SetupError,
    TimedOut,
    Unavailable,
    WsserverError,
)
from wsserver.limits import Limits
from wsserver.registry.arguments import Argument
from wsserver.registry.messages import Audio, Image, Message, Resource, ResourceLink, Result

if TYPE_CHECKING:
    from wsserver.registry.prompt import Prompt
    from wsserver.registry.registry import Registry
    from wsserver.server import Server, serve

__all__ = [
    "Argument",
    "Audio",
    "Image",
    "InternalError",
    "InvalidArguments",
    "LimitExceeded",
    "Limits",
    "Message",
    "NotFound",
    "Prompt",
    "ProtocolError",
    "Registry",
    "Resource",
    "ResourceLink",
    "Result",
    "Server",
    "SetupError",
    "TimedOut",
    "Unavailable",
    "WsserverError",
    "serve",
]

# Loaded on first use, so that a program which is only a client never imports the server.
_LAZY = {
    "Prompt": "registry.prompt",
    "Registry": "registry.registry",
    "Server": "server",
    "serve": "server",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'wsserver' has no attribute {name!r}")
        return getattr(import_module(f"wsserver.{_LAZY[name]}"), name)
