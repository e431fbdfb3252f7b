"""What is wrong with a prompt file, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from wsserver.formatting import one_line, printable
from wsserver.results import FileProblem

MOST_REASONS_SHOWN = 10


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    file: str
    line: int
    message: str
    severity: Literal["error", "warning"] = "error"

    def as_json(self) -> FileProblem:
        # A file's name may not be valid Unicode.
        file, message = printable(self.file), printable(self.message)
        return {"file": file, "line": self.line, "message": message, "severity": self.severity}

    def __str__(self) -> str:
        return one_line(f"{self.file}:{self.line}: {self.severity}: {self.message}")


@dataclass(frozen=True, slots=True)
class Location:
    file: str
    line: int = 1

    def error(self, message: str) -> "BrokenFile":
        return BrokenFile(Problem(self.file, self.line, message))

    def warning(self, message: str) -> Problem:
        return Problem(self.file, self.line, message, "warning")

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class BrokenFile(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


def summary(reasons: list[str]) -> str:
    hidden = len(reasons) - MOST_REASONS_SHOWN
    return "; ".join(reasons[:MOST_REASONS_SHOWN] + [f"and {hidden} more"] * (hidden > 0))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message that names the nearest known word, if one is near."""
    from difflib import get_close_matches  # late, since only a mistake needs it

    nearest = get_close_matches(word[:100], list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
