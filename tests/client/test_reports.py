"""What both clients send for reports, as a server reads it."""

import asyncio
import json
from collections import Counter
from decimal import Decimal

import numpy
import pytest

import wsserver
from tests.client import drivers
from tests.support import free_port, until
from tests.timing import DEADLINE
from wsserver.client.outcomes import MAX_UNSENT_OUTCOMES, read_report
from wsserver.protocol import spec

REPLY = {
    "model": "m",
    "choices": ["A secret"],
    "usage": {"prompt_tokens": 5, "completion_tokens": 2},
}
REFUSED = [
    *({"metrics": {"a": 1, "b": value}} for value in (None, "1", [1], {}, 1.1e12, -1.1e12)),
    *({"metrics": {name: 1}} for name in ("", "A", "1a", "a-b", "a\n", "a" * 41, "failures")),
    *({"metrics": metrics} for metrics in ([1], 1, "score")),
    {"metrics": {f"m{number}": 1 for number in range(15)}, "response": REPLY},
    *({"response": reply} for reply in ("Hello", "", 0, [REPLY], {}, REPLY["usage"])),
    {"response": {"type": "message_start", "message": REPLY}},
    {"response": {"usage": {"input_tokens": "5"}}},
]


@pytest.fixture
def received(monkeypatch):
    """Each entry of `outcomes` that has passed the server's checks."""
    entries, check = [], spec._entries

    def noted(param, given):
        entries.extend(given if param == "outcomes" else ())
        return check(param, given)

    monkeypatch.setattr(spec, "_entries", noted)
    return entries


@pytest.fixture(params=[drivers.python, drivers.javascript])
def connect(request, stack):
    """Gives a function that makes each report of a list, all before any is sent."""

    async def connect(url):
        driver = await stack.enter_async_context(request.param(url))

        async def report(*reports):
            if isinstance(driver, drivers.JavaScript):
                return await driver.call("reportAll", reports)
            try:
                for options in reports:
                    driver.client.report("p@1", **options)
            except wsserver.InvalidArguments as error:
                raise TypeError(error.message) from None

        return report

    return connect


async def arrived(received, count):
    async def entries():
        return received

    return await until(entries, lambda now: len(now) >= count)


async def test_numbers_are_summed_and_a_bad_report_counts_nothing(connect, server, received):
    report = await connect(server.url)
    for options in REFUSED:
        with pytest.raises(TypeError):
            await report({"ok": False, **options})
    await report(
        {"key": "a", "metrics": {"score": 0.5, "liked": True}, "response": REPLY},
        {"key": "a", "metrics": {"score": 2, "liked": False}, "response": REPLY},
        {"key": "b", "response": REPLY | {"usage": None}},
        {"key": "b", "response": {"usage": {"input_tokens": 0, "output_tokens": 0}}},
        {"key": "b", "response": None, "metrics": {}},
        {
            "key": "c",
            "ok": False,
            "response": REPLY | {"model": "m" * 201},
            "metrics": {"input_tokens": 9},
        },
    )
    summed = {"input_tokens": [2, 10], "output_tokens": [2, 4], "score": [2, 2.5], "liked": [2, 1]}
    assert await arrived(received, 3) == [
        ["p", 1, None, "a", True, 2, summed, "m"],
        ["p", 1, None, "b", True, 3],
        ["p", 1, None, "c", False, 1, {"input_tokens": [1, 9], "output_tokens": [1, 2]}, None],
    ]


async def test_what_is_dropped_goes_by_the_key_alone(connect, stack, received):
    port = free_port()
    report = await connect(f"ws://127.0.0.1:{port}")
    keys = range(MAX_UNSENT_OUTCOMES * 3 // 4)
    # The slower side's reports come last, and failures after successes.
    await report(*({"key": key, "ok": ok} for ok in (True, False) for key in keys), {"ok": False})
    await stack.enter_async_context(wsserver.serve(wsserver.Registry(), port=port))
    await until(lambda: arrived(received, 1), lambda now: now[-1][3] is None)
    times = Counter(int(entry[3]) for entry in received[:-1])
    assert (len(received) <= MAX_UNSENT_OUTCOMES, {*times.values()}) == (True, {2})
    late = sum(key >= len(keys) / 2 for key in times)
    assert late == pytest.approx(len(keys) / 4, rel=0.05) == len(times) - late


@pytest.mark.parametrize(
    "value", [numpy.float32(1), numpy.float64(1), numpy.int8(1), numpy.True_, Decimal(1)]
)
def test_other_kinds_of_number_are_taken(value):
    outcome, sums = read_report("p@1", True, None, {"a": value}, None)
    assert json.dumps(outcome.as_entry(sums)[6]) == '{"a": [1, 1.0]}'


@pytest.mark.parametrize(
    "value",
    [float("nan"), -numpy.inf, numpy.float32("nan"), 10**400, 1j, numpy.str_(1), numpy.ones(2)],
)
def test_what_is_no_finite_number_is_refused(value):
    with pytest.raises(wsserver.InvalidArguments, match="metric a"):
        read_report("p@1", True, None, {"a": value}, None)


async def test_the_blocking_client_reports_and_waits_to_be_live(server, received):
    def program():
        with wsserver.connect_blocking(server.url) as client:
            client.report("p@1", metrics={"a": 1}, response=REPLY)
            return client.replica().when_live_blocking(timeout=DEADLINE)

    assert await asyncio.to_thread(program) is True
    assert [[*entry[6]] for entry in received] == [["input_tokens", "output_tokens", "a"]]
    async with wsserver.connect(server.url) as client:
        with pytest.raises(wsserver.SetupError, match="await when_live"):
            (await client.replica()).when_live_blocking()
