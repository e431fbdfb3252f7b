"""The benchmark. docs/reference/benchmarks.md has its method and the current figures."""

import argparse
import os
import sys
from dataclasses import replace
from functools import partial

import uvloop

from tests.bench import servers
from tests.bench.abuse import abuse
from tests.bench.canaries import canaries
from tests.bench.cases import cases
from tests.bench.changes import reload, replicas, store
from tests.bench.fleet import fleet
from tests.bench.idle import idle
from tests.bench.javascript import javascript
from tests.bench.messages import messages
from tests.bench.ramps import ramps
from tests.bench.rendering import rendering
from tests.bench.scaling import scaling
from tests.bench.settings import FULL, SMOKE
from tests.bench.soak import soak
from tests.bench.startup import startup
from tests.bench.throughput import throughput
from wsserver.cli.process import allow_open_files

SUITES = {
    "throughput": throughput,
    "rendering": rendering,
    "scaling": scaling,
    "idle": idle,
    "folder": reload,
    "store": store,
    "replicas": replicas,
    "fleet": fleet,
    "canaries": canaries,
    "ramps": ramps,
    "cases": cases,
    "abuse": abuse,
    "messages": messages,
    "startup": startup,
    "javascript": javascript,
    "soak": soak,
}


class Report:
    misses = 0

    def figure(self, name, value, note=""):
        print(f"  {name:<52} {value:>17}  {note}", flush=True)

    def target(self, name, value, goal, is_met, note=""):
        self.misses += not is_met
        self.figure(
            name, value, f"{'met' if is_met else 'MISSED'}: {goal}" + f"; {note}" * bool(note)
        )


class SmokeReport(Report):
    def target(self, name, value, goal, is_met, note=""):
        self.figure(name, value, note)


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"any of: {', '.join(SUITES)} (default: all but soak)"
    )
    parser.add_argument("--only", help="in messages, the cases whose name holds this")
    parser.add_argument(
        "--python",
        default=sys.executable,
        help="in startup, the absolute path of a Python that has another wsserver installed",
    )
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--seconds", type=float, help="the length of a timed run")
    parser.add_argument(
        "--smoke",
        action="store_true",
        help="run every suite briefly, at tiny sizes: replies are checked, and speed is not",
    )
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    given = {"rounds": options.rounds, "seconds": options.seconds, "only": options.only}
    given = {key: value for key, value in given.items() if value is not None}
    settings = replace(SMOKE if options.smoke else FULL, **given)
    if options.smoke:
        print("A smoke run: the sizes are tiny, and the figures mean nothing")
    elif servers.SERVER_CORE == servers.LOAD_CORE:
        sys.exit("The benchmark needs two cores: one for the server and one for the load")
    os.sched_setaffinity(0, {servers.LOAD_CORE})
    allow_open_files(20_000)
    report = SmokeReport() if options.smoke else Report()
    suites = SUITES | {"startup": partial(startup, python=options.python)}
    for name in options.suites or [name for name in SUITES if options.smoke or name != "soak"]:
        print(name, flush=True)
        uvloop.run(suites[name](report, settings))
    sys.exit(report.misses > 0)


main()
