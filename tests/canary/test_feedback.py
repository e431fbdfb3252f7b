"""Which reports both clients send as feedback, which is no call."""

import pytest

from tests.client import drivers
from tests.client.test_reports import REPLY
from tests.support import until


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
