"""How long a well-behaved client waits, beside one that sends each method's costliest message."""

import json
import os
import shutil
import tempfile
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from aiohttp import web
from aiohttp.test_utils import TestServer

import wsserver
from tests import extremes, worst_cases
from tests.bench import servers
from tests.bench.abuse import waits_beside
from tests.bench.changes import p99
from tests.proposals.support import held
from tests.support import ROOT, write
from wsserver.access import table, tokens
from wsserver.evaluation import outcomes
from wsserver.registry import catalog_of

MOST_BYTES = 250 * 2**20


async def messages(report, settings):
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        plain = await _filled_store(scratch, settings.prompts)
        team, token = await _team_store(scratch, plain, settings.prompts)
        team_flags = "--tokens", scratch / "tokens.json", "--model", worst_cases.MODEL
        async with _stand_in_model():
            for number, case in enumerate(worst_cases.CASES):
                if settings.only in f"{case.method}: {case.what}":
                    # A new server each time, so that nothing is compiled, encoded or allocated yet.
                    copy = shutil.copy(team if case.needs_team else plain, scratch / "copy.db")
                    flags = "--store", copy, "--tools", *(team_flags if case.needs_team else ())
                    await _one_case(report, settings, number, flags, token * case.needs_team)
                    for file in scratch.glob("copy.db*"):
                        file.unlink()


async def _filled_store(scratch, prompts):
    folder = write(shutil.copytree(ROOT / "prompts", scratch / "p"), worst_cases.library(prompts))
    registry = wsserver.Registry(store=scratch / "store.db")
    async with (
        wsserver.serve(registry, port=0) as server,
        wsserver.connect(server.url, timeout=300) as client,
    ):
        # So that all of revision 1 can be reverted.
        await client.push(folder, label="first")
        await client.push(folder)
        # So that there is something to roll back to.
        edits = {f"many/p{n}.md": "{{ a }} again" for n in range(min(prompts // 2, 500))}
        await client.push(write(folder, edits))
        # Nearly as many as fit.
        keys, passed = [*map(str, range(1000))], {"status": "passed", "reasons": [], "answer": "b"}
        runs = [{"case": n % 1000, "attempt": 1 + n // 1000, **passed} for n in range(4000)]
        source = catalog_of(registry).source
        await outcomes.save(source, worst_cases.STORED_OUTCOMES, 0, keys, runs, {})
    return scratch / "store.db"


async def _team_store(scratch, plain, prompts):
    """A copy with a ramp on each edited prompt, and proposals. Also a token that may approve."""
    store, file = shutil.copy(plain, scratch / "team.db"), scratch / "tokens.json"
    editor, lead = (tokens.create(file, name, "promote") for name in ("editor", "lead"))
    registry = wsserver.Registry(store=store)
    async with (
        wsserver.serve(registry, port=0, tokens=file) as server,
        wsserver.connect(server.url, token=editor, timeout=300) as client,
    ):
        limits = ["output_tokens<+25%", "cost<+25%"]
        await client.promote_all("first", "production", ramp=[50], limits=limits, overwrite=True)
        await table.change_policy(
            catalog_of(registry).source.database,
            "admin",
            lambda policy: replace(policy, requires_approval=True),
        )
        # The first moves nearly every prompt. With the others, they fill a page.
        await held(client.push(write(scratch / "p", {"_voice.md": "Be kind."})))
        for number in range(min(prompts // 50, 49)):
            await held(client.publish(f"proposed{number}", "Text"))
    return store, lead


@asynccontextmanager
async def _stand_in_model():
    """It decodes nothing, since the client that is timed shares its event loop."""
    event = {"choices": [{"index": 0, "delta": {"content": "Done"}, "finish_reason": "stop"}]}

    async def answer(request):
        await request.release()
        events = f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n"
        return web.Response(text=events, content_type="text/event-stream")

    app = web.Application()
    app.add_routes([web.post("/chat/completions", answer)])
    async with TestServer(app, host="127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.port}"
        with patch.dict(os.environ, OPENAI_BASE_URL=url, OPENAI_API_KEY="stand-in"):
            yield


async def _one_case(report, settings, number, flags, token):
    case = worst_cases.CASES[number]
    async with servers.running(servers.OURS, *flags) as server:
        extremes.cap_memory(server.pid)
        # It answers only after its garbage collection at the start.
        async with wsserver.connect(server.url, token=token) as client:
            await client.status()
        server.reset_peak()
        before = server.resident_bytes()
        waits = await waits_beside("sends_worst_case", server, number, settings, token)
        cost = server.peak_bytes() - before
    worst = p99(waits) * 1000
    report.target(
        f"{case.method}: {case.what}",
        f"{worst:.0f} ms, {cost / 2**20:3.0f} MiB",
        "p99 under 50 ms, and under 250 MiB",
        worst < 50 and cost < MOST_BYTES,
        f"longest {max(waits) * 1000:,.0f} ms",
    )
