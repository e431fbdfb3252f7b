"""Runs the real checkers. In a program, each line that must fail ends in `wrong`, as a comment."""

import json
import re
import sys
from subprocess import CompletedProcess

from tests.support import ROOT, node, process, run, write, wsserver

MODULES = ROOT / "tests/node/node_modules"


def prompt_file(body="Hello", **front_matter):
    """JSON is YAML, but for its escapes of characters past U+FFFF."""
    escaped = re.sub(
        r"[^ -~]", lambda c: f"\\U{ord(c[0]):08x}", json.dumps(front_matter, ensure_ascii=False)
    )
    return f"---\n{escaped}\n---\n{body}"


async def generated(*arguments, **options):
    done = await wsserver("types", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


async def succeed(*command, **options):
    done = await run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _assert_only_wrong_lines_fail(project, name, done, location):
    lines = (project / name).read_text().split("\n")
    wrong = {(name, at) for at, line in enumerate(lines, 1) if line.endswith(" wrong")}
    failed = {(file, int(at)) for file, at in re.findall(location, done.stdout, re.MULTILINE)}
    passed = [lines[at - 1] for _, at in sorted(wrong - failed)]
    assert (failed - wrong, passed) == (set(), []), done.stdout + done.stderr
    assert bool(done.returncode) == bool(wrong), done.stdout + done.stderr


async def check_python(project, name):
    """mypy on the program, and ruff on the module that it imports."""
    cache = ROOT / ".mypy_cache" / name
    mypy = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", cache, name]
    # Not `run`, whose deadline is too near for a first reading of the frameworks.
    async with process(*mypy, cwd=project, MYPYPATH=str(ROOT)) as child:
        printed = [each.decode() for each in await child.communicate()]
    done = CompletedProcess(mypy, child.returncode, *printed)
    _assert_only_wrong_lines_fail(project, name, done, r"^(.+?):(\d+): error")
    for command in (["check", "--select", "ALL"], ["check"], ["format", "--check"]):
        await succeed(sys.executable, "-m", "ruff", *command, "typed_prompts.py", cwd=project)


async def check_typescript(project, name):
    """tsc on the program, which also writes its JavaScript, and Biome on the module."""
    node()
    write(project, {"package.json": '{"type": "module"}'})
    (project / "node_modules").mkdir()
    (project / "node_modules/wsserver").symlink_to(ROOT / "web")
    for package in ("openai", "@types"):
        (project / "node_modules" / package).symlink_to(MODULES / package)
    tsc = [MODULES / ".bin/tsc", "--strict", "--exactOptionalPropertyTypes", "--skipLibCheck"]
    tsc += ["--module", "nodenext", "--target", "es2022", "--lib", "es2022", "--types", "node"]
    tsc += ["--declaration", "--stripInternal", "--pretty", "false"]
    done = await run(*tsc, name, cwd=project)
    _assert_only_wrong_lines_fail(project, name, done, r"^(.+?)\((\d+),\d+\): error")
    biome = [MODULES / ".bin/biome", "ci", "--error-on-warnings"]
    await succeed(*biome, "typed-prompts.ts", cwd=project)
