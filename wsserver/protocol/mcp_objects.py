"""Prompts and results as MCP's JSON objects: written by the server, and read by the client."""

from collections.abc import Iterable, Mapping

import orjson

from wsserver.prompt.messages import Audio, Content, Message, ResourceLink, from_block, to_block
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.names import label_in
from wsserver.prompt.packing import pack_argument, unpack_description, without_none
from wsserver.protocol.mcp_versions import OUR_KEY, ProtocolVersion
from wsserver.results import Json

_PIECE = 256 * 1024


def our_meta(params: Mapping[str, object]) -> Json:
    """What a request has under our key of its `_meta`."""
    meta = params.get("_meta")
    ours = meta.get(OUR_KEY) if type(meta) is dict else None
    return ours if type(ours) is dict else {}


def listed_prompt(prompt: Prompt, protocol_version: ProtocolVersion) -> Json:
    entry = without_none(
        name=prompt.name,
        title=prompt.title if protocol_version.titles else None,
        description=prompt.description,
        arguments=[
            without_none(name=each.name, description=each.description, required=each.required)
            for each in prompt.arguments
        ],
    )
    if protocol_version.listing_meta:
        ours = without_none(
            digest=prompt.digest,
            version=prompt.version,
            title=prompt.title,
            tags=prompt.tags,
            arguments=[pack_argument(each) for each in prompt.arguments],
        )
        entry["_meta"] = {OUR_KEY: ours}
    return entry


def content_block(content: Content, protocol_version: ProtocolVersion) -> Json:
    if isinstance(content, Audio) and not protocol_version.audio:
        return to_block(f"[Audio ({content.mime_type}), which this version of MCP cannot carry]")
    if isinstance(content, ResourceLink) and not protocol_version.links:
        return to_block(f"{content.name}: {content.uri}")
    return to_block(content)


def prompt_result(result: Result, protocol_version: ProtocolVersion) -> Json:
    ours: Json = {"name": result.name, "digest": result.digest}
    messages: list[Json] = []
    for message in result.messages:
        role, content = message.role, message.content
        if role != "user" and role != "assistant":
            # MCP has no other role. Our clients restore the true ones from this list.
            role = "user"
            if "roles" not in ours:
                ours["roles"] = [each.role for each in result.messages]
        if message.original is not None:
            ours.setdefault("originals", {})[str(len(messages))] = message.original
        if message.cache:
            ours.setdefault("cached", []).append(len(messages))
        block = (
            {"type": "text", "text": content}
            if type(content) is str
            else content_block(content, protocol_version)
        )
        messages.append({"role": role, "content": block})
    if result.version is not None:
        ours["version"] = result.version
    if result.config:
        ours["config"] = result.config
        if result.read_settings is not None:
            ours["settings"] = result.read_settings
    if result.ignored:
        ours["ignored"] = result.ignored
    if result.missing:
        ours["missing"] = result.missing
    if result.description is None:
        return {"messages": messages, "_meta": {OUR_KEY: ours}}
    return {"description": result.description, "messages": messages, "_meta": {OUR_KEY: ours}}


def slow_prompt_result(result: Result, protocol_version: ProtocolVersion) -> Json:
    """For a result that may be large, and is being made in a thread."""
    body = prompt_result(result, protocol_version)
    for message in body["messages"]:
        encode_long_text(message["content"])
    if len(body["messages"]) > 1:
        body["messages"] = encoded_list(body["messages"])
    return body


def encode_long_text(block: Json) -> None:
    """Encode it piece by piece now. Encoding a reply is one call, which holds the event loop."""
    text = block.get("text", "")
    if len(text) > _PIECE:
        starts = range(0, len(text), _PIECE)
        pieces = [memoryview(orjson.dumps(text[at : at + _PIECE]))[1:-1] for at in starts]
        block["text"] = orjson.Fragment(b"".join([b'"', *pieces, b'"']))


def encoded_list(items: Iterable[object]) -> orjson.Fragment:
    encoded = bytearray(b"[")
    for item in items:
        encoded += orjson.dumps(item)
        encoded += b","
    return orjson.Fragment(b"".join([memoryview(encoded)[: max(len(encoded) - 1, 1)], b"]"]))


def read_result(body: Json, reference: str) -> Result:
    ours = body["_meta"][OUR_KEY]
    roles, originals = ours.get("roles"), ours.get("originals", {})
    cached = set(ours.get("cached", ()))
    messages = [
        Message(
            roles[index] if roles else message["role"],
            from_block(message["content"]) or "",
            originals.get(str(index)),
            index in cached,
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
        tuple(ours.get("missing", ())),
        ours.get("label") or label_in(reference),
        read_settings=ours.get("settings"),
    )


def read_prompt(listed: Json) -> Prompt:
    return unpack_description(listed | listed["_meta"][OUR_KEY])
