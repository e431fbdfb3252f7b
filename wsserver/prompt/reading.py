"""The readings of the file format. A stored version is always compiled under its own.

A change to what a file means, or a stricter check, gets a new reading and a row here.
"""

from dataclasses import dataclass, field

from wsserver.prompt.problems import Problem

# Of whatever was stored without one.
FIRST_READING = 1
NEWEST_READING = 2


@dataclass(slots=True)
class Reading:
    """How one prompt's files are read, and what was noticed on the way."""

    number: int = NEWEST_READING
    # Text that can be meant in two ways. A folder serves it, and nothing stores it.
    doubts: list[Problem] = field(default_factory=list)
    # Whether any text was read otherwise than under the first reading.
    has_changed_text: bool = False

    @property
    def keeps_hashes(self) -> bool:
        """In YAML, `order #123` is all text, and `see #notes` is in doubt. Else both are cut."""
        return self.number >= 2

    @property
    def fails_unread_cases(self) -> bool:
        """Otherwise a `tests` of another shape, or a misspelt one, is ignored."""
        return self.number >= 2

    @property
    def keeps_data(self) -> bool:
        """`false` or 0, given for a string, fails an `if`. Otherwise it passes, as text does."""
        return self.number >= 2

    @property
    def reads_shared_files(self) -> bool:
        """A path given as `tools` or `output` in `config` is read. Otherwise it is only text."""
        return self.number >= 2
