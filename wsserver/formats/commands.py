"""Whether a file under `commands/`, with no other sign, is a template of ours or Claude's text."""

import re

from wsserver.limits import Limits
from wsserver.prompt.compiler import compile_despite_doubts
from wsserver.prompt.files import File, Reader
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.reading import Reading
from wsserver.prompt.template.dialect import FULL_LANGUAGE

_QUOTED = r""" "[^"\n]{0,200}+" | '[^'\n]{0,200}+' """
_TAG = re.compile(rf"\{{[{{%] (?: {_QUOTED} | [^{{}}] ){{0,500}}+ \}}", re.VERBOSE)
_FILTER = re.compile(
    rf"""({_QUOTED}) | \| \s*+ [\w.]++
    (?: \s*+ \( (?: {_QUOTED} | [^()] | \([^()]*+\) )*+ \) )?""",
    re.VERBOSE,
)
_CODE = re.compile(r"^ *+(```|~~~).*?(?:^ *+\1|\Z)|`[^`\n]++`", re.MULTILINE | re.DOTALL)
# Not GitHub's `${{ name }}`, nor JSX's `style={{ color }}`.
_VARIABLE_OR_INCLUDE = re.compile(
    r"""(?<![$=])\{\{-?\s*+[^\W\d]\w*+\s*+-?\}\}|\{%-?\s*+(?:include|extends|import|from)\s++["']"""
)
_ANY_TAG = re.compile(r"(?<![$=])\{\{|\{%")
_UNFILLED = (
    "this is read as a command of Claude Code's, so its template tags are served unfilled; "
    "settle it with 'format: native', or with --format claude"
)


def is_template(file: File, read: Reader, limits: Limits) -> bool:
    """It is judged without its filters, so that neither a new one nor a wrong one changes this."""
    text = _TAG.sub(lambda tag: _FILTER.sub(r"\1", tag[0]), file.text())
    # Whatever else it holds: a mistake is then an error, and is not served unfilled.
    if _VARIABLE_OR_INCLUDE.search(_CODE.sub("", text)):
        return True
    try:
        plain = File(file.path, text.encode())
        prompt = compile_despite_doubts("command", plain, read, limits, Reading())
    except BrokenFile:
        return False
    if prompt.arguments and "{{" in text:
        # A command may quote a template, and one with logic and no declaration is more likely that.
        return bool(prompt.argument_locations) or prompt.level != FULL_LANGUAGE
    return bool(prompt.dependencies)


def unfilled_tags(file: File) -> list[Problem]:
    """For a file that is not taken for a template: a warning at the first tag outside its code."""
    prose = _CODE.sub(lambda code: "\n" * code[0].count("\n"), file.text())
    if not (tag := _ANY_TAG.search(prose)):
        return []
    return [Location(file.path, prose.count("\n", 0, tag.start()) + 1).warning(_UNFILLED)]
