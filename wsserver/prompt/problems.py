"""What is wrong with a prompt file, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wsserver.formatting import one_line, printable
from wsserver.results import FileProblem

MOST_REASONS_SHOWN = 10


class Fix(NamedTuple):
    """Text on a problem's line, and what was probably meant by it."""

    old: str
    new: str


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    file: str
    line: int
    message: str
    severity: Literal["error", "warning"] = "error"
    fix: Fix | None = field(default=None, compare=False)

    def as_json(self) -> FileProblem:
        # A file's name may not be valid Unicode.
        file, message = printable(self.file), printable(self.message)
        problem = FileProblem(file=file, line=self.line, message=message, severity=self.severity)
        if self.fix:
            problem["fix"] = {"old": self.fix.old, "new": self.fix.new}
        return problem

    def __str__(self) -> str:
        return one_line(f"{self.file}:{self.line}: {self.severity}: {self.message}")


@dataclass(frozen=True, slots=True)
class Location:
    file: str
    line: int = 1

    def error(self, message: str, fix: Fix | None = None) -> "BrokenFile":
        return BrokenFile(Problem(self.file, self.line, message, "error", fix))

    def warning(self, message: str, fix: Fix | None = None) -> Problem:
        return Problem(self.file, self.line, message, "warning", fix)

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
    meant = nearest(word, known)
    return f"; did you mean '{meant}'?" if meant else ""


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches  # late, since only a mistake needs it

    return next(iter(get_close_matches(word[:100], list(known), n=1, cutoff=cutoff)), None)
