"""Each program is checked, and then its good lines run against a real server."""

# ruff: noqa: E501

import sys

import pytest

import wsserver
from tests.support import node, write
from tests.typed.checkers import check_python, check_typescript, generated, succeed
from tests.typed.library import FILES, NAMES

pytestmark = [pytest.mark.slow, pytest.mark.timeout(240)]

PYTHON = r"""
import asyncio, collections, dataclasses, datetime, decimal, enum, pathlib, types, uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict, assert_type

import numpy, pydantic
from langchain_core.messages import BaseMessage, HumanMessage
from openai.types.chat import ChatCompletionMessage, ChatCompletionMessageParam
from pydantic_ai.messages import ModelMessage, ModelRequest

import typed_prompts as t
import wsserver

@dataclasses.dataclass(frozen=True)
class User:
    name: str
class Model(pydantic.BaseModel):
    name: str
class Row(NamedTuple):
    name: str
class Keys(TypedDict):
    name: str
class Tone(enum.StrEnum):
    DRY = "dry"

PNG = b"\x89PNG\r\n\x1a\n"
words: Sequence[str] = ["a"]
mapping: Mapping[str, int] = {"a": 1}
keys: Keys = {"name": "Ada"}
tags: list[Literal["a"]] = ["a"]
chat: list[ChatCompletionMessageParam] = [{"role": "user", "content": "Hi"}]
chain: list[BaseMessage] = [HumanMessage("Hi")]
agent: list[ModelMessage] = [ModelRequest.user_text_prompt("Hi")]

def calls(p: t.SyncPrompts) -> None:
    result = p.greet({"name": "Ada"}, key=7)
    assert_type(result, wsserver.Result)
    assert (result.text, result.key, result.request("openai")["model"]) == ("Hello Ada", "7", "m")
    assert p.mail({"from": "a", "class": "b", "key": "c", "self": "d", "größe": "e"}, key="k").text == "a b c d"
    p.kinds()
    p.kinds({"string": None, "integer": None, "any": User("Ada")})
    p.kinds({"string": uuid.uuid4(), "integer": 1, "number": 1, "boolean": True})
    p.kinds({"string": datetime.date.today(), "integer": numpy.int64(1), "number": numpy.float32(1)})
    p.kinds({"string": pathlib.Path("a"), "number": decimal.Decimal("1.50")})
    p.kinds({"string": Tone.DRY, "list": [], "object": {}, "messages": []})
    p.kinds({"list": [1, "a", User("Ada")], "object": {"a": [1], "b": None}})
    p.kinds({"list": words, "object": mapping})
    p.kinds({"list": (1, "a"), "object": keys})
    p.kinds({"list": {"a"}, "object": User("Ada")})
    p.kinds({"list": (word for word in words), "object": Model(name="Ada")})
    p.kinds({"list": mapping.values(), "object": Row("Ada")})
    p.kinds({"list": collections.deque(words), "object": types.SimpleNamespace(a=1)})
    p.kinds({"list": numpy.zeros(2)})
    p.kinds({"list": range(2)})
    p.kinds({"messages": [{"role": "user", "content": "Hi"}, ChatCompletionMessage(role="assistant", content="Yes")]})
    p.kinds({"messages": chat})
    p.kinds({"messages": chain})
    p.kinds({"messages": agent})
    p.kinds({"messages": b"[]"})
    pairs = [("human", "Hi")]
    p.kinds({"messages": pairs})
    p.kinds({"messages": result.messages})
    p.kinds({"image": PNG, "file": wsserver.Resource("a.txt", "Text")})
    p.kinds({"image": wsserver.Image(PNG, "image/png"), "file": "https://example.com/a.pdf"})
    p.chosen({"tone": 'say "hi"', "stars": -1, "heat": 0.5, "tags": ["a", "b", 3]})
    p.chosen({"tone": Tone.DRY, "heat": 1, "tags": tags})
    p.chosen({"tags": ("a", "b")})
    p.chosen({"tags": {"a", "b"}})
    if TYPE_CHECKING:
        p.gret({"name": "Ada"})  # wrong
        p.a_b()  # wrong
        p.greet()  # wrong
        p.greet({})  # wrong
        p.greet({"name": "Ada", "nmae": "Ada"})  # wrong
        p.greet({"name": 1})  # wrong
        p.greet({"name": None})  # wrong
        p.greet({"name": ["Ada"]})  # wrong
        p.greet({"name": "Ada"}, key=1.5)  # wrong
        p.import_({"name": "Ada"})  # wrong
        p.kinds({"integer": "1"})  # wrong
        p.kinds({"integer": 1.5})  # wrong
        p.kinds({"number": "1"})  # wrong
        p.kinds({"boolean": "no"})  # wrong
        p.kinds({"list": "abc"})  # wrong
        p.kinds({"list": mapping})  # wrong
        p.kinds({"object": [1]})  # wrong
        p.kinds({"object": "abc"})  # wrong
        p.kinds({"messages": "Hi"})  # wrong
        p.kinds({"messages": ["Hi"]})  # wrong
        p.kinds({"messages": chat[0]})  # wrong
        p.kinds({"image": pathlib.Path("a.png")})  # wrong
        p.chosen({"tone": "wet"})  # wrong
        p.chosen({"stars": 4})  # wrong
        p.chosen({"tags": ["a", "c"]})  # wrong
        p.chosen({"tags": "a"})  # wrong
        t.Prompts({"a": 1})  # wrong

def outputs(ticket: t.TriageOutput, other: t.SplitOutputForAnthropic) -> None:
    assert_type(other["b"], str)
    assert_type(ticket["kind"], Literal["bug", "idea"])
    assert_type(ticket["from"]["age"], int | None)
    assert_type(ticket["parent"]["lines"][0]["count"], int)
    assert_type(ticket["version"], Literal[2])
    assert_type(ticket["note"], str | None)
    assert_type(ticket["either"], str | list[bool])
    assert_type(ticket["scores"], dict[str, float])
    assert_type(ticket["pair"], list[object])
    assert_type((ticket["both"]["id"], ticket["both"]["more"]), tuple[int, str])
    assert_type(ticket["loop"], int)
    assert_type((ticket["unsaid"], ticket["anything"]), tuple[object, object])
    if (shape := ticket["shape"])["is"] == "r":
        assert_type(shape["r"], int)
    ticket["data"] = ["a", {"b": ["c"]}]
    ticket["data"] = ["a", {"b": [1]}]  # wrong
    ticket["knid"]  # wrong
    ticket["from"] = {"age": 1}  # wrong

async def main() -> None:
    async with wsserver.connect() as client:
        prompts: t.AsyncPrompts = t.Prompts(client)
        assert assert_type(await prompts.greet({"name": "Ada"}), wsserver.Result).text == "Hello Ada"
        assert (await t.Prompts(client, "staging").greet({"name": "Ada"})).text == "Hi Ada"
        assert (await t.Prompts(client, 2).greet({"name": "Ada"})).text == "Hi Ada"
        assert t.Prompts(await client.replica("staging")).greet({"name": "Ada"}).text == "Hi Ada"
        calls(t.Prompts(await client.replica()))
        if TYPE_CHECKING:
            prompts.greet({"name": "Ada"}).text  # wrong

asyncio.run(main())
with wsserver.connect_blocking() as client:
    calls(p := t.Prompts(client))
    results = [p.billing_refund(), p.prompt_2fa(), p.import_(), p.résumé(), p.要約(), p.सारांश(), p.file()]
    results += [p.prompt(), p.prompt_1_2(), p.fix_bug(), p.a_b__d44362(), p.a_b__648fa9(), p.a_b__c14cdd()]
    results += [p.str(), p.self(), p.prompts(), p.greet_arguments(), p.get(), p.constructor()]
    print(*[result.name for result in results])

ticket = {"kind": "bug", "from": {"name": "Ada"}, "lines": [], "unsaid": 1, "data": [{"a": "b"}]}
adapter = pydantic.TypeAdapter(t.TriageOutput)
assert adapter.validate_python(ticket | {"parent": ticket})["parent"]["kind"] == "bug"
"""

TYPESCRIPT = r"""
import assert from "node:assert";
import type OpenAI from "openai";
import { connect, type Result } from "wsserver";
import { type Name, type SplitOutputForAnthropic, type TriageOutput, typed } from "./typed-prompts.js";

interface User { name: string }
class Account { constructor(public name: string) {} }
enum Tone { Dry = "dry" }
const user: User = { name: "Ada" };
const chat: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content: "Hi" }];
const png = Buffer.from("iVBORw0KGgo=", "base64");

const p = typed(connect());
const result: Result = await p.get("greet", { name: "Ada" }, { key: 7 });
assert.deepEqual([result.text, result.key, result.request("openai").model], ["Hello Ada", "7", "m"]);
assert.equal((await p.get("greet@staging", { name: "Ada" })).text, "Hi Ada");
assert.equal((await p.get(`greet@${1 + 1}`, { name: "Ada" })).text, "Hi Ada");
assert.equal((await p.get("mail", { from: "a", class: "b", key: "c", self: "d" })).text, "a b c d");
await new Promise((done) => p.live("greet", { name: "Ada" }, (live) => done(live.text)));
await p.get("kinds");
await p.get("kinds", undefined, { key: "k" });
await p.get("kinds", { string: null, integer: undefined, any: user });
await p.get("kinds", { string: new Date(), integer: 1n, number: 1.5, boolean: true });
await p.get("kinds", { string: new URL("https://example.com"), list: [], object: {}, messages: [] });
await p.get("kinds", { list: [1, "a", user], object: { length: 1, then: 2 } });
await p.get("kinds", { list: ["a"] as const, object: user });
await p.get("kinds", { list: new Set(["a"]), object: new Account("Ada") });
await p.get("kinds", { list: new Float32Array(2), object: new Map([["a", 1]]) });
await p.get("kinds", { messages: [...chat, { role: "assistant", content: "Yes" }] });
await p.get("kinds", { messages: result.messages });
await p.get("kinds", { messages: [["human", "Hi"]] });
await p.get("kinds", { image: png, file: new File(["Text"], "a.txt") });
await p.get("chosen", { tone: 'say "hi"', stars: -1, heat: 0.5, tags: ["a", "b", 3] });
await p.get("chosen", { tone: Tone.Dry });
const names: Name[] = NAMES;
console.log((await p.batch(names.map((name) => [name]))).map((each) => each.name).join(" "));
p.report(result);
await p.close();

async function calls(replica: { render(name: string, args?: object, options?: { key?: string }): Result }) {
  const rendered: Result = typed(replica).render("greet", { name: "Ada" }, { key: "k" });
  typed(replica).render("greet", {}); // wrong
  typed(replica).get("greet", { name: "Ada" }); // wrong
  const made = await p.replica({ label: "staging" });
  const local: [Result, boolean] = [made.render("greet", { name: "Ada" }, { key: 7 }), await made.whenLive()];
  made.render("gret", { name: "Ada" }); // wrong
  made.render("greet", { nmae: "Ada" }); // wrong
  p.replica({ lable: "staging" }); // wrong
  (await p.run("greet", { name: "Ada" }, { model: "m" })).toolCalls;
  p.run("gret", { name: "Ada" }); // wrong
  p.live("greet", { nmae: "Ada" }, () => {}); // wrong
  p.live("kinds", {}); // wrong
  p.get("gret", { name: "Ada" }); // wrong
  p.get("gret@staging", { name: "Ada" }); // wrong
  p.get("greet@staging", {}); // wrong
  p.get("greet"); // wrong
  p.get("greet", {}); // wrong
  p.get("greet", { name: "Ada", nmae: "Ada" }); // wrong
  const held = { name: "Ada", nmae: "Ada" };
  p.get("greet", held); // wrong
  p.get("greet", user);
  p.get("greet", { name: 1 }); // wrong
  p.get("greet", { name: null }); // wrong
  p.get("greet", { name: "Ada" }, { kye: 1 }); // wrong
  p.get("greet", { name: "Ada" }).text; // wrong
  p.get("import", { name: "Ada" }); // wrong
  p.get("kinds", { strnig: "a" }); // wrong
  p.get("kinds", { integer: "1" }); // wrong
  p.get("kinds", { number: new Date() }); // wrong
  p.get("kinds", { boolean: "no" }); // wrong
  p.get("kinds", { list: "abc" }); // wrong
  p.get("kinds", { list: user }); // wrong
  p.get("kinds", { object: [1] }); // wrong
  p.get("kinds", { object: "abc" }); // wrong
  p.get("kinds", { object: Promise.resolve(user) }); // wrong
  p.get("kinds", { messages: ["Hi"] }); // wrong
  p.get("kinds", { messages: chat[0] }); // wrong
  p.get("kinds", { image: 1 }); // wrong
  p.get("chosen", { tone: "wet" }); // wrong
  p.get("chosen", { heat: 0.7 }); // wrong
  p.get("chosen", { tags: ["a", "c"] }); // wrong
}

function outputs(ticket: TriageOutput, other: SplitOutputForAnthropic) {
  const said: [string, "bug" | "idea", number | undefined] = [other.b, ticket.kind, ticket.parent?.lines[0].count];
  const more: [2?, (string | null)?, number?, string?] = [ticket.version!, ticket.note ?? null, ticket.loop!, ticket.both!.more];
  if (ticket.shape?.is === "r") ticket.shape.r?.toFixed();
  ticket.data = ["a", { b: ["c"] }];
  ticket.data = ["a", { b: [1] }]; // wrong
  ticket.knid; // wrong
  ticket.version.toFixed(); // wrong
  ticket.from.age!.length; // wrong
  ticket.unsaid.length; // wrong
  ticket.pair![0].toFixed(); // wrong
  ticket.ratio = 0.7; // wrong
}
""".replace("NAMES", repr(NAMES))


@pytest.fixture
async def url(start, tmp_path):
    server = await start(wsserver.Registry(store=str(tmp_path / "prompts.db")))
    async with wsserver.connect(server.url) as client:
        await client.push(write(tmp_path / "prompts", FILES), label="production")
        await client.publish("greet", "Hi {{ name }}", label="staging")
    return server.url


@pytest.mark.slow
async def test_python(url, tmp_path):
    module = await generated("--python", cwd=tmp_path)
    write(tmp_path, {"typed_prompts.py": module, "app.py": PYTHON})
    await check_python(tmp_path, "app.py")
    printed = await succeed(sys.executable, "-W", "error", "app.py", cwd=tmp_path, WSSERVER_URL=url)
    assert printed.split() == NAMES


async def test_typescript(url, tmp_path):
    module = await generated("--typescript", cwd=tmp_path)
    write(tmp_path, {"typed-prompts.ts": module, "app.ts": TYPESCRIPT})
    await check_typescript(tmp_path, "app.ts")
    assert (await succeed(*node(), "app.js", cwd=tmp_path, WSSERVER_URL=url)).split() == NAMES
