"""Reads the table in rows/, and the verdicts that `make record-promptfoo` recorded for it.

A row has a name, and then the lines of one case as a user writes them. Both programs get those
lines unparsed, so each reads the YAML in its own way. A row with `(not-)` in it is two rows: one
with `not-` there, and one without. These keys are not part of the case:

    csv          A file of cases, in place of the case
    tests        What `tests` holds, in place of the case
    files        Other files, by path
    defaultTest  As in both programs
    prompt       By default `<{{ q }}>` if the case sets `q`, and else a fixed text
    model        One of MODELS; by default the first
    config       The model's settings, such as `tools`
    answer       The model's text. With no answer and no calls, the model repeats the prompt.
    calls        Its tool calls: each a name, or a name and the text of the arguments
    finish       Its finish reason
    usage        Its tokens, in and out
    status       An HTTP error in place of an answer
    judge        The judge's reply or HTTP error, or one for each model
    refused      Why wsserver gives an error, whatever promptfoo does. It is not recorded.
    differs      Why wsserver gives the opposite verdict on purpose. Nor is this.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent

import yaml

HERE = Path(__file__).parent
RECORDED = HERE / "recorded.json"
# The first also judges. Neither program has a price for the last.
MODELS = ("gpt-4o-mini", "gpt-4.1-mini", "home-made")
MARKS = "refused", "differs"
SETUP_KEYS = ("csv", "tests", "files", "defaultTest", "prompt", "model", "config")
SCRIPT_KEYS = ("answer", "calls", "finish", "usage", "status", "judge")


@dataclass(frozen=True)
class Row:
    name: str
    prompt: str
    tests: str | list
    default_test: dict | None
    files: dict
    model: str
    config: dict
    script: dict
    refused: str | None
    differs: str | None

    @property
    def digest(self):
        """Of all that can change promptfoo's verdict."""
        content = {key: each for key, each in vars(self).items() if key not in ("name", *MARKS)}
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


def rows():
    found = {}
    for path in sorted(HERE.glob("rows/*.yaml")):
        for title, body in entries_in(path.read_text(encoding="utf-8")):
            name, body = f"{path.stem}: {title}", dedent(body.partition("\n")[2])
            forms = {name: body.replace("(not-)", "")}
            if "(not-)" in body:
                forms[f"{name} (not-)"] = body.replace("(not-)", "not-")
            assert name not in found, f"Two rows are called {name}"
            found |= {each: row_of(each, text) for each, text in forms.items()}
    return [*found.values()]


def entries_in(text):
    """Each unindented key, with its lines."""
    for found in re.finditer(r"^([^\s#][^:\n]*):.*\n(?: .*\n|\n)*", text, re.MULTILINE):
        yield found[1], found[0]


def row_of(name, body):
    own, case = {}, ""
    for key, lines in entries_in(body):
        if key in (*SETUP_KEYS, *SCRIPT_KEYS, *MARKS):
            own |= yaml.safe_load(lines)
        else:
            case += lines
    assert bool(case) + ("csv" in own) + ("tests" in own) == 1, f"{name} needs one source of cases"
    file = "cases.csv" if "csv" in own else "cases.yaml"
    cases = {} if "tests" in own else {file: own.get("csv", "-" + indent(case, "  ")[1:])}
    sets_q = re.search(r"(?<![\w-])q[:,]", body)
    return Row(
        name,
        own.get("prompt", "<{{ q }}>" if sets_q else "Say something"),
        own.get("tests", f"file://{file}"),
        own.get("defaultTest"),
        own.get("files", {}) | cases,
        own.get("model", MODELS[0]),
        own.get("config", {}),
        {key: own[key] for key in SCRIPT_KEYS if key in own},
        *map(own.get, MARKS),
    )


def worst_of(verdicts):
    """A row's verdict, if it has several cases."""
    return max(verdicts, key=("pass", "fail", "error").index, default="error")
