import pytest

from tests.formats.loading import Loaded
from tests.support import write, wsserver
from wsserver import InvalidArguments, Limits
from wsserver.limits import Budget
from wsserver.sources.folder import Folder

LIST = "a\n  {% for x in xs %}\n{{ x }}\n  {% endfor %}\nb\n"


@pytest.mark.parametrize("path", ["a.j2", "a.jinja", "a.JINJA2"])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_file_is_served_as_jinja_reads_it(tmp_path, path, saved):
    loaded = Loaded(tmp_path, {path: saved(LIST).encode()})
    assert (loaded.formats, loaded.problems) == ({"a": "jinja"}, [])
    assert loaded.chat("a", xs=[True]) == [("user", "a\n  \nTrue\n  \nb")]


def test_an_empty_file_is_served_unless_it_had_text(tmp_path):
    folder = Folder(write(tmp_path, {"a.j2": "", "b.j2": "Text"}), Limits())

    def state():
        snapshot = folder.load()
        texts = [each.render({}, Budget(Limits())).text for each in snapshot.prompts.values()]
        return texts, [(each.file, each.severity) for each in snapshot.problems]

    assert state() == (["", "Text"], [("a.j2", "warning")])
    write(tmp_path, {"a.j2": "\n", "b.j2": ""})
    assert state() == (["", "Text"], [("a.j2", "warning"), ("b.j2", "error")])


def test_a_path_may_start_with_a_slash(tmp_path):
    assert (
        Loaded(tmp_path, {"a.j2": "{% include '/_b.j2' %}", "_b.j2": "B"}).render("a").text == "B"
    )


def test_a_file_that_one_of_ours_uses_is_no_prompt(tmp_path):
    files = {
        "p.md": "{% include 'part.j2' %}\n<!-- attach: site.conf.j2 -->",
        "part.j2": "Part",
        "site.conf.j2": "{{ x | to_nice_yaml }}",
    }
    loaded = Loaded(tmp_path, files)
    assert (loaded.formats, loaded.problems) == ({"p": "native"}, [])


def test_what_looks_like_ours_is_text(tmp_path):
    ours = "---\ntitle: A\n---\n<!-- role: system -->\nHi"
    files = {"a.j2": ours, "b.j2": "{% include 'c.md' %}", "c.md": ours}
    loaded = Loaded(tmp_path, files)
    assert loaded.chat("a") == loaded.chat("b") == [("user", ours)]


def test_any_text_file_is_a_template_when_the_format_is_given(tmp_path):
    files = {"a.prompt": "{{ x }}", "b.md": "{# c #}b", "app.py": "x = 1", "i.png": b"\0"}
    loaded = Loaded(tmp_path, files, "jinja")
    assert (loaded.formats, loaded.problems) == ({"a": "jinja", "b": "jinja"}, [])
    assert loaded.render("b").text == "b"


def test_the_nearest_settings_count_and_a_change_to_them_is_seen(tmp_path):
    both = "trim_blocks: true\nlstrip_blocks: true\n"
    files = {"a.j2": LIST, "own/b.j2": LIST, "_jinja.yaml": both, "own/_jinja.yaml": ""}
    folder = Folder(write(tmp_path, files), Limits())

    def texts():
        prompts = folder.load().prompts.values()
        return [each.render({"xs": [1]}, Budget(Limits())).text for each in prompts]

    assert texts() == ["a\n1\nb", "a\n  \n1\n  \nb"]
    (tmp_path / "own/_jinja.yaml").unlink()
    assert texts() == ["a\n1\nb", "a\n1\nb"]


def test_a_markdown_file_of_the_same_name_is_served_as_before(tmp_path):
    loaded = Loaded(tmp_path, {"a.j2": "Jinja", "a.md": "Ours"})
    assert loaded.render("a").text == "Ours"
    [warning] = loaded.problems
    assert "a.j2:1: warning: this file is not served, since 'a.md' has its name" in warning


def test_an_error_is_placed_in_the_users_file(tmp_path):
    loaded = Loaded(tmp_path, {"a.j2": "Fine\n{{ x | mine }}", "_jinja.yaml": "trim_blocks: yes"})
    [error] = loaded.problems
    assert error.startswith("a.j2:2: error: unknown filter 'mine'")


async def test_check_says_what_it_passed_over_and_warns_of_a_comment_that_is_text(tmp_path):
    files = {"a.prompt": "x", "b.md": "---\ndescription: B\n---\n{# a note #}\n## Up {#up}"}
    done = await wsserver("check", write(tmp_path, files))
    assert "Passed over 1 file: a.prompt; --format jinja reads any file" in done.stdout
    assert "b.md:4: warning: '{# ... #}' is text here" in done.stdout + done.stderr
    assert Loaded(tmp_path, {}).render("b").text == "{# a note #}\n## Up {#up}"


def test_an_error_while_rendering_is_placed_in_the_users_file(tmp_path):
    with pytest.raises(InvalidArguments, match=r"a\.j2:2"):
        Loaded(tmp_path, {"a.j2": "Fine\n{{ x + 1 }}"}).render("a", x="text")


@pytest.mark.parametrize(("ending", "format"), [(".j2", None), (".md", "jinja"), ("", "jinja")])
async def test_a_pull_gives_back_the_files_that_were_pushed(node, tmp_path, ending, format):
    files = {
        f"base{ending}": "<{% block a %}{% endblock %}>\n",
        f"sub/kid{ending}": f"{{% extends 'base{ending}' %}}{{% block a %}}\nK{{% endblock %}}",
        "sub/_jinja.yml": "# Ours\ntrim_blocks: true\n",
    }
    client, work, copy = await node(tmp_path / "s.db"), tmp_path / "work", tmp_path / "copy"
    await client.push(write(work, files), format=format)
    assert (await client.get("sub/kid")).text == "<K>"
    assert (await client.pull(work))["unchanged"] == sorted(files)
    await client.pull(copy)
    assert {path: (copy / path).read_text() for path in files} == files

    kid = f"sub/kid{ending}"
    await client.push(write(copy, {kid: "New"}), format=format)
    assert (await client.pull(work))["updated"] == [kid]
    write(work, {kid: "Unpushed"})
    assert (await client.pull(work))["kept"] == [kid]
