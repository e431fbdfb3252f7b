"""A client starts quickly only while it loads nothing that it does not use."""

import sys

from tests.support import ROOT, run

PROGRAM = """
import sys
from wsserver.prompt import canary, model, names, packing, values

def loaded(*names):
    print([name for name in names if name in sys.modules])

loaded("jinja2", "yaml")
from wsserver import Limits
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File, reader_of

compile_prompt("p", File("p.md", b"---\\ntitle: P\\n---\\n{{ a }}"), reader_of({}), Limits())
loaded("csv", "difflib", "wsserver.prompt.cases", "wsserver.prompt.providers")
"""


async def test_what_an_ordinary_prompt_does_not_need_is_not_imported():
    done = await run(sys.executable, "-c", PROGRAM, cwd=ROOT)
    assert done.stdout == "[]\n[]\n", done.stderr
