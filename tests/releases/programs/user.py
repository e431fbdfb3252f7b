"""Programs written against release 1's Python API. Prints what the one that is named saw."""

import asyncio
import dataclasses
import inspect
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Annotated, Literal

import wsserver

HISTORY = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
SAMPLES = {
    "string": "Some {{ text }}",
    "integer": "3",
    "number": 1.5,
    "boolean": "true",
    "list": ["x", {"input": "in", "output": "out"}],
    "object": '{"b": 1, "a": null}',
    "messages": HISTORY,
}


def plain(value):
    match value:
        case bytes():
            return value.hex()
        case wsserver.WsserverError():
            # A later release may raise a subclass, so each class is asked for by name.
            kinds = [getattr(wsserver, name) for name in wsserver.__all__]
            errors = [k for k in kinds if inspect.isclass(k) and issubclass(k, Exception)]
            caught = {k.__name__: isinstance(value, k) for k in errors}
            return {"is": caught, "code": value.code, "data": value.data or {}}
        case wsserver.Prompt():
            return fields(value, wsserver.Prompt)
        case wsserver.Result():
            # As text, so that an added key counts as a change.
            exact = [value.config, converted(value.to_openai), converted(value.to_anthropic)]
            return {**fields(value), "text": value.text, "exact": json.dumps(exact, sort_keys=True)}
    return {"class": type(value).__name__, **fields(value)}


def fields(value, kind=None):
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind or value)}


def converted(convert):
    try:
        return convert()
    except ValueError:
        return "ValueError"


async def refusal(kind, call):
    try:
        await call
    except kind as error:
        return error
    raise AssertionError(f"{call} did not raise {kind.__name__}")


def calls_of(prompt):
    """The arguments of two calls: with only those that are required, and with all."""

    def sample(argument):
        if not argument.choices:
            return SAMPLES[argument.type]
        return argument.choices[-1:] if argument.type == "list" else argument.choices[-1]

    required = [each for each in prompt.arguments if each.required]
    return [{each.name: sample(each) for each in some} for some in (required, prompt.arguments)]


def held(replica):
    return {
        prompt.name: [prompt, *(replica.render(prompt.name, call) for call in calls_of(prompt))]
        for prompt in replica.list()
    }


async def client(url, owner, reader):
    """Every operation and every refusal, against an empty store."""
    seen, ada = {}, {"name": "Ada"}
    async with wsserver.connect(url, token=owner, timeout=30, heartbeat=5) as client:
        seen["dry push"] = await client.push("prompts", dry_run=True)
        seen["push"] = await client.push("prompts", message="First", format="native", prune=True)
        seen["list"] = await client.list()
        for prompt in seen["list"]:
            seen[f"get {prompt.name}"] = [
                await client.get(prompt.name, call) for call in calls_of(prompt)
            ]
        with warnings.catch_warnings(record=True) as warned:
            seen["ignored"] = await client.get("greet", {**ada, "extra": 1})
        seen["warned"] = [each.category is UserWarning for each in warned]
        seen["batch"] = await client.batch([("greet", ada), ("nope", None), ("greet", {})])
        seen["complete"] = await client.complete("team/chat", "tone", "d", {"question": "Why"})

        replica, changes = await client.replica(cache="replica.cache"), client.changes()
        seen["replica"] = [held(replica), replica.label, replica.is_live, replica.stale_since]
        seen["first change"] = await anext(changes)
        seen["source"] = source = await client.source("greet")
        seen["publish"] = await client.publish(
            "greet",
            source["text"] + "Be brief.",
            label="staging",
            base="greet",
            message="Shorter",
            revision=source["revision"],
        )
        seen["references"] = [await client.get(name, ada) for name in ("greet@staging", "greet@1")]
        seen["diff"] = await client.diff("greet", "greet@staging")
        seen["promote"] = await client.promote("greet@staging", "production", message="Ship")
        seen["second change"] = await anext(changes)
        while replica.revision < seen["promote"]["revision"]:
            await asyncio.sleep(0.005)
        seen["replica follows"] = replica.render("greet", ada)
        seen["pull"] = await client.pull("pulled")
        seen["pulled"] = {
            path: Path("pulled", path).read_bytes() for path in seen["pull"]["created"]
        }
        seen["promote all"] = await client.promote_all("staging", "canary")
        seen["unlabel"] = await client.unlabel("greet", "canary", message="Done")
        seen["archive"] = await client.archive("media")
        seen["third change"] = await anext(changes)
        seen["rollback"] = await client.rollback("greet", message="Undo")
        seen["history"] = page = await client.history("greet", limit=2)
        seen["more history"] = await client.history("greet", cursor=page["nextCursor"])
        seen["status"] = await client.status()
        await changes.aclose()
        replica.close()

        seen["refusals"] = [
            await refusal(wsserver.NotFound, client.get("nope")),
            await refusal(wsserver.NotFound, client.get("greet@nope", ada)),
            await refusal(wsserver.NotFound, client.get("greet@99", ada)),
            await refusal(wsserver.NotFound, client.get("media")),
            await refusal(wsserver.NotFound, client.rollback("nope")),
            await refusal(wsserver.NotFound, client.promote_all("nope", "canary")),
            await refusal(wsserver.InvalidArguments, client.get("greet")),
            await refusal(wsserver.InvalidArguments, client.get("language", {"count": "x"})),
            await refusal(wsserver.InvalidArguments, client.rollback("verbatim")),
            await refusal(wsserver.InvalidPrompt, client.publish("greet", "{% if %}")),
            await refusal(wsserver.Conflict, client.publish("greet", "Late", revision=1)),
            await refusal(wsserver.Conflict, client.push("pulled")),
            await refusal(wsserver.BreakingChange, client.publish("greet", "{{ other }}")),
            await refusal(wsserver.LimitExceeded, client.batch([("greet", ada)] * 501)),
        ]
        seen["overwrite"] = await client.push("pulled", overwrite=True)
        seen["breaking"] = await client.publish("greet", "{{ other }}", allow_breaking=True)

    async def status(token):
        async with wsserver.connect(url, token=token) as stranger:
            await stranger.status()

    seen["unauthorized"] = await refusal(wsserver.Unauthorized, status("wrong"))
    async with wsserver.connect(url, token=reader) as client:
        seen["forbidden"] = await refusal(wsserver.Forbidden, client.publish("p", "Text"))
    seen["closed"] = await refusal(wsserver.Unavailable, client.get("greet", ada))
    seen["blocking"] = await asyncio.to_thread(blocking, url, owner)
    return seen


def blocking(url, token):
    with wsserver.connect_blocking(url, token=token) as client:
        changes = client.changes("staging")
        seen = [next(changes), client.publish("p", "{{ a }}", label="staging"), next(changes)]
        changes.close()
        seen += [client.get("p@staging", {"a": "b"}), client.batch([("nope", {})])]
        return [*seen, held(client.replica("staging")), client.is_connected]


async def embed():
    """A server of functions, in this process."""
    registry = wsserver.Registry("prompts", limits=wsserver.Limits(max_batch_calls=5))

    @registry.prompt(tags=["a"], config={"model": "small"}, completer=lambda *_: ["T-1"])
    async def reply(ticket: Annotated[str, "Its id"], tone: Literal["warm", "dry"] = "warm"):
        """Draft a reply."""
        if ticket != "T-1":
            raise wsserver.NotFound(f"Unknown ticket: {ticket}")
        return [wsserver.Message("system", tone), {"role": "assistant", "content": ticket}]

    @registry.prompt
    def contents(count: int = 1):
        yield wsserver.Image(b"image" * count, "image/png")
        yield wsserver.Audio(b"audio", "audio/wav")
        yield wsserver.Resource("file:///a.txt", "Text", "text/plain")
        yield wsserver.ResourceLink("file:///b.txt", "b")

    async with wsserver.serve(registry, port=0) as server, wsserver.connect(server.url) as client:
        return [
            await registry.list(),
            await registry.get("reply", {"ticket": "T-1"}),
            await client.batch([("contents", {"count": "2"}), ("reply", {"ticket": "T-2"})]),
            await client.complete("reply", "ticket"),
            await refusal(wsserver.Forbidden, client.publish("p", "Text")),
        ]


async def default_address(function):
    """Where a client with no URL would connect. The process ends before it does."""

    def report(event, arguments):
        if event in ("socket.getaddrinfo", "socket.connect"):
            address = arguments if event == "socket.getaddrinfo" else arguments[1]
            print(json.dumps(address[:2]), flush=True)
            os._exit(0)

    sys.addaudithook(report)
    if function == "connect_blocking":
        wsserver.connect_blocking().status()
    else:
        async with wsserver.connect() as client:
            await client.status()


async def read_folder(folder):
    async with wsserver.Registry(folder) as registry:
        return {
            prompt.name: [prompt, *[await registry.get(prompt.name, c) for c in calls_of(prompt)]]
            for prompt in await registry.list()
        }


async def read_replica(url, cache):
    async with wsserver.connect(url) as client:
        replica = await client.replica(cache=cache)
        return {"is_live": replica.is_live, "revision": replica.revision, "held": held(replica)}


async def fill_store(url):
    async with wsserver.connect(url) as client:
        await client.push("prompts", message="Tone 1")
        for number in (2, 3, 4):
            Path("prompts/_tone.md").write_text(f"Tone {number}")
            await client.push("prompts", message=f"Tone {number}")
        await client.promote("greet@2", "staging")
        await client.promote("greet@1", "canary")
        await client.unlabel("greet", "canary")
        await client.rollback("greet", message="Too much")
        await client.archive("verbatim")
        source = await client.source("media")
        edited = source["text"] + " Briefly."
        await client.publish("media", edited, base="media", revision=source["revision"])
        await client.publish("draft", "Only a version", label="latest")
        return await client.pull("pulled")


async def read_store(url):
    async with wsserver.connect(url) as client:
        status, history = await client.status(), await client.history(limit=500)
        seen = {"revision": status["revision"], "labels": status["labels"], "history": history}
        for label in status["labels"]:
            seen[f"@{label}"] = [*held(await client.replica(label)).items()]
        for name in {change["name"] for change in history["changes"]}:
            seen[name] = await client.history(name)
        for prompt in (await client.replica("latest")).list():
            for number in range(1, prompt.version + 1):
                version = f"{prompt.name}@{number}"
                results = [await client.get(version, call) for call in calls_of(prompt)]
                seen[version] = [await client.source(version), *results]
        seen["archived"] = await refusal(wsserver.NotFound, client.get("verbatim@1"))
        return seen


name, *arguments = sys.argv[1:]
print(json.dumps(asyncio.run(globals()[name](*arguments)), default=plain))
