"""Builds the text of a prompt file of ours from what a reader found in another tool's file.

That text is hashed into a version's digest, so the same file must always give the same text.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

import orjson
import yaml

from wsserver.prompt.arguments import Argument
from wsserver.prompt.front_matter import MAX_ARGUMENTS, RESERVED_NAMES
from wsserver.prompt.packing import pack_argument, without_none
from wsserver.prompt.problems import Location, Problem
from wsserver.prompt.template.dialect import JINJA, NATIVE, Dialect
from wsserver.prompt.values import as_json_data
from wsserver.prompt.yaml_tree import Node

MAX_WARNINGS = 50
# The key of a format's whole input among the arguments.
INPUT = "input"
# That host gives each argument of an MCP prompt one word, and drops the rest.
_QUOTE_ADVICE = "In Claude Code, put quotes around several words"

# What our own format would take for a tag or a marker, or change on loading. Braces just before
# such a thing, or before whatever follows the text, would run into its quotation.
_SPECIAL = re.compile(
    r"\{*+(?:[\r\0]++|<!--(?=\s*+(?:role|attach|messages)\s*+:))"
    r"|\{{2,}+(?:[^{}\n]{0,80}+\}\})?|\{%(?:[^{}%\n]{0,80}+%\})?|\{\Z",
    re.IGNORECASE,
)
_SPECIAL_WITH_COMMENTS = re.compile(rf"{_SPECIAL.pattern}|\{{#", re.IGNORECASE)


class _Syntax(str):
    """A piece of a body that is our own syntax, and not literal text."""

    __slots__ = ()


class Tests(NamedTuple):
    """The YAML of a file's cases, which are ours in any format, and its line in that file."""

    text: str
    line: int

    @staticmethod
    def unread(key: str) -> str:
        return f"{orjson.dumps(key).decode()}: [{{assert: unread}}]\n"


@dataclass
class Translation:
    file: str
    title: str | None = None
    description: str | None = None
    tags: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    # Where the keys of `config` are in the other tool's file, as far as that is known.
    config_nodes: dict[str, Node] = field(default_factory=dict)
    tests: Tests | None = None
    # YAML that ends the front matter.
    last_keys: str = ""
    # By the name that the other tool knows each by.
    arguments: dict[str, Argument] = field(default_factory=dict)
    warnings: list[Problem] = field(default_factory=list)
    dialect: Dialect = NATIVE
    # Where the reader is in the other tool's file.
    line: int = 1
    _kept_names: set[str] = field(default_factory=set)
    _body: list[str] = field(default_factory=list)

    def warn(self, line: int, message: str) -> None:
        if len(self.warnings) == MAX_WARNINGS:
            message = "there are more warnings from here on"
        if len(self.warnings) <= MAX_WARNINGS:
            self.warnings.append(Location(self.file, line).warning(message))

    def warn_of(self, pattern: re.Pattern[str], text: str, line: int, why: str) -> None:
        """Warn of each match in `text`, which starts at `line`."""
        position = 0
        for found in pattern.finditer(text):
            line += text.count("\n", position, found.start())
            position = found.start()
            self.warn(line, f"'{found[0][:60]}' stays as text: {why}")

    def keep_names(self, names: Iterable[str]) -> None:
        """Programs pass these by name, so no renamed argument may take one that is valid here."""
        self._kept_names |= {name for name in names if name.isidentifier()} - RESERVED_NAMES

    def declare(self, key: str, written: str | None = None, **traits: Any) -> str:
        """The name of the argument that the other tool calls `key`, made on its first mention."""
        if key not in self.arguments:
            if len(self.arguments) == MAX_ARGUMENTS:
                raise Location(self.file).error(
                    f"a prompt can have at most {MAX_ARGUMENTS} arguments"
                )
            written = written or key
            name = self.free_name(written)
            if name != written:
                self.warn(self.line, f"the argument '{written[:60]}' is called '{name[:60]}' here")
            self.arguments[key] = Argument(name, **traits)
        return self.arguments[key].name

    def free_name(self, written: str) -> str:
        """The nearest name that a template can use, and that no argument has."""
        taken = {argument.name for argument in self.arguments.values()} | RESERVED_NAMES
        if written in self._kept_names and written not in taken:
            return written
        letters = [c if f"_{c}".isidentifier() and c.isalnum() else " " for c in written]
        stem = re.sub(" +", "_", "".join(letters)).rstrip("_") or "value"
        stem = stem if stem.isidentifier() else f"_{stem}"
        names = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
        return next(n for n in names if n not in taken and n not in self._kept_names)

    def amend(self, key: str, **traits: Any) -> None:
        self.arguments[key] = replace(self.arguments[key], **traits)

    def offer_default(self, key: str, default: str) -> None:
        """The first one offered wins."""
        if self.arguments[key].required:
            self.amend(key, required=False, default=default or None)

    def text(self, literal: str) -> None:
        self._body.append(literal)

    def syntax(self, source: str) -> None:
        self._body.append(_Syntax(source))

    def variable(self, key: str, written: str | None = None, **traits: Any) -> None:
        self.syntax(f"{{{{ {self.declare(key, written, **traits)} }}}}")

    def declare_input(self, hint: str | None = None) -> str:
        about = f"{hint} ({_QUOTE_ADVICE})" if hint else _QUOTE_ADVICE
        return self.declare(INPUT, required=False, description=about)

    def whole_input(self) -> None:
        self.syntax(f"{{{{ {self.declare_input()} }}}}")

    def append_input(self) -> None:
        name = self.declare_input()
        self.append_if(name, f"{{{{ {name} }}}}")

    def append_if(self, condition: str, source: str) -> None:
        """Write a last paragraph, in our own syntax."""
        self.syntax(f"\n{{% if {condition} %}}\n\n{source}\n{{% endif %}}")

    def marker(self, kind: str, operand: str) -> None:
        self.syntax(f"<!-- {kind}: {operand} -->\n")

    def placeholders(self, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
        """Write the text around the matches, and yield each for the caller to write."""
        position = 0
        for found in pattern.finditer(text):
            self.text(text[position : found.start()])
            self.line += text.count("\n", position, found.start())
            yield found
            self.line += found[0].count("\n")
            position = found.end()
        self.text(text[position:])

    def exact_placeholders(self, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
        """The same, keeping the blank lines at either end, which a message would lose."""
        start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        end = text.find("\n", max(len(text.rstrip()), start))
        end = len(text) if end < 0 else end
        if start:
            self.syntax(_quoted(text[:start]))
        yield from self.placeholders(pattern, text[start:end])
        if end < len(text):
            self.syntax(_quoted(text[end:]))

    def source(self) -> str:
        # Some hosts pass arguments by position.
        ordered = sorted(self.arguments.values(), key=lambda argument: not argument.required)
        front = without_none(
            title=self.title or None,
            description=self.description or None,
            tags=self.tags or None,
            arguments=[_declaration(argument) for argument in ordered],
            config=self.config or None,
            template="jinja" if self.dialect is JINJA else None,
            format="native",
        )
        body = _template_text(self._body, self.dialect)
        tests = self.tests.text if self.tests else ""
        keys = tests + _dump_yaml(front) + self.last_keys
        return f"---\n{keys}---\n{body}" + "\n" * (not body.endswith("\n"))


def _declaration(argument: Argument) -> dict[str, Any]:
    fields = pack_argument(argument)
    if argument.type == "string":
        del fields["type"]
    if argument.required or argument.default is not None:
        del fields["required"]
    return fields


def _quoted(text: str) -> str:
    return f"{{{{ {orjson.dumps(text).decode()} }}}}"


def _template_text(body: list[str], dialect: Dialect) -> str:
    special = _SPECIAL_WITH_COMMENTS if dialect.has_comments else _SPECIAL
    trims, strips = dialect.settings.trim_blocks, dialect.settings.lstrip_blocks
    pieces: list[str] = []
    literals: list[str] = []
    for piece in [*body, _Syntax()]:
        if not isinstance(piece, _Syntax):
            literals.append(piece)
            continue
        text = special.sub(lambda found: _quoted(found[0]), "".join(literals))
        literals.clear()
        # A `+` keeps the white space beside a tag, which those settings would drop.
        if trims and text.startswith("\n") and pieces and pieces[-1].endswith(" %}"):
            pieces[-1] = pieces[-1].removesuffix("%}") + "+%}"
        pieces += [text] if text else []
        if strips and piece.startswith("{% ") and text.rpartition("\n")[2].isspace():
            piece = "{%+" + piece.removeprefix("{%")
        elif piece.startswith("<!-- ") and pieces and not pieces[-1].endswith("\n"):
            piece = "\n" + piece
        pieces.append(piece)
    return "".join(pieces)


# Anything else is quoted: PyYAML goes by YAML 1.1, and would leave `1e3` bare for us to misread.
_PLAIN = re.compile(r"[^\W\d][^\n]*")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    style = None if _PLAIN.fullmatch(text) and text.isprintable() else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def _dump_yaml(data: Any) -> str:
    """YAML that our own reader takes back unchanged."""
    # Through JSON, so that no value is shared and written as an alias.
    plain = as_json_data(data)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
