import json
import shutil

import pytest

from tests.releases.library import NATIVE
from tests.releases.support import INSTALLED, RELEASE_1
from tests.support import lacking, write


@pytest.fixture(scope="session", autouse=True)
def _release_1():
    if not (INSTALLED / "installed").exists():
        lacking("release 1, from 'make .tools/release1/installed' in a clone with full history")


@pytest.fixture(scope="session")
def new_library(tmp_path_factory):
    """Makes a folder that has release 1's starter library, and more, under `prompts`."""

    def new_library():
        work = tmp_path_factory.mktemp("work")
        write(shutil.copytree(RELEASE_1.source / "prompts", work / "prompts"), NATIVE)
        return work

    return new_library


@pytest.fixture(scope="session")
def tokens(tmp_path_factory):
    """A `file` of tokens that release 1 wrote, and each token by name."""
    work = tmp_path_factory.mktemp("tokens")
    scopes = {"reader": "read", "writer": "write", "owner": "promote", "revoked": "promote"}
    lines = [["token", "create", name, "--scope", s, "--json"] for name, s in scopes.items()]
    *created, _ = RELEASE_1.commands([*lines, ["token", "revoke", "revoked"]], work)
    made = [json.loads(done["stdout"]) for done in created]
    return {"file": work / "tokens.json", **{each["name"]: each["token"] for each in made}}
