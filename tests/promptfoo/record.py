"""Records the real promptfoo's verdict on every row. Run it with `make record-promptfoo`."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.promptfoo.stand_in import standing_in
from tests.promptfoo.table import HERE, MODELS, RECORDED, rows, worst_of
from tests.support import write

SETTINGS = {
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_CACHE_ENABLED": "false",
    "LOG_LEVEL": "error",
}


def suite_of(row, folder):
    default_test = row.default_test or {}
    options = {"provider": f"openai:chat:{MODELS[0]}"} | default_test.get("options", {})
    return {
        "basePath": str(write(folder, row.files)),
        "prompts": [row.prompt],
        "providers": [{"id": f"openai:chat:{row.model}", "config": row.config}],
        "defaultTest": default_test | {"options": options},
        "tests": row.tests,
    }


async def evaluated(node, suite):
    node.stdin.write(json.dumps(suite).encode() + b"\n")
    async for line in node.stdout:
        if line.startswith(b"verdicts "):
            return json.loads(line.removeprefix(b"verdicts "))
    sys.exit("promptfoo stopped, so nothing was recorded")


async def record(installed, scratch):
    recorded = {}
    async with standing_in() as stand_in:
        # Nothing else is inherited, so promptfoo finds no real key, account or proxy.
        folders = dict.fromkeys(("HOME", "PROMPTFOO_CONFIG_DIR"), str(scratch))
        environment = {"PATH": os.environ["PATH"]} | folders | SETTINGS | stand_in.environment
        command = ("node", HERE / "evaluate.mjs", installed)
        node = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, cwd=scratch, env=environment
        )
        for index, row in enumerate(rows()):
            stand_in.script = row.script
            found = await evaluated(node, suite_of(row, scratch / str(index)))
            verdict = worst_of(case["verdict"] for case in found["cases"])
            recorded[row.name] = [verdict, row.digest]
            reasons = [case["reason"].partition("\n")[0] for case in found["cases"]]
            print(f"{verdict:5}  {row.name}  {' '.join(reasons)[:120]}")
        node.stdin.close()
        await node.communicate()
    lines = ",\n".join(f"  {json.dumps(n)}: {json.dumps(each)}" for n, each in recorded.items())
    RECORDED.write_text(f'{{"promptfoo": "{found["version"]}", "rows": {{\n{lines}\n}}}}\n')
    print(dict(Counter(verdict for verdict, _ in recorded.values())))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(record(Path(sys.argv[1]).resolve(), Path(scratch)))
