"""What each API refuses in a request: its SDK's types, then the rules that types cannot state."""

import re
from itertools import groupby

from anthropic.types import message_create_params
from openai.types.chat import ChatCompletionMessage, completion_create_params
from openai.types.responses import response_create_params

from tests.providers.sdk_types import problem_in


class Refused(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise Refused(problem)


def check_type(body, kind):
    problem = problem_in(body, kind)
    require(not problem, problem)


def check_chat(body):
    # The API takes its own replies back, though they have keys that the request's types lack.
    messages = map(_without_signatures, body["messages"])
    requested = [m for m in messages if problem_in(m, ChatCompletionMessage)]
    kind = completion_create_params.CompletionCreateParamsNonStreaming
    check_type({**body, "messages": requested}, kind)
    waiting = set()
    for message in body["messages"]:
        require(message.get("content") != [], "content is an empty list")
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "a tool message answers no call before it")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, f"no tool message straight after the calls {waiting}")
        waiting = {call["id"] for call in message.get("tool_calls") or ()}
        require(waiting or message.get("content") is not None or message.get("refusal"), "empty")
    require(not waiting, f"no tool message straight after the calls {waiting}")


def _without_signatures(message):
    """Gemini's server for this API puts them on its calls, and needs them back."""
    calls = [
        {key: value for key, value in call.items() if key != "extra_content"}
        for call in message.get("tool_calls") or ()
    ]
    return {**message, "tool_calls": calls} if calls else message


def check_responses(body):
    check_type(body, response_create_params.ResponseCreateParamsNonStreaming)
    waiting = set()
    for item in body["input"] if isinstance(body["input"], list) else ():
        kind = item.get("type", "message")
        if kind in ("function_call", "custom_tool_call"):
            waiting.add((f"{kind}_output", item["call_id"]))
        elif kind in ("function_call_output", "custom_tool_call_output"):
            require((kind, item["call_id"]) in waiting, "an output answers no call before it")
            waiting.remove((kind, item["call_id"]))
        elif item.get("role") == "assistant" and isinstance(item["content"], list):
            kinds = {part["type"] for part in item["content"]}
            require(kinds <= {"output_text", "refusal"}, f"an assistant's message has {kinds}")
    require(not waiting, f"no output for the calls {waiting}")


def check_anthropic(body):
    check_type(body, message_create_params.MessageCreateParamsNonStreaming)
    everything = _blocks(body["system"]) if body.get("system") else []
    waiting = set()
    # The API joins neighbouring messages of one role.
    for role, messages in groupby(body["messages"], lambda message: message["role"]):
        contents = [_blocks(message["content"]) for message in messages]
        require(all(contents), "a message is empty")
        blocks = [block for content in contents for block in content]
        everything += blocks
        answered = [block.get("tool_use_id", "") for block in contents[0][: len(waiting)]]
        require(set(answered) == waiting, f"no tool_result straight after the calls {waiting}")
        kinds = [block["type"] for block in blocks]
        require(kinds.count("tool_result") == len(waiting), "a result answers no call before it")
        refused = {"image", "document"} if role == "assistant" else {"tool_use", "thinking"}
        require(not refused & set(kinds), f"the {role} cannot send one of {kinds}")
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
        require(all(re.fullmatch(r"[\w-]+", each, re.ASCII) for each in waiting), "a bad id")
    require(not waiting, f"no tool_result straight after the calls {waiting}")
    results = [block for block in everything if block["type"] == "tool_result"]
    require(all(b.get("content") for b in results if b.get("is_error")), "a failure is empty")
    inner = [each for b in results if isinstance(b.get("content"), list) for each in b["content"]]
    texts = [b["text"] for b in everything + inner if b["type"] == "text"]
    require(all(map(str.strip, texts)), "text is blank")
    require(sum(bool(b.get("cache_control")) for b in everything) <= 4, "over 4 breakpoints")


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else [*content]
