"""Writes every generated file: python -m tests.generate

They are committed, so that `pip install` and `npm pack` need no build.
"""

import json
import re
import shutil
import subprocess
from typing import Any, Literal, get_args, get_origin, is_typeddict

from tests import reference
from tests.support import ROOT, node
from tests.timing import DEADLINE
from wsserver import errors, results
from wsserver.protocol import spec
from wsserver.protocol.params import fields_of

WEB = ROOT / "web"
TOOLS = ROOT / "tests/node/node_modules/.bin"
COMMAND = "python -m tests.generate"

PRIMITIVES = {str: "string", int: "number", float: "number", bool: "boolean", Any: "any"}
# These come from the Python client alone.
NOT_ON_THE_WIRE = (results.PushReceipt, results.PullReport)
RESULTS = {
    name: hint
    for name, hint in vars(results).items()
    if not name.startswith("_")
    and (is_typeddict(hint) or get_origin(hint) is Literal)
    and hint not in NOT_ON_THE_WIRE
}


def header(source):
    return f"// Generated from {source} by `{COMMAND}`. Do not edit."


def typescript(hint):
    origin, members = get_origin(hint), get_args(hint)
    if is_typeddict(hint):
        return hint.__name__
    if origin is Literal:
        return " | ".join(map(json.dumps, members))
    if origin is list:
        return f"Array<{typescript(members[0])}>"
    if origin is dict:
        return f"Record<string, {typescript(members[1])}>"
    return PRIMITIVES[hint]


def doc_comment(text, indent=""):
    """Links are left out, since they are relative to the manual."""
    plain = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", " ".join((text or "").split()))
    return [f"{indent}/** {plain} */"] if plain else []


def declaration(name, hint):
    if not is_typeddict(hint):
        return ["", f"export type {name} = {typescript(hint)};"]
    lines = ["", *doc_comment(hint.__doc__), f"export type {name} = {{"]
    for field in fields_of(hint):
        lines += doc_comment(field.description, "  ")
        lines.append(f"  {field.key}{'' if field.is_required else '?'}: {typescript(field.hint)};")
    return [*lines, "};"]


def results_module():
    lines = [header("wsserver/results.py")]
    for name, hint in RESULTS.items():
        lines += declaration(name, hint)
    return "\n".join([*lines, ""])


def methods_module():
    # The other errors share a code with one of these.
    kinds = [
        kind
        for kind in vars(errors).values()
        if isinstance(kind, type)
        and issubclass(kind, errors.WsserverError)
        and kind not in (errors.WsserverError, errors.NotFound, errors.SetupError)
    ]
    repeatable = [name for name, method in spec.METHODS.items() if method.is_repeatable]
    release = json.loads((WEB / "package.json").read_text())["version"]
    lines = [
        header("wsserver/protocol/spec.py and errors.py"),
        "",
        'import type * as results from "./results.js";',
        "",
        f'export const RELEASE = "{release}";',
        f"export const MAX_ROLLOUT_LABELS = {spec.MAX_ROLLOUT_LABELS};",
        f"export const METHOD_NOT_FOUND = {errors.METHOD_NOT_FOUND};",
        "export const ERROR_CODES = {",
        *(f"  {kind.__name__}: {kind.code}," for kind in kinds),
        "};",
        "",
        "/** The calls that are sent again when the connection is lost before their reply. */",
        "export const REPEATABLE = new Set([",
        *(f'  "{name}",' for name in repeatable),
        "]);",
        "",
        "export const WRITE_PARAMS = {",
        *(
            f'  "{name}": {json.dumps([field.key for field in fields_of(method.params)])},'
            for name, method in spec.METHODS.items()
            if method.result is results.Receipt
        ),
        "};",
        "",
        "export type ResultOf = {",
    ]
    for name, method in spec.METHODS.items():
        is_declared = method.result in RESULTS.values()
        result = f"results.{method.result.__name__}" if is_declared else typescript(results.Json)
        lines.append(f'  "{name}": {result};')
    lines.append("};")
    for params in (spec.WriteParams, spec.Draft):
        lines += declaration(params.__name__, params)
    return "\n".join([*lines, ""])


def from_the_table():
    """The text of each file that is made from the table of methods, by its path."""
    return {
        reference.PAGE: reference.current_page(),
        WEB / "client/generated/results.ts": results_module(),
        WEB / "client/generated/methods.ts": methods_module(),
    }


def from_the_engine():
    """Likewise for the list of what JavaScript can render, which `wsserver bundle` goes by."""
    source = "web/client/template/index.js"
    text = f'import {{ FEATURES }} from "./{source}"; console.log(FEATURES.join(" "));'
    # Through esbuild, since some of the modules are TypeScript.
    for command in ([TOOLS / "esbuild", "--bundle", "--log-level=warning"], node()):
        text = subprocess.check_output(
            command, input=text, cwd=ROOT, encoding="utf-8", timeout=DEADLINE
        )
    features = text.split()
    lines = [
        f'"""Generated from {source} by `{COMMAND}`. Do not edit."""',
        "",
        "IN_JAVASCRIPT = {",
        *(f'    "{name}",' for name in sorted(features)),
        "}",
    ]
    return {ROOT / "wsserver/prompt/javascript_features.py": "\n".join([*lines, ""])}


def build_client(folder):
    """Makes web/client/ into one module, and its declarations, in an empty `folder`."""

    def run(tool, *arguments):
        subprocess.run([TOOLS / tool, *arguments], cwd=WEB, check=True, timeout=DEADLINE)

    notice = header("web/client/")
    banner = f"// The wsserver client, for browsers and Node. It has no dependencies.\n{notice}"
    options = ["--bundle", "--format=esm", "--log-level=warning", f"--banner:js={banner}"]
    run("esbuild", "client/index.js", *options, f"--outfile={folder / 'client.js'}")
    run("tsc", "--project", ROOT / ".ci/tsconfig.types.json", "--outDir", folder / "types")
    (folder / "client.d.ts").write_text(f'{notice}\nexport * from "./types/index.js";\n')


if __name__ == "__main__":
    for path, text in (from_the_table() | from_the_engine()).items():
        path.write_text(text)
    shutil.rmtree(WEB / "dist", ignore_errors=True)
    build_client(WEB / "dist")
