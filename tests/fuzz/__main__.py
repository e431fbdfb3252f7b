"""Fuzzes one decoder with atheris: make fuzz ARGS="native -max_total_time=300"."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["wsserver"]):
    from tests.fuzz.targets import TARGETS

name, *options = sys.argv[1:] or [""]
if name not in TARGETS:
    sys.exit(f"Name one of: {', '.join(TARGETS)}")
target, seeds = TARGETS[name]
corpus = Path(".tools/corpus", name)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds):
    (corpus / f"seed-{number}").write_bytes(seed)
defaults = ["-max_total_time=180", "-timeout=5", f"-artifact_prefix={corpus}-"]
atheris.Setup([sys.argv[0], *defaults, *options, str(corpus)], lambda data: target(data))
atheris.Fuzz()
