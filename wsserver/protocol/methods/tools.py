"""The prompts as two tools, for hosts that have no support for prompts."""

from collections.abc import Callable
from functools import partial
from typing import NotRequired, TypedDict

import orjson

from wsserver.deferred import Deferred, InThread, resolved, then
from wsserver.errors import (
    Forbidden,
    InvalidArguments,
    LimitExceeded,
    NotFound,
    TimedOut,
    WsserverError,
)
from wsserver.limits import QUICK_STEPS
from wsserver.prompt.canary import as_key
from wsserver.prompt.messages import to_block
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import EVERYTHING
from wsserver.prompt.packing import pack_argument, without_none
from wsserver.protocol import spec
from wsserver.protocol.mcp_objects import content_block, encode_long_text, encoded_list, our_meta
from wsserver.protocol.methods.mcp import render
from wsserver.protocol.params import checker_of
from wsserver.protocol.session import Call, handles
from wsserver.results import Json

# The answer goes into a model's context, so it stays short.
PAGE_SIZE = 50
MAX_QUERY_WORDS = 16

_READ_ONLY = {"readOnlyHint": True, "openWorldHint": False}
_TOOLS = [
    {
        "name": "list_prompts",
        "description": (
            "Find the team's saved prompts. Returns the name, description and arguments of each; "
            "pass a name to get_prompt to use one."
        ),
        "inputSchema": {
            "type": "object",
            "properties": {
                "query": {
                    "type": "string",
                    "description": "Words to look for in names, descriptions and tags.",
                },
                "offset": {"type": "integer", "description": "nextOffset from the page before."},
            },
        },
    },
    {
        "name": "get_prompt",
        "description": "Get a saved prompt, with its arguments filled in, to follow.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "name": {"type": "string", "description": "A name from list_prompts."},
                "arguments": {"type": "object", "description": "The prompt's arguments, by name."},
            },
            "required": ["name"],
        },
    },
]
# A model can correct these, so MCP wants them in the result, where the model sees them.
_CORRECTABLE = (InvalidArguments, NotFound, Forbidden, LimitExceeded, TimedOut)


class _ListArguments(TypedDict):
    query: NotRequired[str]
    offset: NotRequired[int]


_check_list_arguments = checker_of(_ListArguments)
_check_get_arguments = checker_of(spec.GetParams)


@handles(spec.LIST_TOOLS)
def list_tools(call: Call, params: spec.Empty) -> Json:
    if not call.service.offers_tools:
        return {"tools": []}
    if call.protocol_version.date == "2024-11-05":
        return {"tools": _TOOLS}
    return {"tools": [{**tool, "annotations": _READ_ONLY} for tool in _TOOLS]}


@handles(spec.CALL_TOOL)
def call_tool(call: Call, params: spec.CallToolParams) -> Json | Deferred[Json]:
    name, arguments = params["name"], params.get("arguments", {})
    if not call.service.offers_tools:
        raise NotFound(f"Unknown tool: {name}; start the server with --tools to offer any")
    tool = {"list_prompts": _list_prompts, "get_prompt": _get_prompt}.get(name)
    if tool is None:
        raise NotFound(f"Unknown tool: {name}")
    try:
        outcome = tool(call, arguments)
    except _CORRECTABLE as error:
        return _failure(call, error)
    if isinstance(outcome, InThread):
        return InThread(partial(_in_thread, call, outcome.work))
    return partial(_later, call, outcome) if callable(outcome) else outcome


def _in_thread(call: Call, work: Callable[[], Json]) -> Json:
    try:
        return work()
    except _CORRECTABLE as error:
        return _failure(call, error)


async def _later(call: Call, work: Deferred[Json]) -> Json:
    try:
        return await resolved(work)
    except _CORRECTABLE as error:
        return _failure(call, error)


def _failure(call: Call, error: WsserverError) -> Json:
    return {"content": [to_block(call.session.shown(error).message)], "isError": True}


def _list_prompts(call: Call, arguments: Json) -> Json | Deferred[Json]:
    _check_list_arguments(arguments)
    words = arguments.get("query", "").casefold().split(None, MAX_QUERY_WORDS)[:MAX_QUERY_WORDS]
    prompts = call.service.catalog.listed(call.session.identity.label_for())
    prefixes = call.session.identity.prefixes
    if words or prefixes != EVERYTHING:
        call.budget.spend_steps(len(prompts))
        prompts = [prompt for prompt in prompts if prompt.name.startswith(prefixes)]
    search = partial(_search, prompts, words, max(arguments.get("offset", 0), 0))
    return InThread(search) if len(prompts) * len(words) > QUICK_STEPS else search()


def _search(prompts: list[Prompt], words: list[str], offset: int) -> Json:
    if words:
        scored = [(score, prompt) for prompt in prompts if (score := _score(prompt, words))]
        prompts = [prompt for _, prompt in sorted(scored, key=lambda pair: -pair[0])]
    end = offset + PAGE_SIZE
    page = without_none(
        prompts=[
            without_none(
                name=prompt.name,
                description=prompt.description,
                tags=prompt.tags or None,
                arguments=[pack_argument(argument) for argument in prompt.arguments],
            )
            for prompt in prompts[offset:end]
        ],
        total=len(prompts),
        nextOffset=end if end < len(prompts) else None,
    )
    return {"content": [to_block(orjson.dumps(page).decode())]}


def _score(prompt: Prompt, words: list[str]) -> int:
    """Models search in whole phrases, so any word matches, and more of them rank higher."""
    name = prompt.name.casefold()
    text = " ".join([prompt.title or "", prompt.description or "", *prompt.tags]).casefold()
    return sum(3 if word in name else 2 * (word in text) for word in words)


def _get_prompt(call: Call, arguments: Json) -> Json | Deferred[Json]:
    _check_get_arguments(arguments)
    name, given = arguments["name"], arguments.get("arguments", {})
    call.session.identity.check_reaches(name)
    key = as_key(our_meta(call.params).get("key"))
    return then(render(call, name, given, key), partial(_as_content, call=call))


def _as_content(result: Result, call: Call) -> Json:
    """A tool's result has no roles, so a conversation names them in its text."""
    blocks = []
    is_conversation = any(message.role != "user" for message in result.messages)
    for message in result.messages:
        content = message.content
        if is_conversation and isinstance(content, str):
            content = f"[{message.role}]\n{content}"
        blocks.append(content_block(content, call.protocol_version))
        encode_long_text(blocks[-1])
    return {"content": encoded_list(blocks)}
