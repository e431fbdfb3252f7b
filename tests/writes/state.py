"""What the model remembers: texts, their versions, and where each label has been."""

from dataclasses import dataclass, field
from typing import NamedTuple

NAMES = ("a", "b", "c")
PRODUCTION, STAGING = LABELS = ("production", "staging")
PARTIAL = "_tone.md"


class Source(NamedTuple):
    """A prompt's own file. No two have the same `word`."""

    word: str
    includes: bool = False
    has_argument: bool = False
    # "pass", "fail", or None for no cases.
    cases: str | None = None

    @property
    def file(self):
        body = self.word + " {{ who }}" * self.has_argument
        body += f' {{% include "{PARTIAL}" %}}' * self.includes
        if self.cases is None:
            return body
        wanted = self.word if self.cases == "pass" else "absent"
        given = "vars: {who: you}, " * self.has_argument
        check = f"assert: [{{type: contains, value: {wanted}}}]"
        return (
            f"---\ntests: [{{description: Says it, provider: echo, {given}{check}}}]\n---\n{body}"
        )


class Text(NamedTuple):
    """All the content of a version."""

    source: Source
    tone: str | None

    @property
    def rendered(self):
        words = (self.source.word, "you" * self.source.has_argument, self.tone)
        return " ".join(filter(None, words))

    def __repr__(self):
        return f"<{self.rendered}{f', cases {self.source.cases}' * bool(self.source.cases)}>"


def text_of(source, tone):
    return Text(source, tone if source.includes else None)


@dataclass(eq=False)
class Version:
    name: str
    number: int
    text: Text
    # It was published, and no push has brought the same text, so git lacks it.
    is_edit: bool
    # The versions that its author started from, directly or not.
    builds_on: set = field(default_factory=set)
    # Those, and the ones that it only took the place of.
    follows: set = field(default_factory=set)
    author: str | None = None
    has_passed: bool = False
    # It was published with a base.
    has_base: bool = False

    def __post_init__(self):
        self.was_published = self.is_edit

    @property
    def root(self):
        return min({self, *self.follows}, key=lambda version: version.number)

    def __repr__(self):
        return f"v{self.number}{self.text}"


@dataclass(eq=False)
class Stop:
    """One stay of a label at a version, or at none. A rollback goes to an earlier one."""

    version: Version | None = None
    previous: "Stop | None" = None

    def trail(self):
        return [self, *(self.previous.trail() if self.previous else ())]


@dataclass(eq=False)
class Canary:
    percent: int
    # The one share of its ramp, if it has one. Its hold outlasts the test.
    ramp: int | None = None
    is_ramping: bool = False
    candidates: dict = field(default_factory=dict)


@dataclass(eq=False)
class Label:
    """One label of one prompt."""

    name: str
    label: str
    stop: Stop = field(default_factory=Stop)
    canary: Canary | None = None
    moves: list = field(default_factory=list)
    # What undoings took from it: versions, sources, tones, and None for a removal.
    undone: set = field(default_factory=set)
    # Tones that went only because the label returned to a text that includes none.
    dropped: set = field(default_factory=set)

    @property
    def held(self):
        return self.stop.version

    @property
    def candidate(self):
        return self.canary and self.canary.candidates[self.name]

    @property
    def served(self):
        """Every version that it has given to everyone, the oldest first."""
        return [move.after.version for move in self.moves if move.after.version]

    @property
    def last_served(self):
        return self.served[-1] if self.served else None

    @property
    def chosen(self):
        """The last move forward to the version that it holds."""
        forward = [move for move in self.moves if move.kind in ("forward", "redo", "complete")]
        return [move for move in forward if move.after.version is self.held][-1]

    @property
    def revision(self):
        return self.moves[-1].revision if self.moves else 0


@dataclass(eq=False)
class Move:
    at: Label
    after: Stop
    # "forward", "undo", "redo", or what it does to a canary: "start", "widen", "narrow",
    # "complete" or "end".
    kind: str = "forward"
    canary: Canary | None = None
    candidate: Version | None = None
    # The move that an "undo" takes back.
    undoes: "Move | None" = None
    # The percent, the ramp and whether that runs, after a step that leaves a canary running.
    settings: tuple = ()
    # These two are set when it is made.
    revision: int = 0
    write: "Write | None" = None

    def __post_init__(self):
        self.before = self.at.stop

    @property
    def ships(self):
        return self.candidate if self.kind in ("start", "widen", "narrow") else self.after.version

    @property
    def is_edit_back(self):
        old, new = self.before.version, self.ships
        return self.write.action == "publish" and old and old.number > new.number

    @property
    def is_undoing(self):
        return self.kind in ("undo", "end")

    def __repr__(self):
        return f"{self.kind} {self.at.name}@{self.at.label} {self.before.version} -> {self.ships}"


class Write(NamedTuple):
    """`action` is a method of the client, or "guard"."""

    action: str
    author: str
    label: str = PRODUCTION
    name: str | None = None
    # For a push, by name; for a publish, the one text.
    texts: dict | None = None
    # The label or the number that a promotion takes from, or the number of a publish's base.
    origin: str | int | None = None
    percent: int | None = None
    # Whether the percent is given as a ramp.
    ramps: bool = False
    prune: bool = False
    # The revision to revert.
    target: int | None = None
    # The newest revision that the author has seen.
    seen: int | None = None
    # A version that the store cannot read while this write is tried.
    damaged: Version | None = None

    def __repr__(self):
        given = {key: value for key, value in self._asdict().items() if value}
        return " ".join(f"{key}={value}" for key, value in given.items())
