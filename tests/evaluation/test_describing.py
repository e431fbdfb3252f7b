"""Cases, as a page is given them."""

from tests import wires
from tests.support import request, write
from wsserver import Registry

PROMPT = """---
arguments: [{name: order, type: object}, {name: n, type: integer}, {name: few, type: integer}]
tests: [{vars: {order: {id: 1234567890123456789}, n: 1234567890123456789, few: 3}}]
---
{{ order.id }} {{ n }} {{ few }}
"""


async def test_a_number_that_javascript_would_round_goes_as_text(start, tmp_path):
    server = await start(Registry(write(tmp_path / "served", {"p.md": PROMPT})))
    async with wires.http(server) as http:
        reply = await http.ask(request("wsserver/cases", {"name": "p"}))
    [case] = reply["result"]["cases"]
    digits = "1234567890123456789"
    assert case["arguments"] == {"order": f'{{"id":{digits}}}', "n": digits, "few": 3}
