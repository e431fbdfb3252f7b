import codecs

import pytest

from tests.support import write, wsserver
from tests.typed.checkers import generated, prompt_file
from tests.typed.library import FILES, TICKET
from wsserver import Registry

LANGUAGES = {"--python": "typed.py", "--typescript": "typed.ts"}
in_each_language = pytest.mark.parametrize("language", LANGUAGES)


@in_each_language
async def test_a_label_gives_what_its_folder_does(language, node, start, tmp_path):
    others = {
        "page.j2": "{{ title }} {% for each in rows %}{{ each }}{% endfor %}",
        "git/log.toml": 'description = "Log"\nprompt = "Show {{args}}"',
        "shared.md": prompt_file(config={"output": "_answer.yaml"}),
        "_answer.yaml": "properties: {fromAFile: {type: string}}",
    }
    folder = write(tmp_path / "prompts", FILES | others)
    client = await node(str(tmp_path / "prompts.db"))
    await client.push(folder, label="staging")
    module = await generated(language, cwd=tmp_path)
    assert all(word in module for word in ('"page"', '"git/log"', '"fromAFile"'))
    assert await generated(language, "--label", "staging", "--url", client.server.url) == module
    assert await generated(language, "--url", (await start(Registry(folder))).url) == module
    # In a process of its own, sets have another order.
    assert await generated(language, folder, PYTHONHASHSEED="7", WSSERVER_URL="unused") == module


@pytest.mark.parametrize("has_files", [True, False])
async def test_python_functions_count(has_files, start, folder):
    registry = Registry(folder) if has_files else Registry()

    @registry.prompt
    def count_down(start: int) -> str:
        return str(start)

    url = (await start(registry)).url
    module = await generated("--typescript", "--label", "production", WSSERVER_URL=url)
    assert '"count_down": {\n    /** Required. */\n    "start": number | bigint;' in module
    assert ('"summarize"' in module) == has_files


async def test_an_error_prints_no_module(node, tmp_path):
    client = await node(str(tmp_path / "prompts.db"))
    await client.publish("greet", "Hello", label="production")
    write(tmp_path, {"broken/good.md": "Hello", "broken/bad.md": "{% if %}", "empty/README.md": ""})
    server = ["--url", client.server.url]
    for arguments, code, cause in [
        (["--python"], 1, "Cannot read the folder"),
        (["--python", "broken"], 1, "bad.md:1: error"),
        (["--python", "empty"], 1, "empty has no prompts"),
        (["--python", "--label", "stagign", *server], 1, "Unknown label"),
        (["--python", "broken", "--label", "production"], 2, "not both"),
        (["--python", "--typescript"], 2, "either"),
        (["--check", "typed.txt"], 2, "either"),
        (["--check", "absent.py", *server], 1, "Cannot read absent.py"),
    ]:
        done = await wsserver("types", *arguments, cwd=tmp_path)
        assert (done.returncode, done.stdout) == (code, "")
        assert cause in done.stderr


@in_each_language
async def test_check_takes_a_file_as_it_is_saved(language, tmp_path):
    write(tmp_path / "prompts", FILES)
    module, name = await generated(language, cwd=tmp_path), LANGUAGES[language]
    on_windows = module.replace("\n", "\r\n")
    for saved in (module, codecs.BOM_UTF8 + on_windows.encode(), on_windows.encode("utf-16")):
        write(tmp_path, {name: saved})
        assert await generated("--check", name, cwd=tmp_path) == f"{name} is current\n"
    write(tmp_path, {name: module.replace("Do not edit", "Edited")})
    done = await wsserver("types", "--check", name, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith(f"error: {name} was edited")


@in_each_language
async def test_check_names_only_the_prompts_that_differ(language, tmp_path):
    files = {"a.md": "{{ x }}", "b.md": "B", "c.md": "C", "d.md": "D", "e.md": "E"}
    folder, name = write(tmp_path / "my prompts", files), LANGUAGES[language]
    write(tmp_path, {name: await generated(language, folder)})
    output = prompt_file(config={"output": TICKET})
    write(folder, {"a.md": "{{ y }}", "b.md": "Reworded", "c.md": output, "f.md": "F"})
    (folder / "d.md").unlink()
    done = await wsserver("types", "my prompts", "--check", name, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.splitlines() == [
        *("changed  a", "changed  c", "removed  d", "added    f"),
        f"error: {name} is out of date. Run: wsserver types 'my prompts' {language} > {name}",
    ]
