"""Verdicts as JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from wsserver.cli.verdicts import lines_of_answer, title_of
from wsserver.errors import SetupError
from wsserver.formatting import printable
from wsserver.results import Outcome, Verdict

_ERROR: Outcome = {"case": 0, "attempt": 1, "status": "error", "reasons": []}


def write_unfinished_junit(path: Path) -> None:
    """Before any model is paid, and so that a run that breaks off leaves no old report."""
    root = Element("testsuites", _totals([_ERROR]))
    _add_error_of_run(root, "The run did not finish")
    _write(path, root)


def _add_error_of_run(root: Element, message: str) -> None:
    suite = SubElement(root, "testsuite", _totals([_ERROR]), name="wsserver")
    SubElement(SubElement(suite, "testcase", name="run"), "error", message=_for_xml(message))


def write_junit(path: Path, verdicts: Sequence[Verdict], folder: Path, error: str | None) -> None:
    """`error` is one that no case shows."""
    outcomes = [each for verdict in verdicts for each in verdict["outcomes"]]
    root = Element("testsuites", _totals(outcomes + [_ERROR] * bool(error)))
    if error:
        _add_error_of_run(root, error)
    runs_of_prompt = Counter(verdict["name"] for verdict in verdicts)
    for verdict in verdicts:
        name = verdict["name"]
        if runs_of_prompt[name] > 1 and "model" in verdict:
            name += f" on {verdict['model']}"
        suite = SubElement(root, "testsuite", _totals(verdict["outcomes"]), name=name)
        # GitLab shows only the first of two cases that have one name.
        taken, seen = set[str](), Counter[str]()
        for outcome in verdict["outcomes"]:
            case = verdict["cases"][outcome["case"]]
            unique = title = _for_xml(title_of(verdict, outcome))
            while unique in taken:
                seen[title] += 1
                unique = f"{title} ({seen[title] + 1})"
            taken.add(unique)
            element = SubElement(
                suite,
                "testcase",
                classname=name,
                name=unique,
                file=_for_xml((folder / case["file"]).as_posix()),
                line=str(case["line"]),
                time=str(outcome.get("seconds", 0)),
            )
            if outcome["status"] != "passed":
                tag = "failure" if outcome["status"] == "failed" else "error"
                problem = SubElement(element, tag, message=_for_xml(outcome["reasons"][0]))
                problem.text = _for_xml("\n".join([*outcome["reasons"], *lines_of_answer(outcome)]))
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
