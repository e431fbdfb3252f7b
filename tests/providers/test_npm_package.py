"""The npm package, as a TypeScript project gets it."""

import json
import shutil
import tomllib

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


async def test_a_strict_project_installs_it_and_calls_the_sdks(server, models, tmp_path):
    command = node()
    npm = [program("npm"), "--offline", "--cache", tmp_path / "cache", "--no-audit", "--no-fund"]
    web = shutil.copytree(ROOT / "web", tmp_path / "web")
    (packed,) = json.loads(await succeed(*npm, "pack", "--json", cwd=web))
    files = {each["path"] for each in packed["files"]}
    assert {each for each in files if not each.endswith(".d.ts")} == {
        "dist/client.js",
        "package.json",
    }

    project = tmp_path / "project"
    project.mkdir()
    (project / "package.json").write_text('{"type": "module"}')
    await succeed(*npm, "install", web / packed["filename"], cwd=project)
    for name in ("openai", "@anthropic-ai", "@types"):
        (project / "node_modules" / name).symlink_to(MODULES / name)
    shutil.copy(ROOT / "tests/node/agent.ts", project)

    strict = [TSC, "--strict", "--exactOptionalPropertyTypes"]
    strict += ["--module", "nodenext", "--target", "es2022"]
    await succeed(*strict, "--lib", "es2022", "--types", "node", "agent.ts", cwd=project)
    in_browser = ["--lib", "es2022,dom", "--noEmit", "node_modules/wsserver/dist/client.d.ts"]
    await succeed(*strict, *in_browser, cwd=project)

    settings = {"WSSERVER_URL": server.url, **models.environment}
    printed = await succeed(*command, "agent.js", cwd=project, **settings)
    assert printed == "agent call_Paris call_Oslo\n"
    assert len(models.bodies) == 3
