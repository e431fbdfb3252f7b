"""Prompts and results as each revision of MCP spells them."""

from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.revisions import OUR_KEY, Revision
from wsserver.registry.messages import Audio, Content, ResourceLink, to_block
from wsserver.registry.packing import pack_argument, present
from wsserver.registry.prompt import Prompt
from wsserver.registry.result import Result


def listed_prompt(prompt: Prompt, revision: Revision) -> Json:
    entry = present(
        name=prompt.name,
        title=prompt.title if revision.titles else None,
        description=prompt.description,
        arguments=[
            present(name=each.name, description=each.description, required=each.required)
            for each in prompt.arguments
        ],
    )
    if revision.listing_meta:
        ours = present(
            digest=prompt.digest,
            version=prompt.version,
            title=prompt.title,
            tags=prompt.tags,
            arguments=[pack_argument(each) for each in prompt.arguments],
        )
        entry["_meta"] = {OUR_KEY: ours}
    return entry


def content_block(content: Content, revision: Revision) -> Json:
    if isinstance(content, Audio) and not revision.audio:
        return to_block(f"[Audio ({content.mime_type}), which this MCP revision cannot carry]")
    if isinstance(content, ResourceLink) and not revision.links:
        return to_block(f"{content.name}: {content.uri}")
    return to_block(content)


def prompt_result(result: Result, revision: Revision) -> Json:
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
        block = (
            {"type": "text", "text": content}
            if type(content) is str
            else content_block(content, revision)
        )
        messages.append({"role": role, "content": block})
    if result.version is not None:
        ours["version"] = result.version
    if result.config:
        ours["config"] = result.config
    if result.ignored:
        ours["ignored"] = result.ignored
    if result.description is None:
        return {"messages": messages, "_meta": {OUR_KEY: ours}}
    return {"description": result.description, "messages": messages, "_meta": {OUR_KEY: ours}}
