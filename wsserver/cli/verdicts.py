"""What `test` prints and writes: its progress, its verdicts, and JUnit XML."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from xml.etree.ElementTree import Element, SubElement, tostring

from rich.progress import BarColumn, Progress, TimeElapsedColumn

from wsserver.cli.output import Cell, console, count, echo, warn
from wsserver.cli.receipts import SECONDS_BETWEEN_LINES
from wsserver.errors import SetupError
from wsserver.formatting import printable
from wsserver.results import Outcome, Verdict

_WORDS = {
    "passed": ("pass ", "green"),
    "failed": ("FAIL ", "bold red"),
    "error": ("ERROR", "yellow"),
}


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes how many are done, and of how many."""
    if sys.stderr.isatty():
        columns = "Testing", BarColumn(), "{task.completed} of {task.total}", TimeElapsedColumn()
        with Progress(*columns, console=console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=0)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    next_line_at = monotonic() + SECONDS_BETWEEN_LINES

    def advance(done: int, total: int) -> None:
        nonlocal next_line_at
        if done < total and monotonic() >= next_line_at:
            next_line_at = monotonic() + SECONDS_BETWEEN_LINES
            echo(f"Testing: {done:,} of {total:,}", stderr=True)

    yield advance


def show(verdicts: Sequence[Verdict], folder: Path, repeat: int) -> None:
    for verdict in verdicts:
        outcomes = verdict["outcomes"]
        passed = sum(each["status"] == "passed" for each in outcomes)
        about: list[Cell] = [f"  {passed:,} of {len(outcomes):,}"]
        about += [f" on {verdict['model']}"] if "model" in verdict else []
        about += [(", recorded", "dim")] if verdict["recorded"] else []
        echo(_WORDS[verdict["status"]], "  ", (_name_of(verdict), "bold"), *about)
        if "warning" in verdict:
            warn(f"{_name_of(verdict)}: {verdict['warning']}")
        if "version" in verdict and verdict["status"] == "passed" and not verdict["recorded"]:
            warn(f"this pass of {_name_of(verdict)} is not recorded: another run failed meanwhile")
        for outcome in outcomes:
            if outcome["status"] != "passed":
                _show_outcome(verdict, outcome, folder, repeat)
    totals = Counter(each["status"] for verdict in verdicts for each in verdict["outcomes"])
    errors = count(totals["error"], "error")
    echo(f"{totals['passed']:,} passed, {totals['failed']:,} failed, {errors}")


def _show_outcome(verdict: Verdict, outcome: Outcome, folder: Path, repeat: int) -> None:
    case = verdict["cases"][outcome["case"]]
    where = f"  {folder / case['file']}:{case['line']}"
    echo("  ", _WORDS[outcome["status"]], "  ", _title_of(verdict, outcome, repeat), (where, "dim"))
    for reason in outcome["reasons"]:
        echo(f"    {reason}")
    for line in outcome["answer"].split("\n") if "answer" in outcome else ():
        echo(("    | ", "dim"), line)


def _name_of(verdict: Verdict) -> str:
    return f"{verdict['name']}@{verdict['version']}" if "version" in verdict else verdict["name"]


def _title_of(verdict: Verdict, outcome: Outcome, repeat: int) -> str:
    return verdict["cases"][outcome["case"]]["title"] + f" (run {outcome['attempt']})" * (
        repeat > 1
    )


def write_unfinished_junit(path: Path) -> None:
    """Before any model is paid, and so that a run that breaks off leaves no old report."""
    totals = _totals([{"case": 0, "attempt": 1, "status": "error", "reasons": []}])
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name="wsserver")
    case = SubElement(suite, "testcase", name="run")
    SubElement(case, "error", message="The run did not finish")
    _write(path, root)


def write_junit(path: Path, verdicts: Sequence[Verdict]) -> None:
    root = Element("testsuites", _totals([each for v in verdicts for each in v["outcomes"]]))
    for verdict in verdicts:
        outcomes = verdict["outcomes"]
        suite = SubElement(root, "testsuite", _totals(outcomes), name=verdict["name"])
        for outcome in outcomes:
            case = verdict["cases"][outcome["case"]]
            element = SubElement(
                suite,
                "testcase",
                classname=verdict["name"],
                name=_for_xml(_title_of(verdict, outcome, outcomes[-1]["attempt"])),
                file=_for_xml(case["file"]),
                line=str(case["line"]),
                time=str(outcome.get("seconds", 0)),
            )
            if outcome["status"] != "passed":
                tag = "failure" if outcome["status"] == "failed" else "error"
                problem = SubElement(element, tag, message=_for_xml(outcome["reasons"][0]))
                problem.text = _for_xml("\n".join([*outcome["reasons"], outcome.get("answer", "")]))
    _write(path, root)


def _totals(outcomes: Sequence[Outcome]) -> dict[str, str]:
    totals = Counter(each["status"] for each in outcomes)
    found = {"tests": len(outcomes), "failures": totals["failed"], "errors": totals["error"]}
    return {key: str(number) for key, number in found.items()}


def _for_xml(text: str) -> str:
    """XML cannot hold most control characters, nor these two."""
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def _write(path: Path, root: Element) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(tostring(root, encoding="utf-8", xml_declaration=True))
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}") from None
