import pytest

from tests.prompt.compiling import compiled, problem, rendered

CLEAN = "---\ndescription: Greet\narguments:\n  - name: who\n---\nHello,\n{{ who }}\n"


@pytest.mark.parametrize(
    "source",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("---\n", "--- \t\n"),
        CLEAN.replace("description", "Description"),
        CLEAN.replace("name: who", "who"),
        CLEAN.rstrip(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(source):
    result = rendered(source, {"who": "you"})
    assert (result.description, result.text) == ("Greet", "Hello,\nyou")


def test_line_ends_and_a_bom_do_not_change_the_digest():
    assert compiled("\ufeff" + CLEAN.replace("\n", "\r\n")).digest == compiled(CLEAN).digest


def test_the_digest_covers_partials():
    digests = {compiled('{% include "_a.md" %}', {"_a.md": text}).digest for text in "ab"}
    assert len(digests) == 2


def test_scalars_stay_as_they_were_written():
    source = (
        "---\narguments:\n- {name: a, default: no, choices: [no, 3.10, 12:30]}\n"
        "config: {model: m, top_p: 1e-1, stop: [no], stream: true, day: 2026-01-01}\n---\n{{ a }}"
    )
    assert compiled(source).arguments[0].choices == ("no", "3.10", "12:30")
    assert rendered(source).config == {
        "model": "m",
        "top_p": 0.1,
        "stop": ["no"],
        "stream": True,
        "day": "2026-01-01",
    }


def test_an_unknown_key_is_a_warning_that_names_the_nearest():
    [warning] = compiled("---\ntitle: T\ndescripton: x\n---\nHi").warnings
    assert (warning.line, warning.severity) == (3, "warning")
    assert "did you mean 'description'" in warning.message


@pytest.mark.parametrize(
    ("front", "words"),
    [
        ("description: a: b", "invalid YAML"),
        ("description: 'open", "invalid YAML"),
        ("result_description: {{ x }}", "needs quotes"),
        ("title: again", "given twice"),
        ("config: {a: &a [1], b: *a}", "aliases"),
        ("config: " + "[" * 100_000, "nest"),
        ("config: " + "[" * 40 + "]" * 40, "nested"),
        ("arguments: text", "must be a list"),
        ("arguments: [{description: x}]", "needs a 'name'"),
        ("arguments: [a, a]", "declared twice"),
        ("arguments: [my-arg]", "cannot refer"),
        ("arguments: [{name: a, type: int}]", "unknown type"),
        ("arguments: [{name: a, type: integer, default: x}]", "must be an integer"),
        ("arguments: [{name: a, choices: [x], default: y}]", "one of: x"),
        ("arguments: [{name: a, required: true, default: y}]", "never be used"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_line_and_the_cause(front, words):
    found = problem(f"---\ntitle: T\n{front}\n---\nHi")
    assert found.line == 3
    assert words in found.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("---\ntitle: T\nHi", "never closed"),
        ("Hi".encode("utf-16"), "UTF-8"),
        ("é".encode("latin-1"), "UTF-8"),
        ("---\ntitle: T\n---\n\n", "no text"),
        ("x" * (2**20 + 1), "--max-file-bytes"),
    ],
    ids=lambda value: value[:12],
)
def test_files_that_are_not_prompts(source, words):
    assert words in problem(source).message
