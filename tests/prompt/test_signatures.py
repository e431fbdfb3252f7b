"""The callables and annotations that a Python prompt can have."""

import functools
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from pathlib import Path
from typing import Annotated, Any, List, Literal, NamedTuple, NewType, TypedDict  # noqa: UP035
from uuid import UUID

import attrs
import pydantic
import pytest
from openai.types.chat import ChatCompletionMessage, ChatCompletionMessageParam
from pydantic import (
    AliasPath,
    BaseModel,
    Field,
    HttpUrl,
    PositiveInt,
    RootModel,
    SecretStr,
    computed_field,
)
from pydantic.alias_generators import to_camel

from tests.support import ROOT, run
from wsserver import Argument, Image, InvalidArguments, Message, Registry, Resource

PNG = b"\x89PNG\r\n\x1a\n..."
Tone = Enum("Tone", {"DRY": "dry", "WARM": "warm"})
Level = IntEnum("Level", "LOW HIGH")


class Customer(BaseModel):
    name: str
    since: date | None = None


class Aliased(BaseModel):
    full_name: str = Field("", alias="fullName")
    city: str = Field("", validation_alias=AliasPath("address", "city"))
    id: int = Field(0, alias="_id")
    other_id: int = Field(0, alias="id")


class Camel(BaseModel, alias_generator=to_camel, serialize_by_alias=True, extra="forbid"):
    first_name: str
    last_name: str = Field("", serialization_alias="surname")

    @computed_field
    def name_length(self) -> int:
        return len(self.first_name)


class Strict(BaseModel, strict=True):
    day: date
    tags: set[int]


class Doc(BaseModel, strict=True):
    data: bytes
    day: date | None = None
    link: str = "data:,stays"
    parts: "dict[str, list[Doc | int]]" = {}


@pydantic.dataclasses.dataclass
class Badge:
    photo: Image
    full_name: str = Field("", alias="fullName")


class Left(BaseModel):
    side: Literal["left"]
    next: "Annotated[Left | Right, Field(discriminator='side')] | None" = None


class Right(Left):
    side: Literal["right"]


class Login(BaseModel):
    password: SecretStr


@dataclass
class Tree:
    planted: date
    children: "list[Tree]" = field(default_factory=list)


class Point(NamedTuple):
    x: Decimal
    y: int


class Visit(TypedDict):
    day: date


DAY = date(2030, 1, 2)
WITH_ALIASES = {"fullName": "Ada", "address": {"city": "Oslo"}, "_id": 1, "id": 2}
# An annotation, its argument's type, and a value that arrives as it was given.
CASES = [
    (datetime, "string", datetime(2030, 1, 2, 3, 4)),
    (date | None, "string", DAY),
    (timedelta, "string", -timedelta(days=1, seconds=1.5)),
    (Decimal, "string", Decimal("19.90")),
    (UUID, "string", UUID(int=1)),
    (Path, "string", Path("a/b")),
    (NewType("UserId", int), "integer", 7),
    (Tone, "string", Tone.DRY),
    (Level, "integer", Level.HIGH),
    (Literal["a", 1], "any", 1),
    (Customer, "object", Customer(name="Ada", since=DAY)),
    (list[Customer], "list", [Customer(name="Ada")]),
    (Aliased, "object", Aliased(**WITH_ALIASES)),
    (list[Camel | None], "list", [Camel(firstName="Ada", lastName="L"), None]),
    (Badge, "object", Badge(Image(PNG, "image/png"), fullName="Ada")),
    (Annotated[bytes, Field(max_length=20)], "file", PNG),
    (Strict, "object", Strict(day=DAY, tags={1, 2})),
    (Doc, "object", Doc(data=b"text", day=DAY)),
    (Doc, "object", Doc(data=PNG, day=DAY, parts={"a": [Doc(data=b"\xff"), 1]})),
    (RootModel[list[bytes]], "list", RootModel[list[bytes]]([PNG])),
    (list[bytes], "list", [b"hi", b"", b"\xef\xbb\xbfa.png", b"data:,a", PNG]),
    (list[bytes | str], "list", ["hi", PNG]),
    (HttpUrl, "string", HttpUrl("https://example.com/a")),
    (Tree, "object", Tree(DAY, [Tree(DAY)])),
    (Point, "object", Point(Decimal(1), 2)),
    (Visit, "object", {"day": DAY}),
    (List, "list", [1, "a"]),  # noqa: UP006
    (Sequence[Tone], "list", [Tone.WARM]),
    (list[dict[str, tuple[list[date], int]]], "list", [{"a": ([DAY, None], 1)}]),
    (Message | str, "any", "Hi"),
    (set[int], "list", {1, 2}),
    (tuple[date, int], "list", (DAY, 1)),
    (tuple[str, ...], "list", ("a", "b")),
    (Mapping[int, date], "object", {1: DAY}),
    (int | float, "number", 1.5),
    (str | list[str], "any", ["a"]),
    (int | date, "any", DAY),
    (Any, "any", {"a": [1]}),
    (Image, "image", Image(PNG, "image/png")),
    (list[Image], "list", [Image(PNG, "image/png")]),
    (Resource, "file", Resource("x:///a", "Text", "text/plain")),
    (bytes, "file", b"\x00\xff"),
    (Sequence[Message], "messages", [Message("user", "Hi")]),
    (list[ChatCompletionMessageParam], "list", [{"role": "user", "content": "Hi"}]),
]


def receiving(hint):
    registry, received = Registry(), []

    def p(x):
        received.append(x)
        return "Done"

    p.__annotations__ = {"x": hint}
    registry.prompt(p)
    return registry, received


@pytest.mark.parametrize(("hint", "kind", "value"), CASES, ids=[str(c[0])[:40] for c in CASES])
async def test_a_value_arrives_as_its_annotation_says(hint, kind, value):
    registry, received = receiving(hint)
    await registry.get("p", {"x": value})
    assert (received, type(received[0])) == ([value], type(value))
    assert (await registry.list())[0].arguments[0].type == kind


@pytest.mark.parametrize(
    ("hint", "value", "reason"),
    [
        (datetime, "soon", "isoformat"),
        (Decimal, "much", "valid decimal"),
        (Tone, "loud", "one of: dry, warm"),
        (Customer, {"since": "x"}, "name: Field required"),
        (Strict, {"day": DAY, "tags": ["1"]}, "valid integer"),
        (Login, Login(password="secret"), "sent as its mask"),
        (list[Image], [1], "not a picture"),
        (Tree, {"planted": DAY, "age": 1}, "age"),
        (PositiveInt, 0, "greater than 0"),
        (Annotated[str, Field(max_length=1)], "ab", "at most 1"),
        (tuple[date, int], [DAY], "1: Field required"),
        (int | date, "soon", "fits none"),
        (list[date], [DAY, "soon"], "1: Invalid isoformat"),
        (date | None, "soon", "isoformat"),
        (set[Any], [[1]], "unhashable"),
        (Visit, {"day": 1}, "must be str"),
        (list[Tree], [1], "a Tree is given as an object"),
        (timedelta, "Pause", "valid timedelta"),
        *[(timedelta, text, "no months or years") for text in ("soon", "P1M", "P1YT1H", "1:30")],
        (Image, "https://pictures.invalid/a.png", "never fetched"),
    ],
)
async def test_a_value_that_does_not_fit_is_the_callers_error(hint, value, reason):
    with pytest.raises(InvalidArguments, match=f"x .*{reason}"):
        await receiving(hint)[0].get("p", {"x": value})


@pytest.mark.parametrize(
    ("hint", "given", "value"),
    [
        (Aliased, WITH_ALIASES, Aliased(**WITH_ALIASES)),
        (datetime, "20300102", datetime(2030, 1, 2)),
        (timedelta, " pt1h30m", timedelta(minutes=90)),
        (Decimal, "Infinity", Decimal("Infinity")),
        (timedelta, 90, timedelta(seconds=90)),
        (list[int], ["unchecked", None], ["unchecked", None]),
        (Tree | int, '{"planted": "2030-01-02"}', Tree(DAY)),
        (list[date] | int, '["2030-01-02"]', [DAY]),
        (Tone | str, "dry", Tone.DRY),
        (str | date, "2030-01-02", "2030-01-02"),
        (date | list[int] | Literal["never"], [1], [1]),
        (Login, {"password": "secret"}, Login(password="secret")),
        (list[Resource], [b"hi"], [Resource("wsserver:///file", "hi", "text/plain")]),
    ],
)
async def test_plain_data_becomes_the_annotated_object(hint, given, value):
    registry, received = receiving(hint)
    await registry.get("p", {"x": given})
    assert received == [value]


@dataclass(frozen=True)
class Counted:
    name: str
    count: int = field(init=False, default=0)


@attrs.define
class CountedByAttrs:
    name: str
    count: int = attrs.field(init=False, default=0)


@pytest.mark.parametrize("kind", [Counted, CountedByAttrs])
async def test_a_field_that_the_constructor_lacks_arrives_too(kind):
    value = kind("a")
    object.__setattr__(value, "count", 2)
    registry, received = receiving(kind)
    await registry.get("p", {"x": value})
    assert received == [value]


@pytest.mark.parametrize(("hint", "value"), [(bytes, b"\xef\xbb\xbfa\r\n"), (int | None, None)])
async def test_a_value_that_is_easily_lost_arrives_whole(hint, value):
    registry, received = receiving(hint)
    await registry.get("p", {"x": value})
    assert received == [value]
    with pytest.raises(InvalidArguments, match="Missing required argument: x"):
        await registry.get("p")


@pytest.mark.parametrize("as_object", [False, True])
async def test_a_long_value_is_refused_at_its_first_bad_item(as_object):
    read = []

    class Word(str):
        def __new__(cls, text):
            read.append(text)
            raise ValueError("it is no word")

    registry, _ = receiving(dict[str, Word] if as_object else list[Word])
    with pytest.raises(InvalidArguments, match="no word"):
        await registry.get("p", {"x": {"a": "1", "b": "2"} if as_object else ["1", "2"]})
    assert read == ["1"]


async def test_only_a_python_prompt_loads_pydantic():
    program = """
import asyncio, decimal, sys, wsserver

async def main():
    registry = wsserver.Registry("prompts")
    async with wsserver.serve(registry, port=0) as server:
        async with wsserver.connect(server.url) as client:
            await client.get("summarize", {"text": {decimal.Decimal(1)}})
    print("pydantic" in sys.modules)
    registry.prompt(name="p")(lambda: "Hi")
    print("pydantic" in sys.modules)

asyncio.run(main())
"""
    done = await run(sys.executable, "-c", program, cwd=ROOT)
    assert done.stdout == "False\nTrue\n", done.stderr


async def test_deeply_nested_unions_are_read():
    given = functools.reduce(lambda inner, _: {"side": "left", "next": inner}, range(60), None)
    registry, received = receiving(Left)
    await registry.get("p", {"x": given})
    assert received[0].model_dump() == given


async def test_fields_give_descriptions_and_defaults():
    registry = Registry()

    @registry.prompt
    def p(
        a: Annotated[str, Field(description="First")],
        b: int = Field(description="Second"),
        c: list[str] = Field(default_factory=list),  # noqa: B008
        d: Annotated[Tone, "Fourth"] = Tone.DRY,
        e: date = DAY,
    ):
        return repr((a, b, c, d, e))

    assert (await registry.list())[0].arguments == (
        Argument("a", "First"),
        Argument("b", "Second", "integer"),
        Argument("c", None, "list", False, []),
        Argument("d", "Fourth", "string", False, "dry", ("dry", "warm")),
        Argument("e", None, "string", False, "2030-01-02"),
    )
    assert (await registry.get("p", {"a": "x", "b": "2"})).text == repr(("x", 2, [], Tone.DRY, DAY))


def greet(prefix, name, /, *rest, key="", lock: threading.Event = None, **more):  # noqa: RUF013
    """Greets."""
    return f"{prefix} {name} {key} {more}"


class Greeter:
    """Greets."""

    async def __call__(self, name: "str") -> "Unimported":  # noqa: F821
        yield f"Hi {name}"

    def method(self, name):
        """Greets."""
        return map(str.title, [f"hi {name}"])


@functools.cache
def cached(name: str):
    """Greets."""
    return ChatCompletionMessage(role="assistant", content=f"Hi {name}")


@pytest.mark.parametrize("function", [Greeter(), Greeter().method, cached])
async def test_any_callable_can_be_a_prompt(function):
    registry = Registry()
    registry.prompt(function)
    [prompt] = await registry.list()
    assert (prompt.description, prompt.arguments) == ("Greets.", (Argument("name"),))
    assert (await registry.get(prompt.name, {"name": "Ada"})).text == "Hi Ada"


async def test_what_a_partial_binds_is_neither_shown_nor_replaced():
    registry = Registry()
    registry.prompt(functools.partial(greet, "Hi", key="secret"))
    assert (await registry.list())[0].arguments == (Argument("name"),)
    given = {"name": "Ada", "key": "mine", "prefix": "Bye", "lock": 1, "other": 1}
    result = await registry.get("greet", given)
    assert (result.text, result.ignored) == (
        "Hi Ada secret {'other': 1}",
        ("key", "prefix", "lock"),
    )


async def test_an_annotation_that_cannot_be_resolved_says_so(caplog):
    registry, received = receiving("OnlyForTypeCheckers")
    await registry.get("p", {"x": {"a": 1}})
    assert (received, "OnlyForTypeCheckers" in caplog.text) == ([{"a": 1}], True)
