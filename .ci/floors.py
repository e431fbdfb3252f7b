"""Prints each runtime dependency in pyproject.toml pinned to its floor, as a requirements file."""

import re
import sys
import tomllib
from pathlib import Path

RANGE = re.compile(r"(?P<name>[\w.\[\],-]+)>=(?P<floor>[\d.]+),<[\d.]+(?P<marker>;.*)?")

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]

python = ".".join(project["requires-python"].removeprefix(">=").split(".")[:2])
if python != f"{sys.version_info.major}.{sys.version_info.minor}":
    sys.exit(f"Some floors do not build on a later Python; pass PYTHON=python{python} to make")

for requirement in project["dependencies"] + project["optional-dependencies"]["postgres"]:
    if not (found := RANGE.fullmatch(requirement)):
        sys.exit(f"pyproject.toml: write {requirement!r} as name>=floor,<cap")
    print(f"{found['name']}=={found['floor']}{found['marker'] or ''}")
