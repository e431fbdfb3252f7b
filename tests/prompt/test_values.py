"""Python's values as arguments: the same through a server, a replica and a Registry."""

import io
import sqlite3
from array import array
from collections import ChainMap, Counter, deque, namedtuple
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import ip_address
from itertools import count
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace
from uuid import UUID

import attrs
import numpy
import pydantic
import pytest
from anthropic.types import TextBlock

import wsserver
from tests.prompt.compiling import taking
from tests.support import write

Point = namedtuple("Point", "x y")
Size = Enum("Size", {"SMALL": "s"})


@dataclass(slots=True)
class Order:
    total: Decimal
    tags: frozenset
    _internal: object = None


@attrs.define
class Line:
    count: int


class Item(pydantic.BaseModel):
    name: str
    price: Decimal = Decimal("1.50")
    note: str | None = None


@dataclass(frozen=True)
class Box:
    sizes: frozenset[int]


class Stock(pydantic.BaseModel, frozen=True, extra="allow"):
    prices: set[Decimal]
    boxes: dict[str, tuple[Box, ...]]


class Scan(pydantic.BaseModel):
    data: bytes
    at: datetime = datetime(2030, 1, 2, tzinfo=UTC)

    @pydantic.computed_field
    def size(self) -> int:
        return len(self.data)


class Moment(datetime):
    pass


def row():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute("SELECT 1 AS id").fetchone()


# Each is a function, since an iterator can be used once.
PRINTED = [
    (lambda: Decimal("19.90"), "19.90"),
    (lambda: [Item(name="é")], '[{"name":"é","price":"1.50","note":null}]'),
    (lambda: TextBlock(type="text", text="Hi"), '{"text":"Hi","type":"text"}'),
    (lambda: Order(Decimal(2), frozenset("cab")), '{"total":"2","tags":["a","b","c"]}'),
    (
        lambda: [{Decimal(10), Decimal(9)}, {timedelta(hours=10), timedelta(hours=9)}],
        '[["9","10"],["PT9H","PT10H"]]',
    ),
    (lambda: {frozenset("b"), frozenset("ca")}, '[["a","c"],["b"]]'),
    (
        lambda: Stock(prices={10, 9, 8}, boxes={"a": [Box(frozenset({8, 1}))]}, more={8, 1}),
        '{"prices":["8","9","10"],"boxes":{"a":[{"sizes":[1,8]}]},"more":[1,8]}',
    ),
    (
        lambda: Scan(data=b"\xff"),
        '{"data":"data:application/octet-stream;base64,/w==","at":"2030-01-02T00:00:00Z","size":1}',
    ),
    (lambda: (Point(1, 2), Line(3)), '[{"x":1,"y":2},{"count":3}]'),
    (lambda: {1: Size.SMALL, Size.SMALL: {2, "a"}}, '{"1":"s","s":["a",2]}'),
    (lambda: [MappingProxyType({"a": 1}), ChainMap({"b": 2})], '[{"a":1},{"b":2}]'),
    (lambda: [Counter("aa"), SimpleNamespace(c=3), row()], '[{"a":2},{"c":3},{"id":1}]'),
    (
        lambda: [deque([1]), range(2), array("i", [3]), {"b": 1, "a": 2}.keys()],
        '[[1],[0,1],[3],["b","a"]]',
    ),
    (lambda: [numpy.arange(2), numpy.float32(0.5)], "[[0,1],0.5]"),
    (
        lambda: [numpy.datetime64("2030-01-02", "ns"), numpy.array([10**9], "timedelta64[ns]")],
        '["2030-01-02T00:00:00.000000000",["PT1S"]]',
    ),
    (lambda: (n * n for n in range(3)), "[0,1,4]"),
    (lambda: Moment(2030, 1, 2, tzinfo=UTC), "2030-01-02T00:00:00+00:00"),
    (
        lambda: [timedelta(0), timedelta(days=1, seconds=90.5), -timedelta(hours=1)],
        '["PT0S","P1DT1M30.5S","-PT1H"]',
    ),
    (
        lambda: [PurePosixPath("a/b"), ip_address("::1"), pydantic.AnyUrl("x://y")],
        '["a/b","::1","x://y"]',
    ),
    (lambda: UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    (lambda: "é".encode(), "é"),
    (lambda: [b"text", b"\xff"], '["text","data:application/octet-stream;base64,/w=="]'),
]
REFUSED = [
    (object, "in x, object has no JSON form"),
    (lambda: Item, "Item is a class"),
    (lambda: io.StringIO("text"), "an open file"),
    (count, "over 1,000,000 items"),
    (lambda: 10**30, "64-bit"),
    (lambda: float("inf"), "in x, inf is not a number that JSON has"),
    (lambda: {"a": [Point(1, float("nan"))]}, "in x, nan is not"),
    (lambda: numpy.array([1, -numpy.inf], "float32"), "in x, -inf is not"),
    (lambda: pydantic.create_model("M", a=float)(a="inf"), "in x, inf is not"),
    (lambda: {float("nan"): 1}, "in x, nan is not"),
    (lambda: {1: "a", "1": "b"}, "two keys of a mapping have the same text"),
    (lambda: "\ud800", "surrogate"),
    (lambda: b"\xff", "'type: image' or 'type: file'"),
    (lambda: wsserver.Image(b"png", "image/png"), "'type: image' or 'type: file'"),
]


@pytest.fixture
async def ways(tmp_path, start, stack):
    """Each way to render, as an async function."""
    files = {"p.md": "{{ x }}", "typo.md": taking("Hi {{ customer.nmae }}!", customer="object")}
    files["bill.j2"] = "{{ price * 2 }} {{ all | max }} {{ 'due' if due }} {{ 1 in names }}"
    files["own.md"] = "{{ price }} {{ price * 2 }}"
    registry = wsserver.Registry(write(tmp_path / "work", files))
    client = await stack.enter_async_context(wsserver.connect((await start(registry)).url))
    replica = await client.replica()

    async def render(name, arguments):
        return replica.render(name, arguments)

    async def batch(name, arguments):
        [outcome] = await client.batch([(name, arguments)])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return [registry.get, client.get, batch, render]


async def test_data_of_every_kind_prints_as_its_json_form(ways):
    for make, printed in PRINTED:
        assert [(await way("p", {"x": make()})).text for way in ways] == [printed] * len(ways)


async def test_what_is_not_data_is_refused_with_the_reason(ways):
    for make, reason in REFUSED:
        for way in ways:
            with pytest.raises(wsserver.InvalidArguments, match=reason):
                await way("p", {"x": make()})


async def test_a_value_acts_as_what_it_was(ways):
    price, numbers = Decimal("19.90"), [Decimal(9), Decimal(10)]
    given = {"price": price, "all": numbers, "due": Decimal(0), "names": {1: "a"}}
    for way in ways:
        result = await way("bill", given)
        assert (result.text, result.ignored) == ("39.80 10  True", ())
        assert (await way("own", {"price": price})).text == "19.90 39.80"
        with pytest.raises(wsserver.InvalidArguments, match="Invalid argument: price holds"):
            await way("bill", given | {"price": timedelta(1)})


async def test_a_record_can_hold_all_the_arguments(ways):
    @dataclass
    class Given:
        x: Decimal

    for given in (Given(Decimal(1)), pydantic.create_model("Given", x=int)(x=1)):
        assert {(await way("p", given)).text for way in ways} == {"1"}


async def test_a_typo_is_reported_and_the_text_stays(ways):
    given = {"customer": {"name": "Ada"}}
    results = [await ways[0]("typo", given)]
    for way in ways[1:]:
        with pytest.warns(UserWarning, match=r"typo printed nothing for customer\.nmae"):
            results.append(await way("typo", given))
    assert {(each.text, each.missing) for each in results} == {("Hi !", ("customer.nmae",))}


async def test_trace_attributes_name_the_prompt_and_no_value(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "{{ x }}", label="staging")
    replica, given = await client.replica("staging"), {"x": "A secret"}
    result = await client.get("p@staging", given)
    assert (
        result.trace_attributes
        == replica.render("p", given).trace_attributes
        == {
            "gen_ai.prompt.name": "p",
            "gen_ai.prompt.version": "1",
            "wsserver.prompt.label": "staging",
            "wsserver.prompt.digest": result.digest,
        }
    )
    for pinned in (await client.get("p@1", given), replica.render("p@1", given)):
        assert "wsserver.prompt.label" not in pinned.trace_attributes
