"""Lists what is offered: Python's names, the command line, wire methods, routes and metrics."""

import dataclasses
import inspect
import sys
from typing import Literal, get_args, get_origin, is_typeddict
from unittest.mock import patch

from prometheus_client.parser import text_string_to_metric_families
from typer.core import TyperCommand, TyperGroup

import wsserver
from tests import commands, wires
from tests.support import get, modern, request, run
from tests.timing import DEADLINE

# Programs get these from `connect` and its kin, and never call their constructors.
HANDLES = {"Client", "BlockingClient", "Replica"}
CONTEXT_METHODS = {"__enter__", "__exit__", "__aenter__", "__aexit__"}
METHOD_NOT_FOUND = -32601
MCP_METHODS = """initialize ping server/discover subscriptions/listen prompts/get prompts/list
    completion/complete tools/list tools/call notifications/initialized notifications/cancelled"""
OUR_METHODS = """acknowledge ancestor archive archived authenticate clients compare diff heartbeat
    history missing preview promote publish pull push report revert revisions rollback rollout run
    source stats status suites test unlabel upload watch"""
ROUTES = ["/", "/mcp", "/mcp/", "/healthz", "/readyz", "/metrics", "/client.js"]
# It prints where a client with no URL would connect, and ends before the client does.
DEFAULT_ADDRESS = """
import asyncio, os, sys, wsserver

def report(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(*(arguments if event == "socket.getaddrinfo" else arguments[1])[:2], flush=True)
        os._exit(0)

async def connect():
    async with wsserver.connect() as client:
        await client.status()

sys.addaudithook(report)
asyncio.run(connect()) if sys.argv[1] == "connect" else wsserver.connect_blocking().status()
"""


async def python_names(work):
    def describe(name, value):
        if is_typeddict(value):
            return {"keys": dict.fromkeys(value.__annotations__, True)}
        return _class(name, value) if inspect.isclass(value) else _function(value)

    return {name: describe(name, getattr(wsserver, name)) for name in wsserver.__all__}


def _function(value):
    parameters, required = {}, []
    for position, each in enumerate(inspect.signature(value).parameters.values()):
        is_variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        facts = parameters[each.kind.name if is_variadic else each.name] = {}
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            facts["position"] = position
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            facts["by keyword"] = True
        if each.default is not each.empty:
            facts["default"] = repr(each.default)
        elif not is_variadic:
            required.append(each.name)
    is_async = inspect.iscoroutinefunction(value)
    return {"is async": is_async, "parameters": parameters, "required": required}


def _class(name, value):
    members = {
        key: _function(member) if inspect.isfunction(member) else {}
        for key, member in inspect.getmembers(value)
        if not key.startswith("_") or key in CONTEXT_METHODS
    }
    if dataclasses.is_dataclass(value):
        members |= {field.name: {} for field in dataclasses.fields(value)}
    facts = {"members": members} if name in HANDLES else {"members": members, **_function(value)}
    if issubclass(value, Exception):
        facts |= {"code": value.code, "bases": {base.__name__: True for base in value.__mro__}}
    return facts


async def default_addresses(work):
    return {
        function: (await run(sys.executable, "-c", DEFAULT_ADDRESS, function)).stdout
        for function in ("connect", "connect_blocking")
    }


async def flags(work, *words):
    """Of each command, as typer holds it when asked for its `--help`, however it was loaded."""
    asked = []

    def format_help(self, context, formatter):
        asked.append((self, self.list_commands(context) if isinstance(self, TyperGroup) else []))

    with (
        patch.object(TyperCommand, "format_help", format_help),
        patch.object(TyperGroup, "format_help", format_help),
    ):
        commands.occupied.acquire(timeout=DEADLINE)
        commands.run_here([*words, "--help"], work, {})
    [(found, subcommands)] = asked
    seen = {" ".join(["wsserver", *words]): _parameters(found)}
    for name in subcommands:
        seen |= await flags(work, *words, name)
    return seen


def _parameters(found):
    parameters, required = {}, []
    arguments = [each for each in found.params if each.param_type_name == "argument"]
    for each in found.params:
        variables = [each.envvar] if isinstance(each.envvar, str) else each.envvar or []
        kind = each.type_descriptor.annotation
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        facts = {
            "variables": dict.fromkeys(variables, True),
            "choices": dict.fromkeys(choices, True),
            "repeats": each.multiple,
            "default": None if each.required else str(each.default),
        }
        facts = {key: fact for key, fact in facts.items() if fact}
        facts["is flag"] = getattr(each, "is_flag", False)
        names = [f"argument {arguments.index(each)}"] if each in arguments else each.opts
        parameters |= dict.fromkeys([*names, *each.secondary_opts], facts)
        required += names if each.required else []
    return {**parameters, "required": required}


def _serving(work):
    return wsserver.serve(wsserver.Registry(store=str(work / "prompts.db")), port=0, tools=True)


async def wire_methods(work):
    async def is_known(message):
        async with wires.websocket(server) as wire:
            return (await wire.ask(message)).get("error", {}).get("code") != METHOD_NOT_FOUND

    async with _serving(work) as server:
        assert not await is_known(request("no/such"))
        seen = {}
        for method in [*MCP_METHODS.split(), *(f"wsserver/{each}" for each in OUR_METHODS.split())]:
            forms = {"plain": request(method, {}), "modern": modern(request(method))}
            seen[method] = {form: True for form in forms if await is_known(forms[form])}
            assert seen[method], method
        return seen


async def routes(work):
    seen = {}
    async with _serving(work) as server, wires.http(server) as http:
        for route in ROUTES:
            for verb in ("GET", "HEAD", "OPTIONS", "POST"):
                body = request("ping") if verb == "POST" else None
                async with http.session.request(verb, http.url + route, json=body) as response:
                    if response.ok:
                        seen[f"{verb} {route}"] = f"{response.status} {response.content_type}"
    return seen


async def metrics(work):
    async with _serving(work) as server, wires.http(server) as http:
        await http.ask(get("nope"))
        async with http.session.get(f"{http.url}/metrics") as response:
            families = text_string_to_metric_families(await response.text())
    return {
        sample.name: {"type": family.type, "labels": dict.fromkeys(sample.labels, True)}
        for family in families
        for sample in family.samples
    }
