"""Which reports both clients keep apart: feedback, which is no call, and long calls."""

import pytest

from tests.client import drivers
from tests.client.test_reports import REPLY
from tests.support import until
from wsserver.evaluation.providers.base import Usage
from wsserver.evaluation.providers.prices import price_of


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("drive", [drivers.python, drivers.javascript])
async def test_only_a_version_with_metrics_alone_is_no_call(node, store, drive):
    client, metrics = await node(store), {"score": 1}
    await client.publish("p", "One")
    calls = [{}, {"ok": True, "metrics": metrics}, {"metrics": metrics, "response": REPLY}]
    reports = [*calls, {"metrics": metrics}, {"metrics": metrics}]

    async def counts():
        [version] = (await client.stats("p"))["prompts"][0]["versions"]
        return {name: mean["count"] for name, mean in version.get("metrics", {}).items()}

    async with drive(client.server.url) as driver:
        if isinstance(driver, drivers.JavaScript):
            await driver.call("reportAll", reports)
        else:
            for options in reports:
                driver.client.report("p@1", **options)
        found = await until(counts, lambda found: found.get("score") == 4)
    assert found["failures"] == len(calls)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("drive", [drivers.python, drivers.javascript])
async def test_a_long_call_is_priced_by_itself(node, store, drive):
    client = await node(store)
    await client.publish("p", "One")
    model, lengths = "claude-sonnet-4-5", (300_000, 1000)
    usages = [{"input_tokens": each, "output_tokens": 0} for each in lengths]
    reports = [{"key": "a", "response": {"model": model, "usage": each}} for each in usages]

    async def cost():
        [version] = (await client.stats("p"))["prompts"][0]["versions"]
        return version.get("metrics", {}).get("cost", {})

    async with drive(client.server.url) as driver:
        if isinstance(driver, drivers.JavaScript):
            await driver.call("reportAll", reports)
        else:
            for options in reports:
                driver.client.report("p@1", **options)
        found = await until(cost, lambda found: found.get("count") == 2)
    prices = [price_of(model, "").of(Usage(each, 0), {}) for each in lengths]
    assert found["mean"] == pytest.approx(sum(prices) / 2)
