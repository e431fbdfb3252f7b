"""What is wrong with a prompt file, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from wsserver.terminal import one_line


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    file: str
    line: int
    message: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return one_line(f"{self.file}:{self.line}: {self.severity}: {self.message}")


@dataclass(frozen=True, slots=True)
class Place:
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


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message that names the nearest known word, if one is near."""
    nearest = get_close_matches(word[:100], list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
