"""Prints the public names and the command line of the installed wsserver."""

import dataclasses
import inspect
import json
from typing import Literal, get_args, get_origin, is_typeddict

import typer

import wsserver
from wsserver.cli import app

# Programs get these from `connect` and its kin, and never call their constructors.
MADE_FOR_US = {"Client", "BlockingClient", "Replica"}
PROTOCOLS = {"__enter__", "__exit__", "__aenter__", "__aexit__"}


def function(value):
    parameters = {}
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
            facts["required"] = True
    return {"is async": inspect.iscoroutinefunction(value), "parameters": parameters}


def class_(name, value):
    members = {
        key: function(member) if inspect.isfunction(member) else {}
        for key, member in inspect.getmembers(value)
        if not key.startswith("_") or key in PROTOCOLS
    }
    if dataclasses.is_dataclass(value):
        members |= {field.name: {} for field in dataclasses.fields(value)}
    facts = {"members": members} if name in MADE_FOR_US else {"members": members, **function(value)}
    if issubclass(value, Exception):
        facts |= {"code": value.code, "bases": {base.__name__: True for base in value.__mro__}}
    return facts


def command(value):
    parameters = {}
    arguments = [each for each in value.params if each.param_type_name == "argument"]
    for each in value.params:
        variables = [each.envvar] if isinstance(each.envvar, str) else each.envvar or []
        kind = each.type_descriptor.annotation
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        facts = {
            "variables": dict.fromkeys(variables, True),
            "choices": dict.fromkeys(choices, True),
            "is flag": getattr(each, "is_flag", False),
            **({"repeats": True} if each.multiple else {}),
            **({"required": True} if each.required else {"default": str(each.default)}),
        }
        names = [f"argument {arguments.index(each)}"] if each in arguments else each.opts
        parameters |= dict.fromkeys([*names, *each.secondary_opts], facts)
    commands = {name: command(each) for name, each in getattr(value, "commands", {}).items()}
    return {"parameters": parameters, "commands": commands}


exported = {name: getattr(wsserver, name) for name in wsserver.__all__}
python = {
    name: class_(name, value) if inspect.isclass(value) else function(value)
    for name, value in exported.items()
    if callable(value) and not is_typeddict(value)
}
cli = command(typer.main.get_command(app))
print(json.dumps({"file": wsserver.__file__, "python": python, "cli": cli}))
