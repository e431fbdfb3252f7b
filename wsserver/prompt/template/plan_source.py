"""Writes a simple template as the source of one Python function, with no loop in it.

Nothing from a prompt's file goes into the source. Its texts, names and numbers are held in
`constants`, and the source has only the names that are made up here.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wsserver.errors import InvalidArguments
from wsserver.limits import BYTES_PER_STEP, OUTPUT_BYTES_PER_STEP, QUICK_STEPS, SMALL_OUTPUT
from wsserver.prompt.arguments import ABSENT, Argument, as_text, convert
from wsserver.prompt.template import filters
from wsserver.prompt.template.operators import COMPARISONS
from wsserver.prompt.template.rendering import Literal, trimmed, without_margin
from wsserver.prompt.template.tree import Node

# Python compiles a plan on the event loop, and this many parts take it a millisecond or two.
MAX_PARTS = 150
MAX_FIXED_TEXT = SMALL_OUTPUT // 4
# The most text that one call may read from its arguments, counting each use. It is as much
# as the closures may write before they leave the event loop.
MAX_READ = QUICK_STEPS * OUTPUT_BYTES_PER_STEP
# Filters take up to 50 times as long over backticks, or text that is not ASCII.
MAX_SLOW_READ = MAX_READ // 32
_SCALARS = (str, int, float, bool)
_TEXT_FILTERS = {"lower": str.lower, "upper": str.upper, "trim": str.strip}


class NotSimple(Exception):
    """The template has something that only its closures can run."""


class _Value(NamedTuple):
    source: str
    # An argument's type, or `any` where that depends on the call.
    type: str


@dataclass
class Section:
    """The text of one message, or of the description."""

    role: str = "user"
    cache: bool = False
    # Each is the template's own text, or the source of a variable.
    parts: list[str] = field(default_factory=list)


class PlanSource:
    """The function has `given`, `bytes_left` and `steps_left`, and counts `size` and `steps`.

    It returns None for a call that it leaves to the closures, and never raises.
    """

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self._indent = ""
        self._arguments: dict[str, _Value] = {}
        # Variables that only some branches set.
        self._optional: list[str] = []
        # How often each argument is read.
        self._uses: Counter[_Value] = Counter()
        self._has_filters = False
        self._parts = self._variables = self._fixed_text = self._after_binding = 0

    def constant(self, value: Any) -> str:
        self._fixed_text += len(value) if isinstance(value, str) else 0
        if self._fixed_text > MAX_FIXED_TEXT:
            raise NotSimple
        name = f"constant{len(self.constants)}"
        self.constants[name] = value
        return name

    def write(self, *lines: str) -> None:
        self.lines += [self._indent + line for line in lines]

    def bind(self, arguments: Sequence[Argument], used_as_values: Sequence[str]) -> None:
        """As `arguments.bind` does, for a call with no mistake and no unknown name."""
        self.write(f"found = {sum(each.required for each in arguments)}")
        for argument in arguments:
            self._count(1 + len(argument.choices) // 16)
            if argument.type not in ("string", "integer", "number", "boolean"):
                raise NotSimple
            self._bind(argument, argument.name in used_as_values)
        self.write("if found != len(given): return None")
        self._after_binding = len(self.lines)

    def sections(self, body: list[Node], pieces: list[Any]) -> list[Section]:
        sections = [Section()]
        self._statements(body, pieces, sections)
        return sections

    def join(self, section: Section) -> str | None:
        """The variable that has the section's text, or None if that is always empty."""
        parts = section.parts
        if all(type(part) is Literal and not part.strip() for part in parts):
            self._charge_fixed("".join(parts))
            return None
        # For each end of the text that is not trimmed now: when it may need trimming.
        conditions = []
        for index, front in ((0, True), (-1, False)):
            if type(part := parts[index]) is Literal and part.strip():
                parts[index], margin = without_margin(part, front)
                self._charge_fixed(margin)
            else:
                is_value = type(part) is not Literal and part not in self._optional
                conditions.append(f"not {part}" if is_value else "True")
        text = self._variable()
        held = "".join(f"{self.constant(p) if type(p) is Literal else p}, " for p in parts)
        self.write(
            f"{text} = ''.join(parts := ({held}))",
            f"size += len({text}) if {text}.isascii() else len({text}.encode(errors='replace'))",
        )
        if conditions:
            with self._block(f"if ({' or '.join(conditions)}) and {text}.strip() != {text}:"):
                self.write(f"{text} = {self.constant(trimmed)}({text}, parts)")
        return text

    def finished(self) -> list[str]:
        """The lines, with checks that turn down a large call before its work is done."""
        read = [
            f"len({value.source})" + f" * {uses}" * (uses > 1)
            for value, uses in self._uses.items()
            if value.type == "string"
        ]
        return [
            *self.lines[: self._after_binding],
            f"read = {' + '.join(read) or 0}",
            f"if read > {MAX_READ} or read > bytes_left: return None",
            *[f"if read // {BYTES_PER_STEP} > steps_left: return None"] * self._has_filters,
            *(f"{each} = ''" for each in self._optional),
            *self.lines[self._after_binding :],
        ]

    def _bind(self, argument: Argument, is_used_as_value: bool) -> None:
        value = self._variable()
        self._arguments[argument.name] = _Value(value, argument.type)
        self.write(f"{value} = given.get({self.constant(argument.name)})")
        if argument.required:
            self._convert(value, argument, is_used_as_value)
            return
        if argument.default is not None and type(argument.default) not in _SCALARS:
            raise NotSimple
        default = self.constant(ABSENT if argument.default is None else argument.default)
        self.write(f"if {value} is None: {value} = {default}")
        self.write(f"elif {value} == '': {value} = {default}; found += 1")
        with self._block("else:"):
            self.write("found += 1")
            self._convert(value, argument, is_used_as_value)

    def _convert(self, value: str, argument: Argument, is_used_as_value: bool) -> None:
        # A number that was given for such a string must still act as a number.
        converter = self.constant(_converter(argument, (str,) if is_used_as_value else _SCALARS))
        line = f"if ({value} := {converter}({value})) is None: return None"
        if argument.choices or argument.type == "number":
            self.write(line)
            return
        is_integer = f"type({value}) is int and {value}.bit_length() < 64"
        fits = {
            "string": f"type({value}) is str",
            "integer": is_integer,
            "boolean": f"type({value}) is bool",
        }
        with self._block(f"if not ({fits[argument.type]}):"):
            if argument.type == "string" and not is_used_as_value:
                self.write(f"if {is_integer}: {value} = f'{{{value}}}'", f"el{line}")
            else:
                self.write(line)

    def _statements(self, body: list[Node], pieces: list[Any], sections: list[Section]) -> None:
        for node in body:
            self._count()
            match node["is"]:
                case "text":
                    sections[-1].parts += [self._part(each) for each in node["parts"]]
                case "if":
                    for index, branch in enumerate(node["branches"]):
                        test = self._value(branch["test"]).source
                        with self._block(f"{'elif' if index else 'if'} {test}:"):
                            self._statements(branch["body"], pieces, sections)
                    with self._block("else:"):
                        self._statements(node["otherwise"], pieces, sections)
                case "role" if not self._indent:
                    sections.append(Section(node["role"], node["cache"]))
                case "include" if node["piece"] is not None:
                    partial = pieces[node["piece"]].tree
                    self._statements(partial["body"], partial["pieces"], sections)
                case "pay":
                    self.write(f"steps += {self.constant(node['steps'])}")
                case _:
                    raise NotSimple

    def _part(self, part: str | Node) -> str:
        self._count()
        if isinstance(part, str):
            literal = part if type(part) is Literal else Literal(part)
            return self._assigned(self.constant(literal)) if self._indent else literal
        if part["is"] != "own-filter" or part["name"] == "default":
            return self._assigned(self._text(part))
        self._has_filters = True
        operands = [self._assigned(self._text(each)) for each in (part["value"], *part["args"])]
        length = " + ".join(f"len({each})" for each in operands)
        for each in operands:
            is_slow = f"not {each}.isascii() or '`' in {each}"
            self.write(f"if read > {MAX_SLOW_READ} and ({is_slow}): return None")
        self.write(f"steps += ({length}) // {BYTES_PER_STEP}")
        if part["name"] in _TEXT_FILTERS:
            return self._assigned(f"{self.constant(_TEXT_FILTERS[part['name']])}({operands[0]})")
        if part["name"] != "fence":
            raise NotSimple
        self.write(f"text, scanned = {self.constant(filters.fenced)}({', '.join(operands)})")
        self.write(f"steps += scanned // {BYTES_PER_STEP}")
        return self._assigned("text")

    def _text(self, node: Node) -> str:
        source, kind = self._value(node)
        return source if kind == "string" else f"{self.constant(_printed)}({source})"

    def _value(self, node: Node) -> _Value:
        """Of an expression that costs no step, and cannot fail."""
        self._count()
        match node:
            case {"is": "name", "name": name} if name in self._arguments:
                self._uses[self._arguments[name]] += 1
                return self._arguments[name]
            case {"is": "constant", "value": value} if type(value) in _SCALARS:
                return _Value(self.constant(value), "string" if type(value) is str else "any")
            case {"is": "not"}:
                return _Value(f"(not {self._value(node['value']).source})", "boolean")
            case {"is": "and" | "or"}:
                left, right = self._value(node["left"]), self._value(node["right"])
                word = "and" if node["is"] == "and" else "or"
                return _either(f"({left.source} {word} {right.source})", left, right)
            case {"is": "choose", "otherwise": otherwise}:
                test, chosen = self._value(node["test"]), self._value(node["value"])
                other = _Value(self.constant(ABSENT), "string")
                other = self._value(otherwise) if otherwise else other
                source = f"({chosen.source} if {test.source} else {other.source})"
                return _either(source, chosen, other)
            case {"is": "own-filter", "name": "default"}:
                operands = [self._value(each) for each in (node["value"], *node["args"])]
                listed = ", ".join(each.source for each in operands)
                return _either(f"{self.constant(filters.default)}(None, {listed})", *operands[:2])
            case {"is": "compare", "rest": [(operator, right)]}:
                return _Value(self._comparison(self._value(node["first"]), operator, right), "any")
        raise NotSimple

    def _comparison(self, left: _Value, operator: str, right: Node) -> str:
        is_list = right["is"] == "list" and operator in ("in", "notin")
        items = right["items"] if is_list else [right]
        self._count(len(items) // 16)
        if any(each["is"] != "constant" for each in items):
            raise NotSimple
        value = [each["value"] for each in items] if is_list else right["value"]
        if len(as_text(value)) >= BYTES_PER_STEP:
            raise NotSimple
        if operator in ("eq", "ne"):
            return f"({left.source} {'==' if operator == 'eq' else '!='} {self.constant(value)})"
        is_numeric = left.type in ("integer", "number") and type(value) is int
        if not (is_list if operator in ("in", "notin") else is_numeric):
            raise NotSimple
        return f"{self.constant(COMPARISONS[operator])}({left.source}, {self.constant(value)})"

    def _assigned(self, source: str) -> str:
        variable = self._variable()
        if self._indent:
            self._optional.append(variable)
        self.write(f"{variable} = {source}")
        return variable

    def _charge_fixed(self, text: str) -> None:
        if text:
            self.write(f"size += {len(text.encode(errors='replace'))}")

    def _variable(self) -> str:
        self._variables += 1
        return f"value{self._variables}"

    def _count(self, parts: int = 1) -> None:
        self._parts += parts
        if self._parts > MAX_PARTS:
            raise NotSimple

    @contextmanager
    def _block(self, head: str) -> Iterator[None]:
        self.write(head)
        outer, self._indent = self._indent, self._indent + " "
        self.write("pass")
        yield
        self._indent = outer


def _either(source: str, *outcomes: _Value) -> _Value:
    return _Value(source, "string" if all(each.type == "string" for each in outcomes) else "any")


def _printed(value: Any) -> str:
    return str(value) if type(value) is int else as_text(value)


def _converter(argument: Argument, kinds: tuple[type, ...]) -> Any:
    def converted(value: Any) -> Any:
        """None for a value that is wrong, or may be slow to convert."""
        if type(value) not in kinds or (type(value) is str and len(value) > BYTES_PER_STEP):
            return None
        try:
            return convert(argument, value)
        except InvalidArguments:
            return None

    return converted
