"""MCP's methods for prompts."""

from functools import partial

from wsserver.errors import InvalidArguments
from wsserver.protocol.call import Call, Outcome, optional, required
from wsserver.protocol.jsonrpc import Json
from wsserver.protocol.shapes import prompt_result
from wsserver.registry.catalog import then
from wsserver.registry.result import Result

MAX_COMPLETIONS = 100


def list_prompts(call: Call) -> Json:
    cursor = optional(call.params, "cursor", str)
    return call.session.service.listing.page(cursor, call.revision, call.budget)


def get_prompt(call: Call) -> Outcome:
    name = required(call.params, "name", str)
    arguments = optional(call.params, "arguments", dict) or {}
    rendered = call.session.service.catalog.render(name, arguments, call.budget)
    if type(rendered) is Result:
        return prompt_result(rendered, call.revision)
    return then(rendered, partial(prompt_result, revision=call.revision))


def complete(call: Call) -> Outcome:
    service = call.session.service
    service.completions.spend(call.session.identity.key)
    reference = required(call.params, "ref", dict)
    if reference.get("type") != "ref/prompt":
        raise InvalidArguments('Invalid params: this server completes only "ref/prompt"')
    argument = required(call.params, "argument", dict)
    context = optional(call.params, "context", dict) or {}
    values = service.catalog.complete(
        required(reference, "name", str),
        required(argument, "name", str),
        optional(argument, "value", str) or "",
        optional(context, "arguments", dict) or {},
    )
    return then(values, _completion)


def _completion(values: list[str]) -> Json:
    first = values[:MAX_COMPLETIONS]
    return {"completion": {"values": first, "total": len(values), "hasMore": first != values}}
