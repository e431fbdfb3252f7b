"""Compiles and renders prompt files that exist only in memory."""

import pytest

from wsserver import Limits
from wsserver.limits import Budget
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.problems import BrokenFile

DEFAULT_LIMITS = Limits()


def compiled(source, files=None, limits=DEFAULT_LIMITS):
    def file(path, content):
        return File(path, content.encode() if isinstance(content, str) else content)

    read = reader_of({path: file(path, content) for path, content in (files or {}).items()})
    return compile_prompt("p", file("p.md", source), read, limits)


def rendered(source, arguments=None, files=None, limits=DEFAULT_LIMITS):
    return compiled(source, files, limits).render(arguments or {}, Budget(limits))


def conversation(source, arguments=None, files=None):
    return [(each.role, each.content) for each in rendered(source, arguments, files).messages]


def problem(source, files=None, limits=DEFAULT_LIMITS):
    with pytest.raises(BrokenFile) as caught:
        compiled(source, files, limits)
    return caught.value.problem


def jinja(body):
    return f"---\ntemplate: jinja\n---\n{body}"


def taking(body, **types):
    """A prompt file with an optional argument of each type."""
    lines = [
        f"  - {{name: {name}, type: {kind}, required: false}}\n" for name, kind in types.items()
    ]
    return f"---\narguments:\n{''.join(lines)}---\n{body}"
