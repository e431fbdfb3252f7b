"""A tool loop for each API, as an app writes it. It must pass strict mypy with no cast."""

import json
import sys
from typing import Any, assert_type

import anthropic
import openai

import wsserver

prompts = wsserver.connect_blocking(name="loops").replica()
gpt, claude = openai.OpenAI(), anthropic.Anthropic()


def render(history: list[Any]) -> wsserver.Result:
    return prompts.render("order-support", {"question": "Where are they?", "history": history})


def run(name: str, arguments: Any) -> str:
    return f"{name}({(json.loads(arguments) if type(arguments) is str else arguments)['order']})"


def chat_result(call: Any) -> dict[str, str]:
    found = run(call.function.name, call.function.arguments)
    return {"role": "tool", "tool_call_id": call.id, "content": found}


def responses_result(call: Any) -> dict[str, str]:
    found = run(call.name, call.arguments)
    return {"type": "function_call_output", "call_id": call.call_id, "output": found}


def anthropic_result(call: Any) -> dict[str, str]:
    return {"type": "tool_result", "tool_use_id": call.id, "content": run(call.name, call.input)}


def chat(history: list[Any]) -> str | None:
    reply = gpt.chat.completions.create(**render(history).request("openai")).choices[0].message
    results = [chat_result(call) for call in reply.tool_calls or ()]
    return chat([*history, reply, *results]) if results else reply.content


def responses(history: list[Any]) -> str:
    reply = gpt.responses.create(**render(history).request("openai-responses"))
    results = [responses_result(item) for item in reply.output if item.type == "function_call"]
    return responses([*history, *reply.output, *results]) if results else reply.output_text


def messages(history: list[Any]) -> str:
    reply = claude.messages.create(**render(history).request("anthropic"))
    if results := [anthropic_result(block) for block in reply.content if block.type == "tool_use"]:
        return messages([*history, reply, {"role": "user", "content": results}])
    return "".join(block.text for block in reply.content if block.type == "text")


def check_types(result: wsserver.Result) -> None:
    completion = gpt.chat.completions.create(**result.request("openai"))
    assert_type(completion, openai.types.chat.ChatCompletion)
    response = gpt.responses.create(**result.request("openai-responses"))
    assert_type(response, openai.types.responses.Response)
    assert_type(claude.messages.create(**result.request("anthropic")), anthropic.types.Message)
    claude.messages.create(**result.request("anthropic"), stream=True)
    # Strict mypy fails on a comment that has no error to ignore.
    result.request("opnai")  # type: ignore[call-overload]
    claude.messages.create(**result.request("openai"))  # type: ignore[call-overload]


for _ in sys.stdin:
    print(json.dumps([chat([]), responses([]), messages([])]), flush=True)
