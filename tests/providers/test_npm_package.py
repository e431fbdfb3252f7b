"""The npm package, as a TypeScript project gets it."""

import json
import shutil
import tomllib

import pytest

from tests import generate
from tests.support import ROOT, node, program, run

MODULES = ROOT / "tests/node/node_modules"
TSC = MODULES / ".bin/tsc"


async def succeed(*command, **options):
    done = await run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_its_version_is_the_servers():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert json.loads((ROOT / "web/package.json").read_text())["version"] == project["version"]


def texts_in(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.*")}


def test_no_generated_file_is_stale(tmp_path):
    for path, text in generate.from_the_table().items():
        assert path.read_text() == text, f"run: {generate.COMMAND}"
    node()
    generate.build_client(tmp_path)
    assert texts_in(ROOT / "web/dist") == texts_in(tmp_path), f"run: {generate.COMMAND}"


@pytest.fixture
def npm(tmp_path):
    return [program("npm"), "--offline", "--cache", tmp_path / "cache", "--no-audit", "--no-fund"]


@pytest.fixture
async def packed(npm, tmp_path):
    """What `npm pack` reports, in a copy that has nothing installed. Its file is in `tmp_path`."""
    web = shutil.copytree(ROOT / "web", tmp_path / "web")
    (report,) = json.loads(
        await succeed(*npm, "pack", "--json", "--pack-destination", tmp_path, cwd=web)
    )
    return report


async def test_it_packs_as_one_module_and_its_declarations(packed):
    declarations = {
        path.relative_to(ROOT / "web").as_posix() for path in ROOT.glob("web/dist/**/*.d.ts")
    }
    files = {each["path"] for each in packed["files"]}
    assert files == {"dist/client.js", "dist/client.d.ts", "package.json", *declarations}


@pytest.mark.slow
async def test_a_strict_project_installs_it_and_calls_the_sdks(
    npm, packed, server, models, tmp_path
):
    command = node()
    project = tmp_path / "project"
    project.mkdir()
    (project / "package.json").write_text('{"type": "module"}')
    await succeed(*npm, "install", tmp_path / packed["filename"], cwd=project)
    for name in ("openai", "@anthropic-ai", "@types"):
        (project / "node_modules" / name).symlink_to(MODULES / name)
    shutil.copy(ROOT / "tests/node/agent.ts", project)

    strict = [TSC, "--strict", "--exactOptionalPropertyTypes"]
    strict += ["--module", "nodenext", "--target", "es2022"]
    in_node, in_browser = ["--lib", "es2022", "--types", "node"], ["--lib", "es2022,dom"]
    # The SDKs' own declarations are slow to check, so ours are checked apart from them.
    await succeed(*strict, *in_node, "--skipLibCheck", "agent.ts", cwd=project)
    for environment in (in_node, in_browser):
        ours = ["--noEmit", "--skipDefaultLibCheck", "node_modules/wsserver/dist/client.d.ts"]
        await succeed(*strict, *environment, *ours, cwd=project)

    settings = {"WSSERVER_URL": server.url, **models.environment}
    printed = await succeed(*command, "agent.js", cwd=project, **settings)
    assert printed == "agent call_Paris call_Oslo\n"
    assert len(models.bodies) == 3
