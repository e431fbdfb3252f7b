import subprocess

import pytest

from tests.differential.both import Both
from tests.generate import TOOLS
from tests.support import ROOT, node


@pytest.fixture(scope="session")
def both(tmp_path_factory):
    command, script = node(22), tmp_path_factory.mktemp("differential") / "render.mjs"
    # Node cannot import the client's sources as they are, since some are TypeScript.
    options = ("--bundle", "--format=esm", "--platform=node", f"--outfile={script}")
    source = ROOT / "tests/differential/render.js"
    subprocess.run([TOOLS / "esbuild", source, *options, "--log-level=error"], check=True)
    # With a small heap, so that work which is not paid for first ends the process.
    return Both([*command, "--max-old-space-size=400", script])
