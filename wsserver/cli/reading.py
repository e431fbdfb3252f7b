"""The commands that read prompts from a server."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from wsserver.cli.asking import ask
from wsserver.cli.options import AsJson, Name, Token, Url
from wsserver.cli.output import say, warn, write_json, write_text
from wsserver.client.client import Client
from wsserver.client.link import DEFAULT_URL
from wsserver.client.results import read_result
from wsserver.errors import InvalidArguments, NotFound
from wsserver.protocol.jsonrpc import Json
from wsserver.registry.messages import Audio, Content, Image, Resource
from wsserver.registry.problems import did_you_mean

# No server takes this much, and `-f key=/dev/zero` must end.
MAX_INPUT_BYTES = 256 * 1024 * 1024


def list_prompts(url: Url = DEFAULT_URL, token: Token = None, as_json: AsJson = False) -> None:
    """List a server's prompts. Optional arguments are in brackets."""
    prompts = ask(url, token, Client._listing)
    if as_json:
        write_json({"prompts": prompts})
        return
    for prompt in prompts:
        arguments = [
            f" {each['name']}" if each["required"] else f" [{each['name']}]"
            for each in prompt["arguments"]
        ]
        say((prompt["name"], "bold"), ("".join(arguments), "cyan"))
        if description := prompt.get("description"):
            say("    ", " ".join(description.split()))
    if not prompts:
        warn("the server has no prompts")


def get(
    name: Name,
    values: Annotated[
        list[str] | None, typer.Option("--arg", "-a", metavar="KEY=VALUE", help="An argument.")
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--file", "-f", metavar="KEY=FILE", help="An argument from a file; - is standard input."
        ),
    ] = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Print a prompt with its arguments filled in."""
    params = {"name": name, "arguments": _arguments(values or [], files or [])}

    async def fetch(client: Client) -> Json:
        try:
            return await client._link.call("prompts/get", params)
        except NotFound as error:
            if not error.message.startswith("Unknown prompt") or "label" in error.message:
                raise
            names = [prompt.name for prompt in await client.list()]
            raise NotFound(error.message + did_you_mean(name, names)) from None

    # The server's own result, which is what --json prints.
    body = ask(url, token, fetch)
    result = read_result(body)
    for ignored in result.ignored:
        warn(f"{result.name} has no argument '{ignored}'")
    if as_json:
        write_json(body)
        return
    roles = [message.role for message in result.messages]
    texts = [_text(message.content) for message in result.messages]
    if roles != ["user"]:
        texts = [f"[{role}]\n{text}" for role, text in zip(roles, texts, strict=True)]
    write_text("\n\n".join(texts))


def _text(content: Content) -> str:
    match content:
        case str(text) | Resource(data=str(text)):
            return text
        case Image() | Audio():
            return f"({type(content).__name__.lower()}: {content.mime_type})"
    return f"(resource: {content.uri})"


def _arguments(values: list[str], files: list[str]) -> dict[str, str]:
    paths = [_pair("-f", "FILE", written) for written in files]
    if sum(path == "-" for _, path in paths) > 1:
        raise InvalidArguments("Only one argument can come from standard input")
    pairs = [_pair("-a", "VALUE", written) for written in values]
    pairs += [(key, _read(path)) for key, path in paths]
    arguments: dict[str, str] = {}
    for key, value in pairs:
        if key in arguments:
            raise InvalidArguments(f"The argument '{key}' is given twice")
        arguments[key] = value
    return arguments


def _pair(option: str, what: str, written: str) -> tuple[str, str]:
    key, equals, value = written.partition("=")
    if not key or not equals:
        raise InvalidArguments(f"{option} takes KEY={what}, not '{written}'")
    return key, value


def _read(path: str) -> str:
    # The shell leaves a `~` alone after `key=`.
    source = sys.stdin.fileno() if path == "-" else Path(path).expanduser()
    what = "standard input" if path == "-" else path
    try:
        with open(source, encoding="utf-8-sig", closefd=path != "-") as file:
            text = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise InvalidArguments(f"Cannot read {what}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidArguments(f"Cannot read {what}: it is not UTF-8 text") from None
    if len(text) > MAX_INPUT_BYTES:
        raise InvalidArguments(f"Cannot read {what}: it is over {MAX_INPUT_BYTES:,} bytes")
    return text
