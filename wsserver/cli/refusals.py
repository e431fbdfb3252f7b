"""How a command shows the findings that refuse a write, and asks whether to accept them."""

import sys
from collections.abc import Sequence

import typer

from wsserver.cli.output import echo, print_error
from wsserver.findings import ACCEPTABLE, WEIGHTS, codes_of, describe
from wsserver.results import Finding, FindingCode

MOST_SHOWN_PER_CODE = 50


def show_findings(findings: Sequence[Finding]) -> None:
    for code in codes_of(findings):
        some = [each for each in findings if each["code"] == code]
        for each in some[:MOST_SHOWN_PER_CODE]:
            print_error(f"{WEIGHTS[code].lead}: {describe(each)}")
        if (hidden := len(some) - MOST_SHOWN_PER_CODE) > 0:
            echo(f"  and {hidden:,} more; --json lists them all", stderr=True)


def is_accepted_by_a_person(codes: Sequence[FindingCode]) -> bool:
    """False with no question, unless someone is at a terminal."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    return set(codes) <= set(ACCEPTABLE) and all(
        typer.confirm(f"Accept '{code}' and go ahead?", err=True) for code in codes
    )
