"""Writes the Jinja template of a Prompty file as ours, with markers for its role lines."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from jinja2 import Environment, TemplateSyntaxError, nodes

from wsserver.formats.jinja_source import Writer
from wsserver.formats.prompty_usage import Usage, is_history, is_role, is_speaker_line, text_at
from wsserver.formats.translation import Translation
from wsserver.prompt.problems import Location

_JINJA = Environment(keep_trailing_newline=True)
_ROLE_LINE = re.compile(
    r"^[^\S\n]*+#?[^\S\n]*+(system|user|assistant|developer|tool|function)"
    r"(\[[^\]\n]*+\])?[^\S\n]*+:[^\S\n]*+\n",
    re.IGNORECASE | re.MULTILINE,
)
_IMAGE = re.compile(r"!\[[^\[\]\n]*+\]\([^()\n]*+\)")
# How version 1 places an input that is a picture.
_IMAGE_INPUT = re.compile(r"!\[[^\[\]\n]*+\]\((\{\{[^\S\n]*+(\w++)[^\S\n]*+\}\})\)")
_MUSTACHE_TAG = re.compile(r"\{\{[#^/>!&]|\{\{\{\w++\}\}\}")


class Body:
    def __init__(self, source: str, start: Location, media: Collection[str]) -> None:
        """`media` names the inputs that are pictures or files. Raises BrokenFile."""
        self._start = start
        self._source = _IMAGE_INPUT.sub(lambda m: m[1] if m[2] in media else m[0], source)
        with self._refusing_bad_templates():
            self._tree = _JINJA.parse(self._source.removesuffix("\n") + "\n")
            self.usage = Usage(self._tree, start)
        self.attached = self.usage.only_printed_or_tested.intersection(media)

    def write(self, translation: Translation) -> None:
        """Its arguments have been declared."""
        self._out = translation
        self._writer = Writer(self._name)
        translation.warn_of(_IMAGE, self._source, self._start.line, "no image is ever fetched")
        self._restore_empty_texts()
        if not _ROLE_LINE.match(self._source.lstrip()):
            translation.marker("role", "system")
        with self._refusing_bad_templates():
            self._block(self._tree.body)

    @contextmanager
    def _refusing_bad_templates(self) -> Iterator[None]:
        try:
            yield
        except TemplateSyntaxError as error:
            reason = f"Jinja cannot read it: {error.message}"
            if tag := _MUSTACHE_TAG.search(self._source):
                reason += f"; '{tag[0]}' looks like Mustache, which cannot be carried over"
            raise self._location(error.lineno).error(reason) from None
        except (RecursionError, ValueError, SyntaxError, TypeError):
            raise self._location(1).error(
                "the template nests too deeply, or has a bad constant"
            ) from None

    def _location(self, line: int) -> Location:
        return Location(self._start.file, self._start.line + line - 1)

    def _name(self, node: nodes.Name) -> str:
        is_declared = self.usage.is_input(node) and node.name in self._out.arguments
        return self._out.arguments[node.name].name if is_declared else node.name

    def _restore_empty_texts(self) -> None:
        """A declared argument takes "" for not given, and Jinja's undefined has no methods."""
        for name, argument in self._out.arguments.items():
            is_text = argument.type in ("string", "any")
            may_be_absent = not argument.required and argument.default is None
            if is_text and may_be_absent and name in self.usage.examined - self.usage.probed:
                self._tag(f'set {argument.name} = {argument.name} | default("")')

    def _tag(self, source: str) -> None:
        self._out.syntax(f"{{% {source} %}}")

    def _block(self, body: Sequence[nodes.Node]) -> None:
        for node in body:
            if isinstance(node, nodes.Output):
                self._output(node.nodes)
            elif is_history(node) and self._is_thread(node.iter):
                self._out.marker("messages", self._writer.expression(node.iter))
            else:
                for piece in self._writer.statement(node):
                    if isinstance(piece, str):
                        self._tag(piece)
                    else:
                        self._block(piece)

    def _output(self, parts: Sequence[nodes.Node]) -> None:
        skip = 0
        for index, part in enumerate(parts):
            if isinstance(part, nodes.TemplateData):
                is_mid_line = index > 0 and not skip and not text_at(parts, index - 1)
                self._data(part, skip, is_mid_line, trim=is_role(parts, index + 1))
                skip = 0
            elif is_role(parts, index):
                self._variable_role(f"{self._writer.operand(part)} | lower")
                skip = text_at(parts, index + 1).index("\n") + 1
            elif self._is_thread(part):
                self._out.marker("messages", self._writer.expression(part))
            elif self.usage.is_input(part) and part.name in self.attached:
                self._out.marker("attach", f"{{{{ {self._writer.expression(part)} }}}}")
            else:
                self._out.syntax(f"{{{{ {self._writer.expression(part)} }}}}")
                if is_speaker_line(parts, index):
                    self._out.warn(
                        self._location(part.lineno).line,
                        "this line stays as text, even if its value is a role; "
                        "to start a message, call the value 'role'",
                    )

    def _data(self, node: nodes.TemplateData, skip: int, is_mid_line: bool, trim: bool) -> None:
        text = node.data[skip:]
        text = text[: text.rfind("\n") + 1] if trim else text
        line, position = self._location(node.lineno).line + bool(skip), 0
        for found in self._out.placeholders(_ROLE_LINE, text):
            line += text.count("\n", position, found.start())
            position, role = found.start(), found[1].lower()
            if is_mid_line and position == 0:
                self._out.text(found[0])
            elif role in ("tool", "function"):
                self._out.text(found[0])
                self._out.warn(line, f"'{found[0].strip()}' stays as text: we have no such role")
            else:
                # Every provider takes `system`, and not all take `developer`.
                self._out.marker("role", "system" if role == "developer" else role)
                if role == "developer":
                    self._out.warn(line, f"'{found[0].strip()[:60]}' becomes the role system")
                elif found[2]:
                    self._out.warn(line, f"'{found[0].strip()[:60]}' becomes a plain role")

    def _variable_role(self, role: str) -> None:
        self._out.syntax(f'{{% if {role} in ["system", "developer"] %}}')
        self._out.marker("role", "system")
        self._out.syntax(f'{{% elif {role} == "assistant" %}}')
        self._out.marker("role", "assistant")
        self._out.syntax("{% else %}")
        self._out.marker("role", "user")
        self._out.syntax("{% endif %}")

    def _is_thread(self, node: nodes.Node) -> bool:
        argument = self._out.arguments.get(node.name) if self.usage.is_input(node) else None
        return argument is not None and argument.type == "messages"
