"""Cases in a CSV file: a column for each variable, and `__expected` columns for assertions."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from wsserver.prompt.cases.assertions import CODE_TYPES, items_in
from wsserver.prompt.cases.javascript import SPACE
from wsserver.prompt.cases.model import LIST_TYPES, TYPES
from wsserver.prompt.csv_rows import DELIMITERS, MAX_LINES_ABOVE_HEADING, rows_in
from wsserver.prompt.problems import Location, Problem
from wsserver.prompt.yaml_tree import Node

_SETTINGS = ("__description", "__provider", "__threshold")
_EXPECTED = "__expected"
_THRESHOLD_OF = re.compile(r"__config:__expected([1-9][0-9]{0,2})?:threshold")
_RESERVED = re.compile(r"_(?:_|expected|threshold)", re.IGNORECASE)
_UNUSED = re.compile(r"__metric|__metadata.*")
_TYPED = re.compile(r"([A-Za-z][\w-]*+)(\s*+)(?:\(([^()]*+)\))?(\s*+)(?::(.*+))?", re.DOTALL)
_OLD_NAMES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
# promptfoo's types that we lack. A cell that starts with any other word is text.
_OTHER_TYPES = (
    *("agent-rubric", "answer-relevance", "bleu", "classifier", "contains-html", "contains-sql"),
    *("contains-xml", "context-faithfulness", "context-recall", "context-relevance", "factuality"),
    *("conversation-relevance", "g-eval", "gleu", "guardrails", "is-html", "is-refusal", "is-sql"),
    *("is-valid-function-call", "is-valid-openai-function-call", "is-xml", "levenshtein", "pi"),
    *("meteor", "model-graded-closedqa", "model-graded-factuality", "moderation", "perplexity"),
    *("perplexity-score", "rouge-l", "rouge-n", "rouge-s", "search-rubric", "similar", "webhook"),
    *("skill-used", "trace-error-spans", "trace-span-count", "trace-span-duration", "trajectory"),
    *("word-count", *CODE_TYPES),
)
_SEPARATOR_LINE = re.compile(r'\s*+(?:"?sep=."?)?\s*+', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Row:
    location: Location
    columns: list[str]
    cells: list[str]
    # The variable that a template may mean by a heading as written, or in lower case.
    other_names: Mapping[str, str]

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        return [*zip(self.columns, self.cells + [""] * len(self.columns), strict=False)]

    @property
    def variables(self) -> dict[str, str]:
        return {name: cell for name, cell in self._pairs if name and not name.startswith("__")}

    @property
    def description(self) -> str | None:
        return dict(self._pairs).get("__description", "").strip() or None

    @property
    def unknown(self) -> dict[str, str]:
        """Its cells in the columns that are named like promptfoo's own, and that we do not read."""
        return {name: cell for name, cell in self._pairs if cell and _is_unknown(name)}

    def as_case(self, warnings: list[Problem]) -> Node:
        """As it would be written in YAML. Raises BrokenFile."""
        for name in self.unknown:
            raise self.location.error(
                f"unknown column '{name[:80]}'; besides variables there are __expected, "
                f"__expected1..., {', '.join(_SETTINGS)}"
            )
        return self.known_part(warnings)

    def known_part(self, warnings: list[Problem]) -> Node:
        """The case without its `unknown` cells. Raises BrokenFile."""
        at, pairs = self.location, [(name, cell.strip(SPACE)) for name, cell in self._pairs]
        unnamed = [cell for name, cell in pairs if not name] + self.cells[len(self.columns) :]
        if any(map(str.strip, unnamed)):
            raise at.error("a cell has no heading; quote any value that holds the separator")
        expected = [cell for name, cell in pairs if name.startswith(_EXPECTED)]
        assertions = [_assertion(cell, at, warnings) for cell in expected if cell]
        if expected and not assertions and len(self.cells) < len(self.columns):
            raise at.error("the row has fewer cells than the heading, and no assertion")
        for name, cell in pairs:
            # As in promptfoo, the number counts the row's assertions, and not the columns.
            if cell and (found := _THRESHOLD_OF.fullmatch(name)):
                for each in assertions[int(found[1] or 1) - 1 :][:1]:
                    each["threshold"] = Node(at, cell)
        case = {name[2:]: Node(at, cell) for name, cell in pairs if name in _SETTINGS and cell}
        if "threshold" in case:
            case["threshold"] = replace(case["threshold"], plain=True)
        case["vars"] = Node(at, {name: Node(at, cell) for name, cell in self.variables.items()})
        return Node(at, case | {"assert": Node(at, [Node(at, each) for each in assertions])})


def rows_of(text: str, file: str, arguments: Collection[str]) -> Iterator[Row]:
    """Raises BrokenFile for what is wrong with the whole file."""
    rows = _rows(text, file)
    line, heading = next(rows, (1, []))
    heading = [each.strip() for each in heading]
    by_plain_name = {name.lower(): name for name in arguments if name not in heading}
    columns = [
        each.lower() if "__" in each[:3] else by_plain_name.get(_plain(each), each)
        for each in heading
    ]
    for name, count in Counter(filter(None, columns)).items():
        if _UNUSED.fullmatch(name):
            continue
        if count > 1:
            advice = "; number them" * name.startswith(_EXPECTED)
            raise Location(file, line).error(f"'{name[:80]}' heads more than one column{advice}")
    other_names = {
        other: name
        for written, name in zip(heading, columns, strict=True)
        for other in (written, _plain(written))
        if other not in columns and not name.startswith("__")
    }
    for line, cells in rows:
        yield Row(Location(file, line), columns, cells, other_names)


def _is_unknown(name: str) -> bool:
    is_known = name in _SETTINGS or name.startswith(_EXPECTED) or _THRESHOLD_OF.fullmatch(name)
    return bool(_RESERVED.match(name)) and not (is_known or _UNUSED.fullmatch(name))


def _plain(heading: str) -> str:
    return re.sub(r"[ -]", "_", heading.lower())


def _assertion(cell: str, at: Location, warnings: list[Problem]) -> dict[str, Node]:
    """`type: value`, `latency(500)`, `is-json`, or else the text that the answer equals."""
    found = _TYPED.fullmatch(cell)
    name, gap, threshold, other_gap, value = found.groups() if found else ("", "", None, "", None)
    name = _OLD_NAMES.get(name, name) if value is not None else name
    kind = name.lower().removeprefix("not-")
    is_exact = name.islower() and not (gap or other_gap)
    if kind in TYPES and not is_exact and (value or threshold or "-" in name):
        warning = (
            f"'{cell[:40]}' is the text that the answer must equal, as in promptfoo; for an "
            f"assertion, write '{name.lower()}' in lower case with no blank after it"
        )
        warnings.append(at.warning(warning))
    if not (is_exact and kind in (*TYPES, *_OTHER_TYPES)):
        return {"type": Node(at, "equals"), "value": Node(at, cell)}
    if kind in ("latency", "cost") and value:
        raise at.error(
            f"'{name}' takes its threshold in brackets, as in {name}({value.strip()[:20]})"
        )
    fields = {"type": Node(at, name)}
    if threshold is not None:
        fields["threshold"] = Node(at, threshold)
    if value is not None:
        fields["value"] = Node(at, value.strip(SPACE))
    if value and kind in LIST_TYPES:
        # Unlike in YAML, promptfoo splits it before it fills it in.
        try:
            fields["value"] = Node(at, [Node(at, each) for each in items_in(value)])
        except ValueError:
            raise at.error(f"'{name}' cannot be split at its commas; check its quotes") from None
    return fields


def _rows(text: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """From the heading on: the rows that are not blank, each with the line where it starts."""
    lines = [*islice(io.StringIO(text), MAX_LINES_ABOVE_HEADING)]
    written = [at for at, line in enumerate(lines) if not _SEPARATOR_LINE.fullmatch(line)]
    if not written:
        return
    start = next((at for at in written if _EXPECTED in lines[at].lower()), written[0])
    delimiter = max(DELIMITERS, key=lines[start].count)
    # A blank after a separator is part of its cell, unless the heading is typed that way too.
    is_spaced = f"{delimiter} " in lines[start]
    rest = text[sum(map(len, lines[:start])) :]
    yield from rows_in(rest, delimiter, Location(file, start + 1), skips_spaces=is_spaced)
