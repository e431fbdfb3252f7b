"""Which reports both clients keep apart: feedback, which is no call, and long calls."""

import asyncio

import pytest

from tests.client import drivers
from tests.client.test_javascript import script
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


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_a_mistyped_name_or_version_is_told_and_the_rest_are_counted(node, store, caplog):
    client = await node(store)
    for name in "p", "archived":
        await client.publish(name, "One")
    await client.archive("archived")
    typos = ["q@1", "p@2"]
    references = ["p@1", "archived@1", *typos]
    warnings = [f"Unknown version: {each}, so its reports are lost" for each in typos]
    for each in references:
        client.report(each, key="a", metrics={"score": 1})
    await until(lambda: asyncio.sleep(0, caplog.text), lambda text: warnings[-1] in text)
    assert [each for each in caplog.messages if "Unknown version" in each] == warnings
    [version] = (await client.stats("p"))["prompts"][0]["versions"]
    assert version["metrics"]["score"]["count"] == 1
    told = await script(
        client.server.url,
        f"""const told = [];
        console.warn = (text) => told.push(text);
        for (const each of {references}) client.report(each, {{metrics: {{score: 1}}}});
        await client.close();
        return told;""",
    )
    assert [each[each.index("Unknown") :] for each in told] == warnings
