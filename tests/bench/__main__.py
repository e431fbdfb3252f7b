"""The benchmark. docs/benchmarks.md has its method and the current figures."""

import argparse
import os
import sys

import uvloop

from tests.bench import servers
from tests.bench.abuse import abuse
from tests.bench.changes import reload, replicas, store
from tests.bench.idle import idle
from tests.bench.scaling import scaling
from tests.bench.soak import soak
from tests.bench.throughput import throughput
from wsserver.cli.running import allow_open_files

SUITES = {
    "throughput": throughput,
    "scaling": scaling,
    "idle": idle,
    "folder": reload,
    "store": store,
    "replicas": replicas,
    "abuse": abuse,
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


def main():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"any of: {', '.join(SUITES)} (default: all but soak)"
    )
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--seconds", type=float, default=1, help="the length of a timed run")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if servers.SERVER_CORE == servers.LOAD_CORE:
        sys.exit("The benchmark needs two cores: one for the server and one for the load")
    os.sched_setaffinity(0, {servers.LOAD_CORE})
    allow_open_files(20_000)
    report = Report()
    for name in options.suites or [*SUITES][:-1]:
        print(name, flush=True)
        uvloop.run(SUITES[name](report, options.rounds, options.seconds))
    sys.exit(report.misses > 0)


main()
