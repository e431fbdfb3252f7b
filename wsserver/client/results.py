"""Reads a server's answers back into the objects that it made them from."""

import warnings

from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.revisions import OUR_KEY
from wsserver.registry.messages import Message, from_block
from wsserver.registry.packing import unpack_description
from wsserver.registry.prompt import Prompt
from wsserver.registry.result import Result


def read_result(body: Json) -> Result:
    ours = body["_meta"][OUR_KEY]
    roles, originals = ours.get("roles"), ours.get("originals", {})
    messages = [
        Message(
            roles[index] if roles else message["role"],
            from_block(message["content"]) or "",
            originals.get(str(index)),
        )
        for index, message in enumerate(body["messages"])
    ]
    return Result(
        ours["name"],
        body.get("description"),
        messages,
        ours["digest"],
        ours.get("version"),
        ours.get("config", {}),
        tuple(ours.get("ignored", ())),
    )


def read_prompt(listed: Json) -> Prompt:
    return unpack_description(listed | listed["_meta"][OUR_KEY])


def warn_of_ignored(result: Result) -> None:
    """Points at the line that called our caller."""
    names = ", ".join(map(repr, result.ignored))
    warnings.warn(f"{result.name} has no argument {names}, so it was ignored", stacklevel=3)
