"""Reads `tests` of a front matter: a list of cases and of paths, or one path."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from wsserver.limits import Limits
from wsserver.prompt.arguments import Argument
from wsserver.prompt.cases import table
from wsserver.prompt.cases.assertions import AssertionReader
from wsserver.prompt.cases.fields import Fields, fields_of, number_in, pairs_of, text_in
from wsserver.prompt.cases.filling import Filler
from wsserver.prompt.cases.model import ECHO, MAX_ASSERTIONS, MAX_CASES, Case, with_distinct_titles
from wsserver.prompt.cases.sources import Sources
from wsserver.prompt.cases.variables import VariableReader, Variables
from wsserver.prompt.files import Reader
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.reading import Reading
from wsserver.prompt.unread_cases import DEFAULTS, SUFFIXES, TABLES, is_unread_yaml
from wsserver.prompt.yaml_tree import NODE_BYTES, Node

# `metadata` is a note for promptfoo's reports, and changes no outcome.
KEYS = (
    *("description", "vars", "assert", "threshold", "tool_results"),
    *("provider", "options", "metadata"),
)
OPTIONS = ("provider", "disableVarExpansion", "disableDefaultAsserts")
_NO_VARS = {"assert", "tool_results"}


class CaseReader:
    """It never raises, since a prompt is served whatever is wrong with its cases."""

    def __init__(
        self,
        arguments: Collection[Argument],
        printed: Collection[str],
        read: Reader,
        limits: Limits,
        reading: Reading,
    ) -> None:
        self._names = [each.name for each in arguments]
        self._sources, self._filler = Sources(read, limits, reading), Filler()
        self._variables = VariableReader(arguments, printed, self._sources, self._filler)
        # How many more cases the lists in `vars` may add.
        self._spare_cases = MAX_CASES
        self._default_sizes: dict[int, int] = {}
        self.dependencies = self._sources.files
        self.warnings = self._variables.warnings

    def cases_in(
        self, node: Node | None, default: Node | None, unread: Mapping[str, Node]
    ) -> tuple[Case, ...]:
        """Without the `unread`, the rest pass too easily."""
        if unread or node is None:
            return tuple(_unread(key, each.location) for key, each in unread.items())
        written = self._each_in(node, [default] if default else [], may_name_files=True)
        cases = [*chain.from_iterable(islice(written, MAX_CASES + 1))]
        if len(cases) <= MAX_CASES:
            return with_distinct_titles(cases)
        too_many = node.location.error(f"a prompt can have at most {MAX_CASES:,} cases")
        return (Case(node.location, problem=too_many.problem),)

    def _each_in(
        self, node: Node, defaults: Sequence[Node], may_name_files: bool
    ) -> Iterator[list[Case]]:
        """For each case that is written, those that it stands for."""
        for item in node.value if isinstance(node.value, list) else [node]:
            try:
                if is_unread_yaml(item):
                    raise item.location.error(
                        "these cases are only text: their YAML is invalid, quoted, after a '|', "
                        "or given twice"
                    )
                if isinstance(item.value, str) and may_name_files:
                    yield from self._from_file(item, defaults)
                else:
                    yield self._cases(item, defaults)
            except BrokenFile as broken:
                yield [_broken(item, broken)]

    def _from_file(self, path: Node, defaults: Sequence[Node]) -> Iterator[list[Case]]:
        if not (written := str(path.value)).strip().lower().endswith(SUFFIXES):
            raise path.location.error(
                f"cannot read '{written[:200]}': a file of cases is YAML, JSON or CSV"
            )
        file = self._sources.file(path)
        if file.suffix in TABLES:
            cases = self._from_table(file.text(), file.path, defaults)
        else:
            tree = self._sources.tree(file)
            if isinstance(tree.value, dict) and "tests" in map(str.lower, tree.value):
                fields = fields_of(tree, "a file of cases", ("tests", DEFAULTS, "description"))
                defaults = [*defaults, fields[DEFAULTS]] if DEFAULTS in fields else defaults
                tree = fields.get("tests", Node(tree.location, []))
            cases = self._each_in(tree, defaults, may_name_files=False)
        if (first := next(cases, None)) is None:
            raise Location(file.path).error("the file has no cases")
        yield first
        yield from cases

    def _from_table(self, text: str, file: str, defaults: Sequence[Node]) -> Iterator[list[Case]]:
        for row in table.rows_of(text, file, self._names):
            # A short row is as wide as the heading.
            self._sources.spend(len(row.columns) * NODE_BYTES, row.location)
            try:
                yield self._cases(row.as_case(self.warnings), defaults, row.other_names)
            except BrokenFile as broken:
                yield [Case(row.location, row.description, row.variables, problem=broken.problem)]

    def _cases(
        self, node: Node, defaults: Sequence[Node], other_names: Mapping[str, str] | None = None
    ) -> list[Case]:
        at, own = node.location, fields_of(node, "a case", KEYS)
        layers = [*(self._default(each, at) for each in defaults), own]
        fields = {key: each for layer in layers for key, each in layer.items()}
        options = _merged(layers, "options")
        options = fields_of(Node(at, options), "'options'", OPTIONS) if options else {}
        expands = not _is_on(options, "disableVarExpansion")
        choices = self._variables.choices_in(_merged(layers, "vars"), at, expands)
        _check_assertions_kept(node, own)
        for key in pairs_of(own.get("vars"), "'vars'").keys() & _NO_VARS - {*self._names}:
            raise at.error(f"'{key}' is among the vars, where it does nothing; unindent it")
        asserting = [own] if _is_on(options, "disableDefaultAsserts") else layers
        listed = [item for layer in asserting for item in _items_of(layer.get("assert"))]
        if len(listed) > MAX_ASSERTIONS:
            raise at.error(f"a case can have at most {MAX_ASSERTIONS} assertions")
        described = own.get("description")
        case = Case(
            at,
            " ".join(text_in(described, "description").split()) if described else None,
            is_echo=_is_echo(fields.get("provider")),
            threshold=self._threshold(fields),
        )
        results, cases = _merged(layers, "tool_results"), list[Case]()
        for written in choices:
            if cases:
                self._sources.spend(sum(map(_size_of, [*listed, *results.values()])), at)
                self._sources.spend(sum(len(str(each)) for each in written.values()), at)
                self._spare_cases -= 1
                if self._spare_cases < 0:
                    raise at.error(f"a prompt can have at most {MAX_CASES:,} cases")
            self._filler.used.clear()
            variables = self._variables.filled(written, at)
            others = {other: variables.values[name] for other, name in (other_names or {}).items()}
            variables = variables._replace(values=others | variables.values)
            cases.append(self._completed(case, variables, listed, results, options.get("provider")))
        return cases

    def _completed(
        self,
        case: Case,
        variables: Variables,
        listed: list[Node],
        results: Fields,
        judge: Node | None,
    ) -> Case:
        values = variables.values
        reader = AssertionReader(values, judge, self._sources, self._filler, self.warnings)
        assertions = tuple(map(reader.assertion, listed))
        if case.is_echo and any(each.type == "tool-call" for each in assertions):
            raise case.location.error("'tool-call' needs a model; remove 'provider: echo'")
        tool_results = {name: reader.tool_result(name, each) for name, each in results.items()}
        arguments = variables.arguments
        if any(each.type == "expression" for each in assertions):
            # It is run later, and may read a column under another spelling of its heading.
            read = sorted(self._filler.used & values.keys() - arguments.keys())
            arguments = arguments | {name: values[name] for name in read}
        return replace(
            case,
            arguments=arguments,
            assertions=assertions,
            tool_results=tool_results,
            used=frozenset(self._filler.used),
            trimmed=variables.trimmed,
        )

    def _threshold(self, fields: Fields) -> float | None:
        threshold = number_in(fields, "threshold")
        if threshold is None or fields["threshold"].plain:
            return threshold
        warning = "a 'threshold' in quotes is ignored, as in promptfoo; remove the quotes"
        self.warnings.append(fields["threshold"].location.warning(warning))
        return None

    def _default(self, node: Node, at: Location) -> Fields:
        if isinstance(node.value, str) and not is_unread_yaml(node):
            node = self._sources.tree(self._sources.file(node))
        # Each node is measured once, since up to a thousand cases share it.
        if id(node) not in self._default_sizes:
            self._default_sizes[id(node)] = _size_of(node)
        self._sources.spend(self._default_sizes[id(node)], at)
        fields = fields_of(node, f"'{DEFAULTS}'", KEYS)
        _check_assertions_kept(node, fields)
        return fields


def _merged(layers: Sequence[Fields], key: str) -> Fields:
    """A case's own come first, and take the place of the defaults of the same names."""
    pairs = [pairs_of(layer.get(key), f"'{key}'") for layer in layers]
    return pairs[-1] | {name: node for each in pairs for name, node in each.items()}


def _items_of(node: Node | None) -> list[Node]:
    return [] if node is None else node.value if isinstance(node.value, list) else [node]


def _size_of(node: Node) -> int:
    if isinstance(node.value, str):
        return NODE_BYTES + len(node.value)
    if isinstance(node.value, list):
        return NODE_BYTES + sum(map(_size_of, node.value))
    return NODE_BYTES + sum(len(key) + _size_of(each) for key, each in node.value.items())


def _is_on(options: Fields, key: str) -> bool:
    if key in options and not isinstance(options[key].data(), bool):
        raise options[key].location.error(f"'{key}' must be true or false")
    return key in options and options[key].data()


def _is_echo(provider: Node | None) -> bool:
    if provider and str(provider.value).lower() != ECHO:
        raise provider.location.error(
            "'provider' can only be 'echo'; choose a model with --model, or in 'config'"
        )
    return provider is not None


def _check_assertions_kept(node: Node, fields: Fields) -> None:
    if "assert" not in fields and "assert" in map(str.lower, pairs_of(node, "a case")):
        raise node.location.error("'assert' is empty; indent its assertions, or remove it")


def _broken(node: Node, broken: BrokenFile) -> Case:
    named = node.value.get("description") if isinstance(node.value, dict) else None
    title = named.value if named and isinstance(named.value, str) else None
    return Case(node.location, title, problem=broken.problem)


def _unread(key: str, at: Location) -> Case:
    advice = "cases go under one unindented 'tests' in YAML front matter"
    if "default" in key.lower():
        advice = f"write one '{DEFAULTS}', beside a 'tests'"
    elif key.lower().startswith(("mod", "con")) and "test" not in key.lower():
        advice = "the cases need their model as 'model' under 'config'"
    return Case(at, problem=at.error(f"'{key[:80]}' is not read; {advice}").problem)
