"""A run of cases as a pull request's comment."""

import re
from collections.abc import Iterator, Sequence

from wsserver.cli import comparisons
from wsserver.cli.comparisons import Sides, tallies_of, word_for
from wsserver.cli.verdicts import name_of, passes_in, title_of, totals_of, warnings_in
from wsserver.client.cases import Report
from wsserver.evaluation.comparison import ComparedCase, Comparison
from wsserver.formatting import one_line
from wsserver.results import FileProblem, Verdict

# GitHub refuses a comment of over 65,536 characters.
MAX_LENGTH = 60_000
MOST_CASES_LISTED = 30
_MAX_QUOTED = 300


def markdown_of(report: Report, sides: Sides | None) -> str:
    outcome = "pass" if report.own_cases_pass else "do not pass"
    if report.own_cases_pass and not report.has_passed:
        outcome = "could not all be compared"
    cases = (case for each in report.comparisons for case in each["cases"])
    if dropped := sum(case["change"] == "dropped" for case in cases):
        outcome += f", with {dropped:,} dropped or changed"
    blocks = [f"### The prompts' cases {outcome}", totals_of(report.verdicts)]
    if sides:
        blocks[-1] += (
            f". Against {_code(sides.before)}: {comparisons.summary_of(report.comparisons)}"
        )
    blocks += [f"Warning: {_code(warning)}" for warning in warnings_in(report)]
    # What needs a look comes first, since the end may be cut.
    failed = [verdict for verdict in report.verdicts if verdict["status"] != "passed"]
    blocks += [block for verdict in failed for block in _verdict(verdict)]
    if sides:
        ordered = sorted(report.comparisons, key=lambda c: not any(comparisons.changed_cases(c)))
        blocks += [block for each in ordered for block in _comparison(each, sides)]
    else:
        blocks += [b for v in report.verdicts if v["status"] == "passed" for b in _verdict(v)]
    length = 0
    for index, block in enumerate(blocks):
        if (length := length + len(block) + 2) > MAX_LENGTH:
            return "\n\n".join([*blocks[:index], "The rest does not fit here; `--json` has it."])
    return "\n\n".join(blocks)


def markdown_of_error(message: str, problems: Sequence[FileProblem]) -> str:
    places = [_code(f"{each['file']}:{each['line']}: {each['message']}") for each in problems]
    return "\n\n".join(["### The prompts' cases could not be run", _code(message), *_list(places)])


def _verdict(verdict: Verdict) -> Iterator[str]:
    model = f" on {_code(verdict['model'])}" if "model" in verdict else ""
    yield f"{_code(name_of(verdict))}: {passes_in(verdict)} passed{model}"
    yield from _list(
        [
            f"**{each['status']}** {_code(title_of(verdict, each))}: {_code(each['reasons'][0])}"
            for each in verdict["outcomes"]
            if each["status"] != "passed"
        ]
    )


def _comparison(comparison: Comparison, sides: Sides) -> Iterator[str]:
    yield f"#### {_code(comparison['name'])}"
    yield _code(comparisons.heading_of(comparison, sides))
    if rows := comparisons.rows_of(comparison):
        heading = ["", *(_code(side).replace("|", "\\|") for side in sides), ""]
        table = [heading, ["---", "---:", "---:", "---"], *rows]
        yield "\n".join(f"| {' | '.join(row)} |" for row in table)
    yield from _list(
        [
            f"**{word_for(case)}** {_code(case['title'])} {tallies_of(case)}"
            + (f"{_before_reason(case)} {_code(case['reason'])}" if "reason" in case else "")
            for case in comparisons.changed_cases(comparison)
        ]
    )


def _list(items: list[str]) -> Iterator[str]:
    more = [f"and {len(items) - MOST_CASES_LISTED:,} more"] * (len(items) > MOST_CASES_LISTED)
    if items:
        yield "\n".join(f"- {item}".rstrip() for item in items[:MOST_CASES_LISTED] + more)


def _code(text: str) -> str:
    """In a code span, no text is a link, a mention, a picture or HTML."""
    text = one_line(text[:_MAX_QUOTED]) + "..." * (len(text) > _MAX_QUOTED)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def _before_reason(case: ComparedCase) -> str:
    return "; before:" if case["change"] == "better" else ":"
