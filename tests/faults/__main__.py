"""A long fault run. It exits with 1 if a guarantee was broken."""

import argparse
import asyncio
import dataclasses
import json
import shutil
import tempfile
import time
from pathlib import Path

from tests import postgres
from tests.faults import checkers
from tests.faults.run import run

MOST_SHOWN = 5


def main():
    parser = argparse.ArgumentParser("python -m tests.faults", description=__doc__)
    parser.add_argument("--faults", type=int, default=10_000, help="inject at least this many")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="wsserver-faults-"))
    print(f"Seed {options.seed}. Logs are in {folder}, which is kept if the run fails.", flush=True)
    with postgres.cluster() as cluster:
        settings = {"faults": options.faults, "seed": options.seed}
        history = asyncio.run(run(cluster, folder, **settings, on_episode=show_progress))
    show_figures(history)
    if not show_violations(history) and history.injected.total() >= options.faults:
        shutil.rmtree(folder)
        return
    record = {
        key: value for key, value in vars(history).items() if key not in ("injected", "missed")
    }
    (folder / "history.json").write_text(json.dumps(record, default=dataclasses.asdict))
    raise SystemExit(1)


def show_progress(history):
    print(f"{time.time() - history.began:5.0f} s: {history.injected.total():,} faults", flush=True)


def show_figures(history):
    print(f"\n{'Fault':<44}{'Injected':>9}{'Met nothing':>13}")
    for key in sorted(history.injected | history.missed):
        print(f"{': '.join(key):<44}{history.injected[key]:>9,}{history.missed[key]:>13,}")
    print(f"{'All':<44}{history.injected.total():>9,}{history.missed.total():>13,}\n")

    spans = [(life, span) for life, spans in history.lives.items() for span in spans]
    watched = sum(span.until - span.since for _, span in spans)
    live = sum(span.until - span.since for _, span in spans if span.is_live)
    empty = {life for life, span in spans if checkers.began_on_an_empty_store(history, life, span)}
    restores = sum(state.is_restore for state in history.store)
    canaries = sum(">" in state.prompts["d"] for state in history.store)
    behind = checkers.longest_live_while_behind(history)
    slowest = max(checkers.healthy_wait(history, each) for each in history.rollbacks)
    figures = {
        "Length of the run": f"{history.ended - history.began:.0f} s",
        "Revisions written": f"{len(history.store) - restores:,}",
        "Rollbacks acknowledged": f"{sum(bool(each.receipt) for each in history.rollbacks):,}",
        "States with a canary for one of the agent's keys": f"{canaries:,}",
        "Steps that a ramp took by itself": f"{len([*checkers.ramp_steps(history)]):,}",
        "  while faults went on": f"{checkers.ramp_steps_under_faults(history):,}",
        "Replicas started or forked": f"{len(history.lives):,}",
        "  with no prompts, on an empty database": f"{len(empty):,}",
        "Share of their time that they were live": f"{live / watched:.0%}",
        "Longest that a replica was live while behind": f"{behind:.1f} s",
        "Slowest rollback through a healthy node": f"{slowest:.1f} s",
    }
    for name, value in figures.items():
        print(f"{name:<53}{value:>13}")


def show_violations(history):
    found = checkers.violations(history)
    print(f"\nViolations: {sum(map(len, found.values())):,}")
    for check in checkers.CHECKERS:
        sentences = found.get(check.__name__, [])
        print(f"  {check.__name__.removeprefix('check_').replace('_', ' ')}: {len(sentences):,}")
        for sentence in sentences[:MOST_SHOWN]:
            print(f"    {sentence}")
    return found


if __name__ == "__main__":
    main()
