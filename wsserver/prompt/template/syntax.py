"""Parses a template with Jinja, after picking out the marker lines."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from wsserver.prompt.problems import Location, Problem
from wsserver.prompt.template import slips
from wsserver.prompt.template.dialect import Dialect, Settings

# No template holds a NUL, so it can flag a marker on its way through Jinja's parser.
MARKER_FLAG = "\0"
MARKER_START = re.compile(r"<!--\s*+(?:role|attach|messages)\s*+:", re.IGNORECASE)
_MARKER = re.compile(r"<!--\s*(role|attach|messages)\s*:((?:(?!-->).)*+)-->", re.IGNORECASE)
# Not Markdown's anchor, `{#setup}`.
_COMMENT = re.compile(r"\{#(?:[^#{}]|#(?!\})){0,2000}+#\}")
# In `attach`: a variable, or a key of one.
ATTACHED_VARIABLE = re.compile(r"\{\{\s*+([^\W\d]\w*+(?:\.\w++)*+)\s*+\}\}")
# The form writes this under a message whose open tag would otherwise swallow the next message.
FENCE = "{% unfinished: close what the message above opens, and then delete this line %}"
FENCE_LINE = re.compile(rf"^{re.escape(FENCE)}\n", re.MULTILINE)
# No operator starts with one of these tokens.
_ENDS = {"variable_end", "block_end", "comma", "rparen"}

_Token = tuple[int, str, str]


class Parsed(NamedTuple):
    # The nodes' line numbers count from the start of the file.
    body: list[nodes.Node]
    warnings: list[Problem]


def plain_text_hint(dialect: Dialect) -> str:
    return f"if this is meant as plain text, {dialect.plain_text_advice}"


@cache
def _environment(dialect: Dialect, settings: Settings) -> Environment:
    return Environment(
        trim_blocks=settings.trim_blocks,
        lstrip_blocks=settings.lstrip_blocks,
        keep_trailing_newline=settings.keep_trailing_newline,
        # No template holds a NUL, so with that start there is never a comment.
        comment_start_string="{#" if dialect.has_comments else "\0#",
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
    )


def parse(source: str, start: Location, dialect: Dialect, settings: Settings) -> Parsed:
    if MARKER_FLAG in source:
        raise start.error("a template cannot hold a NUL character")
    if settings.markers and FENCE in source and (fence := FENCE_LINE.search(source)):
        above = source[: fence.start()]
        parse(above, start, dialect, settings)
        raise Location(start.file, start.line + above.count("\n")).error(
            "the message above this line was unfinished; if it is now done, delete this line"
        )
    scanner = _Scanner(source, start, dialect, settings)
    environment = _environment(dialect, settings)
    parser = _Parser(environment, "")
    try:
        parser.stream = TokenStream(environment.lexer.wrap(scanner.tokens()), None, None)
        return Parsed(parser.subparse(), scanner.warnings)
    except TemplateSyntaxError as error:
        reason = (error.message or "invalid syntax").rstrip(".")
    except RecursionError:
        reason = "nested too deeply"
    except (ValueError, SyntaxError):  # from Python's own reading of a number
        reason = "invalid number"
    # An unclosed `{{` fails many lines on, so point to the tag that was being read.
    location = Location(start.file, scanner.tag_line)
    if fix := slips.for_syntax_error(source.split("\n")[location.line - start.line]):
        raise location.error(f"'{fix.old}' is not a variable; {slips.asked(fix)}", fix)
    raise location.error(f"template syntax: {reason}; {plain_text_hint(dialect)}")


class _Parser(Parser):
    def parse_expression(self, with_condexpr: bool = True) -> nodes.Expr:
        """Most are one name, which need not go down through every level of operator."""
        token = self.stream.current
        if token.type == "name" and token.value != "not" and self.stream.look().type in _ENDS:
            return self.parse_primary()
        return super().parse_expression(with_condexpr)


class _Scanner:
    """Jinja's tokens, with each marker line outside `raw` made a flagged token of its own."""

    def __init__(self, source: str, start: Location, dialect: Dialect, settings: Settings) -> None:
        self._dialect = dialect
        self._settings = settings
        self._source = source
        self._lines = source.split("\n")
        self._start = start
        self.tag_line = start.line
        self.warnings: list[Problem] = []
        # Jinja cuts a marker that holds a variable into tokens, and the first stands for all.
        self._is_in_marker = False
        self._has_comment = False
        self._last_warned_line = 0

    def tokens(self) -> Iterator[_Token]:
        previous = ""
        for line, kind, text in _environment(self._dialect, self._settings).lex(self._source):
            line += self._start.line - 1
            if kind.endswith("_begin"):
                self.tag_line = line
            if self._is_in_marker:
                if kind != "data":
                    continue
                self._is_in_marker, line, text = False, line + 1, text.partition("\n")[2]
            is_text = kind == "data" and previous != "raw_begin"
            if is_text and not self._dialect.has_comments and "#}" in text:
                self._warn_of_comment(text, line)
            if is_text and self._settings.markers and MARKER_START.search(text):
                yield from self._split(text, line)
            else:
                yield line, kind, text
            previous = kind

    def _warn_of_comment(self, text: str, line: int) -> None:
        if not self._has_comment and (found := _COMMENT.search(text)):
            self._has_comment = True
            location = Location(self._start.file, line + text.count("\n", 0, found.start()))
            self.warnings.append(
                location.warning(
                    "'{# ... #}' is text here, and goes to the model; for comments, set "
                    "'template: jinja' in the front matter, or to keep it, wrap it in {% raw %}"
                ),
            )

    def _split(self, text: str, first_line: int) -> Iterator[_Token]:
        pending: list[str] = []
        for line, piece in enumerate(re.findall(r".*\n|.+", text), first_line):
            marker = self._marker_on(line) if MARKER_START.search(piece) else None
            if marker is None:
                pending.append(piece)
                continue
            if pending:
                yield line - len(pending), "data", "".join(pending)
                pending.clear()
            yield line, "data", f"{MARKER_FLAG}{marker[1].lower()} {marker[2].strip()}"
            self._is_in_marker = "{{" in marker[2]
        if pending:
            yield line + 1 - len(pending), "data", "".join(pending)

    def _marker_on(self, line: int) -> re.Match[str] | None:
        location = Location(self._start.file, line)
        if self._last_warned_line == line:
            return None
        marker = _MARKER.fullmatch(self._lines[line - self._start.line].strip())
        if marker is None:
            self._last_warned_line = line
            self.warnings.append(
                location.warning("this marker is served as text, as it is not alone on its line")
            )
        elif "{{" in marker[2] or "{%" in marker[2]:
            if marker[1].lower() != "attach":
                raise location.error(
                    "this marker cannot hold a variable; choose among markers with {% if %}"
                )
            if not ATTACHED_VARIABLE.fullmatch(marker[2].strip()):
                raise location.error(
                    "'attach' takes a fixed path, or one variable that holds a picture or a file"
                )
        return marker
