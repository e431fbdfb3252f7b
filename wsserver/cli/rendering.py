"""The commands that have a server render a prompt: to print it, or for a model to answer."""

from decimal import Decimal
from typing import Annotated

import orjson
import typer

from wsserver.cli.arguments import Files, GivenArguments, Values, warn_of_typos
from wsserver.cli.options import AsJson, Name, Token, Url
from wsserver.cli.output import echo, warn, write_json, write_text
from wsserver.cli.remote import with_connection
from wsserver.client.connection import DEFAULT_URL, Connection
from wsserver.errors import InvalidArguments, NotFound
from wsserver.formatting import one_line
from wsserver.prompt.messages import Audio, Content, Image, Resource
from wsserver.prompt.problems import did_you_mean
from wsserver.protocol import spec
from wsserver.protocol.mcp_objects import read_result
from wsserver.protocol.mcp_versions import OUR_KEY
from wsserver.results import Answer, Json

LabelOfName = Annotated[
    str | None, typer.Option("--label", metavar="LABEL", help="The same as NAME@LABEL.")
]


def _reference(name: str, label: str | None) -> str:
    if label is None:
        return name
    if "@" in name:
        raise InvalidArguments(f"'{name}' already says which version; drop --label")
    return f"{name}@{label}"


def get(
    name: Name,
    label: LabelOfName = None,
    values: Values = None,
    files: Files = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="Whose side of a canary to get.")
    ] = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Print a prompt with its arguments filled in."""
    name = _reference(name, label)
    given = GivenArguments(values, files)
    meta = {OUR_KEY: {"key": key}} if key else None

    async def fetch(connection: Connection) -> Json:
        try:
            arguments = await given.for_prompt(connection, name)
            params: spec.GetParams = {"name": name, "arguments": arguments}
            return await connection.call(spec.GET_PROMPT, params, meta=meta)
        except NotFound as error:
            # Any other message already explains itself, as by listing the prompt's labels.
            if error.message != f"Unknown prompt: {name.partition('@')[0]}":
                raise
            names = [listed["name"] for listed in await connection.list_prompts()]
            raise NotFound(error.message + did_you_mean(name, names)) from None

    # The server's own result, which is what --json prints.
    body = with_connection(url, token, fetch)
    result = read_result(body, name)
    warn_of_typos(result.name, result.ignored, result.missing)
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


def run(
    name: Name,
    label: LabelOfName = None,
    values: Values = None,
    files: Files = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="One that the server lists.")
    ] = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Have one of the server's models answer a prompt."""
    name = _reference(name, label)
    given = GivenArguments(values, files)
    pieces: list[str] = []

    def show(progress: Json) -> None:
        if "text" in progress:
            pieces.append(progress["text"])
            write_text(pieces[-1], end="")

    async def ask(connection: Connection) -> Answer:
        arguments = await given.for_prompt(connection, name)
        params: spec.RunParams = {"name": name, "arguments": arguments, "stream": not as_json}
        if model is not None:
            params["model"] = model
        return await connection.stream(spec.RUN, params, show)

    try:
        answer = with_connection(url, token, ask)
    finally:
        if pieces and not pieces[-1].endswith("\n"):
            write_text("")
    warn_of_typos(answer["name"], answer["ignored"], answer["missing"])
    if not (answer["text"].strip() or answer["toolCalls"]):
        warn("the answer is empty")
    if pieces and "".join(pieces) != answer["text"]:
        warn("the text up to </think> was the model's reasoning; --json gives only the answer")
    if answer["stop"] == "length":
        warn("the answer was cut short, by the prompt's config or by --max-answer-tokens")
    elif answer["stop"] not in ("end", "tool_calls"):
        warn(f"the model stopped with '{answer['stop']}'")
    if as_json:
        write_json(answer)
        return
    for call in answer["toolCalls"]:
        write_text(f"[tool call] {one_line(call['name'])} {orjson.dumps(call['args']).decode()}")
    echo((f"{answer['model']}: {_usage(answer)}", "dim"), stderr=True)


def _usage(answer: Answer) -> str:
    tokens = "tokens not reported"
    if "inputTokens" in answer and "outputTokens" in answer:
        tokens = f"{answer['inputTokens']:,} tokens in, {answer['outputTokens']:,} out"
    cost = f"${Decimal(format(answer['cost'], '.3g')):f}" if "cost" in answer else "cost unknown"
    return f"{tokens}, {cost}, {answer['seconds']:.2f} s"
