"""What `test` prints: its verdicts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from wsserver.cli.output import Cell, count, echo
from wsserver.client.cases import Report
from wsserver.results import Outcome, Verdict

ERRORS_SHOWN = 3
_SHOWN_CHARACTERS = 4000
_WORDS = {
    "passed": ("pass ", "green"),
    "failed": ("FAIL ", "bold red"),
    "error": ("ERROR", "yellow"),
}


def show(report: Report, folder: Path) -> None:
    for verdict in report.verdicts:
        about: list[Cell] = [f"  {passes_in(verdict)}"]
        about += [f" on {verdict['model']}"] if "model" in verdict else []
        about += [f", {reused:,} reused"] if (reused := _reused_in(verdict)) else []
        about += [(", recorded", "dim")] if verdict["recorded"] else []
        echo(_WORDS[verdict["status"]], "  ", (name_of(verdict), "bold"), *about)
        errors = Counter[str]()
        for outcome in verdict["outcomes"]:
            # One cause, such as a wrong key, can be that of a thousand cases.
            if outcome["status"] == "error" and "answer" not in outcome:
                errors[reason := outcome["reasons"][0]] += 1
                if errors[reason] > ERRORS_SHOWN:
                    continue
            if outcome["status"] != "passed":
                _show_outcome(verdict, outcome, folder)
        for reason, number in errors.items():
            if number > ERRORS_SHOWN:
                echo("  ", _WORDS["error"], f"  {number - ERRORS_SHOWN:,} more: {reason}")
    echo(totals_of(report.verdicts))


def warnings_in(report: Report) -> Iterator[str]:
    for verdict in report.verdicts:
        if "warning" in verdict:
            model = f" on {verdict['model']}" if "model" in verdict else ""
            yield f"{name_of(verdict)}{model}: {verdict['warning']}"
        if "version" in verdict and verdict["status"] == "passed" and not verdict["recorded"]:
            yield f"this pass of {name_of(verdict)} is not recorded: another run failed meanwhile"
    for model in report.unused_models:
        yield (
            f"nothing was tested on {model}: a prompt runs on the model that its config names, "
            f"or else on the first --model; add --each-model to run it on all"
        )


def passes_in(verdict: Verdict) -> str:
    passed = sum(each["status"] == "passed" for each in verdict["outcomes"])
    return f"{passed:,} of {len(verdict['outcomes']):,}"


def totals_of(verdicts: Sequence[Verdict]) -> str:
    totals = Counter(each["status"] for verdict in verdicts for each in verdict["outcomes"])
    errors = count(totals["error"], "error")
    words = f"{totals['passed']:,} passed, {totals['failed']:,} failed, {errors}"
    if reused := sum(map(_reused_in, verdicts)):
        words += f" ({reused:,} reused from an earlier run; --rerun asks again)"
    return words


def _reused_in(verdict: Verdict) -> int:
    return sum("storedAt" in each for each in verdict["outcomes"])


def _show_outcome(verdict: Verdict, outcome: Outcome, folder: Path) -> None:
    case = verdict["cases"][outcome["case"]]
    where = f"  {folder / case['file']}:{case['line']}"
    echo("  ", _WORDS[outcome["status"]], "  ", title_of(verdict, outcome), (where, "dim"))
    for reason in outcome["reasons"]:
        echo(f"    {reason}")
    for line in lines_of_answer(outcome):
        echo(("    | ", "dim"), line)


def lines_of_answer(outcome: Outcome) -> list[str]:
    calls = [
        f"calls {call['name']} {orjson.dumps(call['args']).decode()}"
        for call in outcome.get("toolCalls", ())
    ]
    answer = outcome.get("answer", "")[:_SHOWN_CHARACTERS]
    return calls + (answer.split("\n") if answer else [])


def name_of(verdict: Verdict) -> str:
    return f"{verdict['name']}@{verdict['version']}" if "version" in verdict else verdict["name"]


def title_of(verdict: Verdict, outcome: Outcome) -> str:
    is_repeated = len(verdict["outcomes"]) > len(verdict["cases"])
    return verdict["cases"][outcome["case"]]["title"] + f" (run {outcome['attempt']})" * is_repeated
