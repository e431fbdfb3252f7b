"""JavaScript's replica: a render, a cold start from a bundle, and the module's size."""

import gzip
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench import servers
from tests.support import ROOT, WSSERVER, clean_environment, node, write
from tests.timing import DEADLINE

MODULE = ROOT / "web/dist/client.js"
COLD_START = f"""
import {{ readFileSync }} from "node:fs";
import {{ fromBundle }} from "{MODULE.as_uri()}";

const replica = fromBundle(JSON.parse(readFileSync("prompts.json", "utf8")));
console.log(replica.render("p7", {{ code: "x", language: "c" }}).text);
"""


async def javascript(report, settings):
    async with servers.running(servers.OURS, ROOT / "prompts") as server:
        program = ROOT / "tests/node/bench-render.js"
        rounds = _output(*node(), program, server.url, settings.rounds, 5 * settings.renders)
    micros = median(map(float, rounds.split()))
    report.target("replica.render of summarize", f"{micros:.1f} µs", "under 5 µs", micros < 5)

    with tempfile.TemporaryDirectory() as scratch:
        _cold_start(report, settings, Path(scratch))

    minified = _output(ROOT / "tests/node/node_modules/.bin/esbuild", MODULE, "--minify")
    size = len(gzip.compress(minified)) / 1000
    report.target("the module, minified and gzipped", f"{size:.1f} KB", "under 50 KB", size < 50)


def _cold_start(report, settings, folder):
    review, prompts = (ROOT / "prompts/code-review.md").read_text(), settings.prompts // 10
    partials = {"_partials/engineer.md": (ROOT / "prompts/_partials/engineer.md").read_text()}
    write(folder / "library", partials | {f"p{n}.md": f"{review}\nNo. {n}" for n in range(prompts)})
    bundle = _output(*WSSERVER, "bundle", folder / "library")
    write(folder, {"prompts.json": bundle, "cold.mjs": COLD_START, "bare.mjs": "console.log();"})

    def timed(program, ending):
        began = time.perf_counter()
        printed = _output(*node(), program, cwd=folder)
        assert printed.endswith(ending), printed
        return 1000 * (time.perf_counter() - began)

    turns = range(3 * settings.rounds)
    pairs = [(timed("cold.mjs", b"No. 7\n"), timed("bare.mjs", b"\n")) for _ in turns]
    more = median(ours - bare for ours, bare in pairs)
    ours, bare = map(median, zip(*pairs, strict=True))
    note = f"{ours:.0f} ms against {bare:.0f} ms, for {len(bundle) / 1e6:.1f} MB"
    name = f"first text from a bundle of {prompts:,}, less bare node"
    report.target(name, f"{more:.0f} ms", "at most 50 ms", more <= 50, note)


def _output(*command, cwd=None):
    command = [str(part) for part in command]
    done = subprocess.run(
        command, cwd=cwd, env=clean_environment(), timeout=DEADLINE, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
